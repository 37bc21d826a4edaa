package config

import (
	"cmp"
	"runtime"
	"slices"
	"strings"

	"github.com/joho/godotenv"

	"github.com/patchbay-mcp/patchbay/internal/environ"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

// readEnv never takes a repository's variables, trusted or not.
func (s *Sources) readEnv(user *userFile) {
	var pairs []Pair
	take := func(doc *Document) {
		for name, value := range rawjson.Members(doc.Top.Get("env")) {
			if content, ok := scalarText(value); ok {
				pairs = append(pairs, Pair{name, content})
			}
		}
	}
	if s.Selection.includes(User) {
		take(user.Document)
	}
	for doc := range s.ownSettings {
		take(doc)
	}
	s.Env = overlay(s.Places.Env, pairs)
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

// ParentVariable is set in every process that patchbay starts as a server, so that it notices being one itself.
const ParentVariable = "PATCHBAY_PARENT"

var parentMark = Pair{ParentVariable, "1"}

// prepareChild may add to e.Env, so that what an envFile holds is masked too.
func (s *Sources) prepareChild(d *Definition, e *Entry) {
	env := s.inherited()
	if slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(s.Env.Get("CLAUDE_CODE_MCP_ALLOWLIST_ENV"))) {
		env = env.Without(func(name string) bool { return !slices.Contains(baseline(), foldName(name)) })
	}
	if e.EnvFile != "" {
		e.Env = append(s.readEnvFile(d, Within(d.Launch.Dir, e.EnvFile)), e.Env...)
	}
	d.Launch.Command, d.Launch.Args, d.Launch.Dir = e.Command, e.Args, Within(d.Launch.Dir, e.Cwd)
	if d.plugin != nil {
		d.Launch.DataDir = d.plugin.data
	}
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
	values, err := godotenv.Unmarshal(strings.NewReplacer("$", "\x00", "\r\n", "\n", "\r", "\n").Replace(string(content)))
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

// overlay returns env with the pairs on top, and each name once.
func overlay(env environ.Env, pairs []Pair) environ.Env {
	taken := make(map[string]bool, len(pairs))
	top := make(environ.Env, 0, len(pairs))
	for _, pair := range slices.Backward(pairs) {
		if name := foldName(pair.Name); !taken[name] {
			taken[name], top = true, append(top, pair.Name+"="+pair.Value)
		}
	}
	slices.Reverse(top)
	return append(env.Without(func(name string) bool { return taken[foldName(name)] }), top...)
}

func foldName(variable string) string {
	if runtime.GOOS == "windows" {
		return strings.ToUpper(variable)
	}
	return variable
}
