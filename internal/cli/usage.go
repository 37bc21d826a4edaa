package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

func unknownCommand(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	var names []string
	for _, sub := range cmd.Commands() {
		if !sub.Hidden {
			names = append(names, sub.Name())
		}
	}
	err := fault.New(fault.Usage, "unknown command %q", args[0])
	if near := text.Nearest(args[0], names); near != "" {
		return err.WithHint("did you mean: %s %s", cmd.CommandPath(), near)
	}
	return err.WithHint("run: %s --help", cmd.CommandPath())
}

func usageError(cmd *cobra.Command, err error) error {
	return fault.New(fault.Usage, "%w", err).WithHint("usage: %s", cmd.UseLine())
}

// markUsageErrors gives cobra's complaints about the number of arguments their kind, and plain words.
func markUsageErrors(cmd *cobra.Command) *cobra.Command {
	if check := cmd.Args; check != nil {
		cmd.Args = func(cmd *cobra.Command, args []string) error {
			err := check(cmd, args)
			if err == nil || fault.From(err).Kind == fault.Usage {
				return err
			}
			for taken, surplus := range slices.Backward(args) {
				if check(cmd, args[:taken]) == nil {
					return usageError(cmd, fmt.Errorf("unexpected argument %q", surplus))
				}
			}
			if strings.Contains(err.Error(), "arg(s)") {
				err = errors.New("an argument is missing")
			}
			return usageError(cmd, err)
		}
	}
	for _, sub := range cmd.Commands() {
		markUsageErrors(sub)
	}
	return cmd
}

// knownTopic keeps help from answering a mistake with the general page.
func knownTopic(help *cobra.Command, words []string) error {
	if topic, rest, _ := help.Root().Find(words); topic.HasSubCommands() {
		return unknownCommand(topic, rest)
	}
	return nil
}
