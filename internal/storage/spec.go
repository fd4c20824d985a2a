package storage

import (
	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/storage/compaction"
)

// TableID names a table for as long as it exists. A table that is dropped and created again
// must get another.
type TableID [16]byte

// TableSpec is what storage knows of a table. A secondary index is a table of its own.
type TableSpec struct {
	ID   TableID
	Name string // keyspace.table, for messages

	// Grace is gc_grace_seconds.
	Grace int32
	// EraseWithin is the seconds after its death by which data must be in no file, or zero.
	EraseWithin int32
	// KeepMarkers keeps an expired row marker until its expiry plus grace, as Cassandra does.
	KeepMarkers bool
	// Dropped lists the columns whose cells count as deleted.
	Dropped []row.ColumnID
	// Collections lists the columns that have a cell for each element, for counting tombstones.
	Collections []row.ColumnID

	Compaction compaction.Settings
	// Compression is the codec of new files.
	Compression Compression
	// BlockSize is the uncompressed size of a block of a new file, or zero for the default.
	BlockSize int
	// FilterChance is bloom_filter_fp_chance.
	FilterChance float64
}

// Compression names a block codec.
type Compression uint8

// The block codecs.
const (
	FastCompression Compression = iota
	NoCompression
	StrongCompression
)
