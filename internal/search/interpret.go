package search

import (
	"slices"
	"strings"
)

// What a word counts for, by what it is.
const (
	genericWeight = 0.75 // get, create
	fillerWeight  = 0.3  // also numbers
	repeatWeight  = 0.3  // each further use of a word
	webWeight     = 0.3  // a web search, for a question about something that no tool mentions
	// The request comes first and its details after, so each word counts a little less than the last.
	fading = 0.02
)

// An intent is what a query asks for.
type intent struct {
	concepts []concept
	pairs    map[[2]term][2]int // terms that are neighbours in the query, with their concepts
	allowed  serverSet
	named    serverSet // servers that the query mentions
	browsing bool      // it names a server and nothing else
	asksOnly bool      // it is a question, with no verb that changes anything
}

// A concept is one word or phrase of a query, with all that may stand for it in a tool.
type concept struct {
	weight   float32
	subject  bool // a match on it makes a tool relevant
	required bool
	options  []option
}

// An interpreter turns a query's words into an intent.
type interpreter struct {
	*Index
	intent
	positions  map[string]int // of the concepts, by stem
	portuguese bool
	question   bool
	changes    bool // a verb changes something
	searches   bool // a word asks for a search
	unknown    bool // neither the catalog nor the word lists have some word
}

func (x *Index) interpret(query string, allowed serverSet, filtered bool) intent {
	all, required := x.parse(query)
	in := interpreter{Index: x, positions: map[string]int{}, portuguese: isPortuguese(all), question: isQuestion(all)}
	in.allowed, in.named, in.pairs = slices.Clone(allowed), x.serversMentioned(all), map[[2]term][2]int{}
	filters := in.narrow(required, filtered)
	all = slices.DeleteFunc(all, func(w word) bool {
		return filters[w.text] || in.portuguese && portugueseStopWords()[w.text]
	})
	in.addWords(all)
	if in.unknown && (in.question || in.searches) {
		c := concept{weight: webWeight, subject: true}
		x.offer(&c, "web search", 1, anyRarity)
		x.offer(&c, "internet search", 1, anyRarity)
		in.concepts = append(in.concepts, c)
	}
	in.browsing = len(in.concepts) == 0 && (filtered || len(filters) > 0)
	in.asksOnly = in.question && !in.changes
	return in.intent
}

// serversMentioned returns the servers whose whole name is in the query.
func (x *Index) serversMentioned(query []word) serverSet {
	said := map[string]bool{}
	for i, w := range query {
		said[w.text] = true
		if i > 0 {
			said[query[i-1].text+w.text] = true
		}
	}
	return x.serversWhere(func(s server) bool {
		return len(s.words) > 0 && !slices.ContainsFunc(s.words, func(w string) bool { return !said[w] })
	})
}

// narrow applies each required word that is a server's name as a filter. It returns the words of those
// names, and of the server that the caller chose, which have done their work and must not score.
func (in *interpreter) narrow(required []string, filtered bool) map[string]bool {
	spent := map[string]bool{}
	spend := tokenizer{visit: func(word []byte, _ role) { spent[string(word)] = true }}
	for i, s := range in.servers {
		if filtered && in.allowed[i] && in.named[i] {
			spend.split(s.name)
		}
	}
	for _, chunk := range required {
		name := serverWords(chunk)
		if len(name) == 0 || !slices.ContainsFunc(in.servers, func(s server) bool { return slices.Equal(s.words, name) }) {
			continue
		}
		spend.split(chunk)
		for i, s := range in.servers { // +github keeps github-enterprise too.
			in.allowed[i] = in.allowed[i] && !slices.ContainsFunc(name, func(w string) bool { return !slices.Contains(s.words, w) })
		}
	}
	return spent
}

func (in *interpreter) addWords(query []word) {
	var lastTerm term
	lastConcept, count := -1, 0
	for i, w := range query {
		w.weight /= 1 + fading*float32(count)
		if i > 0 {
			in.addPhrase(query[i-1], w)
		}
		if kinds()[w.text] == stop {
			continue
		}
		count++
		c, meaning := in.conceptOf(w)
		position := in.add(w.stem, c)
		t, known := in.terms[meaning]
		if !known {
			position = -1
		} else if lastConcept >= 0 {
			in.pairs[[2]term{lastTerm, t}] = [2]int{lastConcept, position}
		}
		lastTerm, lastConcept = t, position
	}
}

// conceptOf also returns the stem that the word most likely means.
func (in *interpreter) conceptOf(w word) (concept, string) {
	strange := !in.has(w.stem) && links()[w.stem] == nil && kinds()[w.text] == ordinary && !isNumber(w.text)
	var translations []string
	if in.portuguese {
		translations = in.translate(w.text)
	} else if strange {
		translations = strings.Fields(glossary()[singular(w.text)])
	}
	c, meaning := concept{weight: w.weight, required: w.required}, w.text
	if len(translations) > 0 {
		meaning = translations[0]
		in.offer(&c, w.stem, 1, anyRarity) // A tool may be described in Portuguese too.
		in.offerTranslations(&c, translations)
	} else {
		in.offerWithLinks(&c, w.stem, 1)
		in.offerNearSpellings(&c, w, strange)
		in.unknown = in.unknown || strange && len(c.options) == 0
	}
	k := kinds()[meaning]
	in.changes = in.changes || k.changes()
	in.searches = in.searches || meaning == "search" || meaning == "find" || meaning == "information"
	switch {
	case (k == filler || isNumber(w.text)) && in.namesServer(w.text): // Servers are called "things" and "1688".
		c.subject = true
	case k.isGeneric():
		c.weight *= genericWeight
	case k == filler || isNumber(meaning):
		c.weight *= fillerWeight
	case in.question && isDone(meaning): // "Which issues were created?" is not for create_issue.
		c.weight *= fillerWeight
	default:
		c.subject = true
	}
	return c, stem(meaning)
}

func (in *interpreter) namesServer(word string) bool {
	for i, s := range in.servers {
		if in.named[i] && slices.Contains(s.words, word) {
			return true
		}
	}
	return false
}

// isDone reports whether a word is the past form of a verb that changes something.
func isDone(word string) bool {
	base, past := strings.CutSuffix(word, "ed")
	return past && (kinds()[base].changes() || kinds()[base+"e"].changes())
}

// addPhrase adds what two words mean together: "pull request" is also "pr", and "power point" is "powerpoint".
func (in *interpreter) addPhrase(first, second word) {
	key := first.stem + " " + second.stem
	a, b := kinds()[first.text], kinds()[second.text]
	c := concept{weight: second.weight, subject: a == ordinary || b == ordinary || a == action}
	if in.portuguese {
		in.offerTranslations(&c, strings.Fields(glossary()[singular(first.text)+"_"+singular(second.text)]))
	}
	in.offerLinks(&c, key, 1, anyRarity)
	if first.role == plain && second.role == plain && a != stop && b != stop && !isNumber(first.text) {
		in.offer(&c, stem(first.text+second.text), 1, anyRarity)
	}
	if len(c.options) > 0 {
		in.add(key, c)
	}
}

// add merges a concept with an earlier use of the same word, and returns its position.
func (in *interpreter) add(key string, c concept) int {
	position, repeated := in.positions[key]
	if !repeated {
		in.positions[key] = len(in.concepts)
		in.concepts = append(in.concepts, c)
		return len(in.concepts) - 1
	}
	earlier := &in.concepts[position]
	c.weight = max(earlier.weight, c.weight) + repeatWeight*min(earlier.weight, c.weight)
	if c.required {
		*earlier = c
	}
	earlier.weight = c.weight
	return position
}
