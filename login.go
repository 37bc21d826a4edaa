package patchbay

import (
	"context"
	"errors"

	"github.com/patchbay-mcp/patchbay/internal/config"
	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/oauth"
)

// LoginOptions says how a login reaches the person, and overrides the entry's "oauth" settings.
type LoginOptions struct {
	// Show gets the address at which the person logs in. It should open or display it, and return without waiting.
	// Only client credentials can do without it.
	Show func(address string)

	// Paste, if set, asks for the address at which the person's browser ended, for a browser that cannot reach
	// this machine. It runs while Login listens, and ctx ends when it is no longer needed. It is called again,
	// with the problem, after an answer that is not that address; after an error, Login only listens.
	Paste func(ctx context.Context, problem error) (string, error)

	ClientID          string // of a client that the provider already knows; kept for later logins
	ClientSecret      string // of that client, or of the entry's; kept too
	ClientMetadataURL string // of a client metadata document, used if the provider takes them
	CallbackPort      int    // to listen on, if the client's redirect address fixes one
	Scopes            string // separated by spaces
}

// LoginResult describes a login. It holds no secrets.
type LoginResult struct {
	Issuer     string   `json:"issuer"`
	Scopes     []string `json:"scopes"`    // as they were asked for
	Renewable  bool     `json:"renewable"` // false if the provider gave no refresh token
	InKeychain bool     `json:"keychain"`  // false if the tokens are in a file under [Options.StateDir]
}

// LogoutResult describes a logout.
type LogoutResult struct {
	WasLoggedIn bool   `json:"wasLoggedIn"`
	Revoked     bool   `json:"revoked"` // the provider has ended the tokens too
	Detail      string `json:"detail"`  // why it has not
}

// Login logs in to an HTTP or SSE server with OAuth, and waits for the person until ctx ends.
// The server then reconnects, in this process and in any other.
func (h *Host) Login(ctx context.Context, server string, options LoginOptions) (LoginResult, error) {
	m, err := h.member(server)
	if err == nil {
		err = m.takesLogin()
	}
	if err == nil {
		err = m.refusal()
	}
	if err != nil {
		return LoginResult{}, err
	}
	session, err := oauth.Login(ctx, h.credentials(), oauth.AccountOf(m.Definition), m.Launch, oauth.Request(options))
	if err != nil {
		return LoginResult{}, m.masked(err)
	}
	return LoginResult(session), h.reload()
}

// Logout deletes a server's tokens and asks the provider to revoke them. A client's id and secret stay.
func (h *Host) Logout(ctx context.Context, server string) (LogoutResult, error) {
	m, err := h.member(server)
	if err == nil {
		err = m.takesLogin()
	}
	if err != nil {
		return LogoutResult{}, err
	}
	launch := m.Launch
	if m.refusal() != nil {
		launch.Helper, launch.Headers, launch.OAuth = nil, nil, config.OAuth{} // Nothing of an entry that may not run is used.
	}
	farewell, err := oauth.Logout(ctx, h.credentials(), oauth.AccountOf(m.Definition), launch)
	return LogoutResult(farewell), errors.Join(err, h.reload())
}

func (m *member) takesLogin() error {
	switch m.Launch.Type {
	case config.Stdio:
		return fault.New(fault.Failure, "%s is a local server, which has no login", m.Name).
			WithHint(`it takes credentials from its entry's "env"`)
	case config.WebSocket:
		return fault.New(fault.Failure, "%s is a WebSocket server, which has no login", m.Name).
			WithHint(`it takes credentials from its entry's "headers" or "headersHelper"`)
	}
	return nil
}

// masked hides the entry's secrets, which a provider may have repeated.
func (m *member) masked(err error) error {
	failure := fault.From(err)
	failure.Message = config.Mask(failure.Message, m.Launch.Secrets)
	return failure
}
