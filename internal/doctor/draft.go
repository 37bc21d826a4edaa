package doctor

import (
	"fmt"
	"slices"
	"strings"

	"github.com/patchbay-mcp/patchbay/internal/config"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

// A draft is an entry under repair.
type draft struct {
	fields  rawjson.Object
	changes []string
}

func (d *draft) did(format string, args ...any) {
	d.changes = append(d.changes, fmt.Sprintf(format, args...))
}

func (d *draft) set(key string, value rawjson.Value) { d.fields = d.fields.With(key, value) }

func (d *draft) repairTransport() {
	transport := d.fields.Get("transport")
	if _, known := config.ParseType(rawjson.String(transport)); known && d.fields.Get("type") == nil {
		d.set("type", transport)
		d.set("transport", nil)
		d.did(`rename "transport" to "type"`)
	}
	if nested := config.Members(transport); len(nested) > 0 && !slices.ContainsFunc(nested, func(m rawjson.Member) bool { return d.fields.Get(m.Key) != nil }) {
		d.fields = append(d.fields.With("transport", nil), nested...)
		d.did(`move the fields of "transport" into the entry`)
	}
	for _, key := range []string{"serverUrl", "httpUrl"} {
		if address := d.fields.Get(key); address != nil && d.fields.Get("url") == nil {
			d.set("url", address)
			d.set(key, nil)
			d.did(`rename %q to "url"`, key)
		}
	}
	name, address := rawjson.String(d.fields.Get("type")), rawjson.String(d.fields.Get("url"))
	untyped := d.fields.Get("type") == nil && d.fields.Get("command") == nil && d.fields.Get("transport") == nil && strings.Contains(address, "://")
	if untyped || strings.EqualFold(config.VariableName(name), "STREAMABLE_HTTP") && (name != "streamable-http" || d.changes != nil) {
		d.set("type", rawjson.Quote(string(config.TypeForURL(address))))
		d.did(`set "type": %q`, config.TypeForURL(address))
	}
}

func (d *draft) repairCommand(dir string) {
	command := d.fields.Get("command")
	words := slices.Collect(rawjson.Elements(command))
	if line := rawjson.String(command); isCommandLine(line, dir) && !strings.ContainsAny(line, "\"'\\|&;<>()$`*?#") && !strings.Contains(strings.Fields(line)[0], "=") {
		for word := range strings.FieldsSeq(line) {
			words = append(words, rawjson.Quote(word))
		}
	}
	if args := d.fields.Get("args"); len(words) > 0 && (args == nil || rawjson.Kind(args) == '[') {
		d.set("command", words[0])
		d.set("args", rawjson.Array(slices.AppendSeq(words[1:], rawjson.Elements(args))))
		d.did(`move all but the first word of "command" to "args"`)
	}
}

// repairTexts quotes numbers and booleans, and translates the syntax of shells and other clients.
func (d *draft) repairTexts(dir string) {
	entry, _, err := config.ParseEntry(d.fields.Bytes())
	if err != nil {
		return
	}
	args := slices.Collect(rawjson.Elements(d.fields.Get("args")))
	pairs := map[string]rawjson.Object{"env": config.Members(d.fields.Get("env")), "headers": config.Members(d.fields.Get("headers"))}
	changed := map[string]bool{}
	for f := range entry.Fields() {
		var written *rawjson.Value
		switch f.Key {
		case "args":
			written = &args[f.Index]
		case "env", "headers":
			written = &pairs[f.Key][f.Index].Value
		default:
			written = &d.fields[slices.IndexFunc(d.fields, func(m rawjson.Member) bool { return m.Key == f.Key })].Value
		}
		value := d.repairText(&entry, f, dir)
		if rawjson.Kind(*written) != '"' {
			d.did("%s: put the value in double quotes", f)
		} else if value == f.Value {
			continue
		}
		*written, changed[f.Key] = rawjson.Quote(value), true
	}
	if changed["args"] {
		d.set("args", rawjson.Array(args))
	}
	for key, object := range pairs {
		if changed[key] {
			d.set(key, object.Bytes())
		}
	}
}

func (d *draft) repairText(entry *config.Entry, f config.Field, dir string) string {
	value := f.Value
	for _, slip := range slips(entry, f, dir) {
		if slip.repair != nil {
			value = slip.repair(value)
			d.did("%s %s: %s", f, slip.what, slip.hint)
		}
	}
	const projectDir = "${CLAUDE_PROJECT_DIR}"
	if strings.Contains(value, projectDir) && entry.Type == config.Stdio && entry.Cwd == "" && (f.Key != "args" || !inScript(entry, f.Index)) {
		value = strings.ReplaceAll(value, projectDir, "${CLAUDE_PROJECT_DIR:-.}")
		d.did("%s: give %s the default '.'", f, projectDir)
	}
	return value
}
