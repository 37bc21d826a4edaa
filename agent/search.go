package agent

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/patchbay-mcp/patchbay"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
	"github.com/patchbay-mcp/patchbay/internal/schema"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

const (
	defaultHits = 8
	hitsInFull  = 3 // the rest get a signature, which is enough for most calls

	maxReply       = 9_900 // characters, but for select:
	maxUnavailable = 1_500
	maxShownSchema = 4_000
	maxSignature   = 400
)

// A finding is what search_tools was asked and what the host found.
type finding struct {
	patchbay.Query
	patchbay.ToolList
}

func (t *Toolbox) search(ctx context.Context, arguments rawjson.Value) (finding, error) {
	var input struct {
		Query  string `json:"query"`
		Limit  count  `json:"limit"`
		Server string `json:"server"`
	}
	err := decode(searchTools, searchSchema, arguments, &input)
	limit := cmp.Or(max(input.Limit.int(), 0), defaultHits)
	found := finding{Query: patchbay.Query{Text: strings.TrimSpace(input.Query), Limit: limit, Server: input.Server}}
	switch {
	case err != nil:
	case found.Text == "":
		found.ToolList, err = t.host.Tools(ctx, patchbay.Filter{Server: found.Server})
	default:
		found.ToolList, err = t.host.Search(ctx, found.Query)
	}
	return found, err
}

func (t *Toolbox) searchReply(ctx context.Context, found finding) (rawjson.Value, error) {
	if strings.HasPrefix(found.Text, "select:") && len(found.Tools) > 0 {
		entries := make([]string, len(found.Tools))
		for i, tool := range found.Tools {
			entries[i] = entry(tool, visible(tool.Description), inputSchemaOf(tool))
		}
		return t.limit(searchTools, textResult(paragraphs(append(entries, found.notes())...)), 0), nil
	}
	var lead string
	if found.Text == "" || len(found.Tools) == 0 {
		listing, err := t.host.Servers(ctx)
		if err != nil {
			return nil, err
		}
		if lead = found.lead(listing.Servers); found.Server == "" {
			found.Unavailable = slices.Concat(found.Unavailable, unloaded(listing))
		}
	}
	notes := found.notes()
	var body string
	switch room := maxReply - length(lead) - length(notes); {
	case found.Text != "":
		body = ranked(found.Tools, room)
	case found.Server != "":
		body = overview(found.Tools, room)
	}
	return textResult(paragraphs(lead, body, notes)), nil
}

// lead opens a reply with the instructions of the server that was asked for, or with the servers if there are no tools to show.
func (f finding) lead(servers []patchbay.Server) string {
	servers = usable(servers, f.Unavailable)
	switch {
	case f.Text != "":
		return "No tool matches. Try other words, or give only server to see its tools. " + serverNames(servers, maxInstructions)
	case f.Server == "":
		return serverGuide(servers, f.Tools, maxReply-2*maxUnavailable)
	}
	lead := text.Count(len(f.Tools), "tool") + "."
	if i := slices.IndexFunc(servers, func(s patchbay.Server) bool { return s.Name == f.Server }); i >= 0 && servers[i].Instructions != "" {
		lead += " The server's instructions:\n" + text.Cut(visible(servers[i].Instructions), maxDescription)
	}
	return lead
}

// notes says what is missing from a reply.
func (f finding) notes() string {
	var unknown string
	if len(f.Unknown) > 0 {
		unknown = "Not found: " + summary(strings.Join(f.Unknown, ", "), maxSignature)
	}
	return paragraphs(unknown, missingNote(f.Unavailable))
}

// ranked gives every hit in brief, and then the best ones in full as far as room allows.
func ranked(tools []patchbay.Tool, room int) string {
	var entries []string
	left := room
	for _, tool := range tools {
		next := entry(tool, summary(tool.Description, briefChars), "Input: "+text.Cut(schema.Parse(tool.InputSchema).Signature(""), maxSignature))
		if left -= length(next) + 2; left < 0 {
			return overview(tools, room)
		}
		entries = append(entries, next)
	}
	for i, tool := range tools[:min(len(tools), hitsInFull)] {
		full := entry(tool, text.Cut(visible(tool.Description), maxDescription), inputOf(tool, maxShownSchema))
		if more := length(full) - length(entries[i]); more <= left {
			entries[i], left = full, left-more
		}
	}
	return strings.Join(entries, "\n\n")
}

// overview gives each tool one line, with as much of its description as there is room for.
func overview(tools []patchbay.Tool, room int) string {
	if len(tools) == 0 {
		return ""
	}
	const closing = "\n\nThe query \"select:a,b\" gives tools in full, with their schemas."
	room -= len(closing)
	share := room/len(tools) - 1
	return fitted(len(tools), "\n", room, func(i int) string {
		line := heading(tools[i])
		if left := min(share-length(line)-2, briefChars); left >= leastSummary && tools[i].Description != "" {
			line += ": " + summary(tools[i].Description, left)
		}
		return line
	}) + closing
}

func entry(tool patchbay.Tool, description, input string) string {
	return strings.TrimSpace("## "+heading(tool)+"\n"+strings.TrimSpace(description)) + "\n" + input
}

func heading(tool patchbay.Tool) string {
	switch {
	case tool.NeedsConfirm:
		return tool.ID + " (asks the user first)"
	case tool.ReadOnly:
		return tool.ID + " (read-only)"
	}
	return tool.ID
}

// inputOf gives a tool's schema, or its signature if the schema is longer than limit.
func inputOf(tool patchbay.Tool, limit int) string {
	if whole := inputSchemaOf(tool); length(whole) <= limit {
		return whole
	}
	return "Input: " + schema.Parse(tool.InputSchema).Signature("") + "\n" + searchTools + ` gives the whole schema for "select:` + tool.ID + `".`
}

func inputSchemaOf(tool patchbay.Tool) string {
	return "Input schema: " + visible(string(rawjson.Compact(orEmpty(tool.InputSchema))))
}
