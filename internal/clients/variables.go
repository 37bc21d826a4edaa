package clients

import (
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/patchbay-mcp/patchbay/internal/config"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

var anyReference = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\$\{[^{}]*\}|\$[A-Za-z_]\w*`)
})

// text translates the variables in a string, and makes a string of a number or a boolean.
func (t *translator) text(value rawjson.Value) rawjson.Value {
	switch rawjson.Kind(value) {
	case '0', 't', 'f':
		return rawjson.Quote(string(value))
	case '"':
		translated := anyReference().ReplaceAllStringFunc(rawjson.String(value), t.variable)
		if rest, ok := strings.CutPrefix(translated, "~/"); ok {
			translated = config.HomeReference() + "/" + rest
		}
		return rawjson.Quote(translated)
	}
	return value
}

// variable translates one $NAME or ${…}.
func (t *translator) variable(written string) string {
	inner, braced := strings.CutPrefix(strings.TrimSuffix(written, "}"), "${")
	if !braced {
		if t.client.variables == shellVariables {
			return "${" + written[1:] + "}"
		}
		return written
	}
	if inner == "pathSeparator" || inner == "/" {
		return string(filepath.Separator)
	}
	ours, input, known := config.TranslateReference(inner)
	switch {
	case !known:
		t.noteKept(written, inner)
		return written
	case input:
		t.note("nothing here can prompt for %s; set the variable %s instead", written, strings.Trim(ours, "${}"))
	case strings.HasPrefix(inner, "process.env."):
		t.note("%s, which no client expands, is now %s", written, ours)
	}
	return ours
}

// noteKept remarks on a reference that stays as written and yet does not mean what it did.
func (t *translator) noteKept(written, inner string) {
	for reference := range config.References(written) {
		if t.client.variables == noVariables {
			t.note("${%s} was plain text in %s, and here it is filled in when the variable is set", reference.Name, t.client.Title)
		}
		if inner != "workspaceFolderBasename" && inner != "extensionPath" {
			return
		}
	}
	if name, _, _ := strings.Cut(inner, ":-"); t.client.variables != noVariables { // A default may be a secret.
		t.note("${%s} has no meaning here; write its value in its place", name)
	}
}
