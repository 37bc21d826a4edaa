// Package oauth is all that lies between a transport and the network.
package oauth

import (
	"context"
	"net/http"
	"net/url"

	"github.com/patchbay-mcp/patchbay/internal/config"
	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/httpclient"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

// Store keeps credentials under Dir, with their secret part in the system's keychain if Keychain is set.
type Store struct {
	Dir      string
	Keychain bool
}

// Account is whose credentials are meant. URL is expanded; Project is set for a local-scope server only.
type Account struct{ Server, URL, Project string }

// Identity changes on login and logout, but not on refresh.
func (Store) Identity(Account) string { return "" }

// SetClientSecret stores the secret of the client that the account's entry names.
func (Store) SetClientSecret(context.Context, Account, string) error {
	return fault.New(fault.Failure, "client secrets cannot be stored yet")
}

// Forget deletes all that is stored for the account.
func (Store) Forget(context.Context, Account) error { return nil }

// NewClient returns the client for one remote server. A final 401 or 403 comes back as an error.
// The last argument is called when the provider refuses the refresh token.
func NewClient(_ Store, account Account, launch config.Launch, _ func(error)) (*http.Client, error) {
	server, err := url.Parse(launch.URL)
	if err != nil {
		return nil, fault.New(fault.Failure, "the url of %s is not valid", account.Server)
	}
	return &http.Client{Transport: &authorizer{httpclient.New(launch.Env, launch.Dir), account, launch, server}}, nil
}

type authorizer struct {
	*httpclient.Transport
	account Account
	launch  config.Launch
	server  *url.URL
}

func (a *authorizer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	if httpclient.SameOrigin(r.URL, a.server) {
		for name, value := range a.launch.Headers {
			r.Header.Set(name, value)
		}
	}
	response, err := a.Transport.RoundTrip(r)
	if err != nil || response.StatusCode != http.StatusUnauthorized && response.StatusCode != http.StatusForbidden {
		return response, err
	}
	response.Body.Close()
	if r.Header.Get("Authorization") != "" {
		return nil, fault.New(fault.Unreachable, "the server rejected the Authorization header (HTTP %d)", response.StatusCode)
	}
	return nil, fault.New(fault.NeedsAuth, "%s needs a login", a.account.Server).
		WithHint("run: patchbay login %s", text.ShellWord(a.account.Server))
}
