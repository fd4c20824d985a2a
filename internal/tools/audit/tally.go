package audit

import (
	"cmp"
	"slices"

	"github.com/ebbdb/ebb/internal/tools/human"
	"github.com/ebbdb/ebb/internal/tools/scan"
)

const maxExamples = 3

// lifeBounds are the upper ends of the histogram's buckets.
func lifeBounds() []int64 {
	const minute, hour, day, year = human.Minute, human.Hour, human.Day, human.Year
	return []int64{
		minute, 5 * minute, 15 * minute, 30 * minute, hour, 3 * hour, 6 * hour, 12 * hour,
		day, 3 * day, 7 * day, 14 * day, 30 * day, 90 * day, 180 * day, year, 5 * year, 20 * year,
	}
}

// tally counts what one worker has read. A worker gets each of its partitions whole and in one run.
type tally struct {
	judge  *judge
	faults []fault // one for each check

	size                clusters // of all rows
	partitions, largest int64
	static, inferred    int64
	token               int64 // of the current partition

	bounds, life   []int64
	never, unknown int64

	subject subject
	blamed  []string
}

// fault counts the rows that fail one check.
type fault struct {
	check
	clusters
	causes   map[string]int64
	examples []Example
}

func newTally(j *judge) *tally {
	t := &tally{judge: j, bounds: lifeBounds()}
	t.life = make([]int64, len(t.bounds))
	for _, c := range checks() {
		t.faults = append(t.faults, fault{check: c, causes: map[string]int64{}})
	}
	return t
}

func (t *tally) add(row *scan.Row, now int64) {
	if row.Token != t.token {
		t.endPartition()
		t.token = row.Token
	}
	t.size.current++
	if row.Static {
		t.static++
	}
	if row.Marker.Evidence == scan.Inferred {
		t.inferred++
	}
	s := &t.subject
	s.Row, s.now, s.end, s.parts = row, now, 0, t.judge.appendParts(s.parts[:0], row, now)
	for i := range s.parts {
		s.end = max(s.end, s.parts[i].expiry)
	}
	switch s.end {
	case 0:
		t.unknown++
	case scan.Never:
		t.never++
	default:
		i, _ := slices.BinarySearch(t.bounds, s.end-now)
		t.life[min(i, len(t.life)-1)]++
	}
	for i := range t.faults {
		if f := &t.faults[i]; t.judge.fails(&f.check, s) {
			t.count(f, s)
		}
	}
}

// count counts a row that has a fault, and once for each cause.
func (t *tally) count(f *fault, s *subject) {
	var first *part
	t.blamed = t.blamed[:0]
	for i := 0; i < len(s.parts) && f.blame != nil; i++ {
		if cause := f.blame(t.judge, s, &s.parts[i]); cause != "" && !slices.Contains(t.blamed, cause) {
			first, t.blamed = cmp.Or(first, &s.parts[i]), append(t.blamed, cause)
			f.causes[cause]++
		}
	}
	// Examples are the first rows of the partitions with the lowest tokens, whichever worker meets them.
	f.current++
	if f.current > 1 || len(f.examples) == maxExamples && s.Token > f.examples[maxExamples-1].token {
		return
	}
	example := Example{Key: s.Where(t.judge.table.Schema), token: s.Token}
	if first != nil {
		example.Detail = f.detail(s, first)
	} else if s.end != 0 {
		example.Detail = "it " + s.expires(s.end)
	}
	f.keep(example)
}

func (f *fault) keep(examples ...Example) {
	f.examples = append(f.examples, examples...)
	slices.SortFunc(f.examples, func(a, b Example) int { return cmp.Compare(a.token, b.token) })
	f.examples = f.examples[:min(len(f.examples), maxExamples)]
}

func (t *tally) endPartition() {
	size := t.size.current
	if size == 0 {
		return
	}
	t.partitions++
	t.largest = max(t.largest, size)
	t.size.end(size)
	for i := range t.faults {
		t.faults[i].end(size)
	}
}

// merge adds the counts of a worker that has finished.
func (t *tally) merge(other *tally) {
	other.endPartition()
	t.size.merge(other.size)
	t.partitions += other.partitions
	t.largest = max(t.largest, other.largest)
	t.static += other.static
	t.inferred += other.inferred
	t.never += other.never
	t.unknown += other.unknown
	for i, n := range other.life {
		t.life[i] += n
	}
	for i, o := range other.faults {
		f := &t.faults[i]
		f.merge(o.clusters)
		f.keep(o.examples...)
		for cause, n := range o.causes {
			f.causes[cause] += n
		}
	}
}
