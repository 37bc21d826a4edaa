package search

import "slices"

// saturation is BM25's k1: the lower it is, the less a repeated word adds.
const saturation = 1.0

// fields holds each field's weight, and BM25's b: how far a long field thins out its words.
var fields = [fieldCount]struct{ weight, thinning float32 }{
	serverField:        {20, 0},
	nameField:          {3, 0.4},
	hintField:          {3, 0.4},
	summaryField:       {1.3, 0.5},
	descriptionField:   {0.6, 0.5},
	parameterField:     {0.75, 0.75},
	parameterTextField: {0.4, 0.75},
	instructionsField:  {0.3, 0.75},
}

// invert turns each tool's terms into each term's tools, weighted by BM25F.
func (x *Index) invert(tools [][]occurrence) {
	x.starts = make([]int32, len(x.terms)+1)
	rarities := make([]float32, len(x.terms))
	for t, n := range toolsPerTerm(tools, len(x.terms)) {
		x.starts[t+1] = x.starts[t] + n
		rarities[t] = x.rarity(int(n))
	}
	x.postings = make([]posting, x.starts[len(x.terms)])
	next, averages := slices.Clone(x.starts), averageLengths(tools)
	tallies := make([]tally, len(x.terms))
	for i, occurrences := range tools {
		name := count(tallies, occurrences, averages, rarities)
		for _, o := range occurrences {
			if t := tallies[o.term]; t.frequency > 0 {
				p := posting{tool: int32(i), strength: t.frequency * (saturation + 1) / (t.frequency + saturation)}
				if t.inName > 0 {
					p.nameShare = t.inName / name
				}
				x.postings[next[o.term]] = p
				next[o.term]++
				tallies[o.term] = tally{}
			}
		}
	}
}

// A tally is what one tool has of one term.
type tally struct {
	frequency float32 // weighted by field
	inName    float32 // its rarity, for each time that the name has it
	inServer  bool
}

// count fills in the tallies of one tool and returns the total rarity of its name.
func count(tallies []tally, occurrences []occurrence, averages [fieldCount]float32, rarities []float32) (name float32) {
	var worth [fieldCount]float32
	for f, length := range lengths(occurrences) {
		worth[f] = fields[f].weight / (1 + fields[f].thinning*(length/averages[f]-1))
	}
	// A server's name counts the same for all its tools, however often one of them repeats it.
	for _, o := range occurrences {
		if o.field == serverField {
			tallies[o.term] = tally{frequency: worth[serverField], inServer: true}
		}
	}
	for _, o := range occurrences {
		if t := &tallies[o.term]; !t.inServer {
			t.frequency += worth[o.field]
			if o.field == nameField {
				t.inName += rarities[o.term]
				name += rarities[o.term]
			}
		}
	}
	return name
}

func toolsPerTerm(tools [][]occurrence, terms int) []int32 {
	counts, seenIn := make([]int32, terms), make([]int, terms)
	for i, occurrences := range tools {
		for _, o := range occurrences {
			if seenIn[o.term] != i+1 {
				seenIn[o.term] = i + 1
				counts[o.term]++
			}
		}
	}
	return counts
}

// averageLengths leaves out the tools that lack a field, or a rare one would always seem long.
func averageLengths(tools [][]occurrence) (averages [fieldCount]float32) {
	var total, having [fieldCount]float32
	for _, occurrences := range tools {
		for f, length := range lengths(occurrences) {
			total[f] += length
			having[f] += min(length, 1)
		}
	}
	for f := range averages {
		averages[f] = max(total[f], 1) / max(having[f], 1)
	}
	return averages
}

func lengths(occurrences []occurrence) (n [fieldCount]float32) {
	for _, o := range occurrences {
		n[o.field]++
	}
	return n
}
