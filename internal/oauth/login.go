package oauth

import (
	"cmp"
	"context"
	"crypto/rand"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/oauth2"

	"github.com/patchbay-mcp/patchbay/internal/config"
	"github.com/patchbay-mcp/patchbay/internal/fault"
)

const offlineAccess = "offline_access"

// Request is the public LoginOptions, where its fields are described.
type Request struct {
	Show  func(address string)
	Paste func(ctx context.Context, problem error) (string, error)

	ClientID          string
	ClientSecret      string
	ClientMetadataURL string
	CallbackPort      int
	Scopes            string
}

// Session is the public LoginResult.
type Session struct {
	Issuer     string
	Scopes     []string
	Renewable  bool
	InKeychain bool
}

// Login gets tokens for the account and stores them. Until it succeeds, the earlier login stays as it is.
func Login(ctx context.Context, store Store, account Account, launch config.Launch, request Request) (Session, error) {
	s, err := newRemote(store, account, launch)
	if err != nil {
		return Session{}, err
	}
	defer s.network.CloseIdleConnections()
	r, err := store.load(ctx, account)
	if err != nil {
		return Session{}, err
	}
	refusal, err := s.probe(ctx)
	if err != nil {
		return Session{}, err
	}
	refusal.Metadata, refusal.Scope = cmp.Or(refusal.Metadata, r.Wanted.Metadata), union(refusal.Scope, r.Wanted.Scope)

	keep := func(held secrets) error {
		return store.update(ctx, account, func(stored *record) error {
			stored.Identity, stored.Wanted, stored.Secrets = rand.Text(), challenge{}, held
			return nil
		})
	}
	if !s.machine() {
		err = s.grantToPerson(ctx, &r, refusal, request, keep)
	} else if err = s.grantToMachine(ctx, &r, refusal, request); err == nil {
		err = keep(r.Secrets)
	}
	if err != nil {
		return Session{}, err
	}
	stored, err := store.file(account).Load()
	g := r.Secrets.Grant
	return Session{
		Issuer: r.Secrets.Client.Issuer, Scopes: strings.Fields(g.Scope),
		Renewable: g.Machine || g.RefreshToken != "", InKeychain: stored.InKeychain,
	}, err
}

// probe sends the server a request with no token, to hear what it wants. It asks for tools,
// which opens no session and which some servers guard although they let a handshake through.
func (s *remote) probe(ctx context.Context) (challenge, error) {
	h, err := s.helper.headers(ctx, nil)
	if err != nil {
		return challenge{}, err
	}
	if s.authorizes(h) {
		return challenge{}, fault.New(fault.Usage, "%s has an Authorization header, which would be sent in place of any login's token", s.account.Server).
			WithHint("to log in with OAuth, remove it from %s", s.authorizationSource(h))
	}
	ctx, cancel := context.WithTimeout(ctx, providerTimeout)
	defer cancel()
	method, body := http.MethodPost, `{"jsonrpc":"2.0","id":0,"method":"tools/list"}`
	if s.launch.Type == config.SSE {
		method, body = http.MethodGet, ""
	}
	request, err := http.NewRequestWithContext(ctx, method, s.launch.URL, strings.NewReader(body))
	if err != nil {
		return challenge{}, unreachable(s.account.Server, err)
	}
	request.Header = http.Header{"Accept": {"application/json, text/event-stream"}, "Content-Type": {"application/json"}}
	response, err := (&http.Client{Transport: gated{s}, CheckRedirect: checkRedirect}).Do(request)
	if err != nil {
		return challenge{}, unreachable(s.account.Server, err)
	}
	defer response.Body.Close()
	return challengeIn(response), nil
}

// scopes chooses what to ask for. Scopes that the user names are a limit, which no server can widen.
func (s *remote) scopes(request Request, found *discovery, refusal challenge, r *record) string {
	if pinned := cmp.Or(request.Scopes, s.launch.OAuth.Scopes); pinned != "" {
		return union(pinned)
	}
	earlier := ""
	if r.Secrets.Client.Issuer == found.Issuer {
		earlier = s.grantIn(r).Scope
	}
	return union(earlier, cmp.Or(refusal.Scope, found.resourceScopes))
}

