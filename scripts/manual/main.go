// Manual writes the man pages and completion scripts of a release into a folder: go run ./scripts/manual DIR.
// Its test keeps docs/commands.md in step with the commands.
package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"
	"github.com/spf13/pflag"

	"github.com/patchbay-mcp/patchbay/internal/cli"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: manual DIR")
	}
	dir := os.Args[1]
	if err := errors.Join(writeManPages(filepath.Join(dir, "man")), writeCompletions(filepath.Join(dir, "completions"))); err != nil {
		log.Fatal(err)
	}
}

// commandTree includes the parts that cobra adds only when a command runs.
func commandTree() *cobra.Command {
	root := cli.Reference(io.Discard)
	root.InitDefaultCompletionCmd()
	root.InitDefaultVersionFlag()
	root.DisableAutoGenTag = true
	return root
}

// walk visits a command and those below it that help would list.
func walk(cmd *cobra.Command, visit func(*cobra.Command)) {
	visit(cmd)
	for _, sub := range cmd.Commands() {
		if sub.IsAvailableCommand() {
			walk(sub, visit)
		}
	}
}

// writeManPages escapes the help first, because cobra reads it as Markdown.
func writeManPages(dir string) error {
	root := commandTree()
	escaped := map[*pflag.Flag]bool{}
	walk(root, func(cmd *cobra.Command) {
		cmd.Long = blocks(description(cmd))
		cmd.Short = escape(cmd.Short)
		cmd.Flags().AddFlagSet(cmd.PersistentFlags())
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			if !escaped[flag] {
				_, usage := pflag.UnquoteUsage(flag)
				flag.Usage, escaped[flag] = escape(usage), true
			}
		})
	})
	if err := emptyDir(dir); err != nil {
		return err
	}
	return doc.GenManTree(root, &doc.GenManHeader{Section: "1", Source: "patchbay", Manual: "patchbay manual"}, dir)
}

// writeCompletions runs the completion command, so that an archive holds just what that prints.
func writeCompletions(dir string) error {
	if err := emptyDir(dir); err != nil {
		return err
	}
	for shell, name := range map[string]string{"bash": "patchbay.bash", "zsh": "_patchbay", "fish": "patchbay.fish", "powershell": "patchbay.ps1"} {
		var script bytes.Buffer
		root := cli.Reference(&script)
		root.SetArgs([]string{"completion", shell})
		if err := root.Execute(); err != nil {
			return fmt.Errorf("completion %s: %w", shell, err)
		}
		if err := os.WriteFile(filepath.Join(dir, name), script.Bytes(), 0o644); err != nil {
			return err
		}
	}
	return nil
}

func emptyDir(dir string) error { return errors.Join(os.RemoveAll(dir), os.MkdirAll(dir, 0o755)) }
