package policy

import (
	"math"
	"slices"

	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/schema"
)

// Write is all that a statement or a batch writes to one row of a whole-row table.
type Write struct {
	// Cells may be in any order. Under 'unit': 'row', an UPDATE with USING TTL brings a marker as an
	// INSERT does, and the marker's expiry is the deadline asked for. No other expiry matters.
	Cells []row.Cell
	// Partial is set if an UPDATE without USING TTL has a part in the write.
	Partial bool
	// Deleted is the timestamp at which the same batch deletes the row's partition or range, or
	// row.NoTimestamp.
	Deleted row.Timestamp
	// Clustering is the row's value of Rules.Column, if that is a clustering column.
	Clustering []byte
	// Stored is the row as it stands, with its dead cells and any deletion over it.
	Stored []row.Cell
	Now    row.Time
}

// NeedsRow reports whether a write must go through a Stamper. One that only deletes need not,
// unless it could leave Rules.Column null or is an UPDATE that must find its row.
func (r *Rules) NeedsRow(cells []row.Cell, partial bool) bool {
	if r.column != nil && r.column.Kind == schema.Clustering {
		return hasValue(cells)
	}
	return partial || hasValue(cells) ||
		r.column != nil && slices.ContainsFunc(cells, func(c row.Cell) bool { return c.Column == r.column.ID })
}

// Stamper makes rows expire whole, by giving every value of a row the same ordinary expiry.
// The zero value is ready, and keeps its buffers from row to row.
type Stamper struct {
	Write
	rules *Rules
	// newest is the latest timestamp of the write as it came.
	newest row.Timestamp
	// deadline is that of the stored row, if it exists.
	deadline row.Time
	exists   bool

	merged, buffer []row.Cell
}

// Stamp returns the cells to store for a write, valid until the next call, and the violations for
// Rules.Enforce. Nothing else may write the row between the reading of Stored and the storing of
// the result. It may change Stored.
func (s *Stamper) Stamp(rules *Rules, w Write) ([]row.Cell, Kinds, error) {
	s.begin(rules, w)
	defer func() { s.buffer = s.Cells }()
	if n := len(s.Cells); n == 0 || s.Cells[n-1].Column == row.DeletionColumn {
		return s.Cells, 0, nil // the batch has deleted all that it wrote
	}
	s.liftOverExpired()
	s.merge()
	fate, deadline, err := s.decide()
	switch {
	case err != nil:
		return nil, 0, err
	case fate == expired:
		return s.dropValues()
	case deadline <= s.Now:
		err = s.removeRow()
	case fate == sets:
		err = s.move(deadline)
	default:
		s.stampValues(deadline)
	}
	return s.Cells, s.classify(deadline), err
}

// Reset lets go of the last row, and reports how many cells the buffers have room for.
func (s *Stamper) Reset() (room int) {
	if s.rules != nil {
		clear(s.merged[:cap(s.merged)])
		clear(s.buffer[:cap(s.buffer)])
		*s = Stamper{merged: s.merged, buffer: s.buffer}
	}
	return max(cap(s.merged), cap(s.buffer))
}

func (s *Stamper) begin(rules *Rules, w Write) {
	s.rules, s.Write = rules, w
	s.Cells = append(s.buffer[:0], w.Cells...)
	s.newest = row.NoTimestamp
	for i := range s.Cells {
		c := &s.Cells[i]
		s.newest = max(s.newest, c.Timestamp)
		if rules.column != nil && c.Column == rules.column.ID && len(c.Value) > 0 {
			c.Expiry = rules.after(c.Value) // so that of two times with one timestamp the later wins
		}
	}
	s.Cells = row.DeleteThrough(row.Normalize(s.Cells), w.Deleted)
	s.Stored = row.DeleteThrough(s.Stored, max(w.Deleted, deletedAt(s.Cells, row.DeletionColumn)))
	s.deadline, s.exists = storedDeadline(s.Stored, s.Now)
}

func (s *Stamper) merge() { s.merged = row.Merge(s.merged[:0], s.Stored, s.Cells) }

// liftOverExpired keeps what is left of an expired row from making holes in the next one. A value
// that is no older than the marker, and not deleted, is put just after any expired one that hides it.
func (s *Stamper) liftOverExpired() {
	marker, deleted := first(s.Stored, row.MarkerColumn), deletedAt(s.Stored, row.DeletionColumn)
	for i := range s.Stored {
		old := &s.Stored[i]
		if old.Live(s.Now) || old.Kind == row.Tombstone || old == marker || old.Timestamp == math.MaxInt64 {
			continue
		}
		at, found := slices.BinarySearchFunc(s.Cells, old, func(c row.Cell, old *row.Cell) int { return row.ComparePlace(&c, old) })
		if !found {
			continue
		}
		c := &s.Cells[at]
		late := marker != nil && c.Timestamp < marker.Timestamp || c.Timestamp <= max(deleted, deletedAt(s.Stored, c.Column))
		if c.Kind == row.Value && !late {
			c.Timestamp = max(c.Timestamp, old.Timestamp+1)
		}
	}
}

