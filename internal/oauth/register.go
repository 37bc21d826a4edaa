package oauth

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"net/url"
	"slices"

	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

// A client is what patchbay is to one provider.
type client struct {
	Source   source `json:"source"`
	Issuer   string `json:"issuer"`
	ID       string `json:"id"`
	Secret   string `json:"secret,omitzero"` // not for the entry's client, whose secret may be in a variable
	Method   string `json:"method"`
	Redirect string `json:"redirect,omitzero"`
	Scope    string `json:"scope,omitzero"` // all that a registered client may ask for; empty means anything
}

// A source says where a client's id came from.
type source string

const (
	fromEntry        source = "entry"
	fromLogin        source = "login"    // given to one login, and kept for the next
	fromDocument     source = "document" // the entry's client metadata document
	fromRegistration source = "registration"
)

// secretOf returns the secret of the client in held, if it has one.
func (s *remote) secretOf(held *secrets) (string, error) {
	variable := s.launch.OAuth.ClientSecretEnv
	switch {
	case held.Client.Source != fromEntry:
		return held.Client.Secret, nil
	case variable == "":
		return held.ClientSecret, nil
	}
	secret, err := s.launch.ClientSecret()
	if secret = cmp.Or(secret, held.ClientSecret); secret != "" || err != nil {
		return secret, err
	}
	return "", fault.New(fault.NeedsAuth, "the client secret of %s is to come from %s, which is not set", s.account.Server, variable).
		WithHint(`set that variable, or correct the entry's "oauth.clientSecretEnv"`)
}

// namedClient returns the client that the user has named, if any, in the order that the specification prefers.
func (s *remote) namedClient(last client, found *discovery, request Request) (id string, from source) {
	settings := s.launch.OAuth
	switch {
	case settings.ClientID != "" && cmp.Or(request.ClientID, settings.ClientID) == settings.ClientID:
		return settings.ClientID, fromEntry
	case request.ClientID != "":
		return request.ClientID, fromLogin
	case found.TakesClientDocuments && request.ClientMetadataURL != "":
		return request.ClientMetadataURL, fromLogin
	case found.TakesClientDocuments && settings.ClientMetadataURL != "":
		return settings.ClientMetadataURL, fromDocument
	case last.Source == fromLogin && last.Issuer == found.Issuer:
		return last.ID, fromLogin
	}
	return "", fromRegistration
}

// useNamedClient makes the client that the user named the one in held.
func (s *remote) useNamedClient(held *secrets, found *discovery, request Request) error {
	last := held.Client
	next := client{Issuer: found.Issuer}
	next.ID, next.Source = s.namedClient(last, found, request)
	same := next.ID == last.ID
	if same && next.Issuer == last.Issuer {
		next.Secret, next.Redirect = last.Secret, last.Redirect
	} else if same && next.ID == s.launch.OAuth.ClientID && request.ClientID == "" {
		// A server that could swap its provider unnoticed would be sent the client's secret.
		return fault.New(fault.NeedsAuth, "%s has changed its provider from %s to %s, and its client belongs to the first",
			s.account.Server, quote(last.Issuer, nil), quote(next.Issuer, nil)).
			WithHint("if the client is good there too, run: %s", s.loginCommand("--client-id", text.ShellWord(next.ID)))
	}
	if next.Source == fromEntry {
		if last.Source == fromEntry && !same {
			held.ClientSecret = "" // It is the last client's, and the new one may be at another provider.
		}
		held.ClientSecret = cmp.Or(request.ClientSecret, held.ClientSecret)
	} else {
		next.Secret = cmp.Or(request.ClientSecret, next.Secret)
	}
	held.Client = next
	secret, err := s.secretOf(held)
	held.Client.Method = methodFor(secret != "", found)
	if s.launch.OAuth.PrivateKeyFile != "" && next.Source != fromLogin {
		held.Client.Method = authJWT
	}
	return err
}

