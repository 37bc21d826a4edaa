package mention

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sahilm/fuzzy"

	"github.com/patchbay-mcp/patchbay"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

// A word that is there as typed beats one that is in the description, which beats scattered letters.
const (
	spelledOutBonus  = 2 << 20
	descriptionBonus = 1 << 20
)

// Of returns the mention of a listed resource or template.
func Of(resource patchbay.Resource) Mention { return Mention{resource.Server, resource.URI} }

// Search returns the resources and templates that match every word of query, best first. A word
// matches if its letters come in order in the server, URI and name, or if the description holds it.
func Search(resources []patchbay.Resource, query string) []patchbay.Resource {
	words := strings.Fields(strings.ToLower(strings.TrimPrefix(text.Line(query), "@")))
	if len(words) == 0 {
		return resources
	}
	type hit struct{ index, score int }
	var hits []hit
	for i, resource := range resources {
		if score, ok := match(resource, words); ok {
			hits = append(hits, hit{i, score})
		}
	}
	slices.SortStableFunc(hits, func(a, b hit) int { return cmp.Compare(b.score, a.score) })
	found := make([]patchbay.Resource, len(hits))
	for i, hit := range hits {
		found[i] = resources[hit.index]
	}
	return found
}

func match(resource patchbay.Resource, words []string) (score int, ok bool) {
	label := strings.ToLower(text.Printable(resource.Server + ":" + resource.URI + " " + resource.Name))
	for _, word := range words {
		if strings.Contains(label, word) {
			score += spelledOutBonus - len(label)
		} else if strings.Contains(strings.ToLower(resource.Description), word) {
			score += descriptionBonus
		} else if scattered := fuzzy.FindNoSort(word, []string{label}); len(scattered) > 0 {
			score += min(scattered[0].Score, descriptionBonus-1)
		} else {
			return 0, false
		}
	}
	return score, true
}
