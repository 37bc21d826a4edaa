package clients

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/patchbay-mcp/patchbay/internal/config"
	"github.com/patchbay-mcp/patchbay/internal/environ"
	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
	"github.com/patchbay-mcp/patchbay/internal/safefile"
)

// GatewayName is the name of the gateway's entry in a client's file.
const GatewayName = "patchbay"

// Gateway says how a client is to start the gateway.
type Gateway struct {
	Command string
	Args    []string    // they end with "serve"
	Env     environ.Env // written out, so never a secret
	Forward []string    // variables that the client is asked to pass on, if it can
}

// PinnedEnv returns the variables that the gateway needs in order to find the user's files and programs,
// whatever a client starts it with.
func PinnedEnv(p config.Places) environ.Env {
	env := environ.Env{config.HomeVariable() + "=" + p.Home}
	var folders []string
	for _, folder := range filepath.SplitList(p.Env.Get("PATH")) {
		if filepath.IsAbs(folder) && !strings.Contains(folder, "$") && !slices.Contains(folders, folder) {
			folders = append(folders, folder)
		}
	}
	if len(folders) > 0 {
		env = append(env, "PATH="+strings.Join(folders, string(filepath.ListSeparator)))
	}
	for _, name := range []string{
		"CLAUDE_CONFIG_DIR", "CLAUDE_CODE_PLUGIN_CACHE_DIR", "PATCHBAY_HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME",
		"APPDATA", "LOCALAPPDATA", "NODE_EXTRA_CA_CERTS",
	} {
		if p.Env.Get(name) != "" {
			env = append(env, name+"="+folderFrom(p, name, ""))
		}
	}
	if keychain := p.Env.Get("PATCHBAY_KEYCHAIN"); keychain != "" {
		env = append(env, "PATCHBAY_KEYCHAIN="+keychain)
	}
	return env
}

// servesIn returns the place of "serve" among an entry's arguments, or -1.
func servesIn(entry rawjson.Value) int {
	return slices.Index(stringsOf(rawjson.Get(entry, "args")), "serve")
}

// A File is one of a client's files, as install sees it.
type File struct {
	Path    string
	Project string // the folder that it belongs to; "" for the user's own
	DryRun  bool
}

// edit reports whether change made a difference or, in a dry run, would.
func (f File) edit(ctx context.Context, change func([]byte) ([]byte, error)) (changed bool, err error) {
	watched := func(old []byte) ([]byte, error) {
		content, err := change(old)
		changed = err == nil && !bytes.Equal(content, old)
		return content, err
	}
	if !f.DryRun {
		err = safefile.Edit(ctx, f.Path, safefile.EditOptions{Project: f.Project}, watched)
		return changed, err
	}
	old, err := safefile.Read(f.Path)
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		_, err = watched(old)
	}
	return changed, err
}

// Install writes the gateway's entry. Of one that is there already, it keeps what the user has added.
func (c Client) Install(ctx context.Context, file File, gateway Gateway) (changed bool, err error) {
	return c.editEntry(ctx, file, func(content []byte, old rawjson.Value) ([]byte, error) {
		return c.withGateway(content, old, gateway)
	})
}

// Uninstall removes the gateway's entry.
func (c Client) Uninstall(ctx context.Context, file File) (changed bool, err error) {
	return c.editEntry(ctx, file, func(content []byte, old rawjson.Value) ([]byte, error) {
		if old == nil {
			return content, nil
		}
		return c.syntax.remove(content, []string{c.serversKey, GatewayName})
	})
}

// Preview returns a file of the client's that has nothing but the gateway's entry.
func (c Client) Preview(gateway Gateway) ([]byte, error) { return c.withGateway(nil, nil, gateway) }

func (c Client) editEntry(ctx context.Context, file File, change func([]byte, rawjson.Value) ([]byte, error)) (bool, error) {
	return file.edit(ctx, func(content []byte) ([]byte, error) {
		top, err := c.syntax.read(file.Path, content)
		if err != nil {
			return nil, err
		}
		old := rawjson.Get(top.Get(c.serversKey), GatewayName)
		if old != nil && servesIn(old) < 0 {
			return nil, fault.New(fault.Failure, "%s has an entry named %s that does not run patchbay serve", file.Path, GatewayName).
				WithHint("rename or remove that entry first")
		}
		if content, err = change(content, old); err != nil {
			return nil, fault.New(fault.Failure, "%s: %w", file.Path, err)
		}
		return content, nil
	})
}

func (c Client) withGateway(content []byte, old rawjson.Value, g Gateway) (_ []byte, err error) {
	if err := c.checkLiteral(slices.Concat([]string{g.Command}, g.Args, g.Env)); err != nil {
		return nil, err
	}
	set := func(value any, keys ...string) {
		if err == nil {
			content, err = c.syntax.set(content, append([]string{c.serversKey, GatewayName}, keys...), value)
		}
	}
	if c.typed {
		set(string(config.Stdio), "type")
	}
	set(g.Command, "command")
	set(slices.Concat(g.Args, stringsOf(rawjson.Get(old, "args"))[servesIn(old)+1:]), "args")
	if c.Name == Codex && len(g.Forward) > 0 {
		set(withNames(rawjson.Get(old, "env_vars"), g.Forward), "env_vars")
	}
	for _, pair := range g.Env {
		name, value, _ := strings.Cut(pair, "=")
		set(value, "env", name)
	}
	for _, name := range g.Forward {
		if c.Name == Gemini && rawjson.Get(old, "env", name) == nil {
			set("${"+name+"}", "env", name)
		}
	}
	return content, err
}

// withNames adds to a list, whose elements need not be strings, the names that it lacks.
func withNames(list rawjson.Value, names []string) (all []any) {
	_ = rawjson.Decode(list, &all) // Anything but a list is replaced.
	for _, name := range names {
		if !slices.Contains(all, any(name)) {
			all = append(all, name)
		}
	}
	return all
}

// checkLiteral refuses a text in which the client would see a variable, since none of them has an escape.
func (c Client) checkLiteral(texts []string) error {
	for _, text := range texts {
		for _, found := range anyReference().FindAllString(text, -1) {
			if c.variables == shellVariables || c.variables == editorVariables && strings.HasPrefix(found, "${") {
				return fault.New(fault.Failure, "%s would take the %s in a path or an option for a variable", c.Title, found).
					WithHint("use one without a dollar sign")
			}
		}
	}
	return nil
}
