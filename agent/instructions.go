package agent

import (
	"slices"
	"strings"

	"github.com/patchbay-mcp/patchbay"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

const (
	maxInstructions = 2_000 // characters, however many servers there are
	leastSummary    = 24    // a shorter scrap of a description says nothing

	searchFirst = "The user's MCP servers have many more tools than are listed. Before you say that something " +
		"cannot be done, look for a tool with " + searchTools + "."
	searchIfListed = "If you have " + searchTools + ", look for a tool with it before you say that something cannot be done."
)

func instructions(servers []patchbay.Server, list patchbay.ToolList, deferred, auto bool) string {
	opening, tools := searchFirst, list.Tools
	if !deferred {
		opening, tools = "", nil
		// Instructions are sent once, and the tools that are still to come may be too many to list.
		if auto && slices.ContainsFunc(list.Unavailable, starting) {
			opening = searchIfListed
		}
	}
	note := unavailableNote(inTrouble(list.Unavailable), maxInstructions/3)
	room := maxInstructions - length(opening) - length(note) - len("\n\n\n\n")
	return paragraphs(opening, serverGuide(usable(servers, list.Unavailable), tools, room), note)
}

func usable(servers []patchbay.Server, unavailable []patchbay.Unavailable) []patchbay.Server {
	missing := map[string]bool{}
	for _, u := range unavailable {
		missing[u.Server] = !starting(u)
	}
	return slices.DeleteFunc(slices.Clone(servers), func(server patchbay.Server) bool {
		return missing[server.Name]
	})
}

// serverGuide gives each server a line with its own instructions and its tools' names. What one server does
// not need of its share of room goes to the others; with too little for each, only their names are left.
func serverGuide(servers []patchbay.Server, tools []patchbay.Tool, room int) string {
	const opening = "Servers:"
	names := map[string][]string{}
	for _, tool := range tools {
		names[tool.Server] = append(names[tool.Server], tool.Name)
	}
	left := room - len(opening)
	heads, wants := make([]string, len(servers)), make([]int, len(servers))
	for i, server := range servers {
		heads[i] = "\n- " + summary(server.Name, briefChars)
		if left -= length(heads[i]) + len(": "); left < 0 {
			return serverNames(servers, room)
		}
		wants[i] = min(room, mostAbout(server, names[server.Name]))
	}
	share := fairShare(wants, left)
	if share < leastSummary || len(servers) == 0 {
		return serverNames(servers, room)
	}
	for i, server := range servers {
		if words := about(server, names[server.Name], min(share, wants[i])); words != "" {
			heads[i] += ": " + words
		}
	}
	return opening + strings.Join(heads, "")
}

// mostAbout is room enough for all that about could say, found without writing it.
func mostAbout(server patchbay.Server, tools []string) int {
	size := length(server.Instructions) + len(" (50000 tools: )")
	for _, name := range tools {
		size += len(name) + len(", ")
	}
	return size
}

// about divides room between a server's instructions and the names of its tools.
func about(server patchbay.Server, tools []string, room int) string {
	var names string
	if len(tools) > 0 {
		names = text.Count(len(tools), "tool") + ": " + summary(strings.Join(tools[:min(len(tools), room/len("x, ")+1)], ", "), room)
	}
	own := summary(server.Instructions, room)
	if own == "" || names == "" {
		return text.Cut(own+names, room)
	}
	if room < 3*leastSummary && length(own)+length(names)+len(" ()") > room {
		return own
	}
	room -= len(" ()")
	share := fairShare([]int{length(own), length(names)}, room)
	return text.Cut(own, share) + " (" + text.Cut(names, share) + ")"
}

// fairShare returns the most that each may have, such that all of them together take no more than total.
func fairShare(wants []int, total int) int {
	left := total
	for i, want := range slices.Sorted(slices.Values(wants)) {
		if share := left / (len(wants) - i); want > share {
			return share
		}
		left -= want
	}
	return max(total, leastSummary)
}

func serverNames(servers []patchbay.Server, room int) string {
	const opening = "Servers: "
	if len(servers) == 0 {
		return "No server is available."
	}
	return opening + fitted(len(servers), ", ", room-len(opening), func(i int) string { return summary(servers[i].Name, briefChars) })
}
