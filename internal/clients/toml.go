package clients

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/patchbay-mcp/patchbay/internal/config"
	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

// tomlSyntax edits by splicing lines, because encoding a decoded file would lose its comments.
type tomlSyntax struct{}

const byteOrderMark = "\ufeff"

func (tomlSyntax) read(file string, content []byte) (rawjson.Object, error) {
	var top map[string]any
	content = bytes.TrimPrefix(content, []byte(byteOrderMark))
	if err := toml.Unmarshal(content, &top); err != nil {
		line := 0
		if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ = syntax.Position()
		}
		return nil, config.SyntaxError(file, "TOML", content, line, "look for a missing quote or bracket, or a key that is set twice")
	}
	encoded, err := json.Marshal(top)
	if err != nil {
		return nil, fault.New(fault.Failure, "%s: %w", file, err)
	}
	return rawjson.Open(encoded), nil
}

// An expression is a table's header, or a key with its value.
type expression struct {
	path       []string // the whole path, the table's included
	table      int      // how much of path the table in force accounts for; for a header, all of it
	start, end int      // its lines, without the last line break
	value      [2]int   // the range of the value
}

func (e expression) isHeader() bool { return e.table == len(e.path) }

func expressions(content []byte) (found []expression, err error) {
	base := len(content) - len(bytes.TrimPrefix(content, []byte(byteOrderMark)))
	var parser unstable.Parser
	var table []string
	for parser.Reset(content[base:]); parser.NextExpression(); {
		node := parser.Expression()
		var key []string
		keyEnd := 0
		for parts := node.Key(); parts.Next(); {
			part := parts.Node()
			key, keyEnd = append(key, string(part.Data)), base+int(part.Raw.Offset+part.Raw.Length)
		}
		e := expression{start: max(base, bytes.LastIndexByte(content[:keyEnd], '\n')+1), end: keyEnd}
		if node.Kind == unstable.KeyValue {
			e.end = base + int(node.Raw.Offset+node.Raw.Length)
			e.value = [2]int{e.end - len(bytes.TrimLeft(content[keyEnd:e.end], " \t=")), e.end}
		} else {
			table, key = key, nil
		}
		rest, _, _ := bytes.Cut(content[e.end:], []byte("\n"))
		e.path, e.table, e.end = slices.Concat(table, key), len(table), e.end+len(bytes.TrimSuffix(rest, []byte("\r")))
		found = append(found, e)
	}
	return found, parser.Error()
}

func hasPrefix(path, prefix []string) bool {
	return len(path) >= len(prefix) && slices.Equal(path[:len(prefix)], prefix)
}

// set needs a path of bare keys that starts with the servers' table and a server's name.
func (tomlSyntax) set(content []byte, path []string, value any) ([]byte, error) {
	all, err := expressions(content)
	if err != nil {
		return nil, err
	}
	parent, newline := path[:len(path)-1], "\n"
	if bytes.Contains(content, []byte("\r\n")) {
		newline = "\r\n"
	}
	var last *expression // the one after which a key of parent can be written
	for i, e := range all {
		if !e.isHeader() && hasPrefix(path, e.path) {
			return replaceValue(content, e, path[len(e.path):], value)
		}
		if hasPrefix(e.path, parent) && e.table <= len(parent) {
			last = &all[i]
		}
	}
	if last != nil {
		return insert(content, last.end, newline+strings.Join(path[last.table:], ".")+" = "+encodeTOML(value))
	}
	table := "[" + strings.Join(parent, ".") + "]" + newline + path[len(parent)] + " = " + encodeTOML(value)
	if len(bytes.TrimPrefix(content, []byte(byteOrderMark))) == 0 {
		return insert(content, len(content), table+newline)
	}
	return insert(content, breakBefore(content, len(content)), newline+newline+table)
}

// replaceValue rewrites an expression's value, or the part of it that inner leads to if it is an inline table.
func replaceValue(content []byte, e expression, inner []string, value any) ([]byte, error) {
	if len(e.path) == 1 {
		return nil, errInlineServers(e.path[0])
	}
	var old map[string]any
	if err := toml.Unmarshal(slices.Concat([]byte("v = "), content[e.value[0]:e.value[1]]), &old); err != nil {
		return nil, err
	}
	before := encodeTOML(old["v"])
	after := encodeTOML(withValue(old["v"], inner, value))
	if before == after {
		return content, nil
	}
	return checked(slices.Concat(content[:e.value[0]], []byte(after), content[e.value[1]:]))
}

func withValue(old any, path []string, value any) any {
	if len(path) == 0 {
		return value
	}
	table, ok := old.(map[string]any)
	if !ok {
		table = map[string]any{}
	}
	table[path[0]] = withValue(table[path[0]], path[1:], value)
	return table
}

func errInlineServers(key string) error {
	return fault.New(fault.Failure, "%s is written as one inline table, which cannot be edited in part", key).
		WithHint("give each server a table of its own: [%s.NAME]", key)
}

func encodeTOML(value any) string {
	var line strings.Builder
	_ = toml.NewEncoder(&line).SetTablesInline(true).Encode(map[string]any{"v": value}) // checked would notice a failure.
	return strings.TrimSpace(strings.TrimPrefix(line.String(), "v = "))
}

func insert(content []byte, at int, lines string) ([]byte, error) {
	return checked(slices.Concat(content[:at], []byte(lines), content[at:]))
}

// checked keeps a layout that splicing did not foresee from being saved broken.
func checked(content []byte) ([]byte, error) {
	if _, err := (tomlSyntax{}).read("", content); err != nil {
		return nil, fault.New(fault.Failure, "the file is laid out in a way that patchbay cannot edit").
			WithHint("add the entry yourself; --dry-run shows it")
	}
	return content, nil
}

// remove takes out the lines that belong to path, and the blank line above each of its tables.
func (tomlSyntax) remove(content []byte, path []string) ([]byte, error) {
	all, err := expressions(content)
	if err != nil {
		return nil, err
	}
	kept, done := make([]byte, 0, len(content)), 0
	for _, e := range all {
		if !e.isHeader() && len(e.path) < len(path) && hasPrefix(path, e.path) {
			return nil, errInlineServers(e.path[0])
		}
		if !hasPrefix(e.path, path) {
			continue
		}
		kept, done = append(kept, content[done:e.start]...), e.end
		if len(bytes.TrimPrefix(kept, []byte(byteOrderMark))) == 0 { // The first line has no break before it.
			done = len(content) - len(bytes.TrimLeft(content[done:], "\r\n"))
		} else if kept = kept[:breakBefore(kept, len(kept))]; e.isHeader() {
			kept = kept[:breakBefore(kept, len(kept))]
		}
	}
	return checked(append(kept, content[done:]...))
}

// breakBefore returns the start of the line break that ends at an offset, or that offset if none does.
func breakBefore(content []byte, at int) int {
	if line, ok := bytes.CutSuffix(content[:at], []byte("\n")); ok {
		return len(bytes.TrimSuffix(line, []byte("\r")))
	}
	return at
}
