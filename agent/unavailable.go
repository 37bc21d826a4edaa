package agent

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/patchbay-mcp/patchbay"
	"github.com/patchbay-mcp/patchbay/internal/config"
)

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
func starting(u patchbay.Unavailable) bool { return u.Status.Usable() }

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
