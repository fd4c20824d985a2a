// Package bucket groups cells by when they die, and sums up what a file or memtable holds.
package bucket

import (
	"cmp"
	"math/bits"

	"github.com/ebbdb/ebb/internal/row"
)

// Class keeps apart data that leaves the disk in different ways. A file holds one class.
type Class uint8

// The classes.
const (
	// Expiring values are bucketed by their expiry.
	Expiring Class = iota
	// Permanent values share one bucket, or have one for each time window.
	Permanent
	// Dead cells, which are stubs and tombstones, are bucketed by when their grace began.
	Dead
	// Held cells are dead and past their grace, but hide something that is still stored.
	Held

	Classes = int(Held) + 1
)

// Bucket is the data of one class up to a moment.
type Bucket struct {
	Class Class
	End   row.Time
}

// Compare orders buckets by class, then by end.
func Compare(a, b Bucket) int {
	return cmp.Or(cmp.Compare(a.Class, b.Class), cmp.Compare(a.End, b.End))
}

// Due returns when all that is in the bucket must leave it: values once they have expired, and the
// dead once their grace is over.
func (b Bucket) Due(r row.Reclaim) row.Time {
	switch b.Class {
	case Expiring:
		return b.End
	case Dead:
		return b.End + r.Grace
	default:
		return row.Never
	}
}

// MinWidth is the narrowest bucket, in seconds.
const MinWidth = 32

// bucketEnd rounds t up to a width of which a lifetime, be it a TTL or grace, spans 16 to 32.
// Widths are powers of two, so that the buckets of different lifetimes nest.
func bucketEnd(t, lifetime row.Time) row.Time {
	width := max(row.Time(1)<<bits.Len64(uint64(lifetime))/32, MinWidth)
	return (t + width - 1) &^ (width - 1)
}

// Scheme assigns a table's cells to buckets.
type Scheme struct {
	Reclaim row.Reclaim
	// Window is the seconds in a bucket of permanent data, or zero for a single bucket.
	Window         int64
	TicksPerSecond int64
}

// Assign appends the bucket of each cell of a row.
//
// A write's nulls, and the tombstone with which it replaces a collection, go with the values of
// that write. Otherwise each such row would be split over two files.
func (s *Scheme) Assign(dst []Bucket, cells []row.Cell) []Bucket {
	var value *row.Cell // the nearest value so far, or else the first
	for i := range cells {
		if cells[i].Kind == row.Value {
			value = &cells[i]
			break
		}
	}
	for i := range cells {
		c := &cells[i]
		switch {
		case c.Kind == row.Value:
			value = c
			dst = append(dst, s.ofValue(c))
		case c.Kind == row.Tombstone && value != nil && (c.Timestamp == value.Timestamp || c.Timestamp == value.Timestamp-1):
			dst = append(dst, s.ofValue(value))
		case s.Reclaim.PastGrace(c):
			dst = append(dst, Bucket{Class: Held})
		default:
			dst = append(dst, Bucket{Dead, bucketEnd(s.Reclaim.GraceStart(c), s.Reclaim.Grace)})
		}
	}
	return dst
}

func (s *Scheme) ofValue(c *row.Cell) Bucket {
	switch {
	case !c.Permanent():
		return Bucket{Expiring, bucketEnd(c.Expiry, row.Time(c.TTL))}
	case s.Window == 0:
		return Bucket{Class: Permanent}
	}
	window := int64(c.Timestamp) / s.TicksPerSecond / s.Window
	return Bucket{Permanent, row.Time((window + 1) * s.Window)}
}
