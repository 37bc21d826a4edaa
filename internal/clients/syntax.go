package clients

import (
	"github.com/patchbay-mcp/patchbay/internal/config"
	"github.com/patchbay-mcp/patchbay/internal/jsonedit"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

// A syntax reads and edits one kind of file. An edit keeps every byte that it is not about.
type syntax interface {
	// read returns the file's top level in JSON's terms.
	read(file string, content []byte) (rawjson.Object, error)
	set(content []byte, path []string, value any) ([]byte, error)
	remove(content []byte, path []string) ([]byte, error)
}

type jsonSyntax struct{}

func (jsonSyntax) read(file string, content []byte) (rawjson.Object, error) {
	doc, err := config.ParseDocument(file, content)
	if err != nil {
		return nil, err
	}
	return doc.Top, nil
}

func (jsonSyntax) set(content []byte, path []string, value any) ([]byte, error) {
	return jsonedit.Set(content, path, rawjson.Encode(value))
}

func (jsonSyntax) remove(content []byte, path []string) ([]byte, error) {
	return jsonedit.Delete(content, path)
}
