package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/patchbay-mcp/patchbay"
	"github.com/patchbay-mcp/patchbay/internal/output"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

const maxDeferred = 10_000 // the API's limit for one request

// Messages is a toolbox in the shapes of Anthropic's Messages API, for one conversation. Send the same System
// and Tools with each request: the API looks up earlier references in them, and the prompt cache holds.
type Messages struct {
	System      string                 // for the system prompt
	Tools       []json.RawMessage      // the request's tools
	Unavailable []patchbay.Unavailable // the servers that need login, approval or repair; tell the user

	// Native says that every tool is in Tools with defer_loading, and that search_tools answers with
	// tool_reference blocks, after which the model calls a tool as it does any other.
	Native bool

	toolbox *Toolbox
	sent    map[string]bool
}

// Messages prepares a conversation with a model. An empty baseURL means ANTHROPIC_BASE_URL, or else Anthropic's own.
//
// The form is native if the model has tool search, and either the URL is Anthropic's or ENABLE_TOOL_SEARCH is
// set, since a proxy may refuse it. Otherwise the model gets the five tools as any other would.
func (t *Toolbox) Messages(ctx context.Context, model, baseURL string) (*Messages, error) {
	offer, err := t.Offer(ctx)
	if err != nil {
		return nil, err
	}
	reachable := t.env.Get(toolSearchVariable) != "" || firstParty(cmp.Or(baseURL, t.env.Get("ANTHROPIC_BASE_URL")))
	m := &Messages{
		System: offer.Instructions, Unavailable: offer.Unavailable, toolbox: t, sent: map[string]bool{},
		Native: offer.Deferred && reachable && hasToolSearch(model) && len(offer.all) <= maxDeferred,
	}
	for _, tool := range offer.Tools {
		m.Tools = append(m.Tools, tool.apiForm().Bytes())
	}
	if m.Native {
		for _, tool := range offer.all {
			if m.sent[tool.ID] = true; !offer.lists(tool) {
				m.Tools = append(m.Tools, listed(tool).apiForm().With("defer_loading", rawjson.Value("true")).Bytes())
			}
		}
	}
	return m, nil
}

func firstParty(baseURL string) bool {
	parsed, err := url.Parse(baseURL)
	return baseURL == "" || err == nil && strings.EqualFold(parsed.Hostname(), "api.anthropic.com")
}

// hasToolSearch holds from version 4.5 on, in names such as claude-haiku-4-5 and us.anthropic.claude-opus-4-5-20251101-v1:0.
func hasToolSearch(model string) bool {
	_, name, _ := strings.Cut(strings.ToLower(model), "claude-")
	var version []int
	for word := range strings.FieldsFuncSeq(name, func(r rune) bool { return strings.ContainsRune("-.@[", r) }) {
		if n, err := strconv.Atoi(word); err == nil && len(word) <= 2 { // A longer number is a date.
			version = append(version, n)
		}
	}
	return slices.Compare(version, []int{4, 5}) >= 0
}

// User returns the content of a user's message, with the resources that it mentions attached.
func (m *Messages) User(ctx context.Context, message string) ([]json.RawMessage, error) {
	expanded, err := m.toolbox.Expand(ctx, message)
	if err != nil {
		return nil, err
	}
	return m.blocks(expanded), nil
}

// Answer runs the tool_use blocks of a reply in order, and returns the content of the user message that answers
// them, which is empty if there were none. The reply is the API's whole message. The error is that of ctx.
func (m *Messages) Answer(ctx context.Context, reply json.RawMessage) ([]json.RawMessage, error) {
	var results, remarks []json.RawMessage
	cutShort := rawjson.String(rawjson.Get(reply, "stop_reason")) == "max_tokens"
	blocks := slices.Collect(rawjson.Elements(rawjson.Get(reply, "content")))
	for i, block := range blocks {
		use := rawjson.Open(block)
		if rawjson.String(use.Get("type")) != "tool_use" {
			continue
		}
		var answer toolResult
		if cutShort && i == len(blocks)-1 {
			answer = toolResult{content: []json.RawMessage{output.TextBlock("Not run: the call was cut off by max_tokens.")}, failed: true}
		} else {
			answer = m.use(ctx, rawjson.String(use.Get("name")), use.Get("input"))
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if results = append(results, answer.block(use.Get("id"))); answer.remark != "" {
			remarks = append(remarks, output.TextBlock(answer.remark))
		}
	}
	return append(results, remarks...), nil
}

type toolResult struct {
	content []json.RawMessage
	failed  bool
	remark  string // follows all results, because the API refuses text beside a tool_reference
}

func (r toolResult) block(id rawjson.Value) rawjson.Value {
	block := rawjson.Object{{Key: "type", Value: rawjson.Quote("tool_result")}, {Key: "tool_use_id", Value: id}}
	if len(r.content) == 0 {
		r.content = []json.RawMessage{output.TextBlock("(no output)")}
	}
	if block = block.With("content", rawjson.Array(r.content)); r.failed {
		block = block.With("is_error", rawjson.Value("true"))
	}
	return block.Bytes()
}

func (m *Messages) use(ctx context.Context, name string, input rawjson.Value) toolResult {
	if m.Native && name == searchTools {
		if found, err := m.toolbox.search(ctx, input); err == nil && m.canRefer(found) {
			answer := toolResult{remark: found.notes()}
			for _, tool := range found.Tools {
				answer.content = append(answer.content, rawjson.Object{
					{Key: "type", Value: rawjson.Quote("tool_reference")}, {Key: "tool_name", Value: rawjson.Quote(tool.ID)},
				}.Bytes())
			}
			return answer
		}
	}
	result, err := m.toolbox.Call(ctx, name, input)
	if err != nil {
		result = ErrorResult(err)
	}
	return toolResult{content: m.blocks(result), failed: rawjson.True(rawjson.Get(result, "isError"))}
}

// canRefer is false for a tool that appeared after the conversation began, as after a login, since the API would
// refuse the reference, and for more tools than are worth loading. They are described in words, for call_tool.
func (m *Messages) canRefer(found finding) bool {
	const mostLoaded = 25
	return found.Text != "" && len(found.Tools) > 0 && len(found.Tools) <= mostLoaded &&
		!slices.ContainsFunc(found.Tools, func(tool patchbay.Tool) bool { return !m.sent[tool.ID] })
}
