package row

import (
	"bytes"
	"slices"
	"sort"
)

// NewRangeDeletion returns the cell, for the row at Key.Deletions, that deletes a span of one
// partition's rows.
func NewRangeDeletion(rows Span, ts Timestamp, now Time) Cell {
	prefix := len(rows.Start.Partition())
	path := append(AppendBytes(nil, rows.Start[prefix:]), rows.End[prefix:]...)
	return NewTombstone(RangeColumn, path, ts, now)
}

// deletedRange is what a partition or range deletion covers. Its bounds are keys without the
// partition's prefix.
type deletedRange struct {
	start, end []byte
	timestamp  Timestamp
}

func rangeOf(c *Cell) deletedRange {
	if c.Column == DeletionColumn {
		const wholePartition = "\x01\x03" // from regionStatic to past regionRows
		return deletedRange{[]byte(wholePartition[:1]), []byte(wholePartition[1:]), c.Timestamp}
	}
	start, end := CutBytes(c.Path)
	return deletedRange{start, end, c.Timestamp}
}

// DeletedSpan returns the keys that a cell of a partition's deletions covers.
func DeletedSpan(partition Key, c *Cell) Span { return rangeOf(c).in(partition) }

// in returns the range as keys of a partition.
func (r deletedRange) in(partition Key) Span {
	return Span{Start: slices.Concat(partition, r.start), End: slices.Concat(partition, r.end)}
}

// Deletions tells which of a partition's deletions covers a row. The zero value has none.
type Deletions struct {
	// ranges are disjoint and in order, each with the newest timestamp that covers it.
	ranges []deletedRange
}

// NewDeletions indexes the cells of a partition's deletions, whose paths it keeps.
func NewDeletions(cells []Cell) Deletions {
	if len(cells) <= 1 {
		var d Deletions
		for i := range cells {
			if r := rangeOf(&cells[i]); bytes.Compare(r.start, r.end) < 0 {
				d.ranges = append(d.ranges, r)
			}
		}
		return d
	}
	half := len(cells) / 2
	return NewDeletions(cells[:half]).overlay(NewDeletions(cells[half:]))
}

// overlay combines two indexes, using them up.
func (d Deletions) overlay(other Deletions) Deletions {
	a, b := d.ranges, other.ranges
	out := make([]deletedRange, 0, len(a)+len(b))
	// emit takes the first range of *from up to end.
	emit := func(from *[]deletedRange, end []byte, ts Timestamp) {
		first := &(*from)[0]
		if last := len(out) - 1; last >= 0 && out[last].timestamp == ts && bytes.Compare(out[last].end, first.start) >= 0 {
			out[last].end = end
		} else {
			out = append(out, deletedRange{first.start, end, ts})
		}
		if first.start = end; bytes.Equal(end, first.end) {
			*from = (*from)[1:]
		}
	}
	for len(a) > 0 && len(b) > 0 {
		order := bytes.Compare(a[0].start, b[0].start)
		if order > 0 {
			a, b = b, a
		}
		if order != 0 {
			emit(&a, lesser(a[0].end, b[0].start), a[0].timestamp)
			continue
		}
		end, ts := lesser(a[0].end, b[0].end), max(a[0].timestamp, b[0].timestamp)
		emit(&a, end, ts)
		emit(&b, end, ts)
	}
	if len(a) == 0 {
		a = b
	}
	for len(a) > 0 {
		emit(&a, a[0].end, a[0].timestamp)
	}
	return Deletions{ranges: out}
}

func lesser(a, b []byte) []byte {
	if bytes.Compare(a, b) <= 0 {
		return a
	}
	return b
}

// Covering returns the timestamp of the newest deletion that covers a row of the partition,
// or NoTimestamp.
func (d Deletions) Covering(key Key) Timestamp {
	if r := d.find(key); r != nil {
		return r.timestamp
	}
	return NoTimestamp
}

// Around returns keys around a covered row that the same deletion covers.
func (d Deletions) Around(key Key) Span { return d.find(key).in(key.Partition()) }

func (d Deletions) find(key Key) *deletedRange {
	if len(d.ranges) == 0 {
		return nil
	}
	suffix := key[len(key.Partition()):]
	if rest := d.from(suffix); len(rest) > 0 && bytes.Compare(rest[0].start, suffix) <= 0 {
		return &rest[0]
	}
	return nil
}

// from returns the ranges that end after suffix.
func (d Deletions) from(suffix []byte) []deletedRange {
	return d.ranges[sort.Search(len(d.ranges), func(i int) bool { return bytes.Compare(d.ranges[i].end, suffix) > 0 }):]
}

// Supersedes reports whether newer deletions cover all that c, a cell of the same partition's
// deletions, does.
func (d Deletions) Supersedes(c *Cell) bool {
	want := rangeOf(c)
	for _, r := range d.from(want.start) {
		if r.timestamp <= want.timestamp || bytes.Compare(r.start, want.start) > 0 {
			break
		}
		if want.start = r.end; bytes.Compare(want.start, want.end) >= 0 {
			return true
		}
	}
	return false
}

// DropSuperseded removes, in place, the cells of a partition's deletions that newer ones make
// needless. A queue that deletes all below a moving point thus keeps one.
func DropSuperseded(cells []Cell) []Cell {
	if len(cells) <= 1 {
		return cells
	}
	d := NewDeletions(cells)
	return keep(cells, func(c *Cell) bool { return !d.Supersedes(c) })
}

// AppendBounds appends, in order, the keys at which the covering deletion changes within a span.
// These are Cassandra's range tombstone markers.
func (d Deletions) AppendBounds(dst []Key, partition Key, span Span) []Key {
	for _, r := range d.ranges {
		deleted := r.in(partition)
		start, end := deleted.Start, deleted.End
		if !span.EndsAfter(start) || bytes.Compare(end, span.Start) <= 0 {
			continue
		}
		if len(dst) == 0 || !bytes.Equal(dst[len(dst)-1], start) {
			dst = append(dst, start)
		}
		dst = append(dst, end)
	}
	return dst
}
