package storage

import (
	"cmp"
	"encoding/hex"

	"github.com/cockroachdb/pebble/v2/sstable"

	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/storage/bucket"
	"github.com/ebbdb/ebb/internal/storage/compaction"
	"github.com/ebbdb/ebb/internal/storage/datafile"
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
	// KeepMarkers keeps the dead for as long as Cassandra counts them: an expired row marker until
	// its expiry plus grace, and everything through the last second of its grace.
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

// String returns the name of the table's directory.
func (id TableID) String() string { return hex.EncodeToString(id[:]) }

func (s *TableSpec) reclaim(now row.Time) row.Reclaim {
	grace := row.Time(s.Grace)
	if s.EraseWithin > 0 {
		grace = min(grace, row.Time(s.EraseWithin/2))
	}
	if s.KeepMarkers {
		grace++
	}
	return row.Reclaim{Now: now, Grace: grace, KeepMarkers: s.KeepMarkers}
}

func (s *TableSpec) scheme(now row.Time) bucket.Scheme {
	return bucket.Scheme{Reclaim: s.reclaim(now), Window: s.Compaction.Window, TicksPerSecond: s.Compaction.TicksPerSecond}
}

const (
	defaultFileSize     = 256 << 20
	defaultBlockSize    = 8 << 10
	defaultFilterChance = 0.01
)

// format returns how to write a file of a class. The dead stay long and are seldom read, so they
// get the strongest compression.
func (s *TableSpec) format(class bucket.Class) datafile.Format {
	f := datafile.Format{
		Compression:  sstable.FastestCompression,
		BlockSize:    cmp.Or(s.BlockSize, defaultBlockSize),
		FilterChance: cmp.Or(s.FilterChance, defaultFilterChance),
	}
	if class >= bucket.Dead && s.Compression != NoCompression {
		f.RowBlocks, f.BlockSize = true, cmp.Or(s.BlockSize, 2*defaultBlockSize)
	}
	switch {
	case s.Compression == NoCompression:
		f.Compression = sstable.NoCompression
	case s.Compression == StrongCompression, class >= bucket.Dead:
		f.Compression = sstable.ZstdCompression
	}
	return f
}
