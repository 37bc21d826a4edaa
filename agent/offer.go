package agent

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/patchbay-mcp/patchbay"
	"github.com/patchbay-mcp/patchbay/internal/output"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
	"github.com/patchbay-mcp/patchbay/internal/schema"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

const (
	toolSearchVariable = "ENABLE_TOOL_SEARCH"
	autoPercent        = 10
)

// Offer is what a model is given before its first turn.
type Offer struct {
	Instructions string // for the system prompt; at most 2,000 characters
	Tools        []Tool
	Deferred     bool                   // the servers' tools are behind search_tools, but for those marked alwaysLoad
	Unavailable  []patchbay.Unavailable // the servers that need login, approval or repair, each with its fix

	all    []patchbay.Tool
	window int
}

// Tool is a tool as it is listed to a model. Its name and schema are ones that model APIs take.
type Tool struct {
	Name        string
	Description string
	InputSchema json.RawMessage
	Definition  json.RawMessage // all of that and more, as an entry of MCP's tools/list
}

// Offer returns the tools and instructions for a model. It starts the servers whose tools are not yet known.
func (t *Toolbox) Offer(ctx context.Context) (Offer, error) { return t.offer(ctx, patchbay.Filter{}) }

// CachedOffer is [Toolbox.Offer] from what is already known: it starts nothing and answers at once. A server that
// has never been seen is named without its tools, which search_tools still finds.
func (t *Toolbox) CachedOffer(ctx context.Context) (Offer, error) {
	return t.offer(ctx, patchbay.Filter{Cached: true})
}

func (t *Toolbox) offer(ctx context.Context, filter patchbay.Filter) (Offer, error) {
	list, err := t.host.Tools(ctx, filter)
	if err != nil {
		return Offer{}, err
	}
	listing, err := t.host.Servers(ctx)
	if err != nil {
		return Offer{}, err
	}
	list.Unavailable = slices.Concat(list.Unavailable, unloaded(listing))
	offer := Offer{Deferred: t.defers(list.Tools), Unavailable: inTrouble(list.Unavailable), all: list.Tools, window: t.window}
	_, auto := t.threshold()
	offer.Instructions = instructions(listing.Servers, list, offer.Deferred, auto)
	offer.Tools = ownTools(offer.Deferred)
	for _, tool := range list.Tools {
		if offer.lists(tool) {
			offer.Tools = append(offer.Tools, listed(tool))
		}
	}
	return offer, nil
}

func (o *Offer) lists(tool patchbay.Tool) bool { return !o.Deferred || tool.AlwaysLoad }

// threshold reads ENABLE_TOOL_SEARCH as the percentage of the window from which tools are deferred, and says whether
// their size decides. A value that means nothing defers, which is safe with any number of tools.
func (t *Toolbox) threshold() (percent float64, auto bool) {
	setting := strings.ToLower(strings.TrimSpace(t.env.Get(toolSearchVariable)))
	switch setting {
	case "false", "0", "no", "off":
		return 100, false
	case "auto":
		return autoPercent, true
	}
	share, auto := strings.CutPrefix(setting, "auto:")
	percent, err := strconv.ParseFloat(share, 64)
	if !auto || err != nil {
		return 0, false
	}
	return percent, 0 < percent && percent < 100
}

func (t *Toolbox) defers(tools []patchbay.Tool) bool {
	percent, auto := t.threshold()
	if !auto {
		return percent <= 0
	}
	total := 0
	for _, tool := range tools {
		if !tool.AlwaysLoad {
			total += tokensOf(tool)
		}
	}
	return float64(total) >= percent/100*float64(t.window)
}

// listed prepares a server's tool for a model.
func listed(tool patchbay.Tool) Tool {
	inputSchema, note := schema.Repair(tool.InputSchema)
	description := text.Cut(visible(paragraphs(note, tool.Description)), maxDescription)
	shown := Tool{Name: tool.ID, Description: description, InputSchema: inputSchema}
	// A client that knows of an output schema refuses a saved result's stand-in, and tasks are not relayed.
	original := rawjson.Open(tool.Definition).With("outputSchema", nil).With("execution", nil)
	shown.Definition = shown.definition(original, tool.AlwaysLoad).Bytes()
	return shown
}

// definition also tells Claude Code not to cut results that we have limited, nor to defer what we have not.
func (t Tool) definition(original rawjson.Object, alwaysLoad bool) rawjson.Object {
	meta := rawjson.Open(original.Get("_meta")).With("anthropic/maxResultSizeChars", rawjson.Encode(output.MaxToolChars))
	if alwaysLoad {
		meta = meta.With("anthropic/alwaysLoad", rawjson.Value("true"))
	}
	return original.With("name", rawjson.Quote(t.Name)).With("description", rawjson.Quote(t.Description)).
		With("inputSchema", t.InputSchema).With("_meta", meta.Bytes())
}
