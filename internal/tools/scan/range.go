package scan

import (
	"math"
	"slices"
)

// Range is the tokens from First to Last, both included.
type Range struct {
	First int64 `json:"first"`
	Last  int64 `json:"last"`
}

// ringParts is how many ranges a full scan has: enough to keep the workers busy until its end.
const ringParts = 64

// Ring returns every token, in ranges. No key has the least int64, which Cassandra reads as no bound.
func Ring() []Range { return Range{math.MinInt64 + 1, math.MaxInt64}.split(ringParts) }

// split cuts r into at most n ranges of about one width.
func (r Range) split(n int) (parts []Range) {
	step := uint64(r.Last-r.First)/uint64(n) + 1
	for first := r.First; ; first += int64(step) {
		if uint64(r.Last-first) < step {
			return append(parts, Range{first, r.Last})
		}
		parts = append(parts, Range{first, first + int64(step-1)})
	}
}

// Share returns how much of the ring the ranges cover, from 0 to 1.
func Share(ranges ...Range) (share float64) {
	for _, r := range ranges {
		share += (float64(uint64(r.Last-r.First)) + 1) / (1 << 64)
	}
	return share
}

// stretch returns the tokens from first to last, going round the end of the ring if it must.
func stretch(first, last int64, parts int) []Range {
	ranges := []Range{{first, last}}
	if last < first {
		ranges = []Range{{first, math.MaxInt64}, {math.MinInt64, last}}
	}
	var split []Range
	for _, r := range ranges {
		if r.First = max(r.First, math.MinInt64+1); r.First <= r.Last {
			split = slices.Concat(split, r.split(parts))
		}
	}
	return split
}
