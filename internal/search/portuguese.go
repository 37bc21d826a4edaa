package search

import (
	_ "embed" // the word lists
	"strings"
	"sync"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/portuguese"
)

var (
	//go:embed words/portuguese.txt
	portugueseList string
	//go:embed words/portuguese_stop.txt
	portugueseStopList string
)

var portugueseStopWords = sync.OnceValue(func() map[string]bool {
	set := map[string]bool{}
	for word := range words(portugueseStopList) {
		set[word] = true
	}
	return set
})

// glossary gives the English words for a Portuguese singular, or for two joined by an underscore.
var glossary = sync.OnceValue(func() map[string]string { return readGlossary(singular) })

// glossaryByStem finds the forms that the glossary does not spell out, such as "envie" and "enviados".
var glossaryByStem = sync.OnceValue(func() map[string]string { return readGlossary(portugueseStem) })

func readGlossary(key func(string) string) map[string]string {
	meanings := map[string]string{}
	for entries, english := range pairs(portugueseList) {
		for entry := range strings.FieldsSeq(entries) {
			meanings[key(entry)] += english
		}
	}
	return meanings
}

func portugueseStem(word string) string {
	env := snowballstem.NewEnv(singular(word))
	portuguese.Stem(env)
	return env.Current()
}

// singular undoes a plural. Snowball cannot once the accents are gone, and people often leave them out.
func singular(word string) string {
	for _, rule := range [...][2]string{
		{"oes", "ao"}, {"ais", "al"}, {"eis", "el"}, {"ns", "m"}, {"res", "r"}, {"zes", "z"}, {"s", ""},
	} {
		if base, ok := strings.CutSuffix(word, rule[0]); ok && len(base) > 1 {
			return base + rule[1]
		}
	}
	return word
}

// isPortuguese weighs the words that only one of the two languages has. Portuguese speakers
// borrow many technical words, so an English one counts for less.
func isPortuguese(query []word) bool {
	balance := 0
	for _, w := range query {
		english := kinds()[w.text] != ordinary || links()[w.stem] != nil
		small, listed := portugueseStopWords()[w.text], glossary()[singular(w.text)] != ""
		switch {
		case w.literal || english && (small || listed):
		case kinds()[w.text] == stop:
			balance -= 2
		case english:
			balance--
		case listed:
			balance += 3
		case small:
			balance++
		}
	}
	return balance > 0
}

// translate returns the English words that a Portuguese word may mean, the likeliest first.
func (x *Index) translate(word string) []string {
	one := singular(word)
	if meanings := glossary()[one]; meanings != "" {
		return strings.Fields(meanings)
	}
	return append(strings.Fields(glossaryByStem()[portugueseStem(word)]), x.cognates(one)...)
}

// cognates returns the words in the index that differ from a Portuguese word only by a regular ending.
func (x *Index) cognates(word string) []string {
	var found []string
	for _, rule := range [...][2]string{
		{"cao", "tion"}, {"cao", "ction"}, {"sao", "sion"}, {"dade", "ty"}, {"ncia", "nce"}, {"ncia", "ncy"}, {"vel", "ble"},
		{"rio", "ry"}, {"ia", "y"}, {"gem", "ge"}, {"dor", "tor"}, {"oso", "ous"}, {"ado", "ed"}, {"ada", "ed"}, {"ado", "ate"},
		{"ar", "ate"}, {"ar", "e"}, {"ar", "y"}, {"er", "e"}, {"ir", "e"}, {"o", "e"}, {"a", "e"}, {"o", ""}, {"a", ""}, {"e", ""},
	} {
		if base, ok := strings.CutSuffix(word, rule[0]); ok && len(base) > 3 {
			if english := base + rule[1]; x.has(stem(english)) {
				found = append(found, english)
			}
		}
	}
	return found
}
