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

// Room returns into how many runs one may be split, in a table that has so many.
func Room(runs int) int { return min(max(MaxRuns-runs+1, 2), 8) }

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
		return p.makeRoom(order)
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
	if s.Window > 0 && !slices.ContainsFunc(runs, p.unsettled) {
		if alike := p.withoutGiants(runs); len(alike) > 1 {
			return p.limited(alike)
		}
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

// unsettled reports whether a run's bucket may take more writes, or is about to be dropped.
func (p picker) unsettled(i int) bool {
	r := p.runs[i]
	switch last, now := r.Last(), p.reclaim.Now-closingTime; last.Class {
	case bucket.Expiring:
		ttl := r.LiveUntil - r.LastWrite
		return now+ttl <= last.End || p.reclaim.Now+ttl/4 >= last.End
	case bucket.Permanent, bucket.Dead:
		return now <= last.End
	default:
		return true
	}
}

// withoutGiants leaves out each run that is over ten times all the smaller ones together:
// stragglers are not worth rewriting it for.
func (p picker) withoutGiants(runs Merge) Merge {
	var n int
	for smaller, i := int64(0), 0; i < len(runs); i++ {
		size := p.runs[runs[i]].Size
		if size <= 10*smaller {
			n = i + 1
		}
		smaller += size
	}
	return runs[:n]
}
