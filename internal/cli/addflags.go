package cli

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/patchbay-mcp/patchbay/internal/fault"
)

// parseAddFlags does what cobra would have done, once -e and -H have been repeated for each of their values.
func parseAddFlags(cmd *cobra.Command, args []string) error {
	if err := cmd.Flags().Parse(spreadLists(cmd.Flags(), args)); err != nil {
		if _, unknown := errors.AsType[*pflag.NotExistError](err); unknown {
			return fault.New(fault.Usage, "%w", err).WithHint("if it is the server's own, put -- before the command: patchbay add NAME -- COMMAND ARG...")
		}
		return usageError(cmd, err)
	}
	if help, _ := cmd.Flags().GetBool("help"); help {
		return pflag.ErrHelp
	}
	return cmd.Root().PersistentPreRunE(cmd, args)
}

// spreadLists turns "-e A=1 B=2" into "-e A=1 -e B=2", and likewise for -H. Claude Code takes every word up to
// the next option, the server's name included; here a word that cannot be a value ends the list.
func spreadLists(flags *pflag.FlagSet, args []string) (spread []string) {
	var list string // the option whose list is open
	operands := 0
	for i := 0; i < len(args); i++ {
		word := args[i]
		switch {
		case word == "--":
			return append(spread, args[i:]...)
		case isOption(word):
			if list = ""; takesNextWord(flags, word) && i+1 < len(args) {
				spread, list = append(spread, word), word
				i++
			}
		case continuesList(list, word, operands > 0 && endsAtDashes(args[i:])):
			spread = append(spread, list)
		default:
			if operands++; !endsAtDashes(args[i:]) {
				list = ""
			}
		}
		spread = append(spread, args[i])
	}
	return spread
}

func isOption(word string) bool { return len(word) > 1 && word[0] == '-' }

func takesNextWord(flags *pflag.FlagSet, option string) bool {
	flag := flags.Lookup(strings.TrimPrefix(option, "--"))
	if len(option) == len("-e") {
		flag = flags.ShorthandLookup(option[1:])
	}
	return flag != nil && flag.NoOptDefVal == ""
}

// endsAtDashes reports whether the next option is "--", which then marks where the command begins.
func endsAtDashes(words []string) bool {
	next := slices.IndexFunc(words, isOption)
	return next >= 0 && words[next] == "--"
}

// continuesList reports whether a word is one more value of an option. A stray one, which can be neither name
// nor command, counts as a value and is refused as such: half of an unquoted secret must not become the command.
func continuesList(option, word string, stray bool) bool {
	switch option {
	case "-e", "--env":
		name, _, found := strings.Cut(word, "=")
		return stray || found && !strings.ContainsAny(name, `/\:`)
	case "-H", "--header":
		_, value, ok := splitHeader(word)
		return stray || ok && !strings.HasPrefix(value, "//")
	}
	return false
}
