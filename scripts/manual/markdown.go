package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// commandsPage returns the text of docs/commands.md.
func commandsPage() string {
	root := commandTree()
	var index, sections strings.Builder
	for _, group := range root.Groups() {
		title := strings.TrimSuffix(group.Title, ":")
		fmt.Fprintf(&sections, "\n## %s\n", title)
		var links []string
		for _, cmd := range root.Commands() {
			if cmd.GroupID == group.ID && cmd.IsAvailableCommand() {
				links = append(links, fmt.Sprintf("[`%s`](#patchbay-%[1]s)", cmd.Name()))
				walk(cmd, func(cmd *cobra.Command) { sections.WriteString(section(cmd)) })
			}
		}
		fmt.Fprintf(&index, "| %s | %s |\n", title, strings.Join(links, ", "))
	}
	return "# Commands\n\nThis page is generated from `patchbay help` by `make docs`.\n\n| Job | Commands |\n|---|---|\n" + index.String() +
		"\n## Flags for every command\n" + flagTable(root.PersistentFlags()) + sections.String()
}

func section(cmd *cobra.Command) string {
	text := fmt.Sprintf("\n### %s\n\n```text\n%s\n```\n\n%s\n", cmd.CommandPath(), cmd.UseLine(), blocks(description(cmd)))
	text += flagTable(cmd.NonInheritedFlags())
	if cmd.Example != "" {
		text += "\n```sh" + strings.ReplaceAll("\n"+cmd.Example, "\n  ", "\n") + "\n```\n"
	}
	return text
}

func description(cmd *cobra.Command) string { return cmp.Or(cmd.Long, cmd.Short+".") }

func flagTable(flags *pflag.FlagSet) string {
	var rows strings.Builder
	flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Hidden || flag.Name == "help" {
			return
		}
		value, usage := pflag.UnquoteUsage(flag)
		form := strings.TrimSpace("--" + flag.Name + " " + value)
		if flag.Shorthand != "" {
			form = "-" + flag.Shorthand + ", " + form
		}
		switch flag.DefValue {
		case "", "false", "0", "0s", "[]":
		default:
			usage += " (default " + flag.DefValue + ")"
		}
		cells := strings.NewReplacer("|", `\|`)
		fmt.Fprintf(&rows, "| `%s` | %s |\n", cells.Replace(form), cells.Replace(escape(usage)))
	})
	if rows.Len() == 0 {
		return ""
	}
	return "\n| Flag | Meaning |\n|---|---|\n" + rows.String()
}

// blocks turns help into Markdown that reads the same: indented lines keep their layout, and the rest is prose.
func blocks(help string) string {
	var out []string
	fenced := false
	for line := range strings.SplitSeq(strings.Trim(help, "\n"), "\n") {
		indented := strings.HasPrefix(line, " ") || strings.HasPrefix(line, "\t")
		switch {
		case indented && !fenced:
			out = append(out, "", "```text")
		case !indented && fenced:
			out = append(out, "```", "")
		}
		if fenced = indented; !fenced {
			line = escape(line)
		}
		out = append(out, line)
	}
	if fenced {
		out = append(out, "```")
	}
	return strings.ReplaceAll(strings.Join(out, "\n"), "\n\n\n", "\n\n")
}

// escape keeps mcp__server__tool from turning bold, and <name> from vanishing.
func escape(text string) string {
	return strings.NewReplacer(`\`, `\\`, "_", `\_`, "*", `\*`, "<", `\<`, "`", "\\`").Replace(text)
}
