package search

import (
	_ "embed" // the word lists
	"iter"
	"slices"
	"strings"
	"sync"
)

var (
	//go:embed words/stop.txt
	stopList string
	//go:embed words/filler.txt
	fillerList string
	//go:embed words/verbs.txt
	verbList string
	//go:embed words/synonyms.txt
	synonymList string
	//go:embed words/topics.txt
	topicList string
	//go:embed words/chinese.txt
	chineseList string
)

// What a match counts for when it is not on the query's own word.
const (
	translationWeight = 0.9
	synonymWeight     = 0.5
	topicWeight       = 0.45
)

// A kind is what the word lists say about one spelling. Stems would confuse "named" with "name".
type kind uint8

const (
	ordinary  kind = iota
	stop           // says nothing
	filler         // frames a request
	readVerb       // most tools share it: get, list
	writeVerb      // most tools share it, and it changes something: create, delete
	action         // changes something, and says what: send, merge
)

func (k kind) isGeneric() bool { return k == readVerb || k == writeVerb }
func (k kind) changes() bool   { return k == writeVerb || k == action }

var kinds = sync.OnceValue(func() map[string]kind {
	all := map[string]kind{}
	for word := range words(fillerList) {
		all[word] = filler
	}
	for word := range words(stopList) {
		all[word] = stop
	}
	labels := map[string]kind{"reads": readVerb, "writes": writeVerb, "acts": action}
	for label, verbs := range pairs(verbList) {
		for verb := range strings.FieldsSeq(verbs) {
			all[verb] = labels[label]
		}
	}
	return all
})

// A link leads to stems that a query's word may also match, at a share of their score.
type link struct {
	stems  []string
	weight float32
}

// links are by stem, or by two stems joined with a space.
var links = sync.OnceValue(func() map[string][]link {
	all := make(map[string][]link, 2500)
	connect := func(from, to []string, weight float32) {
		for _, key := range from {
			all[key] = append(all[key], link{to, weight})
		}
	}
	for line := range lines(synonymList) {
		group := stems(line)
		connect(group, group, synonymWeight)
	}
	for topics, members := range pairs(topicList) {
		connect(stems(members), stems(topics), topicWeight)
	}
	for chinese, english := range pairs(chineseList) {
		from, to := stems(chinese), stems(english)
		connect(from, to, translationWeight)
		connect(to, from, translationWeight)
	}
	return all
})

// lines yields a word list's lines without the blank ones and the comments.
func lines(list string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for line := range strings.Lines(list) {
			if line = strings.TrimSpace(line); line != "" && line[0] != '#' && !yield(line) {
				return
			}
		}
	}
}

// pairs yields what stands before and after the colon of each line.
func pairs(list string) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for line := range lines(list) {
			if left, right, _ := strings.Cut(line, ":"); !yield(left, right) {
				return
			}
		}
	}
}

func words(list string) iter.Seq[string] {
	return strings.FieldsSeq(strings.Join(slices.Collect(lines(list)), " "))
}

// stems reads the words and two-word phrases of one line.
func stems(line string) []string {
	all := strings.Fields(line)
	for i, word := range all {
		if first, second, phrase := strings.Cut(word, "_"); phrase {
			all[i] = stem(first) + " " + stem(second)
		} else {
			all[i] = stem(word)
		}
	}
	return all
}
