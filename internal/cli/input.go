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
	"github.com/patchbay-mcp/patchbay/internal/safefile"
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
			data, err := interruptible(ctx, func() ([]byte, error) { return a.readArgument(path) })
			known[path] = content{data, err}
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

// interruptible waits for a read that cannot be cancelled, as one from a terminal or a pipe, so that Ctrl-C still ends the command.
func interruptible[T any](ctx context.Context, read func() (T, error)) (T, error) {
	var value, none T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}

// readConfig takes in configuration that comes as a stream, up to the limit for a file.
func readConfig(what string, from io.Reader) ([]byte, error) {
	content, err := io.ReadAll(io.LimitReader(from, safefile.MaxSize+1))
	switch {
	case err != nil:
		return nil, fault.New(fault.Failure, "cannot read %s: %w", what, err)
	case len(content) > safefile.MaxSize:
		return nil, fault.New(fault.Usage, "%s is larger than the limit of %d MiB", what, safefile.MaxSize>>20)
	}
	return content, nil
}
