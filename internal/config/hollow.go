package config

import (
	"bytes"
	"crypto/rand"
	"slices"

	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

// A hollowed file has a marker in the place of each run of members that an edit is not about. The user's file
// is many megabytes of those, which are then neither scanned again nor copied while its lock is held.
type hollowed struct {
	text   []byte
	marker []byte
	runs   [][]byte // what the markers stand for, in order
}

// hollow keeps only the way to path, in a user's file that is plain JSON.
func (d *Document) hollow(path []string) hollowed {
	runs := d.runsWithout(d.Top, path[0])
	if path[0] == projectsKey {
		runs = append(runs, d.runsWithout(d.projects, path[1])...)
		slices.SortFunc(runs, func(a, b span) int { return a.start - b.start })
	}
	h, done := hollowed{marker: rawjson.Quote(rand.Text())}, 0
	for _, run := range runs {
		h.text = append(append(h.text, d.JSON[done:run.start]...), h.marker...)
		h.runs, done = append(h.runs, d.JSON[run.start:run.end]), run.end
	}
	h.text = append(h.text, d.JSON[done:]...)
	return h
}

// runsWithout finds the stretches of an object that lack a key, each from its first value to its last.
// The object's last member keeps its own key, from which the editor reads the layout.
func (d *Document) runsWithout(object rawjson.Object, key string) (runs []span) {
	for i, member := range object {
		if member.Key == key {
			continue
		}
		start := d.offset(member.Value)
		if i == 0 || i == len(object)-1 || object[i-1].Key == key {
			runs = append(runs, span{start: start})
		}
		runs[len(runs)-1].end = start + len(member.Value)
	}
	return runs
}

// fill returns the parts of the whole file, given an edit of its text.
func (h hollowed) fill(edited []byte) (parts [][]byte) {
	for _, run := range h.runs {
		var before []byte
		before, edited, _ = bytes.Cut(edited, h.marker)
		parts = append(parts, before, run)
	}
	return append(parts, edited)
}
