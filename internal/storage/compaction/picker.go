// Package compaction decides which of a table's runs to merge, and which buckets share a run.
// It is pure: the engine describes the runs and does the work.
//
// A run is the files that one flush or compaction wrote for one group of buckets. They do not
// overlap, so the number of runs is the most files that can cover a key.
package compaction

import (
	"cmp"
	"slices"

	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/storage/bucket"
)

// MaxRuns is the number of runs past which a table's are merged, whatever their buckets.
const MaxRuns = 40

// Run describes a run to the picker.
type Run struct {
	*bucket.Summary
	Size int64
}

// Merge is a choice of runs, by their places in the list that Pick was given.
type Merge []int

// Pick returns the runs to merge next into one, or nil.
func Pick(runs []Run, s Settings, r row.Reclaim) Merge {
	if s.Disabled {
		return nil
	}
	order := make(Merge, len(runs))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(i, j int) int {
		a, b := runs[i], runs[j]
		return cmp.Or(bucket.Compare(a.Last(), b.Last()), bucket.Compare(a.First(), b.First()), cmp.Compare(a.Size, b.Size))
	})
	p := picker{runs, s, r}
	for rest := order; len(rest) > 0; {
		first, n := runs[rest[0]], 1
		for n < len(rest) && runs[rest[n]].First() == first.First() && runs[rest[n]].Last() == first.Last() {
			n++
		}
		if m := p.inBucket(rest[:n]); m != nil {
			return m
		}
		rest = rest[n:]
	}
	if len(runs) > MaxRuns {
		return p.cheapest(order)
	}
	return nil
}

type picker struct {
	runs     []Run
	settings Settings
	reclaim  row.Reclaim
}

// inBucket returns a routine merge among the runs of one bucket, which are sorted by size.
func (p picker) inBucket(runs Merge) Merge {
	s := p.settings
	if s.Window > 0 && p.closed(runs) {
		return p.limited(runs)
	}
	for start := range runs {
		most := max(float64(p.runs[runs[start]].Size)*s.Ratio, float64(s.MinSize))
		end := start + 1
		for end < len(runs) && float64(p.runs[runs[end]].Size) <= most {
			end++
		}
		if end-start >= max(s.Threshold, 2) {
			return p.limited(runs[start:end])
		}
	}
	return nil
}

func (p picker) limited(runs Merge) Merge {
	if most := p.settings.MaxRuns; most >= 2 && len(runs) > most {
		return runs[:most]
	}
	return runs
}

// Writes may wait this long in a memtable after their bucket has closed.
const closingTime = 10 * 60

// closed reports whether a bucket takes no more writes, and is worth making one run of.
func (p picker) closed(runs Merge) bool {
	var others int64
	for _, i := range runs[:len(runs)-1] {
		others += p.runs[i].Size
	}
	largest := p.runs[runs[len(runs)-1]]
	if others == 0 || others < largest.Size/50 { // a straggler is not worth rewriting the rest for
		return false
	}
	switch last, now := largest.Last(), p.reclaim.Now-closingTime; last.Class {
	case bucket.Expiring:
		ttl := largest.LiveUntil - largest.LastWrite
		return now+ttl > last.End && p.reclaim.Now+ttl/4 < last.End // but is not about to be dropped
	case bucket.Permanent, bucket.Dead:
		return now > last.End
	default:
		return false
	}
}

// runOverhead is the bytes that could be rewritten in the time that it takes to replace a run.
const runOverhead = 16 << 10

// cheapest returns the neighbours whose merge costs least, now and later, for each run it removes.
func (p picker) cheapest(order Merge) Merge {
	var (
		best  Merge
		least float64
	)
	for start, first := range order {
		merged := p.groupOf(first)
		apart := merged.cost(p.reclaim)
		for end := start + 1; end < min(len(order), start+MaxRuns); end++ {
			next := p.groupOf(order[end])
			if next.class != merged.class {
				break
			}
			merged, apart = merged.with(next), apart+next.cost(p.reclaim)
			cost := (runOverhead + float64(merged.bytes) + merged.cost(p.reclaim) - apart) / float64(end-start)
			if best == nil || cost < least {
				best, least = order[start:end+1], cost
			}
		}
	}
	return best
}

func (p picker) groupOf(i int) group {
	r := p.runs[i]
	return group{r.First().Class, r.First().End, r.Last().End, r.Size}
}