// dropValues answers a write that is older than the end of its row. Only its deletes still count.
func (s *Stamper) dropValues() ([]row.Cell, Kinds, error) {
	var kinds Kinds
	if hasValue(s.Cells) && first(s.Stored, row.MarkerColumn) != nil { // expired, and not deleted
		kinds.Add(PastDeadline)
	}
	s.Cells = slices.DeleteFunc(s.Cells, func(c row.Cell) bool { return c.Kind == row.Value })
	return s.Cells, kinds, nil
}

// removeRow deletes the row as of the write. Values newer than that expire at once instead, since
// a tombstone as new as they are would swallow the writes in between.
func (s *Stamper) removeRow() error {
	s.Cells = append(s.Cells[:0], row.NewTombstone(row.DeletionColumn, nil, s.newest, s.Now))
	for i := range s.Stored {
		if old := &s.Stored[i]; old.Live(s.Now) && old.Timestamp > s.newest {
			stub := row.Cell{Kind: row.Stub, Column: old.Column, Path: old.Path, Timestamp: old.Timestamp, Expiry: s.Now + 1, TTL: 1}
			if err := s.replace(old, stub); err != nil {
				return err
			}
		}
	}
	return nil
}

// move gives the deadline to the write's values, and to each stored value that outlasts the write.
func (s *Stamper) move(deadline row.Time) error {
	if c := s.rules.column; c != nil && first(s.Cells, row.MarkerColumn) == nil {
		if marker := first(s.Stored, row.MarkerColumn); marker == nil || !marker.Live(s.Now) || s.wins(c.ID) {
			s.Cells = row.Normalize(append(s.Cells, row.Cell{Column: row.MarkerColumn, Timestamp: s.newest, Value: []byte{}}))
		}
	}
	s.stampValues(deadline)
	s.merge()
	for i := range s.merged {
		if old := &s.merged[i]; old.Live(s.Now) && old.Expiry != deadline {
			restamped := *old
			restamped.Expiry, restamped.TTL = deadline, s.ttl(deadline)
			if err := s.replace(old, restamped); err != nil {
				return err
			}
		}
	}
	return nil
}

// replace writes another version of a stored cell: at the cell's own timestamp for a later expiry,
// and at the next for an earlier one, or for none, which would lose a tie. At the timestamp of the
// write it would swallow any write in between that has yet to arrive.
func (s *Stamper) replace(old *row.Cell, next row.Cell) error {
	if next.Expiry < old.Expiry || !next.Beats(old) {
		if old.Timestamp == math.MaxInt64 {
			return cqlerr.Invalidf("Cannot move the deadline of a row of %s: one of its cells has the greatest timestamp, "+
				"so nothing can replace it", s.rules.table)
		}
		next.Timestamp++
	}
	s.Cells = append(s.Cells, next)
	return nil
}

func (s *Stamper) stampValues(deadline row.Time) {
	ttl := s.ttl(deadline)
	for i := range s.Cells {
		if c := &s.Cells[i]; c.Kind == row.Value {
			c.Expiry, c.TTL = deadline, ttl
		}
	}
}

// ttl counts from now, so that a cell's write time, from which its grace runs, is that of this write.
func (s *Stamper) ttl(deadline row.Time) int32 {
	if deadline == row.Never {
		return 0
	}
	return int32(min(deadline-s.Now, math.MaxInt32))
}

// classify holds a deadline to the guards. A write that leaves it where it was is spared min_ttl,
// or no row could be updated near its end.
func (s *Stamper) classify(deadline row.Time) (kinds Kinds) {
	if deadline <= s.Now {
		if kinds.Add(PastDeadline); s.rules.table.Options.Retention.MinTTL > 0 {
			kinds.Add(TooShort)
		}
		return kinds
	}
	kind, kept := s.rules.Classify(s.ttl(deadline)), s.exists && deadline == s.deadline
	if kind != None && (kind != TooShort || !kept) && hasValue(s.Cells) {
		kinds.Add(kind)
	}
	return kinds
}

// first returns the first cell of a column of a row, or nil.
func first(cells []row.Cell, column row.ColumnID) *row.Cell {
	if cells = row.Column(cells, column); len(cells) > 0 {
		return &cells[0]
	}
	return nil
}

// deletedAt returns the timestamp of the tombstone over a whole column of a row, or row.NoTimestamp.
func deletedAt(cells []row.Cell, column row.ColumnID) row.Timestamp {
	if c := first(cells, column); c != nil && c.Kind == row.Tombstone && len(c.Path) == 0 {
		return c.Timestamp
	}
	return row.NoTimestamp
}

func hasValue(cells []row.Cell) bool { return row.HasValueThrough(cells, math.MaxInt64) }
