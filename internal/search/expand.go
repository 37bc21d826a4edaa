package search

import (
	"math"
	"slices"
	"strings"

	"github.com/patchbay-mcp/patchbay/internal/text"
)

const (
	typoWeight   = 0.5
	prefixWeight = 0.3
	// mostCompletions bounds the work for a prefix that many words share.
	mostCompletions = 20

	anyRarity = math.MaxFloat32
)

// An option is one way for a tool to match a concept.
type option struct {
	postings []posting
	weight   float32
	rarity   float32
}

// offerPostings caps the rarity, or an odd synonym would outscore the common word that it stands for.
func (x *Index) offerPostings(c *concept, postings []posting, weight, rarest float32) {
	if len(postings) > 0 {
		c.options = append(c.options, option{postings, weight, min(rarest, x.rarity(len(postings)))})
	}
}

// offer lets a stem, or two joined by a space, stand for a concept.
func (x *Index) offer(c *concept, key string, weight, rarest float32) {
	first, second, phrase := strings.Cut(key, " ")
	postings := x.lookUp(first)
	if phrase {
		postings = intersect(postings, x.lookUp(second))
	}
	x.offerPostings(c, postings, weight, rarest)
}

func (x *Index) offerWithLinks(c *concept, stem string, weight float32) {
	x.offer(c, stem, weight, anyRarity)
	x.offerLinks(c, stem, weight, x.rarityOf(stem))
}

func (x *Index) offerLinks(c *concept, key string, weight, rarest float32) {
	for _, l := range links()[key] {
		if c.required && l.weight < translationWeight {
			continue
		}
		for _, other := range l.stems {
			if other != key {
				x.offer(c, other, weight*l.weight, rarest)
			}
		}
	}
}

func (x *Index) offerTranslations(c *concept, english []string) {
	weight := float32(1)
	for _, meaning := range text.Distinct(english) {
		x.offerWithLinks(c, stem(meaning), weight)
		weight = translationWeight
	}
}

// offerNearSpellings offers the words that begin with w and, if nobody knows w, those one slip away.
func (x *Index) offerNearSpellings(c *concept, w word, strange bool) {
	if len(w.text) < 3 || isNumber(w.text) {
		return
	}
	rarest := x.rarityOf(w.stem)
	if len(w.text) > 3 && !c.required || !x.has(w.stem) {
		at, _ := slices.BinarySearchFunc(x.spellings, w.text, func(s spelling, word string) int { return strings.Compare(s.word, word) })
		for _, s := range x.spellings[at:min(at+mostCompletions, len(x.spellings))] {
			if strings.HasPrefix(s.word, w.text) && s.word != w.text {
				x.offerPostings(c, x.postingsOf(s.term), prefixWeight, rarest)
			}
		}
	}
	if first := []rune(w.text)[0]; !strange || c.required || classify(first) == unspaced {
		return
	}
	for _, s := range x.spellings {
		if isSlip(w.text, s.word) {
			x.offerPostings(c, x.postingsOf(s.term), typoWeight, rarest)
		}
	}
}

// isSlip reports whether one edit turns typed into meant. Short words are too close to one another for any but a swap.
func isSlip(typed, meant string) bool {
	n, m := len(typed), len(meant)
	switch {
	case n < 4 || m < 4 || n > m+2 || m > n+2: // A letter may take two bytes.
		return false
	case n == 4:
		if m != 4 || strings.Trim(typed, meant) != "" || strings.Trim(meant, typed) != "" {
			return false
		}
	case sharedEnds(typed, meant) < max(n, m)-4: // One edit changes two letters at most.
		return false
	}
	return text.Distance([]rune(typed), []rune(meant)) == 1
}

// sharedEnds counts the bytes that two words have in common at their starts and at their ends.
func sharedEnds(a, b string) int {
	shorter, head, tail := min(len(a), len(b)), 0, 0
	for head < shorter && a[head] == b[head] {
		head++
	}
	for head+tail < shorter && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	return head + tail
}

func (x *Index) lookUp(stem string) []posting {
	if t, ok := x.terms[stem]; ok {
		return x.postingsOf(t)
	}
	return nil
}

func (x *Index) rarityOf(stem string) float32 { return x.rarity(max(len(x.lookUp(stem)), 1)) }

// intersect returns the tools that have both terms, each as strongly as it has the weaker.
func intersect(a, b []posting) []posting {
	var both []posting
	for len(a) > 0 && len(b) > 0 {
		switch p, q := a[0], b[0]; {
		case p.tool < q.tool:
			a = a[1:]
		case p.tool > q.tool:
			b = b[1:]
		default:
			both = append(both, posting{p.tool, min(p.strength, q.strength), p.nameShare + q.nameShare})
			a, b = a[1:], b[1:]
		}
	}
	return both
}
