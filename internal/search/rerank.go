package search

import "slices"

const (
	// shortlistLength does not depend on the limit, so that a longer list starts with the shorter one.
	shortlistLength = 30
	// neighbourWeight is what two words gain by standing side by side in both the query and the tool.
	neighbourWeight = 0.15
	// coveredDiscount is what a concept loses each time a tool that matches it in full is listed.
	coveredDiscount = 0.15
)

// A finalist is a candidate with its score for each concept.
type finalist struct {
	candidate
	scores []float32
}

// rerank orders the best candidates by what is too costly to work out for all. Each place goes to the tool
// that adds most to those above it, so that a request with two parts gets tools for both.
func (x *Index) rerank(shortlist []candidate, in intent, hits [][]hit) {
	finalists, best := x.finalists(shortlist, hits)
	for _, f := range finalists {
		x.rewardNeighbours(f, in.pairs)
	}
	open := slices.Repeat([]float32{1}, len(hits))
	for place := range shortlist {
		winner, highest := 0, float32(0)
		for i, f := range finalists {
			var sum float32
			for c, score := range f.scores {
				sum += score * open[c]
			}
			if sum *= f.factor; sum > highest {
				winner, highest = i, sum
			}
		}
		shortlist[place] = finalists[winner].candidate
		for c, score := range finalists[winner].scores {
			if score > 0 {
				open[c] *= 1 - coveredDiscount*min(score/best[c], 1)
			}
		}
		finalists = slices.Delete(finalists, winner, winner+1)
	}
}

// finalists also returns each concept's best score on any tool.
func (x *Index) finalists(shortlist []candidate, hits [][]hit) (finalists []finalist, best []float32) {
	places := make([]uint8, len(x.tools)) // counted from 1
	for i, c := range shortlist {
		places[c.tool] = uint8(i + 1)
		finalists = append(finalists, finalist{c, make([]float32, len(hits))})
	}
	best = make([]float32, len(hits))
	for c := range hits {
		for _, h := range hits[c] {
			best[c] = max(best[c], h.score)
			if place := places[h.tool]; place > 0 {
				finalists[place-1].scores[c] = h.score
			}
		}
	}
	return finalists, best
}

func (x *Index) rewardNeighbours(f finalist, pairs map[[2]term][2]int) {
	opening := x.tools[f.tool].opening
	var rewarded [][2]int
	for i := 1; i < len(opening); i++ {
		if concepts, ok := pairs[[2]term{opening[i-1], opening[i]}]; ok && !slices.Contains(rewarded, concepts) {
			rewarded = append(rewarded, concepts)
			f.scores[concepts[0]] *= 1 + neighbourWeight
			f.scores[concepts[1]] *= 1 + neighbourWeight
		}
	}
}
