package clients

import (
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/patchbay-mcp/patchbay/internal/config"
	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
	"github.com/patchbay-mcp/patchbay/internal/safefile"
)

// A Source is one of a client's files, with its servers translated. The gateway's own entry is not among them.
type Source struct {
	File      string
	OfProject bool // found in the project, and not named by the user
	Servers   []Server
}

// Sources reads the client's files: the project's first, since that one wins in the client too.
func (c Client) Sources(p config.Places) (found []Source, err error) {
	files := []string{c.UserFile(p)}
	if file := c.ProjectFile(config.FindFolders(p.Dir).Root); file != "" && file != config.RealPath(files[0]) {
		files = []string{file, files[0]}
	}
	for i, file := range files {
		source, err := c.read(file)
		if source.OfProject = i < len(files)-1; err == nil {
			found = append(found, source)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	if found == nil {
		return nil, fault.New(fault.Failure, "found no configuration of %s at %s", c.Title, strings.Join(files, " or ")).
			WithHint("if it is somewhere else, run: patchbay import FILE")
	}
	return found, nil
}

// ReadFile reads a file of any client's. For a missing one the error is [fs.ErrNotExist].
func ReadFile(file string) (Source, error) { return forFile(file).read(file) }

func (c Client) read(file string) (Source, error) {
	content, err := safefile.Read(file)
	if err != nil {
		return Source{}, err
	}
	servers, err := c.translateFile(file, content)
	return Source{File: file, Servers: servers}, err
}

// A Server is one entry of a client's file, in Claude Code's terms.
type Server struct {
	Original     string // its name there
	Name         string
	Entry        rawjson.Value
	ClientSecret string   // was written in the file, and belongs in the credential store
	Notes        []string // what changed its meaning or was left behind
	Err          error    // why it cannot be carried over at all
}

func (c Client) translateFile(file string, content []byte) (servers []Server, err error) {
	top, err := c.syntax.read(file, content)
	if err != nil {
		return nil, err
	}
	entries := c.serversIn(top)
	if entries != nil && rawjson.Kind(entries) != '{' {
		return nil, fault.New(fault.Failure, "%s: the servers are not an object with an entry for each name", file)
	}
	switchedOff := geminiSwitches(top.Get("mcp"))
	for _, entry := range config.Members(entries) {
		command, args := rawjson.String(rawjson.Get(entry.Value, "command")), stringsOf(rawjson.Get(entry.Value, "args"))
		if config.IsGateway(command, args) || entry.Key == GatewayName && servesIn(entry.Value) >= 0 {
			continue
		}
		t := translator{client: c, from: config.Members(entry.Value), read: map[string]bool{}}
		t.Original, t.Name = entry.Key, config.AddableName(entry.Key)
		t.translate(switchedOff(entry.Key))
		servers = append(servers, t.Server)
	}
	return servers, nil
}

// serversIn also looks where other clients keep servers, since a file that is named by its path may be anybody's.
func (c Client) serversIn(top rawjson.Object) rawjson.Value {
	for _, entries := range []rawjson.Value{
		top.Get(c.serversKey), top.Get("mcpServers"), top.Get("servers"),
		rawjson.Get(top.Get("mcp"), "servers"), top.Get("mcp.servers"), // VS Code's settings.json
	} {
		if entries != nil {
			return entries
		}
	}
	return slices.DeleteFunc(slices.Clone(top), func(member rawjson.Member) bool { // no wrapper at all
		return rawjson.Kind(rawjson.Get(member.Value, "command")) != '"' && rawjson.Kind(rawjson.Get(member.Value, "url")) != '"' ||
			c.Name != Cursor
	}).Bytes()
}

// geminiSwitches reads the lists by which Gemini CLI leaves servers out.
func geminiSwitches(settings rawjson.Value) (switchedOff func(name string) bool) {
	set := func(key string) map[string]bool {
		names := map[string]bool{}
		for _, name := range stringsOf(rawjson.Get(settings, key)) {
			names[name] = true
		}
		return names
	}
	allowed, excluded := set("allowed"), set("excluded")
	return func(name string) bool { return excluded[name] || len(allowed) > 0 && !allowed[name] }
}

func stringsOf(list rawjson.Value) (all []string) {
	for element := range rawjson.Elements(list) {
		all = append(all, rawjson.String(element))
	}
	return all
}
