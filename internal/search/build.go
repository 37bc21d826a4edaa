package search

import (
	"slices"
	"strings"

	"github.com/patchbay-mcp/patchbay/internal/rawjson"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

// A field is a part of a tool whose words have a weight of their own.
type field uint8

const (
	serverField field = iota
	nameField
	hintField
	summaryField // the title and the description's first sentence
	descriptionField
	parameterField
	parameterTextField
	instructionsField
	fieldCount
)

const (
	stopWord term = -1

	// Each level of a schema is scanned again by the next, so a bound keeps the time in line with the size.
	deepestSchema = 4
	// Every tool of a server repeats these characters of its instructions. What follows is seldom about its subject.
	instructionsLength = 500
	openingLength      = 48
)

type occurrence struct {
	term  term
	field field
}

// A builder gathers every tool's terms, since weights depend on averages over all of them.
type builder struct {
	tokenizer
	index   *Index
	words   map[string]term // by spelling, so that each is stemmed once
	stems   []string        // by term
	servers map[string]int32
	shared  [][]occurrence // by server: what all its tools have
	tools   [][]occurrence

	// Of the tool being read:
	field   field
	current []occurrence
	verb    kind // the first in its name
}

// New indexes the documents. It keeps only their names.
func New(documents []Document) *Index {
	x := &Index{
		tools:  make([]tool, len(documents)),
		byName: make(map[string][]int32, 2*len(documents)),
		terms:  map[string]term{},
	}
	b := &builder{index: x, words: map[string]term{}, servers: map[string]int32{}}
	b.visit = b.addWord
	for i, d := range documents {
		x.tools[i] = b.addTool(d)
		for _, key := range slices.Compact([]string{strings.ToLower(d.Name), strings.ToLower(d.ID)}) {
			x.byName[key] = append(x.byName[key], int32(i))
		}
	}
	b.splitNames()
	x.invert(b.tools)
	x.spellings = make([]spelling, 0, len(b.words))
	for word, t := range b.words {
		if t != stopWord {
			x.spellings = append(x.spellings, spelling{word, t})
		}
	}
	slices.SortFunc(x.spellings, func(a, b spelling) int { return strings.Compare(a.word, b.word) })
	return x
}

func (b *builder) addServer(d Document) int32 {
	number, seen := b.servers[d.Server]
	if !seen {
		number = int32(len(b.shared))
		b.servers[d.Server] = number
		b.current = b.current[:0]
		b.add(serverField, d.Server)
		b.add(instructionsField, text.Cut(d.Instructions, instructionsLength))
		b.shared = append(b.shared, slices.Clone(b.current))
		b.index.servers = append(b.index.servers, server{d.Server, serverWords(d.Server)})
	}
	return number
}

func (b *builder) addTool(d Document) tool {
	t := tool{name: d.Name, id: d.ID, server: b.addServer(d)}
	b.current, b.verb = b.current[:0], ordinary
	b.add(nameField, d.Name)
	t.changes = b.verb.changes()
	summary, rest := firstSentence(d.Description)
	b.add(summaryField, summary)
	b.add(descriptionField, rest)
	t.opening = opening(b.current, b.shared[t.server])
	for key, value := range rawjson.Members(d.Definition) {
		switch key {
		case "title":
			b.add(summaryField, rawjson.String(value))
		case "annotations":
			b.add(summaryField, rawjson.String(rawjson.Get(value, "title")))
			t.changes = t.changes && !rawjson.True(rawjson.Get(value, "readOnlyHint"))
		case "_meta":
			b.add(hintField, rawjson.String(rawjson.Get(value, "anthropic/searchHint")))
		case "inputSchema":
			b.addSchema(value, 0)
		}
	}
	b.tools = append(b.tools, slices.Concat(b.current, b.shared[t.server]))
	return t
}

// opening returns a tool's first terms, with gaps for its server's name: repeating that earns nothing.
func opening(own, shared []occurrence) []term {
	if end := slices.IndexFunc(shared, func(o occurrence) bool { return o.field != serverField }); end >= 0 {
		shared = shared[:end]
	}
	terms := make([]term, min(len(own), openingLength))
	for i := range terms {
		if terms[i] = own[i].term; slices.Contains(shared, occurrence{terms[i], serverField}) {
			terms[i] = stopWord
		}
	}
	return terms
}

func firstSentence(description string) (first, rest string) {
	description = strings.TrimSpace(description)
	first = description
	for _, end := range [...]string{"\n", ". ", "。"} {
		first, _, _ = strings.Cut(first, end)
	}
	return first, description[len(first):]
}

func (b *builder) addSchema(schema []byte, depth int) {
	if depth > deepestSchema {
		return
	}
	// What is not an object, such as the schema true, has no words.
	_ = rawjson.Scan(schema, func(key []byte, value rawjson.Value) bool {
		switch string(key) {
		case "description":
			b.add(parameterTextField, rawjson.String(value))
		case "enum":
			for choice := range rawjson.Elements(value) {
				b.add(parameterTextField, rawjson.String(choice))
			}
		case "properties", "$defs", "definitions":
			for name, property := range rawjson.Members(value) {
				b.add(parameterField, name)
				b.addSchema(property, depth+1)
			}
		case "items":
			b.addSchema(value, depth+1)
		case "anyOf", "oneOf", "allOf":
			for branch := range rawjson.Elements(value) {
				b.addSchema(branch, depth+1)
			}
		}
		return true
	})
}

func (b *builder) add(f field, text string) {
	b.field = f
	b.split(text)
}

func (b *builder) addWord(word []byte, _ role) {
	t, seen := b.words[string(word)]
	if !seen {
		spelled := string(word)
		t = b.termFor(spelled)
		b.words[spelled] = t
	}
	if t == stopWord {
		return
	}
	b.current = append(b.current, occurrence{t, b.field})
	if b.field == nameField && b.verb != readVerb && !b.verb.changes() {
		b.verb = kinds()[string(word)]
	}
}

func (b *builder) termFor(word string) term {
	if kinds()[word] == stop {
		return stopWord
	}
	s := stem(word)
	t, seen := b.index.terms[s]
	if !seen {
		t = term(len(b.stems))
		b.index.terms[s] = t
		b.stems = append(b.stems, s)
	}
	return t
}

// splitNames adds the halves of names that were written without a joint, such as "exportchat".
func (b *builder) splitNames() {
	for i, occurrences := range b.tools {
		first := occurrences[:min(len(occurrences), openingLength)]
		for _, o := range first {
			if o.field != nameField {
				break
			}
			if left, right, ok := b.halves(b.stems[o.term]); ok && !slices.Contains(first, occurrence{left, nameField}) {
				b.tools[i] = append(b.tools[i], occurrence{left, nameField}, occurrence{right, nameField})
			}
		}
	}
}

// halves finds two words of the catalog that make up a stem which the word lists do not know.
func (b *builder) halves(whole string) (left, right term, ok bool) {
	const shortest = 3
	if len(whole) < 2*shortest || links()[whole] != nil {
		return 0, 0, false
	}
	for joint := len(whole) - shortest; joint >= shortest; joint-- {
		if left, ok = b.words[whole[:joint]]; ok && left != stopWord {
			if right, ok = b.index.terms[whole[joint:]]; ok {
				return left, right, true
			}
		}
	}
	return 0, 0, false
}
