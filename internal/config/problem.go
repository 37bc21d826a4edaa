package config

import (
	"fmt"

	"github.com/patchbay-mcp/patchbay/internal/fault"
)

// Severity says whether a problem keeps something from loading.
type Severity string

// The severities.
const (
	Warning Severity = "warning"
	Error   Severity = "error"
)

// Problem is something wrong with a file or an entry. It holds no secrets.
type Problem struct {
	File     string   `json:"file"`
	Line     int      `json:"line"`
	Server   string   `json:"server"`
	Message  string   `json:"message"`
	Hint     string   `json:"hint"`
	Severity Severity `json:"severity"`
}

// Place names a file and, if it is known, the line.
func Place(file string, line int) string {
	if line == 0 {
		return file
	}
	return fmt.Sprintf("%s, line %d", file, line)
}

// A FileError says why a file cannot be used. It unwraps to a [fault.Error] that has the hint.
type FileError struct{ Problem }

func fileError(file string, line int, hint, format string, args ...any) *FileError {
	return &FileError{Problem{File: file, Line: line, Message: fmt.Sprintf(format, args...), Hint: hint, Severity: Error}}
}

func (e *FileError) Error() string { return Place(e.File, e.Line) + ": " + e.Message }

func (e *FileError) Unwrap() error {
	return fault.New(fault.Failure, "%s", e.Error()).WithHint("%s", e.Hint)
}
