package oauth

import (
	"cmp"
	"context"
	"errors"
	"net/url"

	"github.com/patchbay-mcp/patchbay/internal/config"
)

// Farewell is the public LogoutResult, where its fields are described.
type Farewell struct {
	WasLoggedIn bool
	Revoked     bool
	Detail      string
}

// Logout deletes the account's tokens and then asks the provider to revoke them. The client and its secret stay.
func Logout(ctx context.Context, store Store, account Account, launch config.Launch) (Farewell, error) {
	if r, err := store.file(account).Load(); err != nil || r.Server == "" {
		return Farewell{}, err
	}
	var held secrets
	err := store.update(ctx, account, func(r *record) error {
		held = r.Secrets
		r.Identity, r.Wanted, r.Secrets.Grant = "", challenge{}, grant{}
		return r.locked
	})
	if err != nil || held.Grant.AccessToken == "" {
		return Farewell{}, err
	}
	s, err := newRemote(store, account, launch)
	if err == nil {
		defer s.network.CloseIdleConnections()
		err = s.revoke(ctx, &held)
	}
	farewell := Farewell{WasLoggedIn: true, Revoked: err == nil}
	if err != nil {
		farewell.Detail = err.Error()
	}
	return farewell, nil
}

// revoke follows RFC 7009, which lets a provider keep either token alive after the other is revoked.
func (s *remote) revoke(ctx context.Context, held *secrets) error {
	g := held.Grant
	if g.RevocationEndpoint == "" {
		return errors.New("the provider has no way to revoke them")
	}
	var first error
	for _, token := range [][2]string{{"refresh_token", g.RefreshToken}, {"access_token", g.AccessToken}} {
		if token[1] == "" {
			continue
		}
		answer, hidden, err := s.post(ctx, held, g.RevocationEndpoint, url.Values{"token_type_hint": {token[0]}, "token": {token[1]}})
		if err != nil {
			return err
		}
		code := answer.fields().Get("error")
		// A self-contained access token cannot be revoked, and runs out soon; the refresh token is what lasts.
		selfContained := code == "unsupported_token_type" && token[1] != g.RefreshToken && g.RefreshToken != ""
		if (answer.status/100 != 2 || code != "") && !selfContained {
			first = cmp.Or(first, answer.failure("confirmation", hidden))
		}
	}
	return first
}
