package config

import "strings"

// A LiteralSecret is a credential that is written out in an entry.
type LiteralSecret struct {
	Field    Field
	Variable string // a name for the variable that should hold it
}

// LiteralSecrets returns the credentials that have no place in a shared file. server helps to name their variables.
func (e *Entry) LiteralSecrets(server string) (found []LiteralSecret) {
	for f := range e.Fields() {
		for _, s := range e.secretSpans(f) {
			value := Expand(f.Value[s.start:s.end], func(string) (string, bool) { return "", false }) // A default is written out too.
			if s.name == "" || len(value) < shortestSecret || strings.HasPrefix(value, "$") || strings.Contains(value, "${") || harmless(value) || IsPlaceholder(value) {
				continue
			}
			variable := VariableName(server + "_" + strings.TrimPrefix(VariableName(s.name), "X_"))
			if f.Key == "env" {
				variable = VariableName(f.Name)
			} else if strings.EqualFold(s.name, "Authorization") {
				variable = VariableName(server + "_TOKEN")
			}
			found = append(found, LiteralSecret{f, variable})
			break
		}
	}
	return found
}

// IsPlaceholder reports whether a value looks like a blank from a vendor's instructions: <your token>, YOUR_API_KEY.
func IsPlaceholder(value string) bool {
	value = strings.ToLower(strings.TrimSpace(value[skipScheme(value, 0):]))
	if len(value) > 3 && value[0] == '<' && strings.IndexByte(value, '>') == len(value)-1 {
		return true
	}
	words := "_" + strings.ToLower(VariableName(value)) + "_"
	return strings.HasPrefix(words, "_your_") || strings.HasPrefix(words, "_path_to_") || words == "_changeme_" || words == "_replace_me_" ||
		strings.Contains(value, "=your_") || strings.Contains(value, "=your-") || strings.Contains(value, "xxxxx") ||
		strings.HasSuffix(words, "_key_here_") || strings.HasSuffix(words, "_token_here_")
}
