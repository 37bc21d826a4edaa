package config

import (
	"cmp"
	"net/textproto"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"unicode"

	"github.com/joho/godotenv"

	"github.com/patchbay-mcp/patchbay/internal/environ"
	"github.com/patchbay-mcp/patchbay/internal/fault"
)

// TrustHint is worded for a model too, which must not trust a folder by itself.
const TrustHint = "ask the user to run: patchbay trust"

// A Variable is one reference of an entry: where its value goes, and whether it has one.
type Variable struct {
	Name  string        `json:"name"`
	Field string        `json:"field"`
	State VariableState `json:"state"`
}

func (v Variable) String() string {
	return v.Name + " goes into " + v.Field + " (" + string(v.State) + ")"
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

// Draft returns the definition that an entry would be if it were stored in a scope, for policy to judge.
func (s *Sources) Draft(name string, scope Scope, entry Entry) *Definition {
	d := &Definition{Name: name, Scope: scope, File: s.Places.File(scope, s.Folders), Entry: entry}
	_ = s.expand(d) // Only a plugin's entry can fail to expand.
	return d
}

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
	if d.Scope == Project {
		d.Launch.Dir = filepath.Dir(d.File)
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
	if withheld(foldName(reference.Name), d.Entry.Type) {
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
	if v.State == Withheld {
		d.warn("if the server should have it, copy it to a variable of another name and use that",
			"%s uses ${%s}, which is withheld from servers and reads as empty", v.Field, v.Name)
	}
	if v.State != Unset {
		return
	}
	hint := "run: export " + v.Name + "=…"
	if v.Name == "CLAUDE_PROJECT_DIR" {
		hint = "it is set for the server, not for its entry; write ${CLAUDE_PROJECT_DIR:-.}"
	} else if strings.HasPrefix(v.Name, "CLAUDE_PLUGIN_") || strings.HasPrefix(v.Name, optionPrefix) {
		hint = "it has a value only inside a plugin; write out what it stands for"
	}
	d.warn(hint, "%s uses ${%s}, which is not set, so it stays as written", v.Field, v.Name)
}

func (d *Definition) checkWhitespace(f Field) {
	hidden := func(r rune) bool { return unicode.IsSpace(r) || r == '\u200b' || r == '\ufeff' }
	if strings.TrimFunc(f.Value, hidden) != f.Value {
		d.warn("remove it, unless it is meant", "%s has whitespace at its start or end", f)
	}
	if hasDrive(f.Value) && strings.IndexAny(f.Value, "\b\f\n\r\t") == len("C:") {
		d.warn(`write each backslash twice, as in "C:\\tools"`, "%s looks like a Windows path whose backslashes were read as escapes", f)
	}
	if strings.TrimFunc(f.Name, hidden) != f.Name {
		d.warn("remove it", "the name of %s.%q has whitespace at its start or end", f.Key, f.Name)
	}
}

// inherited is the environment less Claude Code's own login and telemetry settings.
func (s *Sources) inherited() environ.Env {
	return s.Env.Without(func(name string) bool {
		name = foldName(name)
		return name == "CLAUDE_CODE_OAUTH_TOKEN" || strings.HasPrefix(name, "OTEL_")
	})
}

// exported are the variables that every program started for a definition gains.
func (s *Sources) exported(d *Definition) []Pair {
	pairs := []Pair{{"CLAUDE_PROJECT_DIR", s.Folders.Root}, {"CLAUDECODE", "1"}}
	if d.plugin != nil {
		pairs = append(pairs, d.plugin.values...)
	}
	return pairs
}

// parentMark lets patchbay notice that it has been started as one of its own servers.
var parentMark = Pair{ParentVariable, "1"}

// ParentVariable is set in every process that patchbay starts as a server.
const ParentVariable = "PATCHBAY_PARENT"

// prepareChild may add to e.Env, so that what an envFile holds is masked too.
func (s *Sources) prepareChild(d *Definition, e *Entry) {
	env := s.inherited()
	if slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(s.Env.Get("CLAUDE_CODE_MCP_ALLOWLIST_ENV"))) {
		env = env.Without(func(name string) bool { return !slices.Contains(baseline(), foldName(name)) })
	}
	if e.EnvFile != "" {
		e.Env = append(s.readEnvFile(d, within(d.Launch.Dir, e.EnvFile)), e.Env...)
	}
	d.Launch.Command, d.Launch.Args, d.Launch.Dir = e.Command, e.Args, within(d.Launch.Dir, e.Cwd)
	d.Launch.Env = overlay(env, slices.Concat(s.exported(d), e.Env, []Pair{parentMark}))
}

func baseline() []string {
	if runtime.GOOS == "windows" {
		return []string{
			"APPDATA", "COMSPEC", "HOMEDRIVE", "HOMEPATH", "LOCALAPPDATA", "PATH", "PATHEXT", "PROCESSOR_ARCHITECTURE",
			"PROGRAMFILES", "SYSTEMDRIVE", "SYSTEMROOT", "TEMP", "USERNAME", "USERPROFILE",
		}
	}
	return []string{"HOME", "LOGNAME", "PATH", "SHELL", "TERM", "USER"}
}

func (s *Sources) readEnvFile(d *Definition, path string) (pairs []Pair) {
	data, err := s.load(path)
	if err != nil || data == nil {
		d.warn("create the file, or remove the field", "envFile %s does not exist or cannot be read", d.Entry.Masked().EnvFile)
		return nil
	}
	content, _ := decodeText(data)
	// godotenv would expand a '$' in a password, so it is kept from seeing any. Its errors quote the file.
	values, err := godotenv.Unmarshal(strings.ReplaceAll(string(content), "$", "\x00"))
	if _, nameless := values[""]; err != nil || nameless {
		d.warn("write one NAME=value a line, and close each quote", "envFile %s cannot be parsed, and is ignored", d.Entry.Masked().EnvFile)
		return nil
	}
	for name, value := range values {
		pairs = append(pairs, Pair{name, strings.ReplaceAll(value, "\x00", "$")})
	}
	slices.SortFunc(pairs, func(a, b Pair) int { return cmp.Compare(a.Name, b.Name) })
	return pairs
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
		d.warn(TrustHint, "headersHelper is not run until the folder is trusted")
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
		helper.Env = helper.Env.Without(IsCredential)
		url = replaceReferences(d.Entry.URL, func(reference Reference) string {
			value, state := s.lookup(d, reference)
			if state == Unset {
				return d.Entry.URL[reference.Start:reference.End]
			} else if state == Set && IsCredential(strings.TrimPrefix(reference.Name, optionPrefix)) {
				return "REDACTED"
			}
			return value
		})
	}
	helper.Env = overlay(helper.Env, append(s.exported(d), Pair{"CLAUDE_CODE_MCP_SERVER_NAME", d.Name}, Pair{"CLAUDE_CODE_MCP_SERVER_URL", url}, parentMark))
	return helper
}
