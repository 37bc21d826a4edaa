package config

import (
	"fmt"

	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

// A Definition is one entry in one place.
type Definition struct {
	Name  string
	Scope Scope
	File  string
	Line  int
	Path  []string // the keys that lead to it in File
	Raw   rawjson.Value

	Project string // the key of the project, in local scope

	// Provided marks an entry of managedMcpServers, whose path and headers are the administrator's secret.
	Provided bool

	Entry     Entry
	Launch    Launch
	Variables []Variable
	Warnings  []Problem // for a skipped definition, why

	plugin *plugin
}

// Masked is [Entry.Masked], and hides more of what an administrator provides.
func (d *Definition) Masked() Entry {
	e := d.Entry.Masked()
	if d.Provided {
		if origin, rest := splitOrigin(e.URL); len(rest) > len("/") {
			e.URL = origin + "/" + masked
		}
		for i := range e.Headers {
			e.Headers[i].Value = masked
		}
	}
	return e
}

// Target returns the command line or URL, unexpanded and with secrets masked.
func (d *Definition) Target() string {
	if d.Provided {
		return d.Masked().URL
	}
	return d.Entry.Target()
}

func splitOrigin(url string) (origin, rest string) {
	end := indexAny(url, min(len("https://"), len(url)), "/?#")
	return url[:end], url[end:]
}

// Problem makes a remark on the definition.
func (d *Definition) Problem(severity Severity, hint, format string, args ...any) Problem {
	return Problem{File: d.File, Line: d.Line, Server: d.Name, Message: fmt.Sprintf(format, args...), Hint: hint, Severity: severity}
}

func (d *Definition) warn(hint, format string, args ...any) {
	d.Warnings = append(d.Warnings, d.Problem(Warning, hint, format, args...))
}

func (d *Definition) note(notes []Note) {
	for _, note := range notes {
		d.warn(note.Hint, "%s", note.Message)
	}
}
