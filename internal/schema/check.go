package schema

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

const (
	maxReported = 8   // errors, and again warnings, of one call
	maxShown    = 100 // characters of a key or value in a message
)

// Check looks for mistakes in the arguments of the tool called name. A missing key, or an unknown one
// that the schema forbids, is a usage error whose hint is the signature. A near miss for a key, and a
// value that its enum lacks, are warnings. Types and ranges are left to the server.
func (s *Schema) Check(name string, arguments []byte) (warnings []string, err error) {
	if kindOf(arguments) == kindNull {
		arguments = []byte("{}")
	}
	c := checker{budget: budgetFor(arguments), path: make([]string, 0, 4)}
	found := c.value(s.root.shape, arguments)
	if kindOf(arguments) != kindObject {
		found.errors = []string{"the arguments must be a JSON object"}
	}
	if found.errors != nil {
		return found.warnings, fault.New(fault.Usage, "%s", strings.Join(found.errors, "; ")).WithHint("usage: %s", s.Signature(name))
	}
	return found.warnings, nil
}

type findings struct{ errors, warnings []string }

func (f *findings) add(more findings) {
	f.errors = append(f.errors, more.errors[:min(len(more.errors), maxReported-len(f.errors))]...)
	f.warnings = append(f.warnings, more.warnings[:min(len(more.warnings), maxReported-len(f.warnings))]...)
}

func (f *findings) full() bool { return len(f.errors) == maxReported }

// betterThan prefers the variant that lets the call through, and then the one that the caller came closest to.
func (f *findings) betterThan(other findings) bool {
	if (f.errors == nil) != (other.errors == nil) {
		return f.errors == nil
	}
	return len(f.errors)+2*len(f.warnings) < len(other.errors)+2*len(other.warnings)
}

type checker struct {
	budget budget
	path   []string
}

func (c *checker) child(step string, n *node, value rawjson.Value) findings {
	if n == nil || len(c.path) >= maxDepth {
		return findings{}
	}
	c.path = append(c.path, step)
	found := c.value(n.shape, value)
	c.path = c.path[:len(c.path)-1]
	return found
}

func (c *checker) value(s shape, value rawjson.Value) findings {
	kind := kindOf(value)
	if kind == kindString {
		return c.text(s, value)
	}
	var best findings
	for _, v := range s {
		if v.types&kind&(kindObject|kindArray) == 0 {
			continue
		}
		if !c.budget.spend(len(value) + stepCost + len(v.required)) {
			return findings{}
		}
		var found findings
		if kind == kindObject {
			found = c.object(v, value)
		} else {
			found = c.array(v, value)
		}
		if found.errors == nil && found.warnings == nil {
			return found
		}
		if best.errors == nil && best.warnings == nil || found.betterThan(best) {
			best = found
		}
	}
	return best
}

func (c *checker) text(s shape, value rawjson.Value) findings {
	if !slices.ContainsFunc(s, func(v *variant) bool { return v.choices != nil }) {
		return findings{}
	}
	choices, only := s.choices()
	given := rawjson.String(value)
	if !c.budget.spend(len(choices)) || !only || s.takesText(given) {
		return findings{}
	}
	warning := fmt.Sprintf("%s is %s, which is not one of %s", c.name(), quote(given), listChoices(choices, maxChoices))
	return findings{warnings: []string{warning + suggestion(c.nearest(given, choiceTexts(choices)))}}
}

func (c *checker) array(v *variant, array rawjson.Value) (found findings) {
	index := 0
	for element := range rawjson.Elements(array) {
		if found.add(c.child(strconv.Itoa(index), v.element(index), element)); found.full() {
			break
		}
		index++
	}
	return found
}

func (c *checker) object(v *variant, object rawjson.Value) (found findings) {
	given := map[string]bool{}
	var unknown []string
	for key, value := range rawjson.Members(object) {
		given[key] = true
		if v.properties[key] == nil && len(unknown) < maxReported && !slices.Contains(v.required, key) {
			unknown = append(unknown, key)
		}
		found.add(c.child(key, v.member(key), value))
	}
	meantBy := map[string]string{}
	for _, key := range unknown {
		unused := slices.DeleteFunc(slices.Concat(v.names, v.required), func(name string) bool { return given[name] })
		near := c.nearest(key, unused)
		problem := []string{"unknown argument " + c.name(key) + suggestion(near)}
		switch {
		case v.closed || near != "" && slices.Contains(v.required, near) && v.needs(near):
			meantBy[near] = key
			found.add(findings{errors: problem})
		case near != "":
			found.add(findings{warnings: problem})
		}
	}
	for _, key := range v.required {
		if !given[key] && v.needs(key) && meantBy[key] == "" && !found.full() {
			found.errors = append(found.errors, "missing argument "+c.name(key))
		}
	}
	return found
}

func (c *checker) nearest(word string, candidates []string) string {
	if len(word) > maxShown || !c.budget.spend(len(candidates)*len(word)) {
		return ""
	}
	return text.Nearest(word, candidates)
}

// name quotes the path of the value in hand, or of one of its keys, as call's arguments would spell it.
func (c *checker) name(key ...string) string {
	return quote(strings.Join(slices.Concat(c.path, key), "."))
}

func quote(word string) string { return strconv.Quote(text.Cut(word, maxShown)) }

func suggestion(near string) string {
	if near == "" {
		return ""
	}
	return " (did you mean " + quote(near) + "?)"
}

func choiceTexts(choices []Choice) []string {
	texts := make([]string, len(choices))
	for i, choice := range choices {
		texts[i] = choice.Text()
	}
	return texts
}
