package load

import (
	"math"
	"math/bits"
	"time"
)

// precision is the number of leading bits of a duration that a Histogram keeps.
const precision = 7

// Histogram counts durations to within 2%. The zero value is empty.
type Histogram struct {
	counts [64 - precision][1 << precision]int64 // by the bits dropped, then the bits kept
	total  int64
}

// Add counts d, which must not be negative.
func (h *Histogram) Add(d time.Duration) {
	dropped := max(bits.Len64(uint64(d))-precision, 0)
	h.counts[dropped][d>>dropped]++
	h.total++
}

// Merge adds the counts of other.
func (h *Histogram) Merge(other *Histogram) {
	for dropped := range other.counts {
		for kept, n := range &other.counts[dropped] {
			h.counts[dropped][kept] += n
		}
	}
	h.total += other.total
}

// Quantile returns the duration that the fraction q of those counted do not exceed, rounded up.
func (h *Histogram) Quantile(q float64) time.Duration {
	left := int64(math.Ceil(q * float64(h.total)))
	for dropped := range h.counts {
		for kept, n := range &h.counts[dropped] {
			if left -= n; left <= 0 {
				return time.Duration(kept+1)<<dropped - 1
			}
		}
	}
	return 0
}
