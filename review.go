package patchbay

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/patchbay-mcp/patchbay/internal/config"
	"github.com/patchbay-mcp/patchbay/internal/consent"
	"github.com/patchbay-mcp/patchbay/internal/resolve"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

// Review is what a project's server would run or contact: show it to the user, then pass it to [Host.Approve].
// Its texts are unexpanded, and safe to print on a terminal.
type Review struct {
	Name   string `json:"name"`
	Source string `json:"source"` // the file that defines it
	Line   int    `json:"line"`
	Facts  []Fact `json:"facts"`
	Digest string `json:"digest"` // of the entry; an approval covers no other
}

// Fact is one line of a Review, such as "runs" and a command line.
type Fact struct {
	Label string `json:"label"`
	Value string `json:"value"`
}

// String lays the review out for reading.
func (r Review) String() string {
	var out strings.Builder
	fmt.Fprintf(&out, "%s, from %s", visible(r.Name), visible(config.Place(r.Source, r.Line)))
	for _, fact := range r.Facts {
		fmt.Fprintf(&out, "\n  %-9s %s", fact.Label, fact.Value)
	}
	return out.String()
}

func newReview(c resolve.Candidate) Review {
	r := Review{Name: c.Name, Source: c.File, Line: c.Line, Digest: consent.Digest(c.Raw)}
	add := func(label, value string) {
		if value != "" {
			r.Facts = append(r.Facts, Fact{label, visible(value)})
		}
	}
	e := c.Entry.ForReview()
	if e.Type == config.Stdio {
		words := []string{text.ShellWord(e.Command)}
		for _, arg := range e.Args {
			words = append(words, text.ShellWord(arg))
		}
		add("runs", strings.Join(words, " "))
		add("in", c.Launch.Dir)
	}
	for _, variable := range e.Env {
		add("sets", variable.Name+"="+variable.Value)
	}
	add("env file", e.EnvFile)
	add("contacts", e.URL)
	for _, header := range e.Headers {
		add("sends", header.Name+": "+header.Value)
	}
	add("helper", e.HeadersHelper)
	add("login at", e.OAuth.AuthServerMetadataURL)
	add("key file", e.OAuth.PrivateKeyFile)
	for _, variable := range c.Variables {
		add("variable", variable.String())
	}
	return r
}

// visible spells out what a terminal would hide or act on. Dropping it would let an entry look like another.
func visible(s string) string {
	if strings.ContainsFunc(s, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return strconv.Quote(s)
	}
	return s
}
