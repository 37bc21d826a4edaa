package cli

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/patchbay-mcp/patchbay/internal/config"
)

// A scopeFlag is the value of --scope.
type scopeFlag struct {
	value   config.Scope
	allowed []config.Scope
}

func addScopeFlag(cmd *cobra.Command, initial config.Scope, allowed []config.Scope) *scopeFlag {
	scope := &scopeFlag{initial, allowed}
	cmd.Flags().VarP(scope, "scope", "s", "one of "+strings.Join(scope.names(), ", "))
	_ = cmd.RegisterFlagCompletionFunc("scope", cobra.FixedCompletions(scope.names(), cobra.ShellCompDirectiveNoFileComp))
	return scope
}

func (s *scopeFlag) names() (names []string) {
	for _, scope := range s.allowed {
		names = append(names, string(scope))
	}
	return names
}

func (s *scopeFlag) Type() string   { return "SCOPE" }
func (s *scopeFlag) String() string { return string(s.value) }

func (s *scopeFlag) Set(typed string) error {
	if s.value = config.Scope(typed); !slices.Contains(s.allowed, s.value) {
		return errors.New("use one of " + strings.Join(s.names(), ", "))
	}
	return nil
}
