package restrict

import (
	"bytes"
	"slices"

	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/query/layout"
	"github.com/ebbdb/ebb/internal/query/plan"
)

// Slice is the rows of a partition from partition.Row(Start) up to but not including
// partition.Row(End).
type Slice struct{ Start, End []byte }

// No encoded value starts with either byte. So a clustering prefix followed by afterAll is the bound
// after all its rows, and followed by beforeAll it is where a null would sort.
const (
	beforeAll = 0x00
	afterAll  = 0xff
)

// Slices returns the stretches of a partition that hold the rows which the clause may select, in
// clustering order. They do not overlap, and the start of each precedes its end.
func (r *Restrictions) Slices(c *plan.Call, s *Scratch) ([]Slice, error) {
	prefixes, err := r.prefixes(c, s)
	if err != nil || len(prefixes) == 0 {
		return nil, err
	}
	if err := r.bindInequality(c, s); err != nil {
		return nil, err
	}
	if len(r.prefix) == 0 {
		return s.slices, nil
	}
	suffixes := len(s.slices)
	for _, prefix := range prefixes {
		for _, suffix := range s.slices[:suffixes] {
			s.slices = append(s.slices, Slice{join(&c.Arena, prefix.Key, suffix.Start...), join(&c.Arena, prefix.Key, suffix.End...)})
		}
	}
	return s.slices[suffixes:], nil
}

// bindInequality sets s.slices to what the inequality allows in the columns after the prefix.
func (r *Restrictions) bindInequality(c *plan.Call, s *Scratch) error {
	s.slices = s.slices[:0]
	if r.slice == nil {
		s.slices = append(s.slices, Slice{End: join(&c.Arena, nil, afterAll)})
		return nil
	}
	if err := r.appendSide(c, s, r.slice.lower); err != nil {
		return err
	}
	middle := len(s.slices)
	if err := r.appendSide(c, s, r.slice.upper); err != nil {
		return err
	}
	end := len(s.slices)
	for _, a := range s.slices[:middle] {
		for _, b := range s.slices[middle:end] {
			if both := a.intersect(b); bytes.Compare(both.Start, both.End) < 0 {
				s.slices = append(s.slices, both)
			}
		}
	}
	s.slices = coalesce(slices.Delete(s.slices, 0, end))
	return nil
}

// appendSide appends the rows on the allowed side of a bound, in no order. Tuples compare as if every
// column were ascending: (a, b) > (1, 2) is a > 1, or else a = 1 and b > 2. Each such alternative is
// one slice, which lies before or after its value according to the order of its last column.
func (r *Restrictions) appendSide(c *plan.Call, s *Scratch, b *bound) (err error) {
	if b == nil {
		s.slices = append(s.slices, Slice{End: join(&c.Arena, nil, afterAll)})
		return nil
	}
	if s.values, err = b.tuple.bind(c, s.values[:0]); err != nil {
		return err
	}
	x := r.slice
	var prefix []byte
	for i, value := range s.values {
		column, key := x.columns[i], append(c.Arena.Buffer(), prefix...)
		switch {
		case value.Unset:
			return cqlerr.Invalidf("Invalid unset value for column %s", column)
		case value.Bytes == nil && (x.isMultiColumn() || r.options.Kind != Select): // a DELETE would take every row
			return cqlerr.Invalidf("Invalid null value in condition for column %s", column)
		case value.Bytes == nil:
			key = c.Arena.Keep(append(key, beforeAll))
		default:
			key = c.Arena.Keep(layout.AppendClusteringValue(key, column, value.Bytes))
		}
		if (b == x.lower) != column.Descending {
			s.slices = append(s.slices, Slice{join(&c.Arena, key, afterAll), join(&c.Arena, prefix, afterAll)})
		} else {
			s.slices = append(s.slices, Slice{prefix, key})
		}
		prefix = key
	}
	if b.inclusive() {
		s.slices = append(s.slices, Slice{prefix, join(&c.Arena, prefix, afterAll)})
	}
	return nil
}

func (s Slice) intersect(other Slice) Slice {
	if bytes.Compare(other.Start, s.Start) > 0 {
		s.Start = other.Start
	}
	if bytes.Compare(other.End, s.End) < 0 {
		s.End = other.End
	}
	return s
}

// coalesce sorts slices that do not overlap, and joins those that touch.
func coalesce(all []Slice) []Slice {
	slices.SortFunc(all, func(a, b Slice) int { return bytes.Compare(a.Start, b.Start) })
	joined := all[:0]
	for _, next := range all {
		if last := len(joined) - 1; last >= 0 && bytes.Equal(joined[last].End, next.Start) {
			joined[last].End = next.End
		} else {
			joined = append(joined, next)
		}
	}
	return joined
}

func join(arena *plan.Arena, prefix []byte, suffix ...byte) []byte {
	return arena.Keep(append(append(arena.Buffer(), prefix...), suffix...))
}
