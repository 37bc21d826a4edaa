package cli

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/jsonrpc"
)

const maxArgumentFile = jsonrpc.MaxMessage

// argumentReader returns the reader of key@path and of stdin. It reads each once, since a pipe cannot be read again.
func (a *app) argumentReader(ctx context.Context) func(path string) ([]byte, error) {
	type content struct {
		data []byte
		err  error
	}
	known := map[string]content{}
	return func(path string) ([]byte, error) {
		if _, again := known[path]; !again {
			done := make(chan content, 1)
			go func() { // Ctrl-C must end a command that waits on a pipe.
				data, err := a.readArgument(path)
				done <- content{data, err}
			}()
			select {
			case known[path] = <-done:
			case <-ctx.Done():
				return nil, ctx.Err()
			}
		}
		return known[path].data, known[path].err
	}
}

func (a *app) argumentPath(typed string) string {
	if rest, home := strings.CutPrefix(typed, "~/"); home { // No shell expands it in the middle of a word.
		return filepath.Join(a.options.Home, rest)
	}
	return a.path(typed)
}

func (a *app) readArgument(path string) ([]byte, error) {
	from := a.stdin
	if path != "-" {
		file, err := os.Open(a.argumentPath(path))
		if err != nil {
			return nil, fault.New(fault.Usage, "%w", err).WithHint("key@path reads a file; for text, write key=text")
		}
		defer file.Close()
		from = file
	}
	// PowerShell and Notepad put a byte-order mark first, often that of UTF-16.
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(from, unicode.BOMOverride(transform.Nop)), maxArgumentFile+1))
	if len(data) > maxArgumentFile {
		return nil, fault.New(fault.Usage, "the input is over the limit of %d MiB a message", maxArgumentFile>>20)
	}
	return data, err
}
