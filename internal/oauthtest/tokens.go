package oauthtest

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/oauth2"
)

// Marker starts every code and token, so that a test can look for leaks.
const Marker = "s3cret-"

func (i *Issuer) authorize(w http.ResponseWriter, r *http.Request) {
	id, redirect := r.Form.Get("client_id"), r.Form.Get("redirect_uri")
	if strings.HasPrefix(id, "https://") && i.options.Metadata["client_id_metadata_document_supported"] == true {
		i.clients[id] = &client{}
	}
	known := i.clients[id]
	if known == nil || known.redirects != nil && !slices.Contains(known.redirects, redirect) || r.Form.Get("code_challenge_method") != "S256" {
		http.Error(w, "unknown client, wrong redirect address or no PKCE", http.StatusBadRequest)
		return
	}
	code := Marker + rand.Text()
	i.codes[code] = &grant{request: r.Form}
	http.Redirect(w, r, redirect+"?"+url.Values{"code": {code}, "state": r.Form["state"]}.Encode(), http.StatusFound)
}

// authenticate returns the id of the client that sent r, or "".
func (i *Issuer) authenticate(r *http.Request) string {
	id, secret := r.Form.Get("client_id"), r.Form.Get("client_secret")
	if user, password, ok := r.BasicAuth(); ok {
		id, _ = url.QueryUnescape(user)
		secret, _ = url.QueryUnescape(password)
	}
	if known := i.clients[id]; known == nil || known.secret != secret {
		return ""
	}
	return id
}

func (i *Issuer) token(w http.ResponseWriter, r *http.Request) {
	id := i.authenticate(r)
	if id == "" {
		i.reply(w, http.StatusUnauthorized, map[string]any{"error": "invalid_client"})
		return
	}
	g := i.redeem(id, r.Form)
	if g == nil || g.revoked || g.request.Get("client_id") != id {
		i.reply(w, http.StatusBadRequest, map[string]any{"error": "invalid_grant"})
		return
	}
	if r.Form.Get("resource") != g.request.Get("resource") {
		i.reply(w, http.StatusBadRequest, map[string]any{"error": "invalid_target"})
		return
	}
	token := Marker + rand.Text()
	i.access[token] = g
	tokens := map[string]any{"access_token": token, "token_type": "Bearer", "expires_in": cmp.Or(i.options.Lifetime, 3600)}
	if kind := r.Form.Get("grant_type"); kind == "authorization_code" || kind == "refresh_token" && !i.options.NoRotation {
		g.refreshToken = Marker + rand.Text()
		i.refresh[g.refreshToken], tokens["refresh_token"] = g, g.refreshToken
	}
	i.reply(w, http.StatusOK, tokens)
}

// redeem returns the grant that a token request has a right to, or nil.
func (i *Issuer) redeem(id string, form url.Values) *grant {
	switch form.Get("grant_type") {
	case "authorization_code":
		g := i.codes[form.Get("code")]
		delete(i.codes, form.Get("code"))
		if g != nil && g.request.Get("redirect_uri") == form.Get("redirect_uri") &&
			g.request.Get("code_challenge") == oauth2.S256ChallengeFromVerifier(form.Get("code_verifier")) {
			return g
		}
	case "refresh_token":
		g := i.refresh[form.Get("refresh_token")]
		if g != nil && g.refreshToken != form.Get("refresh_token") {
			g.revoked = true
		}
		return g
	case "client_credentials":
		if i.clients[id].secret != "" {
			return &grant{request: url.Values{"client_id": {id}, "scope": form["scope"], "resource": form["resource"]}}
		}
	}
	return nil
}

func (i *Issuer) reply(w http.ResponseWriter, status int, fields map[string]any) {
	if !i.options.FormReplies {
		writeJSON(w, status, fields)
		return
	}
	form := url.Values{}
	for name, value := range fields {
		form.Set(name, fmt.Sprint(value))
	}
	w.Header().Set("Content-Type", "application/x-www-form-urlencoded")
	_, _ = io.WriteString(w, form.Encode())
}

func (i *Issuer) revoke(w http.ResponseWriter, r *http.Request) {
	if i.authenticate(r) == "" {
		writeJSON(w, http.StatusUnauthorized, map[string]string{"error": "invalid_client"})
	} else if g := i.refresh[r.Form.Get("token")]; g != nil {
		g.revoked = true
	}
}

// Accepts reports whether r carries a live token, and that token's scopes.
func (i *Issuer) Accepts(r *http.Request) (scopes []string, ok bool) {
	i.mu.Lock()
	defer i.mu.Unlock()
	g := i.access[strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")]
	if g == nil || g.revoked {
		return nil, false
	}
	return strings.Fields(g.request.Get("scope")), true
}

// Protect makes server a resource of this Issuer: it serves the resource's metadata,
// and passes on only the requests that carry a live token.
func (i *Issuer) Protect(server http.Handler) http.Handler {
	const wellKnown = "/.well-known/oauth-protected-resource"
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		origin := "http://" + r.Host
		if path, ok := strings.CutPrefix(r.URL.Path, wellKnown); ok {
			writeJSON(w, http.StatusOK, map[string]any{"resource": origin + path, "authorization_servers": []string{i.URL}})
		} else if _, ok := i.Accepts(r); ok {
			server.ServeHTTP(w, r)
		} else {
			w.Header().Set("WWW-Authenticate", `Bearer resource_metadata="`+origin+wellKnown+r.URL.Path+`"`)
			w.WriteHeader(http.StatusUnauthorized)
		}
	})
}

// Browse plays the browser: it follows an address to its end, and returns the page there.
func Browse(address string) (string, error) {
	response, err := (&http.Client{Transport: &http.Transport{DisableKeepAlives: true}}).Get(address)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	return string(page), err
}
