package output

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/patchbay-mcp/patchbay/internal/environ"
	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

const (
	// defaultTokens is the limit when MAX_MCP_OUTPUT_TOKENS sets none.
	defaultTokens = 25_000
	// MaxToolChars is the most that a tool may set as its own limit.
	MaxToolChars = 500_000

	warnTokens    = 10_000
	charsPerToken = 4
	imageTokens   = 1_600 // about what a model is charged for a full-size image
	previewChars  = 2_000

	// The TypeScript SDK drops its connection at a message of 10 MiB, and Claude Code at 16.
	maxResultBytes = 9 << 20
)

// Limit is how much of a result a model may be given.
type Limit struct {
	Tokens    int    // for text and images together; zero means defaultTokens
	ToolChars int    // the tool's own limit for text, if it has one; its images stay under Tokens
	Reader    string // the tool that pages a saved result; if empty, only the file is named
}

// MaxTokens returns the limit that an environment sets.
func MaxTokens(env environ.Env) int { return env.Positive("MAX_MCP_OUTPUT_TOKENS", defaultTokens) }

// Chars returns the limit on text and images together, in characters.
func (l Limit) Chars() int {
	return min(cmp.Or(l.Tokens, defaultTokens), math.MaxInt/charsPerToken) * charsPerToken
}

// bytes bounds a result with binary content, whose cost says nothing of its size.
func (l Limit) bytes() int { return max(maxResultBytes, l.Chars()) }

func (l Limit) admits(c cost) bool {
	if l.ToolChars > 0 {
		return c.text <= min(l.ToolChars, MaxToolChars) && c.binary <= l.Chars()
	}
	return c.text+c.binary <= l.Chars()
}

// provenBy reports whether every result of that many bytes is admitted. No part costs more than its bytes.
func (l Limit) provenBy(size int) bool {
	return l.admits(cost{text: size}) && l.admits(cost{binary: size})
}

// A cost is in characters, also for binary content.
type cost struct{ text, binary int }

func costOf(parts ...Part) (c cost) {
	for _, part := range parts {
		c.text += utf8.RuneCountInString(part.Text)
		c.binary += min(len(part.encoded), imageTokens*charsPerToken)
	}
	return c
}

// Warning returns a remark on a result that takes much of a model's context, or "".
func Warning(result rawjson.Value) string {
	if len(result) < warnTokens*charsPerToken {
		return ""
	}
	c := costOf(Parts(result)...)
	if tokens := (c.text + c.binary) / charsPerToken; tokens >= warnTokens {
		return fmt.Sprintf("large result: about %d tokens", tokens)
	}
	return ""
}

// Limit returns result itself if the limit admits it. Otherwise it saves the text and returns a result that
// describes it. Images are never cut: those that fit stay, and the others are saved.
//
// The returned result is good even when there is an error, which is only worth a warning: nothing
// could be saved, and so it is the whole of the original.
func (s *Store) Limit(result rawjson.Value, limit Limit) (rawjson.Value, error) {
	if limit.provenBy(len(result)) {
		return result, nil
	}
	parts, fields := open(result)
	if c := costOf(parts...); limit.admits(c) && (c.binary == 0 || len(result) <= limit.bytes()) {
		return result, nil
	}
	kept, rest := keepBinary(parts, limit)
	rendered, _ := s.render(rest) // Binary content that cannot be saved is in the text.
	if !limit.admits(cost{text: utf8.RuneCountInString(rendered), binary: costOf(kept...).binary}) {
		whole := []byte(rendered)
		id, path, err := s.save(whole)
		if err != nil {
			return result, fault.New(fault.Failure, "the result is over the limit but is given whole, since it could not be saved: %w", err)
		}
		rendered = describe(whole, id, path, limit)
	}
	var blocks []rawjson.Value
	if rendered != "" { // Model APIs refuse an empty text.
		blocks = append(blocks, TextBlock(rendered))
	}
	for _, part := range kept {
		blocks = append(blocks, part.block)
	}
	return fields.With("content", rawjson.Array(blocks)).With("structuredContent", nil).Bytes(), nil
}

// keepBinary picks the binary parts that fit the limit, first come first served.
func keepBinary(parts []Part, limit Limit) (kept, rest []Part) {
	room, size := limit.Chars(), limit.bytes()
	for _, part := range parts {
		if needs := costOf(part).binary; part.Binary() && needs <= room && len(part.block) <= size {
			kept, room, size = append(kept, part), room-needs, size-len(part.block)
		} else {
			rest = append(rest, part)
		}
	}
	return kept, rest
}

// describe stands in for a saved text, in under 4,000 characters.
func describe(whole []byte, id, path string, limit Limit) string {
	chars := utf8.RuneCount(whole)
	lines := bytes.Count(bytes.TrimSuffix(whole, []byte("\n")), []byte("\n")) + 1
	var out strings.Builder
	fmt.Fprintf(&out, "This result is too large to show: %d characters (about %d tokens) in %s. All of it is saved.\nid: %s\n",
		chars, chars/charsPerToken, text.Count(lines, "line"), id)
	if path != "" {
		fmt.Fprintf(&out, "path: %s\n", path)
	}
	if limit.Reader != "" {
		fmt.Fprintf(&out, "Call %s with this id and a pattern to search it, or an offset to page through it.\n", limit.Reader)
	}
	room := min(previewChars, cmp.Or(limit.ToolChars, limit.Chars())/2)
	if shape := outline(whole); shape != "" {
		fmt.Fprintf(&out, "\nOutline:\n%s\n", text.Cut(shape, room/2))
	}
	fmt.Fprintf(&out, "\nPreview:\n%s", text.Cut(string(whole[:min(len(whole), (room+1)*utf8.UTFMax)]), room))
	return out.String()
}
