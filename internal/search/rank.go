package search

import (
	"cmp"
	"slices"
)

const (
	// furtherWeight is what a concept's other options add to its best one, which they can at most match.
	furtherWeight = 0.3
	// nameWeight is what matching a tool's whole name adds, in units of the rarity of a word that one tool has.
	nameWeight = 0.5

	mentionedFactor = 1.3  // for the tools of a server that the query names
	changingFactor  = 0.65 // for tools that change things, when the query only asks

	// prominent is about the strength of a word in a tool's first sentence.
	prominent = 0.85
	// A tool that scores under this share of the best one would only pad the list.
	weakestShare = 0.2
)

// A match is how one tool meets a whole query.
type match struct {
	score     float32
	nameShare float32
	required  int16 // how many required concepts it has
	onSubject bool
}

// evidence is how one tool meets one concept.
type evidence struct {
	best, sum, nameShare float32
	solid                bool // it has the word itself, or a stand-in in a prominent place
}

// A hit is what one concept adds to one tool's score.
type hit struct {
	tool  int32
	score float32
}

// A candidate is a relevant tool.
type candidate struct {
	tool   int32
	score  float32
	factor float32 // turns the sum of its hits into its score
}

func (x *Index) rank(in intent) []int {
	var found []int
	if in.browsing {
		for i, t := range x.tools {
			if in.allowed[t.server] {
				found = append(found, i)
			}
		}
		return found
	}
	matches, hits := x.match(in.concepts)
	candidates := x.relevant(in, matches)
	x.rerank(candidates[:min(len(candidates), shortlistLength)], in, hits)
	for _, c := range candidates {
		found = append(found, int(c.tool))
	}
	return found
}

// match scores every tool. It also returns the hits of each concept.
func (x *Index) match(concepts []concept) ([]match, [][]hit) {
	matches, hits := make([]match, len(x.tools)), make([][]hit, len(concepts))
	tallies := make([]evidence, len(x.tools))
	touched := make([]int32, 0, len(x.tools))
	for i, c := range concepts {
		touched = touched[:0]
		for _, o := range c.options {
			for _, p := range o.postings {
				t, score := &tallies[p.tool], o.weight*o.rarity*p.strength
				if t.sum == 0 {
					touched = append(touched, p.tool)
				}
				t.best, t.sum, t.nameShare = max(t.best, score), t.sum+score, max(t.nameShare, o.weight*p.nameShare)
				t.solid = t.solid || o.weight >= translationWeight || p.strength >= prominent
			}
		}
		hits[i] = make([]hit, len(touched))
		for j, tool := range touched {
			t, m := &tallies[tool], &matches[tool]
			hits[i][j] = hit{tool, c.weight * (t.best + furtherWeight*min(t.sum-t.best, t.best))}
			m.score += hits[i][j].score
			m.nameShare += t.nameShare
			m.onSubject = m.onSubject || c.subject && t.solid || c.required
			if c.required {
				m.required++
			}
			*t = evidence{}
		}
	}
	return matches, hits
}

// relevant returns the tools worth showing, best first. Sharing "get" with "get the weather" is not enough.
func (x *Index) relevant(in intent, matches []match) []candidate {
	hasSubject, required := false, int16(0)
	for _, c := range in.concepts {
		hasSubject = hasSubject || c.subject
		if c.required {
			required++
		}
	}
	var candidates []candidate
	best, wholeName := float32(0), nameWeight*x.rarity(1)
	for i, m := range matches {
		t := &x.tools[i]
		if m.score == 0 || hasSubject && !m.onSubject || m.required < required || !in.allowed[t.server] {
			continue
		}
		score := m.score + wholeName*min(m.nameShare, 1)
		if in.named[t.server] {
			score *= mentionedFactor
		}
		if in.asksOnly && t.changes {
			score *= changingFactor
		}
		if best = max(best, score); score >= best*weakestShare {
			candidates = append(candidates, candidate{int32(i), score, score / m.score})
		}
	}
	candidates = slices.DeleteFunc(candidates, func(c candidate) bool { return c.score < best*weakestShare })
	slices.SortFunc(candidates, func(a, b candidate) int { return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(a.tool, b.tool)) })
	return candidates
}
