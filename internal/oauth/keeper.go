package oauth

import (
	"context"
	"errors"
	"net/url"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/patchbay-mcp/patchbay/internal/fault"
)

const (
	// renewalTimeout covers waiting for another process's refresh, and then making our own.
	renewalTimeout = 3 * providerTimeout
	// renewalGrace is how long a cancelled request still waits for a refresh. If the process ended
	// between the provider's answer and its being stored, a single-use refresh token would be lost.
	renewalGrace = 2 * time.Second
)

// ErrNotRenewed marks a failure to get a token that is the fault of neither the server nor the login.
var ErrNotRenewed = errors.New("no new token could be had")

// access is an access token, or "" if there is none.
type access struct {
	token string
	found bool // in the store, where an earlier refresh or login had put it
}

// A keeper holds an account's access token in memory and renews it, once however many ask.
type keeper struct {
	*remote
	refused func(error)

	held   atomic.Pointer[grant] // nil until the store has been read
	flight singleflight.Group
}

// current returns the token to send, or "" if there is none.
func (k *keeper) current(ctx context.Context, mayRenew bool) (string, error) {
	held := k.held.Load()
	if held == nil {
		r, err := k.read(ctx)
		if err != nil {
			return "", err
		}
		stored := k.grantIn(&r)
		k.held.CompareAndSwap(nil, &stored)
		held = k.held.Load()
	}
	if !held.due() || !mayRenew {
		return held.AccessToken, nil
	}
	renewed, err := k.renew(ctx, held.AccessToken, challenge{})
	if errors.Is(err, ErrNotRenewed) {
		// The token may have life left. Use it until the server objects, and spare each request the wait.
		lasting := *held
		lasting.RenewAt = 0
		k.held.CompareAndSwap(held, &lasting)
		return held.AccessToken, nil
	}
	return renewed.token, err
}

func (k *keeper) read(ctx context.Context) (record, error) {
	r, err := k.store.load(ctx, k.account)
	if err == nil && r.locked != nil {
		locked := fault.New(fault.NeedsAuth, "%w", r.locked)
		return r, locked.WithHint("%s, or run: %s", locked.Hint, k.loginCommand())
	}
	return r, err
}

// grantIn returns the stored grant, unless it is not the kind that the entry asks for:
// a person's token must not stand in for a machine's, nor one machine's for another's.
func (s *remote) grantIn(r *record) grant {
	stored, settings := r.Secrets.Grant, s.launch.OAuth
	if stored.Machine != s.machine() || s.machine() && r.Secrets.Client.ID != settings.ClientID {
		return grant{}
	}
	return stored
}

// renew returns a token in place of a spent one, or none if only a login can give one.
func (k *keeper) renew(ctx context.Context, spent string, refusal challenge) (access, error) {
	done := k.flight.DoChan(spent, func() (any, error) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), renewalTimeout)
		defer cancel()
		fresh, asked, err := k.replace(ctx, spent, refusal)
		if err != nil && !errors.Is(err, fault.NeedsAuth) {
			return access{}, fault.New(fault.From(err).Kind, "%w: %w", ErrNotRenewed, err)
		}
		k.held.Store(&fresh)
		if err != nil && spent != "" && k.refused != nil {
			k.refused(err)
		}
		return access{token: fresh.AccessToken, found: !asked}, err
	})
	select {
	case result := <-done:
		return result.Val.(access), result.Err
	case <-ctx.Done():
	}
	select {
	case <-done:
	case <-time.After(renewalGrace):
	}
	return access{}, ctx.Err()
}

// replace gets a new grant from the store if another process has put one there, and else asks the provider.
func (k *keeper) replace(ctx context.Context, spent string, refusal challenge) (fresh grant, asked bool, err error) {
	settled := func(g grant) bool {
		return g.AccessToken != "" && g.AccessToken != spent && !g.due() || g.RefreshToken == "" && !k.machine()
	}
	// A first look needs no lock, and makes no file for a server that has never logged in.
	r, err := k.read(ctx)
	fresh = k.grantIn(&r)
	if err == nil && !settled(fresh) {
		var failure error
		err = k.store.update(ctx, k.account, func(r *record) error {
			switch {
			case r.locked != nil:
				return r.locked
			case settled(k.grantIn(r)):
			case k.machine():
				asked, failure = true, k.grantToMachine(ctx, r, refusal, Request{})
			default:
				asked, failure = true, k.refresh(ctx, r)
			}
			fresh = k.grantIn(r)
			return nil
		})
		err = errors.Join(err, failure)
	}
	if err == nil && fresh.AccessToken == spent && fresh.RefreshToken == "" && !k.machine() {
		return grant{}, asked, nil
	}
	return fresh, asked, err
}

// refresh trades the record's refresh token for new tokens. The caller holds the account's lock.
func (s *remote) refresh(ctx context.Context, r *record) error {
	if !r.InKeychain {
		if err := s.store.checkWritable(s.account); err != nil {
			return err
		}
	}
	g := &r.Secrets.Grant
	err := s.exchange(ctx, &r.Secrets, url.Values{"grant_type": {"refresh_token"}, "refresh_token": {g.RefreshToken}})
	refusal, ok := errors.AsType[*providerError](err)
	if !ok {
		return err
	}
	if refusal.grantIsDead() {
		g.AccessToken, g.RefreshToken, g.RenewAt = "", "", 0
	}
	return s.needsLogin("the login cannot be renewed: %w", err)
}
