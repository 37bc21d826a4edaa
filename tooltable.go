package patchbay

import (
	"fmt"
	"strconv"

	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/mcp"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
	"github.com/patchbay-mcp/patchbay/internal/resolve"
	"github.com/patchbay-mcp/patchbay/internal/upstream"
)

// A toolTable is one server's list of tools with the rules applied. It never changes.
type toolTable struct {
	list    *upstream.List
	tools   []Tool
	omitted []Omitted
	byName  map[string]*toolEntry // and by the last part of the ID
}

type toolEntry struct {
	*Tool
	mirrors []mcp.Mirror
	askWhy  string // why it needs a person's yes
	refusal error  // why it may not be called; Tool is then nil
}

var noTools = new(toolTable)

func (m *member) knownTools() *toolTable {
	if m.upstream != nil {
		if list, _ := m.upstream.Known(mcp.Tools); list != nil {
			return m.table(list)
		}
	}
	return noTools
}

// countTools opens no definition if it can help it, since every list of servers asks for this.
func (m *member) countTools() (n int) {
	list, _ := m.upstream.Known(mcp.Tools)
	if list == nil {
		return 0
	}
	if t := m.tools.Load(); t != nil && t.list == list || list.Mirrored {
		return len(m.table(list).tools)
	}
	for _, item := range list.Items {
		if rule, _ := m.ToolRule(item.Name); item.Name != "" && rule != resolve.Deny {
			n++
		}
	}
	return n
}

func (m *member) table(list *upstream.List) *toolTable {
	m.tabling.Lock()
	defer m.tabling.Unlock()
	if t := m.tools.Load(); t != nil && t.list == list {
		return t
	}
	// tools never grows past this capacity, so entries can point into it.
	t := &toolTable{list: list, tools: make([]Tool, 0, len(list.Items)), byName: make(map[string]*toolEntry, len(list.Items))}
	for i, suffix := range m.suffixes(itemNames(list.Items)) {
		item := list.Items[i]
		tool, entry, why := m.readTool(item, list.Mirrored)
		if why != "" {
			t.omitted = append(t.omitted, Omitted{Server: m.Name, Name: listedName(item), Reason: why})
		} else {
			tool.ID = m.prefix + separator + suffix
			t.tools = append(t.tools, tool)
			entry.Tool = &t.tools[len(t.tools)-1]
		}
		if t.byName[item.Name] = entry; t.byName[suffix] == nil {
			t.byName[suffix] = entry
		}
	}
	m.tools.Store(t)
	return t
}

func itemNames(items []mcp.Item) []string {
	names := make([]string, len(items))
	for i, item := range items {
		names[i] = item.Name
	}
	return names
}

func listedName(item mcp.Item) string { return rawjson.String(rawjson.Get(item.JSON, "name")) }

// readTool opens one definition. A tool that is left out comes with the reason.
func (m *member) readTool(item mcp.Item, mirrored bool) (tool Tool, entry *toolEntry, omitted string) {
	rule, reason := m.ToolRule(item.Name)
	switch {
	case item.Name == "":
		if omitted = "it has no name"; listedName(item) != "" {
			omitted = "an earlier tool has the same name"
		}
		return tool, &toolEntry{refusal: fault.New(fault.Usage, "no tool is named")}, omitted
	case rule == resolve.Deny:
		return tool, &toolEntry{refusal: m.denial(item.Name, reason)}, reason
	}
	tool, meta := openTool(item)
	tool.Server, tool.AlwaysLoad = m.Name, alwaysLoads(m.AlwaysLoad, meta.Get("anthropic/alwaysLoad"))
	if limit := meta.Get("anthropic/maxResultSizeChars"); limit != nil {
		if size, err := strconv.ParseFloat(string(limit), 64); err == nil && size >= 1 {
			tool.MaxResultChars = int(min(size, 1<<30))
		}
	}
	entry = new(toolEntry)
	if rule == resolve.Ask {
		entry.askWhy = reason
	} else if rawjson.True(meta.Get("anthropic/requiresUserInteraction")) {
		entry.askWhy = "its server marks it as needing a person"
	}
	tool.NeedsConfirm = rule == resolve.Ask || entry.askWhy != ""
	if mirrored {
		var err error
		if entry.mirrors, err = mcp.Mirrors(tool.InputSchema); err != nil {
			omitted = fmt.Sprintf("its schema is invalid: %v", err)
			entry.refusal = fault.New(fault.Failure, "%s.%s cannot be called: %s", m.Name, item.Name, omitted)
		}
	}
	return tool, entry, omitted
}

var anyObject = rawjson.Value(`{"type":"object"}`)

// openTool reads a definition in one pass. A gateway does this for every tool before its first answer.
func openTool(item mcp.Item) (tool Tool, meta rawjson.Object) {
	tool = Tool{Name: item.Name, Definition: item.JSON, InputSchema: anyObject}
	_ = rawjson.Scan(item.JSON, func(key []byte, value rawjson.Value) bool {
		switch string(key) {
		case "description":
			tool.Description = rawjson.String(value)
		case "inputSchema":
			tool.InputSchema = value
		case "annotations":
			tool.ReadOnly = rawjson.True(rawjson.Get(value, "readOnlyHint"))
		case "_meta":
			meta = rawjson.Open(value)
		}
		return true
	})
	return tool, meta
}

// alwaysLoads follows Claude Code: true in either place loads the tool, unless the other says false.
func alwaysLoads(server *bool, tool rawjson.Value) bool {
	if server != nil && !*server || string(tool) == "false" {
		return false
	}
	return server != nil || rawjson.True(tool)
}

func (m *member) denial(tool, reason string) error {
	return fault.New(fault.NotAllowed, "%s.%s is denied: %s", m.Name, tool, reason)
}

func findTool(m *member, list *upstream.List, name string) (*toolEntry, error) {
	entry := m.table(list).byName[name]
	if entry != nil && entry.refusal != nil {
		return nil, entry.refusal
	}
	return entry, nil
}
