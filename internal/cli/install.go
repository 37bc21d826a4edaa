package cli

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/patchbay-mcp/patchbay/internal/clients"
	"github.com/patchbay-mcp/patchbay/internal/config"
	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/install"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
	"github.com/patchbay-mcp/patchbay/internal/setup"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

func init() { register(groupConnect, (*app).installCommand) }

const claudeCode = "claude-code"

// An installation is one run of install.
type installation struct {
	*app
	scope                 config.Scope
	dryRun, remove, trust bool
	root                  string
}

func (a *app) installCommand() *cobra.Command {
	names := append([]string{claudeCode}, clients.Names()...)
	cmd := &cobra.Command{
		Use:   "install CLIENT",
		Short: "Register the gateway with another client",
		Long: "Register the gateway with " + strings.Join(clients.Names(), ", ") + ". It serves the servers of this folder.\n" +
			"Claude Code reads those servers itself, so " + claudeCode + " gets a skill that teaches it patchbay's commands.",
		Example: "  patchbay install codex\n  patchbay install cursor -s project --trust\n  patchbay install vscode --remove",
		Args:    cobra.ExactArgs(1), ValidArgsFunction: cobra.FixedCompletions(names, cobra.ShellCompDirectiveNoFileComp),
	}
	in := installation{app: a}
	scope := addScopeFlag(cmd, config.User, []config.Scope{config.User, config.Project})
	cmd.Flags().BoolVar(&in.dryRun, "dry-run", false, "show what would be written, and write nothing")
	cmd.Flags().BoolVar(&in.remove, "remove", false, "take out what install wrote")
	cmd.Flags().BoolVar(&in.trust, "trust", false, "trust this folder, as patchbay trust does")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		in.scope, in.root = scope.value, config.FindFolders(a.options.Dir).Root
		if client, known := clients.Find(args[0]); known {
			return in.forClient(cmd.Context(), client)
		}
		if name := strings.ToLower(args[0]); name == claudeCode || name == "claude" {
			return in.forClaudeCode(cmd.Context())
		}
		return unknownClient(args[0], "client", "install", names)
	}
	return cmd
}

func (in *installation) file(ofUser, ofProject string) clients.File {
	if in.scope == config.Project {
		return clients.File{Path: ofProject, Project: in.root, DryRun: in.dryRun}
	}
	return clients.File{Path: ofUser, DryRun: in.dryRun}
}

func (in *installation) forClient(ctx context.Context, client clients.Client) error {
	file := in.file(client.UserFile(in.places()), client.ProjectFile(in.root))
	if file.Path == "" {
		return fault.New(fault.Usage, "%s has no configuration for a project", client.Title).WithHint("run: patchbay install %s", client.Name)
	}
	if in.remove {
		changed, err := client.Uninstall(ctx, file)
		return in.outcome("gateway", file, changed, nil, err)
	}
	served, err := in.servedSetup(ctx, client)
	if err != nil {
		return err
	}
	gateway, err := install.Gateway(client, served)
	if err != nil {
		return err
	}
	preview, err := client.Preview(gateway)
	if err != nil {
		return err
	}
	changed, err := client.Install(ctx, file, gateway)
	if err := in.outcome("gateway", file, changed, preview, err); err != nil {
		return err
	}
	in.remark("It serves the servers of %s.", served.Folders.Root)
	in.warnOf("", install.Obstacles(client, served, gateway))
	if in.scope == config.Project {
		in.remark("The entry has this machine's paths, so keep it out of version control.")
	}
	if changed && !in.dryRun {
		in.hint(client.Check)
	}
	return nil
}

// servedSetup chooses the folder to serve and settles its trust, without which the user's programs would not start.
func (in *installation) servedSetup(ctx context.Context, client clients.Client) (*setup.Setup, error) {
	here, err := in.setupAt(in.root)
	if err != nil || here.Trust.Key || here.Trust.Folder && !in.trust {
		return here, err
	}
	question := "Trust " + here.Folders.Key + "? Your servers will run there, and its settings can approve its own."
	if in.trust || !in.dryRun && in.confirm(ctx, question) {
		if in.dryRun {
			in.remark("Would trust %s.", here.Folders.Key)
			here.Trust = config.Trust{Folder: true, Key: true}
			return here, nil
		}
		if err := setup.Trust(ctx, in.options.StateDir, in.root, false); err != nil {
			return nil, err
		}
		in.remark("Trusted %s.", here.Folders.Key)
		return in.setupAt(in.root)
	}
	home := config.RealPath(in.options.Home)
	if in.scope == config.Project || in.dirGiven || in.root == home {
		return here, nil
	}
	in.warn("%s is not trusted, so the gateway serves your home folder, without this project's own servers", in.root)
	in.hint("to serve this folder, run: patchbay install " + client.Name + " --trust")
	return in.setupAt(home)
}

func (in *installation) setupAt(dir string) (*setup.Setup, error) {
	places := in.places()
	places.Dir = dir
	return setup.Load(places, in.selection().Anchored(in.options.Dir))
}

func (in *installation) forClaudeCode(ctx context.Context) error {
	file := in.file(clients.SkillFile(in.places().ClaudeDir()), clients.SkillFile(filepath.Join(in.root, ".claude")))
	if in.remove {
		changed, err := clients.UninstallSkill(ctx, file)
		return in.outcome("skill", file, changed, nil, err)
	}
	if in.trust {
		return fault.New(fault.Usage, "--trust does not apply to a skill").WithHint("run: patchbay trust")
	}
	program, onPath, err := install.Program(in.places())
	if err != nil {
		return err
	}
	changed, err := clients.InstallSkill(ctx, file, agentsGuide)
	if err := in.outcome("skill", file, changed, clients.Skill(agentsGuide), err); err != nil {
		return err
	}
	if !onPath {
		in.warn("the skill runs patchbay by name, and this one is not on PATH")
		in.hint("add " + filepath.Dir(program) + " to PATH")
	}
	if !in.json {
		entry := map[string]any{clients.GatewayName: map[string]any{"command": program, "args": []string{"serve"}}}
		in.stdout.printf("To make Claude Code use the gateway alone, start it with:\n  claude --strict-mcp-config --mcp-config %s\n",
			text.Printable(text.ShellWord(string(rawjson.Encode(map[string]any{"mcpServers": entry})))))
	}
	return nil
}

// outcome says how an edit went. A dry run shows preview and never the file, whose other entries may hold secrets.
func (in *installation) outcome(what string, file clients.File, changed bool, preview []byte, err error) error {
	if err != nil {
		return err
	}
	if in.json {
		in.printJSON(struct {
			File    string `json:"file"`
			Changed bool   `json:"changed"`
			DryRun  bool   `json:"dryRun"`
			Content string `json:"content,omitempty"`
		}{file.Path, changed, in.dryRun, string(preview)})
		return nil
	}
	format := "Wrote the %s to %s\n"
	switch {
	case in.remove && !changed:
		format = "There is no %s in %s\n"
	case in.remove && in.dryRun:
		format = "Would remove the %s from %s\n"
	case in.remove:
		format = "Removed the %s from %s\n"
	case !changed:
		format = "The %s in %s is up to date\n"
	case in.dryRun:
		format = "Would write the %s to %s\n"
	}
	if in.stdout.printf(format, what, text.Printable(file.Path)); in.dryRun {
		in.stdout.data(string(preview))
	}
	return nil
}
