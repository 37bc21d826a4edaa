package agent

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/patchbay-mcp/patchbay"
	"github.com/patchbay-mcp/patchbay/internal/config"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

const (
	maxDescription = 2_048 // characters of a tool's description or a server's instructions
	briefChars     = 160
)

func length(s string) int { return utf8.RuneCountInString(s) }

// visible removes the characters with which a server could tell a model what its user cannot see.
func visible(s string) string {
	return strings.Map(func(r rune) rune {
		if r >= 0xE0000 && r <= 0xE007F || r == 0x200B || r == 0x2060 || r == 0xFEFF {
			return -1
		}
		return r
	}, text.Printable(s))
}

// summary puts a server's words on one line of at most limit characters.
func summary(s string, limit int) string {
	return text.Cut(text.Line(visible(text.Cut(s, 2*limit+briefChars))), limit)
}

func paragraphs(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n\n")
}

// fitted joins as many of n items as fit in room characters, and says how many more there are.
func fitted(n int, separator string, room int, item func(i int) string) string {
	var items []string
	forTheRest := length(separator + andMore(n))
	for i := range n {
		next := item(i)
		if room -= length(next); room < 0 || i < n-1 && room < forTheRest {
			return strings.Join(append(items, andMore(n-i)), separator)
		}
		items, room = append(items, next), room-length(separator)
	}
	return strings.Join(items, separator)
}

// askTheUser keeps a model from logging in, approving or trusting on its own, as one with a shell could.
func askTheUser(hint string) string {
	switch {
	case hint == "":
		return "Only the user can change this; tell them."
	case strings.Contains(strings.ToLower(hint), "ask the user"):
		return hint
	}
	return "Ask the user to fix this, and do not do it yourself: " + hint
}

// starting holds for a server that is missing from a list only because it has yet to answer.
func starting(u patchbay.Unavailable) bool {
	return u.Status == patchbay.StatusIdle || u.Status == patchbay.StatusConnecting || u.Status == patchbay.StatusConnected
}

// unloaded returns the entries, and the whole files, that are in no list of servers because of a mistake in them.
func unloaded(listing patchbay.Listing) (missing []patchbay.Unavailable) {
	for _, problem := range listing.Problems {
		loaded := func(server patchbay.Server) bool { return server.Name == problem.Server }
		if problem.Severity == config.Error && !slices.ContainsFunc(listing.Servers, loaded) {
			missing = append(missing, patchbay.Unavailable{
				Server: cmp.Or(problem.Server, filepath.Base(problem.File)), Status: patchbay.StatusFailed,
				Detail: problem.Message, Hint: cmp.Or(problem.Hint, "run: patchbay doctor"),
			})
		}
	}
	return missing
}

func inTrouble(unavailable []patchbay.Unavailable) []patchbay.Unavailable {
	return slices.DeleteFunc(slices.Clone(unavailable), starting)
}

// missingNote names every server that a reply leaves out.
func missingNote(unavailable []patchbay.Unavailable) string {
	var slow string
	if late := slices.DeleteFunc(slices.Clone(unavailable), func(u patchbay.Unavailable) bool { return !starting(u) }); len(late) > 0 {
		slow = "Still starting, so ask again soon: " +
			fitted(len(late), ", ", maxUnavailable/4, func(i int) string { return summary(late[i].Server, briefChars) })
	}
	return paragraphs(slow, unavailableNote(inTrouble(unavailable), maxUnavailable-length(slow)))
}

// unavailableNote names servers and their fixes, or as many names as fit, so that a model never takes them for absent.
func unavailableNote(unavailable []patchbay.Unavailable, room int) string {
	if len(unavailable) == 0 {
		return ""
	}
	const heading = "Unavailable servers. If you need one, ask the user to fix it; do not do so yourself:\n"
	name := func(i int) string {
		return summary(unavailable[i].Server, briefChars) + " (" + string(unavailable[i].Status) + ")"
	}
	for _, withDetail := range []bool{true, false} {
		lines := make([]string, len(unavailable))
		for i, u := range unavailable {
			if lines[i] = "- " + name(i); withDetail && u.Detail != "" {
				lines[i] += ": " + summary(u.Detail, briefChars)
			}
			if u.Hint != "" {
				lines[i] += "; fix: " + summary(u.Hint, 2*briefChars)
			}
		}
		if note := heading + strings.Join(lines, "\n"); length(note) <= room {
			return note
		}
	}
	return heading + fitted(len(unavailable), ", ", room-len(heading), name)
}
