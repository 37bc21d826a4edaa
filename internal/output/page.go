package output

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/patchbay-mcp/patchbay/internal/fault"
)

// A match in a long line is shown with this many bytes on either side, and itself cut at longestMatch.
const (
	matchContext = 150
	longestMatch = 1_000
)

// Page returns about size bytes of a saved result, under one line that says where they lie.
// Offsets count bytes, so that a page of a huge result costs no more than a page of a small one.
// Both ends move back to the start of a character: pages that adjoin never overlap or leave a gap.
func (s *Store) Page(id string, offset, size int) (string, error) {
	return s.open(id, func(saved *io.SectionReader) (string, error) {
		total := int(saved.Size())
		if err := checkOffset(offset, total); err != nil {
			return "", err
		}
		end := offset + min(max(size, utf8.UTFMax), total-offset)
		base := max(offset-utf8.UTFMax, 0)
		window, err := readRange(saved, base, min(end+1, total))
		if err != nil {
			return "", err
		}
		from, to := charStart(window, offset-base), charStart(window, end-base)
		next := "the end"
		if base+to < total {
			next = fmt.Sprintf("next offset: %d", base+to)
		}
		return fmt.Sprintf("[bytes %d to %d of %d; %s]\n%s", base+from, base+to, total, next, window[from:to]), nil
	})
}

// Grep returns about size bytes of the lines that match a regular expression, from offset on. Of a long
// line it gives the surroundings of each match. A pattern that is no regular expression is taken as plain text.
func (s *Store) Grep(ctx context.Context, id, source string, offset, size int) (string, error) {
	expression, err := compile(source)
	if err != nil {
		return "", fault.New(fault.Usage, "bad pattern: %w", err)
	}
	return s.open(id, func(saved *io.SectionReader) (string, error) {
		if err := checkOffset(offset, int(saved.Size())); err != nil {
			return "", err
		}
		whole, err := readRange(saved, 0, int(saved.Size()))
		if err != nil {
			return "", err
		}
		return grep(ctx, whole, expression, charStart(whole, offset), size)
	})
}

func grep(ctx context.Context, whole []byte, expression pattern, at, size int) (string, error) {
	var out strings.Builder
	line, counted, shown := 1, 0, -1
	for at < len(whole) && ctx.Err() == nil {
		start, end, found := expression.find(whole, at)
		if !found {
			break
		}
		_, width := utf8.DecodeRune(whole[start:])
		if at = max(end, start+width); end <= shown {
			continue
		}
		from, to := surroundings(whole, start, end)
		line, counted = line+bytes.Count(whole[counted:start], []byte("\n")), start
		entry := fmt.Sprintf("line %d, offset %d: %s\n", line, from, excerpt(whole, from, to))
		if out.Len() > 0 && out.Len()+len(entry) > size {
			return fmt.Sprintf("%s[more matches; next offset: %d]", out.String(), start), nil
		}
		out.WriteString(entry)
		if shown = to; to < len(whole) && whole[to] == '\n' {
			at = max(at, to+1)
		}
	}
	if out.Len() == 0 {
		return "[no match; case counts, unless the pattern starts with (?i)]", ctx.Err()
	}
	return out.String() + "[no more matches]", ctx.Err()
}

// surroundings widens a match to its line, or to as much of a long line as is worth reading.
func surroundings(whole []byte, start, end int) (from, to int) {
	end = min(end, start+longestMatch)
	from, to = charStart(whole, max(start-matchContext, 0)), charStart(whole, min(end+matchContext, len(whole)))
	from += bytes.LastIndexByte(whole[from:start], '\n') + 1
	if rest := bytes.IndexByte(whole[end:max(to, end)], '\n'); rest >= 0 {
		to = end + rest
	}
	return from, to
}

// excerpt marks the ends at which a line goes on, so that a part of it is not taken for the whole.
func excerpt(whole []byte, from, to int) string {
	shown := string(whole[from:to])
	if from > 0 && whole[from-1] != '\n' {
		shown = "…" + shown
	}
	if to < len(whole) && whole[to] != '\n' {
		shown += "…"
	}
	return shown
}

// charStart moves back from i to the first byte of its character.
func charStart(data []byte, i int) int {
	for least := max(i-utf8.UTFMax+1, 0); i > least && i < len(data) && !utf8.RuneStart(data[i]); {
		i--
	}
	return i
}

func checkOffset(offset, total int) error {
	if offset < 0 || offset > total {
		return fault.New(fault.Usage, "offset %d is outside the result, which has %d bytes", offset, total)
	}
	return nil
}

func readRange(saved io.ReaderAt, from, to int) ([]byte, error) {
	data := make([]byte, to-from)
	if n, err := saved.ReadAt(data, int64(from)); n < len(data) {
		return nil, fault.New(fault.Failure, "reading a saved result: %w", err)
	}
	return data, nil
}
