package config

import (
	"time"

	"github.com/patchbay-mcp/patchbay/internal/environ"
	"github.com/patchbay-mcp/patchbay/internal/fault"
)

// Type names a transport.
type Type string

// The transports, as an entry's "type" spells them.
const (
	Stdio     Type = "stdio"
	HTTP      Type = "http"
	SSE       Type = "sse"
	WebSocket Type = "ws"
)

// Launch is an entry with its variables expanded: everything needed to start or reach the server.
type Launch struct {
	Type Type

	Command string
	Args    []string
	Env     environ.Env // the child's whole environment
	Dir     string
	DataDir string // a plugin's own folder, which has to exist when it starts

	URL     string
	Headers map[string]string // under canonical names
	Helper  *Helper
	OAuth   OAuth

	Timeout time.Duration // bounds a call; zero if the entry sets none

	// Secrets are the values that must not appear in an error or a log.
	Secrets []string
}

// Helper is a headersHelper that is allowed to run: a shell command that prints headers as a JSON object.
type Helper struct {
	Command string
	Dir     string
	Env     environ.Env
}

// OAuth holds an entry's "oauth" settings.
type OAuth struct {
	ClientID              string  `json:"clientId,omitzero"`
	CallbackPort          int     `json:"callbackPort,omitzero"`
	Scopes                string  `json:"scopes,omitzero"` // separated by spaces
	AuthServerMetadataURL string  `json:"authServerMetadataUrl,omitzero"`
	ClientMetadataURL     string  `json:"clientMetadataUrl,omitzero"`
	CallbackHost          string  `json:"callbackHost,omitzero"` // "localhost" or "127.0.0.1"
	Resource              *string `json:"resource,omitzero"`     // replaces the advertised one; "" omits it
	GrantType             string  `json:"grantType,omitzero"`    // "client_credentials" needs no browser
	ClientSecretEnv       string  `json:"clientSecretEnv,omitzero"`
	PrivateKeyFile        string  `json:"privateKeyFile,omitzero"`
}

// ClientSecret returns the value of the variable that "oauth.clientSecretEnv" names. The secret goes to whichever
// provider the server points at, so a variable that is withheld from the entry's headers is withheld here too.
func (l *Launch) ClientSecret() (string, error) {
	name := l.OAuth.ClientSecretEnv
	if withheld(name, l.Type) {
		return "", fault.New(fault.NotAllowed, `"oauth.clientSecretEnv" names %s, which is never sent to a remote server`, name).
			WithHint("put the secret in a variable of another name")
	}
	return l.Env.Get(name), nil
}