// grantToPerson runs the authorization code flow. It calls keep before it answers the browser,
// so that the last page tells the truth.
func (s *remote) grantToPerson(ctx context.Context, r *record, refusal challenge, request Request, keep func(secrets) error) (err error) {
	if request.Show == nil {
		return s.needsLogin("logging in to %s needs a browser, and there is no way to show its address", s.account.Server)
	}
	found, err := s.discover(ctx, refusal)
	if err != nil {
		return err
	}
	if err := found.checkCodeFlow(); err != nil {
		return err
	}
	scope := s.scopes(request, found, refusal, r)
	// Alone, offline_access would displace the scopes that the provider grants when none are named.
	if scope != "" && slices.Contains(found.Scopes, offlineAccess) {
		scope = union(scope, offlineAccess)
	}
	held := r.Secrets
	held.Grant = found.grant(scope)
	back, err := s.prepareClient(ctx, &held, found, request)
	if err != nil {
		return err
	}
	defer func() { back.finish(err) }()

	verifier := oauth2.GenerateVerifier()
	request.Show(found.authorizationURL(&held, back.state, verifier))
	answer, err := back.wait(ctx, request.Paste)
	if err != nil {
		return err
	}
	code, err := found.codeIn(answer)
	if err == nil {
		err = s.exchange(ctx, &held, url.Values{
			"grant_type": {"authorization_code"}, "code": {code}, "code_verifier": {verifier}, "redirect_uri": {back.redirect},
		})
	}
	if err != nil {
		return s.advise(err)
	}
	r.Secrets = held
	return keep(held)
}

// prepareClient settles which client to be, in held, and starts to listen at its redirect address.
func (s *remote) prepareClient(ctx context.Context, held *secrets, found *discovery, request Request) (*callback, error) {
	id, _ := s.namedClient(held.Client, found, request)
	if id != "" {
		if err := s.useNamedClient(held, found, request); err != nil {
			return nil, err
		}
	} else if request.ClientSecret != "" {
		return nil, fault.New(fault.Usage, "there is a client secret, but no client that it belongs to").WithHint("add --client-id ID")
	}
	settings := s.launch.OAuth
	back, err := listen(ctx, s.account.Server, settings.CallbackHost, cmp.Or(request.CallbackPort, settings.CallbackPort), held.Client.Redirect)
	if err != nil {
		return nil, err
	}
	if id == "" && !s.stillRegistered(ctx, *held, found, back.redirect) {
		if held.Client, err = s.register(ctx, found, back.redirect, held.Grant.Scope); err != nil {
			back.finish(err)
			return nil, err
		}
	}
	held.Client.Redirect = back.redirect
	return back, nil
}

func (d *discovery) checkCodeFlow() error {
	switch issuer := quote(d.Issuer, nil); {
	case d.AuthorizationEndpoint == "":
		return fault.New(fault.Failure, "the provider %s has no login for people", issuer).
			WithHint(`set the entry's "oauth.grantType" to %q`, clientCredentials)
	case !slices.Contains(d.ChallengeMethods, "S256"):
		return fault.New(fault.Failure, "the provider %s does not say that it supports PKCE with S256, which MCP requires", issuer).
			WithHint("if it does and only leaves that out, %s", metadataHint)
	}
	return nil
}

func (d *discovery) authorizationURL(held *secrets, state, verifier string) string {
	address, _ := url.Parse(d.AuthorizationEndpoint) // discover has checked it.
	query := address.Query()
	query.Set("response_type", "code")
	query.Set("client_id", held.Client.ID)
	query.Set("redirect_uri", held.Client.Redirect)
	query.Set("state", state)
	query.Set("code_challenge", oauth2.S256ChallengeFromVerifier(verifier))
	query.Set("code_challenge_method", "S256")
	setIfGiven(query, "resource", held.Grant.Resource)
	setIfGiven(query, "scope", held.Grant.Scope)
	// OpenID Connect grants offline_access only with this prompt. Entra does not need it,
	// and with it turns away every user whose administrator has consented for them.
	if covers(held.Grant.Scope, offlineAccess) && d.EntraCloud == "" && !query.Has("prompt") {
		query.Set("prompt", "consent")
	}
	address.RawQuery = query.Encode()
	return address.String()
}

// codeIn checks an authorization response. Until its issuer is known to be ours, not even its error counts (RFC 9207).
func (d *discovery) codeIn(answer url.Values) (string, error) {
	switch named := answer["iss"]; {
	case named == nil && d.SendsIssuer:
		return "", fault.New(fault.Failure, "the answer to the login does not name its issuer, as those of %s always do", quote(d.Issuer, nil))
	case named != nil && !slices.Equal(named, []string{d.Issuer}):
		return "", fault.New(fault.Failure, "the answer to the login comes from %q, not from %q", quote(named[0], nil), quote(d.Issuer, nil))
	case answer.Get("code") == "" || answer.Has("error"):
		return "", reply{from: quote(d.Issuer, nil), status: http.StatusFound, body: []byte(answer.Encode())}.failure("code", answer["code"])
	}
	return answer.Get("code"), nil
}
