package upstream

import (
	"slices"
	"strings"
	"time"

	"github.com/patchbay-mcp/patchbay/internal/environ"
)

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
