package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"sync"
	"syscall"

	"golang.org/x/term"

	"github.com/patchbay-mcp/patchbay/internal/environ"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

// A stream is stdout or stderr. It keeps its first write error, so that commands need not check each print.
type stream struct {
	to       io.Writer
	terminal bool
	colour   bool

	mu  sync.Mutex
	err error
}

func newStream(to io.Writer, env environ.Env) *stream {
	terminal := isTerminal(to)
	return &stream{to: to, terminal: terminal, colour: terminal && env.Get("NO_COLOR") == "" && env.Get("TERM") != "dumb"}
}

func isTerminal(stream any) bool {
	_, typed := stream.(keyboard)
	file, ok := stream.(*os.File)
	return typed || ok && term.IsTerminal(int(file.Fd()))
}

func (s *stream) Write(data []byte) (int, error) {
	return s.write(func() (int, error) { return s.to.Write(data) })
}

// WriteString spares a large result a copy.
func (s *stream) WriteString(data string) (int, error) {
	return s.write(func() (int, error) { return io.WriteString(s.to, data) })
}

func (s *stream) write(do func() (int, error)) (n int, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err == nil {
		n, s.err = do()
	}
	return n, s.err
}

// broken reports whether nothing more can be written.
func (s *stream) broken() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.err != nil
}

// failure returns the write error, unless the reader just left, as head does.
func (s *stream) failure() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	const windowsBrokenPipe, windowsNoData = syscall.Errno(109), syscall.Errno(232)
	if errors.Is(s.err, syscall.EPIPE) || runtime.GOOS == "windows" && (errors.Is(s.err, windowsBrokenPipe) || errors.Is(s.err, windowsNoData)) {
		return nil
	}
	return s.err
}

// printf prints our own words. Text from a file or a server goes through text.Line or text.Printable first.
func (s *stream) printf(format string, args ...any) { _, _ = fmt.Fprintf(s, format, args...) }

// data prints a server's text: byte for byte into a pipe, and with nothing that a terminal would act on.
func (s *stream) data(content string) {
	if s.terminal {
		content = text.Printable(content)
	}
	_, _ = io.WriteString(s, content)
}

// json prints one JSON value and a newline: unchanged into a pipe, and indented on a terminal.
func (s *stream) json(value rawjson.Value) {
	if s.terminal {
		s.data(string(rawjson.Indent(value)))
	} else {
		_, _ = s.Write(value)
	}
	s.printf("\n")
}

// width returns the terminal's columns, or 0 for a pipe, into which nothing is cut.
func (s *stream) width() int {
	file, ok := s.to.(*os.File)
	if !ok || !s.terminal {
		return 0
	}
	columns, _, _ := term.GetSize(int(file.Fd()))
	return columns
}

func (s *stream) paint(with text.Style, words string) string {
	if !s.colour {
		return words
	}
	return with.Paint(words)
}
