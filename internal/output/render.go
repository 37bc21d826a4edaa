package output

import (
	"cmp"
	"strings"

	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

// Render returns a tool's result as a person reads it: each part on lines of its own, with binary content
// saved and its path in its place. A single text comes back byte for byte, with no newline added.
//
// The text is whole even when there is an error, which is only worth a warning: what could not be
// saved is then in the text, as a data URL.
func (s *Store) Render(result rawjson.Value) (string, error) { return s.render(Parts(result)) }

func (s *Store) render(parts []Part) (string, error) {
	if len(parts) == 1 && !parts[0].Binary() {
		return parts[0].Text, nil
	}
	var out strings.Builder
	var failure error
	size := 0
	for _, part := range parts {
		size += len(part.Text) + len("\n")
	}
	out.Grow(size)
	for _, part := range parts {
		if out.Len() > 0 && !strings.HasSuffix(out.String(), "\n") {
			out.WriteByte('\n')
		}
		text, err := s.Text(part)
		out.WriteString(text)
		failure = cmp.Or(failure, err)
	}
	return out.String(), failure
}

// Text returns a part's text, or for binary content the path at which it has saved it.
// If it cannot save, it returns a data URL along with the error.
func (s *Store) Text(part Part) (string, error) {
	if !part.Binary() {
		return part.Text, nil
	}
	data, err := part.Bytes()
	if err == nil {
		var path string
		if path, err = s.write(newID()+extension(part.MIMEType), data); err == nil {
			return path, nil
		}
	}
	return "data:" + part.MIMEType + ";base64," + rawjson.String(part.encoded),
		fault.New(fault.Failure, "binary content is given in full, since it could not be saved: %w", err)
}

// extension knows only harmless kinds of file, because the server chooses the type.
func extension(mimeType string) string {
	mimeType, _, _ = strings.Cut(strings.ToLower(mimeType), ";")
	switch kind, subtype, _ := strings.Cut(strings.TrimSpace(mimeType), "/"); subtype {
	case "png", "gif", "webp", "bmp", "tiff", "avif", "wav", "ogg", "flac", "mp3", "mp4", "webm", "pdf", "zip", "json", "csv":
		return "." + subtype
	case "jpeg", "jpg":
		return ".jpg"
	case "svg+xml":
		return ".svg"
	case "x-wav":
		return ".wav"
	case "plain":
		return textExtension
	case "mpeg":
		if kind == "audio" {
			return ".mp3"
		}
	}
	return ".bin"
}