// methodFor prefers the form to the header, whose escaping providers disagree on; RFC 8414's default is the header.
func methodFor(hasSecret bool, found *discovery) string {
	switch {
	case !hasSecret:
		return authNone
	case slices.Contains(found.AuthMethods, authPost):
		return authPost
	}
	return authBasic
}

// stillRegistered reports whether the last registration serves for this login. A provider that has forgotten
// a client says so only in the browser, so it is asked first: a refresh token that it never issued gets
// invalid_grant for a client that it knows, and invalid_client for any other.
func (s *remote) stillRegistered(ctx context.Context, held secrets, found *discovery, redirect string) bool {
	last := held.Client
	if last.Source != fromRegistration || last.Issuer != found.Issuer || last.Redirect != redirect ||
		last.Scope != "" && !covers(last.Scope, held.Grant.Scope) {
		return false
	}
	err := s.exchange(ctx, &held, url.Values{"grant_type": {"refresh_token"}, "refresh_token": {rand.Text()}})
	refusal, ok := errors.AsType[*providerError](err)
	return ok && refusal.grantIsDead()
}

// registration is the request of RFC 7591.
type registration struct {
	Name            string   `json:"client_name"`
	ApplicationType string   `json:"application_type"`
	Redirects       []string `json:"redirect_uris"`
	GrantTypes      []string `json:"grant_types"`
	ResponseTypes   []string `json:"response_types"`
	Method          string   `json:"token_endpoint_auth_method"`
	Scope           string   `json:"scope,omitzero"`
}

func (s *remote) register(ctx context.Context, found *discovery, redirect, scope string) (client, error) {
	if found.RegistrationEndpoint == "" {
		return client{}, s.needsClient(found, errors.New("it has no registration endpoint"))
	}
	wanted := registration{
		Name: "patchbay", ApplicationType: "native", Redirects: []string{redirect},
		GrantTypes: []string{"authorization_code"}, ResponseTypes: []string{"code"}, Method: authNone, Scope: scope,
	}
	if found.GrantTypes == nil || slices.Contains(found.GrantTypes, "refresh_token") {
		wanted.GrantTypes = append(wanted.GrantTypes, "refresh_token")
	}
	if len(found.AuthMethods) > 0 && !slices.Contains(found.AuthMethods, authNone) {
		wanted.Method = methodFor(true, found)
	}
	header := http.Header{"Content-Type": {"application/json"}}
	answer, err := s.ask(ctx, http.MethodPost, found.RegistrationEndpoint, header, string(rawjson.Encode(wanted)))
	if err != nil {
		return client{}, err
	}
	fields := answer.fields()
	switch {
	case answer.status/100 == 2 && fields.Get("client_id") != "":
	case answer.status == http.StatusBadRequest && scope != "":
		// Some providers hold a client to the scopes that it registers; others refuse to register a resource's.
		return s.register(ctx, found, redirect, "")
	default:
		return client{}, s.needsClient(found, answer.failure("client id", nil))
	}
	registered := client{
		Source: fromRegistration, Issuer: found.Issuer, Redirect: redirect, Scope: scope,
		ID: fields.Get("client_id"), Secret: fields.Get("client_secret"), Method: fields.Get("token_endpoint_auth_method"),
	}
	if registered.Secret == "" || !slices.Contains([]string{authNone, authBasic, authPost}, registered.Method) {
		registered.Method = methodFor(registered.Secret != "", found)
	}
	return registered, nil
}

func (s *remote) needsClient(found *discovery, cause error) error {
	hint := "make an OAuth app there with the redirect URL http://localhost:PORT/callback, then run: " +
		s.loginCommand("--client-id ID --client-secret --callback-port PORT")
	if found.TakesClientDocuments {
		hint += " (or give --client-metadata-url URL)"
	}
	return fault.New(fault.NeedsAuth, "patchbay cannot register with %s: %w", quote(found.Issuer, nil), cause).WithHint("%s", hint)
}
