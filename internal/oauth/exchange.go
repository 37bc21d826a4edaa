package oauth

import (
	"context"
	"encoding/base64"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/patchbay-mcp/patchbay/internal/fault"
)

// The ways in which a client proves itself at the token endpoint.
const (
	authNone  = "none"
	authBasic = "client_secret_basic"
	authPost  = "client_secret_post"
	authJWT   = "private_key_jwt"
)

// exchange asks the grant's token endpoint for tokens and, only if it gives them, puts them in the grant.
// golang.org/x/oauth2 cannot do this job, since its refresh leaves out the resource.
func (s *remote) exchange(ctx context.Context, held *secrets, form url.Values) error {
	g := &held.Grant
	setIfGiven(form, "resource", g.Resource)
	asked := time.Now()
	answer, hidden, err := s.post(ctx, held, g.TokenEndpoint, form)
	if err != nil {
		return err
	}
	fields := answer.fields()
	token := fields.Get("access_token")
	if answer.status/100 != 2 || token == "" {
		return answer.failure("access token", hidden)
	}
	if !validHeader("Authorization", token) {
		return fault.New(fault.Failure, "%s gave a token that no header can hold", answer.from)
	}
	g.AccessToken, g.RenewAt = token, 0
	if rotated := fields.Get("refresh_token"); rotated != "" {
		g.RefreshToken = rotated
	}
	if seconds, _ := strconv.ParseFloat(fields.Get("expires_in"), 64); seconds > 0 && seconds < 1e9 {
		life := time.Duration(seconds * float64(time.Second))
		g.RenewAt = asked.Add(life - min(life/10, time.Minute)).UnixMilli()
	}
	return nil
}

// post sends a form in the client's name. It also returns the secrets that went with it, for masking.
func (s *remote) post(ctx context.Context, held *secrets, endpoint string, form url.Values) (reply, []string, error) {
	c := held.Client
	secret, err := s.secretOf(held)
	if err != nil {
		return reply{}, nil, err
	}
	header := http.Header{"Content-Type": {"application/x-www-form-urlencoded"}}
	basic := base64.StdEncoding.EncodeToString([]byte(url.QueryEscape(c.ID) + ":" + url.QueryEscape(secret)))
	switch c.Method {
	case authBasic:
		header.Set("Authorization", "Basic "+basic)
	case authJWT:
		assertion, err := s.assertion(c)
		if err != nil {
			return reply{}, nil, err
		}
		form.Set("client_assertion_type", "urn:ietf:params:oauth:client-assertion-type:jwt-bearer")
		form.Set("client_assertion", assertion)
		form.Set("client_id", c.ID)
	case authPost:
		form.Set("client_secret", secret)
		fallthrough
	default:
		form.Set("client_id", c.ID)
	}
	hidden := []string{secret, basic}
	for _, name := range []string{"code", "code_verifier", "refresh_token", "token", "client_assertion"} {
		hidden = append(hidden, form[name]...)
	}
	answer, err := s.ask(ctx, http.MethodPost, endpoint, header, form.Encode())
	return answer, hidden, err
}

func setIfGiven(form url.Values, name, value string) {
	if value != "" {
		form.Set(name, value)
	}
}
