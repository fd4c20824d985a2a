package row

import (
	"slices"
	"sort"
)

// A row is a slice of cells in the order of ComparePlace, one for each place. That order puts each
// tombstone before everything that it covers, so one pass settles a row.

// shadow follows the tombstones that cover the cells of a row, as they are visited in order.
type shadow struct {
	row, collection Timestamp
	column          ColumnID // the column whose elements collection covers
}

func noShadow() shadow { return shadow{row: NoTimestamp, collection: NoTimestamp} }

// covers reports whether a tombstone seen so far deletes c. A delete wins a tie.
func (s *shadow) covers(c *Cell) bool {
	return c.Timestamp <= s.row || c.Column == s.column && c.Timestamp <= s.collection
}

func (s *shadow) see(c *Cell) {
	switch {
	case c.Kind != Tombstone || len(c.Path) > 0:
	case c.Column == DeletionColumn:
		s.row = c.Timestamp
	default:
		s.column, s.collection = c.Column, c.Timestamp
	}
}

// Merge appends to dst the reconciliation of two versions of a row: the winner of each place,
// unless a tombstone of the row or of its collection covers it. dst must not overlap b, nor a
// unless it ends at least len(b) cells before a starts.
func Merge(dst, a, b []Cell) []Cell {
	s := noShadow()
	for len(a) > 0 || len(b) > 0 {
		order := len(b) - len(a) // right once either has run out
		if len(a) > 0 && len(b) > 0 {
			order = ComparePlace(&a[0], &b[0])
		}
		var winner *Cell
		switch {
		case order < 0:
			winner, a = &a[0], a[1:]
		case order > 0:
			winner, b = &b[0], b[1:]
		case b[0].Beats(&a[0]):
			winner, a, b = &b[0], a[1:], b[1:]
		default:
			winner, a, b = &a[0], a[1:], b[1:]
		}
		if !s.covers(winner) {
			s.see(winner)
			dst = append(dst, *winner)
		}
	}
	return dst
}

// Normalize makes a row, in place, of cells in any order and with any repeats.
func Normalize(cells []Cell) []Cell {
	if isPlainRow(cells) {
		return cells
	}
	slices.SortFunc(cells, func(a, b Cell) int {
		switch order := ComparePlace(&a, &b); {
		case order != 0:
			return order
		case a.Beats(&b):
			return -1
		case b.Beats(&a):
			return 1
		}
		return 0
	})
	cells = slices.CompactFunc(cells, func(a, b Cell) bool { return ComparePlace(&a, &b) == 0 })
	return Merge(cells[:0], cells, nil) // with one side, Merge never writes ahead of where it reads
}

// isPlainRow reports whether cells are in order with no tombstone among them.
func isPlainRow(cells []Cell) bool {
	for i := range cells {
		if cells[i].Kind == Tombstone || i > 0 && ComparePlace(&cells[i-1], &cells[i]) >= 0 {
			return false
		}
	}
	return true
}

// Hide removes from cells, in place, those that another version of the row beats or covers.
// Unlike Merge it adds nothing.
func Hide(cells, other []Cell) []Cell {
	s, kept := noShadow(), cells[:0]
	for i := range cells {
		c := &cells[i]
		for len(other) > 0 && ComparePlace(&other[0], c) < 0 {
			s.see(&other[0])
			other = other[1:]
		}
		beaten := len(other) > 0 && ComparePlace(&other[0], c) == 0 && other[0].Beats(c)
		if !beaten && !s.covers(c) {
			kept = append(kept, *c)
		}
	}
	return kept
}

// Replaces reports whether a row has the same places as another version and is newer in each,
// so that it is what Merge would make of the two.
func Replaces(cells, older []Cell) bool {
	if len(cells) != len(older) {
		return false
	}
	for i := range cells {
		if cells[i].Timestamp <= older[i].Timestamp || older[i].Kind == Tombstone || ComparePlace(&cells[i], &older[i]) != 0 {
			return false
		}
	}
	return true
}

// DeleteThrough removes, in place, what a partition or range deletion with timestamp ts covers.
func DeleteThrough(cells []Cell, ts Timestamp) []Cell {
	if ts == NoTimestamp {
		return cells
	}
	return keep(cells, func(c *Cell) bool { return c.Timestamp > ts })
}

// DropColumns removes, in place, the cells of the given columns.
func DropColumns(cells []Cell, columns []ColumnID) []Cell {
	if len(columns) == 0 {
		return cells
	}
	return keep(cells, func(c *Cell) bool { return !slices.Contains(columns, c.Column) })
}

// KeepLive removes, in place, the cells that are dead at now. It leaves none if the row does not
// exist then.
func KeepLive(cells []Cell, now Time) []Cell {
	if cells = keep(cells, func(c *Cell) bool { return c.Live(now) }); !Exists(cells) {
		return cells[:0]
	}
	return cells
}

// Exists reports whether live cells make a row: they do if its marker or any column is among them.
func Exists(live []Cell) bool {
	return len(live) > 0 && (live[0].Column != SpellingColumn || live[len(live)-1].Column != SpellingColumn)
}

// Size estimates the bytes that a row takes in a file, without its key.
func Size(cells []Cell) (size int) {
	for i := range cells {
		size += cells[i].Size()
	}
	return size
}

// keep is slices.DeleteFunc inverted, without a copy of each cell for the call.
func keep(cells []Cell, wanted func(*Cell) bool) []Cell {
	n := 0
	for i := range cells {
		if wanted(&cells[i]) {
			if n != i {
				cells[n] = cells[i]
			}
			n++
		}
	}
	return cells[:n]
}

// Column returns the cells of one column of a row.
func Column(cells []Cell, id ColumnID) []Cell {
	const short = 8
	if len(cells) > short {
		start := sort.Search(len(cells), func(i int) bool { return cells[i].Column >= id })
		cells = cells[start:]
		return cells[:sort.Search(len(cells), func(i int) bool { return cells[i].Column > id })]
	}
	for len(cells) > 0 && cells[0].Column < id {
		cells = cells[1:]
	}
	n := 0
	for n < len(cells) && cells[n].Column == id {
		n++
	}
	return cells[:n]
}

func searchPlace(cells []Cell, c *Cell) (index int, found bool) {
	return sort.Find(len(cells), func(i int) int { return ComparePlace(c, &cells[i]) })
}

// Oldest returns the least timestamp of a row's cells, of which there must be one.
func Oldest(cells []Cell) Timestamp {
	oldest := cells[0].Timestamp
	for i := range cells {
		oldest = min(oldest, cells[i].Timestamp)
	}
	return oldest
}

// LiveUntil returns the latest expiry of a row's values, or Always if it has none.
func LiveUntil(cells []Cell) Time {
	until := Always
	for i := range cells {
		if cells[i].Kind == Value {
			until = max(until, cells[i].Expiry)
		}
	}
	return until
}

// Sink is given the encoded versions of a row, whose bytes it must not change.
type Sink interface {
	Add(encoded []byte) error
}
