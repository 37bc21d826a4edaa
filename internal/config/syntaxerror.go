package config

import (
	"bytes"
	"errors"
	"io"
	"strings"

	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

// SyntaxError says that a file is not in its format, and names the likely slip on the line where its parser stopped.
// hint is for any other. It leaves out the parser's own words, which may quote a secret.
func SyntaxError(file, format string, content []byte, line int, hint string) error {
	slip := ""
	switch text := lineOf(content, line); {
	case bytes.IndexByte(content, 0) >= 0:
		slip, hint = ": it holds zero bytes, as UTF-16 does", "save it as UTF-8"
	case strings.ContainsAny(text, "“”‘’"):
		slip, hint = ": it has curly quotes", `replace them with plain " quotes`
	case strings.ContainsAny(text, "\u00a0\u200b\ufeff"):
		slip, hint = ": it has a no-break space or another invisible character", "type the line again"
	case strings.HasPrefix(text, "<<<<<<<"):
		slip, hint = ": it has a merge conflict", "resolve the conflict"
	case strings.HasPrefix(text, "```"):
		slip, hint = ": it has a Markdown fence", "remove the lines of backticks"
	}
	return fileError(file, line, hint, "the file is not valid %s%s", format, slip)
}

func jsonError(file string, content []byte, line int, cause error) error {
	if rawjson.TooDeep(cause) {
		return fileError(file, line, "", "the file is nested more than the limit of 10,000 levels deep")
	}
	hint := "look for a missing comma, quote or bracket there or on the line before"
	switch text := lineOf(content, line); {
	case errors.Is(cause, io.ErrUnexpectedEOF):
		return fileError(file, line, "close the open quotes and brackets, or restore the file", "the file is not valid JSON: it is cut short")
	case strings.HasPrefix(text, "'") || strings.Contains(text, "{'"):
		hint = `replace the single quotes with " quotes`
	case strings.Contains(strings.NewReplacer(`\\`, "", `\"`, "", `\n`, "").Replace(text), `\`):
		hint = `write each backslash twice, as in "C:\\tools", or look for a missing comma`
	}
	return SyntaxError(file, "JSON", content, line, hint)
}

func lineOf(content []byte, number int) string {
	for line := range bytes.Lines(content) {
		if number--; number == 0 {
			return string(bytes.Trim(line, " \t\r\n"))
		}
	}
	return ""
}
