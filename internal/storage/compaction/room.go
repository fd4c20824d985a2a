package compaction

import (
	"math"
	"slices"
)

// runOverhead is the bytes that could be rewritten in the time that it takes to replace a run.
const runOverhead = 16 << 10

// sizeBias is how much a merge of small runs is preferred to as good a merge of large ones.
// It was chosen on loads like those of TestSteadyLoads.
const sizeBias = 0.2

// candidate is some runs that might be merged.
type candidate struct {
	group
	runs int
	// Sums over the runs: of their cost as they are, and of n log n of their bytes.
	costApart, nLogN float64
}

func (p picker) candidate(i int) candidate {
	r := p.runs[i]
	g := group{r.First().Class, r.First().End, r.Last().End, r.Size + runOverhead}
	return candidate{g, 1, g.cost(p.reclaim), nLogN(g.bytes)}
}

func (c candidate) with(other candidate) candidate {
	return candidate{c.group.with(other.group), c.runs + other.runs, c.costApart + other.costApart, c.nLogN + other.nLogN}
}

func nLogN(n int64) float64 { return float64(n) * math.Log2(float64(n)) }

// price returns what a merge writes, now and later, for each byte whose run it doubles in size.
//
// A byte's run can double only so many times, so this keeps rewriting logarithmic. The merge that
// is merely cheapest is always that of the last flush into a larger run, and that is quadratic.
func (p picker) price(c candidate) float64 {
	written, doubled := float64(c.bytes)+c.cost(p.reclaim)-c.costApart, nLogN(c.bytes)-c.nLogN
	return written / doubled * math.Pow(float64(c.bytes)/float64(c.runs-1), sizeBias)
}

// makeRoom returns the best merge of neighbours, in a table that has too many runs. It looks among
// all of them, and then among ever smaller ones, so that a large run keeps no small ones apart.
func (p picker) makeRoom(order Merge) Merge {
	var (
		best  Merge
		least float64
	)
	single := make([]candidate, len(p.runs))
	for i := range single {
		single[i] = p.candidate(i)
	}
	for len(order) > 1 {
		var largest int64
		for start, first := range order {
			merged := single[first]
			largest = max(largest, merged.bytes)
			for end := start + 1; end < min(len(order), start+MaxRuns) && single[order[end]].class == merged.class; end++ {
				merged = merged.with(single[order[end]])
				if price := p.price(merged); best == nil || price < least {
					best, least = order[start:end+1], price
				}
			}
		}
		order = slices.DeleteFunc(slices.Clone(order), func(i int) bool { return single[i].bytes > largest/2 })
	}
	return best
}
