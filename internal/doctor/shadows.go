package doctor

import (
	"slices"
	"strings"

	"github.com/patchbay-mcp/patchbay/internal/config"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
	"github.com/patchbay-mcp/patchbay/internal/resolve"
)

// lost returns the fields that a shadowed definition has and the winner lacks. Definitions are never merged.
func lost(loser, winner *config.Definition) []string {
	if (loser.Entry.Type == config.Stdio) != (winner.Entry.Type == config.Stdio) {
		return nil
	}
	has := map[string]bool{}
	for _, field := range fieldNames(winner) {
		has[strings.ToLower(field)] = true
	}
	return slices.DeleteFunc(fieldNames(loser), func(field string) bool { return has[strings.ToLower(field)] })
}

func fieldNames(d *config.Definition) (names []string) {
	for _, field := range config.Members(d.Raw) {
		switch {
		case field.Key == "type" || !slices.Contains(usedKeys(d.Entry.Type), field.Key) || string(rawjson.Compact(field.Value)) == "[]":
		case rawjson.Kind(field.Value) == '{':
			for name := range rawjson.Members(field.Value) {
				names = append(names, field.Key+"."+name)
			}
		default:
			names = append(names, field.Key)
		}
	}
	return names
}

func lostFinding(loser, winner *config.Definition, fields []string) Finding {
	hint := "copy what is needed into this entry"
	if slices.Contains(config.WritableScopes(), winner.Scope) {
		hint += ", or run: " + resolve.RemoveCommand(winner.Scope, winner.Name)
	}
	return winner.Problem(config.Warning, hint, "it lacks %s, which the %s scope's definition has; definitions are not merged", strings.Join(fields, ", "), loser.Scope)
}
