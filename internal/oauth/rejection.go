package oauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/patchbay-mcp/patchbay/internal/config"
	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

// ErrHeaderRejected marks the rejection of an entry's own Authorization header, which no login would mend.
var ErrHeaderRejected = errors.New("the server rejected the Authorization header")

// explain turns a final 401 or 403 into the error that says what to do about it. The caller names the server.
func (a *authorizer) explain(ctx context.Context, sent credentials, refusal challenge) error {
	said := fmt.Sprintf("HTTP %d", refusal.status)
	if reason := cmp.Or(refusal.description, refusal.error); reason != "" {
		said += ": " + quote(reason, append(sent.secrets(), a.launch.Secrets...))
	}
	if sent.failure != nil {
		said += "; " + sent.failure.Error()
	}
	switch {
	case a.authorizes(sent.headers):
		return fault.New(fault.Unreachable, "%w (%s)", ErrHeaderRejected, said).
			WithHint("correct it in %s, or remove it to log in with OAuth", a.authorizationSource(sent.headers))
	case a.launch.Type == config.WebSocket:
		return fault.New(fault.NeedsAuth, "the server wants credentials (%s)", said).
			WithHint(`a WebSocket server takes them from its entry's "headers" or "headersHelper"`)
	case a.machine():
		return fault.New(fault.NeedsAuth, "the server rejected the client's token (%s)", said).
			WithHint(`check what the provider lets the client do, and the entry's "oauth.scopes" and "oauth.resource"`)
	}

	// A login's own probe would not meet a challenge that only some requests get.
	if refusal.lacksScope() || sent.token == "" && a.admitted.Load() {
		if err := a.remember(ctx, refusal); err != nil {
			return err
		}
	}
	scope := quote(refusal.Scope, nil)
	switch pinned := a.launch.OAuth.Scopes; {
	case refusal.lacksScope() && scope != "":
		err := a.needsLogin("the server needs a login with the scope %q", scope)
		if pinned != "" && !covers(pinned, refusal.Scope) {
			return err.WithHint(`add it to the entry's "oauth.scopes", then %s`, err.Hint)
		}
		return err
	case sent.token != "":
		return a.needsLogin("the server no longer accepts the login (%s)", said)
	}
	return a.needsLogin("the server needs a login (%s)", said)
}

// remember keeps a challenge for the next login, which may run in another process.
func (s *remote) remember(ctx context.Context, refusal challenge) error {
	return s.store.file(s.account).Update(ctx, func(r *record) error {
		r.Server = s.account.Server
		r.Wanted = challenge{Metadata: cmp.Or(refusal.Metadata, r.Wanted.Metadata), Scope: union(r.Wanted.Scope, refusal.Scope)}
		return nil
	})
}

func (s *remote) authorizationSource(h *headers) string {
	switch value, given := h.values["Authorization"]; {
	case !given:
		return `the entry's "url"`
	case value != s.launch.Headers["Authorization"]:
		return `the entry's "headersHelper"`
	}
	return `the entry's "headers"`
}

func (s *remote) loginCommand(flags ...string) string {
	return text.Command("login", s.account.Server, flags...)
}

func (s *remote) needsLogin(format string, args ...any) *fault.Error {
	return fault.New(fault.NeedsAuth, format, args...).WithHint("run: %s", s.loginCommand())
}

// quote makes a stranger's words fit for one of our messages.
func quote(words string, secrets []string) string {
	return text.Cut(text.Line(config.Mask(words, secrets)), 300)
}
