package config

import (
	"net/textproto"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/patchbay-mcp/patchbay/internal/fault"
)

// A Variable is one reference of an entry: where its value goes, and whether it has one.
type Variable struct {
	Name  string        `json:"name"`
	Field string        `json:"field"`
	State VariableState `json:"state"`
}

func (v Variable) String() string {
	return v.Name + " goes into " + v.Field + " (" + string(v.State) + ")"
}

// Hint says how to give a value to a variable that is unset or withheld.
func (v Variable) Hint() string {
	switch {
	case v.State == Withheld:
		return "if the server should have it, copy it to a variable of another name and use that"
	case v.Name == "CLAUDE_PROJECT_DIR":
		return "it is set for the server, not for its entry; write ${CLAUDE_PROJECT_DIR:-.}"
	case strings.HasPrefix(v.Name, "CLAUDE_PLUGIN_") || strings.HasPrefix(v.Name, optionPrefix):
		return "it has a value only inside a plugin; write out what it stands for"
	}
	return "run: export " + v.Name + "=…"
}

// VariableState says what a reference expands to.
type VariableState string

// The states of a variable.
const (
	Set       VariableState = "set"
	Defaulted VariableState = "default"  // not set, so its default is used
	Unset     VariableState = "unset"    // the reference stays as written
	Withheld  VariableState = "withheld" // a credential that reads as empty
)

// expand works out a definition's Launch, Variables and the warnings about them.
func (s *Sources) expand(d *Definition) error {
	var values []string
	e := d.Entry.rewrite(func(f Field) string {
		d.checkWhitespace(f)
		return replaceReferences(f.Value, func(reference Reference) string {
			value, state := s.lookup(d, reference)
			d.noteVariable(Variable{reference.Name, f.String(), state})
			if state == Unset {
				return f.Value[reference.Start:reference.End]
			}
			if state == Set && opaque(value) || namesSecret(reference.Name) {
				values = append(values, value)
			}
			return value
		})
	})
	for _, variable := range d.Variables {
		if d.plugin != nil && variable.State == Unset && strings.HasPrefix(variable.Name, optionPrefix) {
			return fault.New(fault.Usage, "%s needs ${%s}, which has no value", variable.Field, variable.Name).
				WithHint("set pluginConfigs[%q].options in your settings; a value in Claude Code's keychain is not read", d.plugin.id)
		}
	}
	d.Launch = Launch{Type: e.Type, Dir: s.Folders.Root, OAuth: e.OAuth, Timeout: e.Timeout}
	switch d.Scope {
	case Project:
		d.Launch.Dir = filepath.Dir(d.File)
	case Local:
		d.Project = s.Folders.Key
	}
	if e.Type == Stdio {
		s.prepareChild(d, &e)
	} else {
		s.prepareRemote(d, &e)
	}
	if _, path := splitOrigin(e.URL); d.Provided && len(path) > len("/mcp") {
		values = append(values, strings.TrimPrefix(path, "/"))
	}
	d.Launch.Secrets = e.secrets(values)
	return nil
}

func (s *Sources) lookup(d *Definition, reference Reference) (string, VariableState) {
	if d.plugin != nil {
		if i := slices.IndexFunc(d.plugin.values, func(p Pair) bool { return p.Name == reference.Name }); i >= 0 {
			return d.plugin.values[i].Value, Set
		}
		if option, declared := d.plugin.options[reference.Name]; declared && !option.missing {
			return option.value, Set
		}
	}
	if withheld(reference.Name, d.Entry.Type) {
		return "", Withheld
	}
	if value, set := s.Env.Lookup(reference.Name); set {
		return value, Set
	}
	if reference.Default != nil {
		return *reference.Default, Defaulted
	}
	return "", Unset
}

func (d *Definition) noteVariable(v Variable) {
	if last := len(d.Variables) - 1; last >= 0 && d.Variables[last] == v {
		return
	}
	d.Variables = append(d.Variables, v)
	switch v.State {
	case Withheld:
		d.warn(v.Hint(), "%s uses ${%s}, which is withheld from servers and reads as empty", v.Field, v.Name)
	case Unset:
		d.warn(v.Hint(), "%s uses ${%s}, which is not set, so it stays as written", v.Field, v.Name)
	}
}

func hasOuterSpace(text string) bool {
	return text != strings.TrimFunc(text, func(r rune) bool { return unicode.IsSpace(r) || r == '\u200b' || r == '\ufeff' })
}

func (d *Definition) checkWhitespace(f Field) {
	if hasOuterSpace(f.Value) {
		d.warn("remove it, unless it is meant", "%s has whitespace at its start or end", f)
	}
	if hasDrive(f.Value) && strings.IndexAny(f.Value, "\b\f\n\r\t") == len("C:") {
		d.warn(`write each backslash twice, as in "C:\\tools"`, "%s looks like a Windows path whose backslashes were read as escapes", f)
	}
	if hasOuterSpace(f.Name) {
		d.warn("remove it", "the name of %s.%q has whitespace at its start or end", f.Key, f.Name)
	}
}

func (s *Sources) prepareRemote(d *Definition, e *Entry) {
	d.Launch.URL, d.Launch.Env = e.URL, s.Env
	if len(e.Headers) > 0 {
		d.Launch.Headers = make(map[string]string, len(e.Headers))
	}
	for _, header := range e.Headers {
		d.Launch.Headers[textproto.CanonicalMIMEHeaderKey(header.Name)] = textproto.TrimString(header.Value)
	}
	if name := e.OAuth.ClientSecretEnv; name != "" { // It is sent away as a header's variable is.
		_, state := s.lookup(d, Reference{Name: name, Default: new("")})
		d.noteVariable(Variable{name, "oauth.clientSecretEnv", state})
	}
	if e.HeadersHelper == "" {
		return
	}
	if (d.Scope == Project || d.Scope == Local) && !s.Trust.Key {
		d.warn(s.Folders.TrustHint(), "headersHelper is not run until the folder is trusted")
		return
	}
	d.Launch.Helper = s.helper(d, e.URL)
}

func (s *Sources) helper(d *Definition, url string) *Helper {
	helper := &Helper{Command: d.Entry.HeadersHelper, Dir: d.Launch.Dir, Env: s.inherited()}
	switch d.Scope {
	case Plugin:
		helper.Dir = d.plugin.root
	case User, Managed, Connector:
		if helper.Dir = s.Places.ClaudeDir(); !s.Stamps.exists(helper.Dir) {
			helper.Dir = s.Places.Home
		}
	}
	if d.Scope == Project || d.Scope == Plugin { // Somebody else wrote this command.
		helper.Env = helper.Env.Without(isCredential)
		url = replaceReferences(d.Entry.URL, func(reference Reference) string {
			value, state := s.lookup(d, reference)
			if state == Unset {
				return d.Entry.URL[reference.Start:reference.End]
			} else if state == Set && isCredential(strings.TrimPrefix(reference.Name, optionPrefix)) {
				return "REDACTED"
			}
			return value
		})
	}
	helper.Env = overlay(helper.Env, append(s.exported(d), Pair{"CLAUDE_CODE_MCP_SERVER_NAME", d.Name}, Pair{"CLAUDE_CODE_MCP_SERVER_URL", url}, parentMark))
	return helper
}
