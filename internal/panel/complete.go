package panel

import (
	"slices"
	"strings"

	"github.com/patchbay-mcp/patchbay"
	"github.com/patchbay-mcp/patchbay/internal/mention"
	"github.com/patchbay-mcp/patchbay/internal/schema"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

const maxOffers = 200

// completions returns the ways to finish the last word of a line. It runs in the background.
func (m *model) completions(known *snapshot, typed string) (offers []schema.Completion) {
	p := split(typed)
	earlier, word := p.words, ""
	if p.last < len(typed) {
		earlier, word = p.words[:len(p.words)-1], p.words[len(p.words)-1]
	}
	command := commandFor(at(p.words, 0))
	switch key, path, reads := strings.Cut(word, "@"); {
	case command == "read" && len(earlier) == 0:
		offers = m.mentions("@", known.resources, path)
	case command == "call" && reads && len(earlier) > 0 && key != "" && !strings.ContainsAny(key, "={"):
		offers = m.mentions(key+"@", nil, path)
	case command != "read":
		offers = m.Actions.Complete(m.ctx, command, earlier, word)
	}
	offers = slices.DeleteFunc(offers, func(offer schema.Completion) bool { return text.Printable(offer.Word) != offer.Word })
	if len(offers) == 0 {
		return nil
	}
	return offers[:min(len(offers), maxOffers)]
}

// mentions ranks the project's files among resources, as those of a server with no name.
func (m *model) mentions(prefix string, resources []patchbay.Resource, query string) (offers []schema.Completion) {
	all := slices.Clip(resources)
	for _, path := range m.files() {
		all = append(all, patchbay.Resource{URI: path})
	}
	found := mention.Search(all, query)
	for _, resource := range found[:min(len(found), maxOffers)] {
		offer := schema.Completion{Word: prefix + resource.URI, Description: "file"}
		if resource.Server != "" {
			offer = schema.Completion{Word: mention.Of(resource).String(), Description: resource.Name}
		}
		offers = append(offers, offer)
	}
	return offers
}
