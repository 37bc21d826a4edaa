// Package oauthtest is an authorization server for tests, on loopback. It consents at once, and is as strict as
// the strictest real ones: PKCE and the resource must match, and a refresh token that is used twice ends its grant.
package oauthtest

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
)

// The client that every Issuer knows beforehand, with any redirect address.
const (
	ClientID     = "known-client"
	ClientSecret = "known secret+&:%"
)

// Options make an Issuer differ from a plain one. The zero value is a good provider.
type Options struct {
	Path         string         // of the issuer's identifier, such as "/realms/staff"
	MetadataPath string         // where the metadata is served, if not where RFC 8414 says
	Metadata     map[string]any // overlays the metadata; nil removes a key, and an issuer may be just a path
	Lifetime     float64        // the expires_in of access tokens, which really expire only through Expire
	NoRotation   bool           // a refresh gives no new refresh token
	FormReplies  bool           // tokens and their errors come as forms with status 200, as from GitHub
}

// An Issuer is a running authorization server.
type Issuer struct {
	URL string // its identifier

	options Options
	server  *httptest.Server

	mu         sync.Mutex
	intercepts map[string]http.HandlerFunc
	seen       map[string][]url.Values
	clients    map[string]*client
	codes      map[string]*grant
	access     map[string]*grant
	refresh    map[string]*grant
}

type client struct {
	secret    string
	redirects []string // nil admits any
}

type grant struct {
	request      url.Values // to the authorization endpoint
	refreshToken string     // the only one that is still good
	revoked      bool
}

// New starts an Issuer. Close it when the test ends.
func New(options Options) *Issuer {
	i := &Issuer{
		options: options, intercepts: map[string]http.HandlerFunc{}, seen: map[string][]url.Values{},
		codes: map[string]*grant{}, access: map[string]*grant{}, refresh: map[string]*grant{},
	}
	i.ForgetClients()
	mux := http.NewServeMux()
	mux.HandleFunc(cmp.Or(options.MetadataPath, "/.well-known/oauth-authorization-server"+options.Path), i.metadata)
	for name, handle := range map[string]http.HandlerFunc{"register": i.register, "authorize": i.authorize, "token": i.token, "revoke": i.revoke} {
		mux.HandleFunc("/"+name, i.endpoint(name, handle))
	}
	i.server = httptest.NewUnstartedServer(mux)
	i.URL = "http://" + i.server.Listener.Addr().String() + options.Path
	i.server.Start()
	return i
}

// Close stops the Issuer.
func (i *Issuer) Close() { i.server.Close() }

// Expire ends the life of every access token issued so far.
func (i *Issuer) Expire() {
	i.mu.Lock()
	defer i.mu.Unlock()
	clear(i.access)
}

// Revoke ends every grant, as an administrator might.
func (i *Issuer) Revoke() {
	i.mu.Lock()
	defer i.mu.Unlock()
	clear(i.access)
	clear(i.refresh)
}

// ForgetClients drops every registration.
func (i *Issuer) ForgetClients() {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.clients = map[string]*client{ClientID: {secret: ClientSecret}}
}

// Seen returns the parameters of the requests of one kind: "register", "authorize", "revoke",
// or a grant type such as "refresh_token".
func (i *Issuer) Seen(kind string) []url.Values {
	i.mu.Lock()
	defer i.mu.Unlock()
	return slices.Clone(i.seen[kind])
}

// Intercept lets handle see the requests of one kind first. If it writes nothing, the Issuer answers. Nil undoes it.
func (i *Issuer) Intercept(kind string, handle http.HandlerFunc) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.intercepts[kind] = handle
}

type watchedWriter struct {
	http.ResponseWriter
	written bool
}

func (w *watchedWriter) WriteHeader(status int) {
	w.written = true
	w.ResponseWriter.WriteHeader(status)
}

func (w *watchedWriter) Write(data []byte) (int, error) {
	w.written = true
	return w.ResponseWriter.Write(data)
}

// endpoint records a request, offers it to the test, and then handles it under the lock.
func (i *Issuer) endpoint(name string, handle http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_ = r.ParseForm()
		if name == "register" {
			body, _ := io.ReadAll(r.Body)
			r.Form = flatten(body)
		}
		kind := cmp.Or(r.Form.Get("grant_type"), name)
		i.mu.Lock()
		i.seen[kind] = append(i.seen[kind], r.Form)
		intercept := i.intercepts[kind]
		i.mu.Unlock()

		watched := &watchedWriter{ResponseWriter: w}
		if intercept != nil {
			intercept(watched, r)
		}
		if !watched.written {
			i.mu.Lock()
			defer i.mu.Unlock()
			handle(w, r)
		}
	}
}

// flatten reads a JSON object of strings and lists of strings.
func flatten(body []byte) url.Values {
	var members map[string]json.RawMessage
	_ = json.Unmarshal(body, &members)
	values := url.Values{}
	for name, member := range members {
		list := []string{""}
		if json.Unmarshal(member, &list[0]) != nil {
			_ = json.Unmarshal(member, &list)
		}
		values[name] = list
	}
	return values
}

func writeJSON(w http.ResponseWriter, status int, document any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(document)
}

func (i *Issuer) metadata(w http.ResponseWriter, _ *http.Request) {
	base := strings.TrimSuffix(i.URL, i.options.Path)
	document := map[string]any{
		"issuer":                           i.URL,
		"authorization_endpoint":           base + "/authorize",
		"token_endpoint":                   base + "/token",
		"registration_endpoint":            base + "/register",
		"revocation_endpoint":              base + "/revoke",
		"code_challenge_methods_supported": []string{"S256"},
	}
	maps.Copy(document, i.options.Metadata)
	maps.DeleteFunc(document, func(_ string, value any) bool { return value == nil })
	if claimed, _ := document["issuer"].(string); strings.HasPrefix(claimed, "/") {
		document["issuer"] = base + claimed
	}
	writeJSON(w, http.StatusOK, document)
}

func (i *Issuer) register(w http.ResponseWriter, r *http.Request) {
	id, registered := "client-"+rand.Text(), &client{redirects: r.Form["redirect_uris"]}
	if r.Form.Get("token_endpoint_auth_method") != "none" {
		registered.secret = "secret-" + rand.Text()
	}
	i.clients[id] = registered
	writeJSON(w, http.StatusCreated, map[string]string{"client_id": id, "client_secret": registered.secret})
}
