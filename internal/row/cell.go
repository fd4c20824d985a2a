// Package row is the data model: keys, cells, and the rules by which cells reconcile, live and are
// purged. It is pure: no I/O, no clock, and no knowledge of CQL types.
//
// Everything that carries a timestamp is a Cell. A row marker is an empty value in MarkerColumn, a
// row deletion a tombstone in DeletionColumn, and the deletion of a whole collection a tombstone
// with no path. A partition's own deletion and its range deletions are the cells of one more row,
// at Key.Deletions. So each rule is written once and holds for them all.
package row

import (
	"bytes"
	"cmp"
	"math"
)

// Timestamp orders writes. By convention it counts microseconds, but clients may choose any.
type Timestamp int64

// NoTimestamp precedes every timestamp that a write can have.
const NoTimestamp Timestamp = math.MinInt64

// CounterDeleted is the timestamp of a counter's tombstone, which beats every later increment.
const CounterDeleted Timestamp = math.MaxInt64

// Time is a moment in whole seconds since 1970.
type Time int64

// Never is the expiry of a cell without a TTL, and Always precedes every moment.
const (
	Never  Time = math.MaxInt64
	Always Time = math.MinInt64
)

// ColumnID names a column within its table. It is never reused, so a column that is dropped and
// added again shows no old data.
type ColumnID uint32

// The columns that every row has.
const (
	// DeletionColumn holds the tombstone of the row, or of the partition at Key.Deletions.
	DeletionColumn ColumnID = iota
	// MarkerColumn holds the row marker that INSERT writes.
	MarkerColumn
	// RangeColumn holds range deletions, at Key.Deletions.
	RangeColumn
	// SpellingColumn holds clustering values as they were written, where the key has lost that
	// (1.0 and 1.00 are one key). It alone does not make a row exist.
	SpellingColumn
	// FirstColumn is the lowest ID of a column in a schema.
	FirstColumn
)

// Kind says what a cell holds.
type Kind uint8

// The kinds of cell.
const (
	// Value is live until its expiry.
	Value Kind = iota
	// Stub is what is left of an expired value. It is dead at any time, and ties as an expiring cell.
	Stub
	// Tombstone is a delete.
	Tombstone
)

// Cell is one version of a column, or of one element of a collection or user type.
type Cell struct {
	Timestamp Timestamp
	// Expiry is when a value dies, or Never. For a tombstone it is the time of the delete.
	Expiry Time
	TTL    int32
	Column ColumnID
	Kind   Kind
	// Path names an element, in bytes that compare in the collection's order. It is empty for a
	// whole column.
	Path []byte
	// Value is in Cassandra's serialized form. Storage never returns a live cell with a nil one.
	Value []byte
}

// NewValue returns a cell written at now. A ttl of zero means that it never expires.
func NewValue(column ColumnID, path, value []byte, ts Timestamp, ttl int32, now Time) Cell {
	expiry := Never
	if ttl > 0 {
		expiry = now + Time(ttl)
	}
	return Cell{Column: column, Path: path, Value: value, Timestamp: ts, TTL: ttl, Expiry: expiry}
}

// NewTombstone returns a delete made at now. With no path it covers every element of the column.
func NewTombstone(column ColumnID, path []byte, ts Timestamp, now Time) Cell {
	return Cell{Kind: Tombstone, Column: column, Path: path, Timestamp: ts, Expiry: now}
}

// Live reports whether a read at now sees the cell, unless something hides it.
func (c *Cell) Live(now Time) bool { return c.Kind == Value && now < c.Expiry }

// Permanent reports whether c is a value without a TTL.
func (c *Cell) Permanent() bool { return c.Expiry == Never }

// WriteTime is when a cell that is not permanent was written. Its timestamp has no part in this.
func (c *Cell) WriteTime() Time { return c.Expiry - Time(c.TTL) }

// Size estimates the bytes that the cell takes in a file, without its key.
func (c *Cell) Size() int { return 4 + len(c.Path) + len(c.Value) }

// ComparePlace orders the cells of a row: by column, then by path.
func ComparePlace(a, b *Cell) int {
	if a.Column != b.Column {
		return cmp.Compare(a.Column, b.Column)
	}
	return bytes.Compare(a.Path, b.Path)
}

// Beats reports whether c wins over another version of the same cell. The steps are those of
// Cassandra's Cells.resolveRegular, and the clock has no say.
func (c *Cell) Beats(other *Cell) bool {
	switch {
	case c.Timestamp != other.Timestamp:
		return c.Timestamp > other.Timestamp
	case c.Permanent() != other.Permanent():
		return other.Permanent()
	case (c.Kind == Tombstone) != (other.Kind == Tombstone):
		return c.Kind == Tombstone
	case c.Expiry != other.Expiry:
		return c.Expiry > other.Expiry
	case c.TTL != other.TTL:
		return c.TTL < other.TTL
	case c.Kind != other.Kind:
		return c.Kind == Stub // its lost value may have been the greater one
	}
	return bytes.Compare(c.Value, other.Value) > 0
}
