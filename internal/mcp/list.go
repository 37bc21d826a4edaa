package mcp

import (
	"bytes"
	"context"
	"fmt"

	"github.com/patchbay-mcp/patchbay/internal/jsonrpc"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

// The most that one list of one server may hold.
const (
	maxItems = 50_000
	maxPages = 1_000
)

// Kind is one of the things that a server lists.
type Kind int

// The kinds. Kinds is their number.
const (
	Tools Kind = iota
	Prompts
	Resources
	Templates
	Kinds
)

var kinds = [Kinds]struct{ capability, method, member, identity, changed string }{
	Tools:     {"tools", "tools/list", "tools", "name", ToolsChanged},
	Prompts:   {"prompts", "prompts/list", "prompts", "name", PromptsChanged},
	Resources: {"resources", "resources/list", "resources", "uri", ResourcesChanged},
	Templates: {"resources", "resources/templates/list", "resourceTemplates", "uriTemplate", ResourcesChanged},
}

func (k Kind) String() string { return kinds[k].member }

// Changed returns the notification that says that a list of this kind has changed.
func (k Kind) Changed() string { return kinds[k].changed }

// Identity returns the key that names an entry of a list of this kind.
func (k Kind) Identity() string { return kinds[k].identity }

// Listed returns the kind that a method lists, if it lists any.
func Listed(method string) (Kind, bool) {
	for kind := range Kinds {
		if kinds[kind].method == method {
			return kind, true
		}
	}
	return 0, false
}

// Item is one entry of a list.
type Item struct {
	Name string // its name, URI or template; empty if it has none of its own
	JSON rawjson.Value
}

// Offers reports whether it is worth asking the server for a list. One that declares nothing at all
// has most likely forgotten to, and is asked for its tools.
func (i Info) Offers(kind Kind) bool {
	return rawjson.Kind(rawjson.Get(i.Capabilities, kinds[kind].capability)) == '{' ||
		kind == Tools && len(rawjson.Open(i.Capabilities)) == 0
}

// List fetches every page of a list. Of items with one name the first counts.
func (c *Client) List(ctx context.Context, kind Kind) ([]Item, error) {
	if !c.Info.Offers(kind) {
		return nil, nil
	}
	var items []Item
	byName, cursors := map[string]rawjson.Value{}, map[string]bool{}
	request := Request{Method: kinds[kind].method}
	for size := 0; len(cursors) < maxPages; {
		result, err := c.Do(ctx, request)
		if request.Params == nil && jsonrpc.HasCode(err, jsonrpc.CodeMethodNotFound) {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
		if size += len(result); size > jsonrpc.MaxMessage {
			return nil, fmt.Errorf("its %s are larger than the limit of 128 MiB", kind)
		}
		page := rawjson.OpenList(result, kind.String(), func(definition rawjson.Value, fields rawjson.Object) bool {
			name := rawjson.String(fields.Get(kind.Identity()))
			switch first, seen := byName[name]; {
			case name == "" || !seen:
				byName[name], items = definition, append(items, Item{name, definition})
			case kind == Tools && !bytes.Equal(first, definition): // No page repeated this one, so its loss has to be told.
				items = append(items, Item{JSON: definition})
			}
			return len(items) <= maxItems
		})
		if len(items) > maxItems {
			return nil, fmt.Errorf("it lists more than the limit of 50,000 %s", kind)
		}
		// An empty string is a valid cursor, but servers that mean "no more" by it then repeat it.
		cursor := page.Get("nextCursor")
		if rawjson.Kind(cursor) != '"' || cursors[string(cursor)] {
			return items, nil
		}
		cursors[string(cursor)] = true
		request.Params = rawjson.Object{{Key: "cursor", Value: cursor}}
	}
	return nil, fmt.Errorf("it lists more than the limit of 1,000 pages of %s", kind)
}
