package upstream

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/patchbay-mcp/patchbay/internal/config"
	"github.com/patchbay-mcp/patchbay/internal/environ"
	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/mcp"
	"github.com/patchbay-mcp/patchbay/internal/oauth"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

// Spec is a server that is allowed to run, and where.
type Spec struct {
	Name      string
	Root      string // the project's
	Launch    config.Launch
	Env       *Environment // what Launch.Env was laid over
	Variables []string     // the names that its entry refers to
	Store     oauth.Store
	Account   oauth.Account
	CacheDir  string
}

var errTimedOut = errors.New("timed out")

// limitStart bounds a handshake or a listing.
func (s *Spec) limitStart(ctx context.Context) (context.Context, context.CancelFunc) {
	limit := s.Env.startTimeout
	late := fault.New(fault.Unreachable, "no answer within %s", limit).
		WithHint("to give it longer, set MCP_TIMEOUT=%d (milliseconds)", 2*limit.Milliseconds())
	return context.WithTimeoutCause(ctx, limit, late)
}

// mirrors reports whether a server's calls repeat arguments in headers.
func (s *Spec) mirrors(info mcp.Info) bool {
	return s.Launch.Type == config.HTTP && info.Protocol == mcp.Modern
}

func (s *Spec) limitCall(ctx context.Context) (context.Context, context.CancelFunc) {
	limit, setting := s.Launch.Timeout, `the entry's "timeout"`
	if limit == 0 {
		limit, setting = s.Env.toolTimeout, "MCP_TOOL_TIMEOUT"
	}
	if limit == 0 {
		return ctx, func() {}
	}
	late := fault.New(fault.Unreachable, "%w after %s", errTimedOut, limit).WithHint("to wait longer, raise %s (milliseconds)", setting)
	return context.WithTimeoutCause(ctx, limit, late)
}

// Environment is a host's variables, prepared once for comparing with other hosts'.
type Environment struct {
	all         environ.Env
	pairs       map[string]bool
	significant environ.Env // sorted
	digest      string

	startTimeout, toolTimeout time.Duration
}

// NewEnvironment prepares env.
func NewEnvironment(env environ.Env) *Environment {
	e := &Environment{all: env, pairs: make(map[string]bool, len(env)), significant: Significant(env)}
	for _, pair := range env {
		e.pairs[pair] = true
	}
	e.digest = digest(e.significant)
	e.startTimeout = time.Duration(env.Positive("MCP_TIMEOUT", 30_000)) * time.Millisecond
	e.toolTimeout = time.Duration(env.Positive("MCP_TOOL_TIMEOUT", 0)) * time.Millisecond
	return e
}

// Significant returns env in order, with each name once, and without what shells and terminals set
// differently in every window. Callers share a server only if this much is the same.
func Significant(env environ.Env) environ.Env {
	seen := make(map[string]bool, len(env))
	kept := make(environ.Env, 0, len(env))
	for _, pair := range slices.Backward(env) {
		if name, _, _ := strings.Cut(pair, "="); !seen[name] && !slices.Contains(noise[:], name) {
			seen[name], kept = true, append(kept, pair)
		}
	}
	slices.Sort(kept)
	return kept
}

// noise is the variables that only tell one shell or terminal window from another.
var noise = [...]string{
	"_", "PWD", "OLDPWD", "SHLVL", "COLUMNS", "LINES", "PS1", "GPG_TTY", "SSH_TTY", "STY", "WINDOW", "WINDOWID",
	"TMUX_PANE", "TERM_SESSION_ID", "ITERM_SESSION_ID", "KITTY_WINDOW_ID", "WEZTERM_PANE", "ZELLIJ_PANE_ID",
	"WT_SESSION", "GNOME_TERMINAL_SCREEN", "STARSHIP_SESSION_KEY", "ATUIN_HISTORY_ID", "ATUIN_SESSION",
	"HYPERFINE_RANDOMIZED_ENVIRONMENT_OFFSET",
}

// differences names the variables in which two environments disagree.
func (e *Environment) differences(other *Environment) []string {
	var names []string
	for _, pair := range slices.Concat(e.significant, other.significant) {
		if !e.pairs[pair] || !other.pairs[pair] {
			name, _, _ := strings.Cut(pair, "=")
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// An identity says which uses of a server may share what.
type identity struct {
	definition  string // project, name, expanded entry and account: these share cached lists
	environment string // with this alike too, they share the process
}

func (s *Spec) identity() identity {
	launch := s.Launch
	inherited := func(pair string) bool { return s.Env.pairs[pair] }
	launch.Env, launch.Secrets = Significant(slices.DeleteFunc(slices.Clone(launch.Env), inherited)), nil
	for _, name := range s.Variables { // "KEY": "${KEY}" looks inherited, yet it may choose the account.
		launch.Env = append(launch.Env, name+"="+s.Env.all.Get(name))
	}
	var details []string
	if launch.Type != config.Stdio {
		details = []string{s.Store.Identity(s.Account), launch.URL, string(rawjson.Encode(launch.OAuth))}
		for _, name := range slices.Sorted(maps.Keys(launch.Headers)) {
			details = append(details, name+": "+launch.Headers[name])
		}
	}
	var helper []string
	if launch.Helper != nil {
		helper = []string{launch.Helper.Command, launch.Helper.Dir}
	}
	basics := []string{s.Root, s.Name, s.Store.Dir, s.CacheDir, s.Account.Project, string(launch.Type), launch.Command, launch.Dir, launch.Timeout.String()}
	return identity{definition: digest(basics, launch.Args, launch.Env, details, helper), environment: s.Env.digest}
}

// digest gives each string's length, so that no two inputs read alike. JSON would not do:
// it makes all bytes that are not UTF-8 the same.
func digest(lists ...[]string) string {
	input := make([]byte, 0, 1024)
	for _, list := range lists {
		input = binary.AppendUvarint(input, uint64(len(list)))
		for _, s := range list {
			input = append(binary.AppendUvarint(input, uint64(len(s))), s...)
		}
	}
	sum := sha256.Sum256(input)
	return hex.EncodeToString(sum[:16])
}
