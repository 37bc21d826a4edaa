package config

import "github.com/patchbay-mcp/patchbay/internal/fault"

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
