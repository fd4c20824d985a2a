package compaction

import (
	"math"
	"slices"
	"sort"

	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/storage/bucket"
)

// group is neighbouring buckets of one class that share a run.
type group struct {
	class       bucket.Class
	first, last row.Time
	bytes       int64
}

func (g group) with(other group) group {
	return group{g.class, min(g.first, other.first), max(g.last, other.last), g.bytes + other.bytes}
}

// cost estimates, in bytes written, what it will cost that the buckets share a run.
func (g group) cost(r row.Reclaim) float64 {
	bytes, span := float64(g.bytes), float64(g.last-g.first)
	due := bucket.Bucket{Class: g.class, End: g.first}.Due(r)
	if due == row.Never {
		return bytes * span / (span + 1) // only size counts
	}
	// It is split when its first bucket is due, and so is each part, at ever longer intervals.
	return bytes * math.Log2(1+span/float64(max(due-r.Now, 0)+bucket.MinWidth))
}

// Groups sends each bucket to one of the runs that a flush or a compaction writes.
type Groups struct {
	// ends holds, for each class, the last bucket of each of its groups but the final one.
	ends [bucket.Classes][]row.Time
}

// mostOfOtherClasses limits the runs of a class other than Expiring that one job writes.
const mostOfOtherClasses = 6

// NewGroups divides the buckets of a job's input among at most limit runs of each class. While
// there are too many, the neighbours that lose least by it share: thin ones, and far-off ones.
func NewGroups(shares []bucket.Share, limit int, r row.Reclaim) *Groups {
	var byClass [bucket.Classes][]group
	for _, s := range shares {
		if s.Due(r) > r.Now { // the rest will change class, or go
			byClass[s.Class] = append(byClass[s.Class], group{s.Class, s.End, s.End, s.Bytes})
		}
	}
	var g Groups
	for class, groups := range byClass {
		for len(groups) > limit || bucket.Class(class) != bucket.Expiring && len(groups) > mostOfOtherClasses {
			i := cheapestPair(groups, r)
			groups[i] = groups[i].with(groups[i+1])
			groups = slices.Delete(groups, i+1, i+2)
		}
		for i := 0; i+1 < len(groups); i++ {
			g.ends[class] = append(g.ends[class], groups[i].last)
		}
	}
	return &g
}

func cheapestPair(groups []group, r row.Reclaim) int {
	best, least := -1, 0.0
	for i := range len(groups) - 1 {
		a, b := groups[i], groups[i+1]
		if added := a.with(b).cost(r) - a.cost(r) - b.cost(r); best < 0 || added < least {
			best, least = i, added
		}
	}
	return best
}

// Of returns a small number that names the group of a bucket.
func (g *Groups) Of(b bucket.Bucket) int {
	ends := g.ends[b.Class]
	return sort.Search(len(ends), func(i int) bool { return ends[i] >= b.End })*bucket.Classes + int(b.Class)
}
