package upstream

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/patchbay-mcp/patchbay/internal/rawjson"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

const (
	maxLogSize = 1 << 20 // then it becomes NAME.old, replacing the one before
	maxLogLine = 16 << 10
	tailLines  = 8
	tailWidth  = 300
)

// LogPath returns the file that holds a server's log. The one before it has ".old" added.
func LogPath(cacheDir, root, name string) string {
	return filepath.Join(cacheDir, "logs", text.Identifier(name, 32)+"-"+digest([]string{root, name})[:12]+".log")
}

// A logFile takes all that a server says beside the protocol. It never fails or blocks for long,
// since a server whose stderr is not drained stops.
type logFile struct {
	path    string
	secrets *secretSet

	mu      sync.Mutex
	file    *os.File
	size    int64
	heading string   // written before the next line, so that a quiet server costs no file
	partial []byte   // held back until it is a whole line, lest a secret be split and escape its mask
	last    []string // the last lines of stderr
}

func (l *logFile) Write(data []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.partial = append(l.partial, data...)
	whole := bytes.LastIndexByte(l.partial, '\n') + 1
	lines := l.secrets.mask(string(l.partial[:whole]))
	if l.partial = l.partial[whole:]; len(l.partial) > maxLogLine {
		// The end stays behind, as it may be the start of a secret.
		masked := l.secrets.mask(string(l.partial))
		cut := max(len(masked)-maxLogLine/2, 0)
		lines, l.partial = lines+masked[:cut]+"\n", []byte(masked[cut:])
	}
	for line := range strings.Lines(lines) {
		if line = strings.TrimRight(line, " \r\n"); line != "" {
			l.last = append(l.last[max(len(l.last)+1-tailLines, 0):], strings.Clone(text.Cut(line, tailWidth)))
		}
	}
	l.appendLocked(lines)
	return len(data), nil
}

func (l *logFile) appendLocked(lines string) {
	if lines == "" {
		return
	}
	if l.file == nil && !l.openLocked() {
		return
	}
	n, _ := l.file.WriteString(l.heading + lines)
	l.heading = ""
	if l.size += int64(n); l.size > maxLogSize {
		_ = l.file.Close()
		_ = os.Rename(l.path, l.path+".old")
		l.file = nil
	}
}

func (l *logFile) openLocked() bool {
	_ = os.MkdirAll(filepath.Dir(l.path), 0o700)
	file, err := os.OpenFile(l.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return false
	}
	l.file, l.size = file, 0
	if info, err := file.Stat(); err == nil {
		l.size = info.Size()
	}
	return true
}

func stamped(words string) string {
	return "[patchbay " + time.Now().Format(time.DateTime) + "] " + words + "\n"
}

// begin marks the start of a connection.
func (l *logFile) begin() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.flushLocked()
	l.heading = stamped("connecting")
}

// note records something that happened to the server.
func (l *logFile) note(format string, args ...any) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.appendLocked(stamped(l.secrets.mask(fmt.Sprintf(format, args...))))
}

// message records a log message that came by the protocol.
func (l *logFile) message(params rawjson.Value) {
	data := rawjson.Get(params, "data")
	words := l.secrets.mask(cmp.Or(rawjson.String(data), string(data)))
	l.mu.Lock()
	defer l.mu.Unlock()
	l.appendLocked(fmt.Sprintf("[%.20s] %s\n", rawjson.String(rawjson.Get(params, "level")), text.Cut(words, maxLogLine)))
}

// tail returns the last lines of the current process, indented.
func (l *logFile) tail() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	lines := slices.Clip(l.last)
	if rest := strings.TrimSpace(l.secrets.mask(string(l.partial))); rest != "" {
		lines = append(lines, strings.ToValidUTF8(rest[max(len(rest)-tailWidth, 0):], ""))
	}
	if len(lines) == 0 {
		return ""
	}
	return text.Printable("  | " + strings.Join(lines, "\n  | "))
}

func (l *logFile) forgetTail() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.flushLocked()
	l.last = nil
}

func (l *logFile) flushLocked() {
	if len(l.partial) > 0 {
		l.appendLocked(l.secrets.mask(string(l.partial)) + "\n")
		l.partial = nil
	}
}

func (l *logFile) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.flushLocked(); l.file != nil {
		_ = l.file.Close()
		l.file = nil
	}
}
