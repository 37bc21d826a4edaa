package agent

import (
	"bytes"
	"encoding/json"
	"image"
	"image/gif"
	"image/jpeg"
	"image/png"
	"net/http"
	"strings"

	"github.com/patchbay-mcp/patchbay/internal/output"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

// The Messages API refuses a whole request for one image beyond these.
const (
	maxImageBytes = 5 << 20 / 4 * 3 // 5 MB as base64
	maxImageSide  = 8_000
)

// blocks turns MCP content into that of the Messages API. What the API would not take is saved and named by its path.
func (m *Messages) blocks(result rawjson.Value) []json.RawMessage {
	var blocks []json.RawMessage
	for _, part := range output.Parts(result) {
		if block := imageBlock(part); block != nil {
			blocks = append(blocks, block)
			continue
		}
		words, err := m.toolbox.saved.Text(part)
		switch {
		case err != nil:
			blocks = append(blocks, m.blocks(m.toolbox.limit(readResult, textResult(words), 0))...)
		case part.Binary():
			blocks = append(blocks, output.TextBlock("["+summary(part.MIMEType, briefChars)+" saved to "+words+"]"))
		case strings.TrimSpace(words) != "": // It refuses a blank text too.
			blocks = append(blocks, output.TextBlock(words))
		}
	}
	return blocks
}

// imageBlock goes by the bytes and not by the server's word for them, as the API does.
func imageBlock(part output.Part) rawjson.Value {
	data, err := part.Bytes()
	if err != nil || len(data) == 0 || len(data) > maxImageBytes {
		return nil
	}
	var size image.Config
	mediaType := http.DetectContentType(data)
	switch mediaType {
	case "image/png":
		size, err = png.DecodeConfig(bytes.NewReader(data))
	case "image/jpeg":
		size, err = jpeg.DecodeConfig(bytes.NewReader(data))
	case "image/gif":
		size, err = gif.DecodeConfig(bytes.NewReader(data))
	case "image/webp":
	default:
		return nil
	}
	if err != nil || max(size.Width, size.Height) > maxImageSide {
		return nil
	}
	return rawjson.Encode(map[string]any{
		"type": "image", "source": map[string]any{"type": "base64", "media_type": mediaType, "data": data},
	})
}
