// Package tablespec tells storage what it needs to know of the schema. It is where Cassandra's
// table options become Ebb's settings; docs/options.md describes the mapping.
package tablespec

import (
	"github.com/ebbdb/ebb/internal/schema"
	"github.com/ebbdb/ebb/internal/schema/options"
	"github.com/ebbdb/ebb/internal/storage"
)

// maxBlockSize bounds chunk_length_in_kb, as a read holds a whole block of each file in memory.
const maxBlockSize = 1 << 20

// All returns the spec of every table and index in the user's keyspaces.
func All(c *schema.Catalog, likeCassandra bool) []storage.TableSpec {
	var specs []storage.TableSpec
	for _, ks := range c.Keyspaces {
		if ks.Kind != schema.UserKeyspace {
			continue
		}
		for _, t := range ks.Tables {
			specs = append(specs, Table(t, likeCassandra))
			for _, index := range t.Indexes {
				specs = append(specs, Index(t, index))
			}
		}
	}
	return specs
}

// Table returns the spec of a table.
func Table(t *schema.Table, likeCassandra bool) storage.TableSpec {
	o := &t.Options
	spec := storage.TableSpec{
		ID:           storage.TableID(t.StorageID),
		Name:         t.Keyspace + "." + t.Name,
		Grace:        o.GCGraceSeconds,
		EraseWithin:  o.Retention.EraseWithin,
		KeepMarkers:  likeCassandra,
		Compaction:   settings(o.Compaction.Strategy()),
		Compression:  codec(o.Compression),
		BlockSize:    min(o.Compression.ChunkLength(), maxBlockSize),
		FilterChance: o.BloomFilterFPChance,
	}
	for _, c := range t.Columns {
		if c.Type.IsMultiCell() {
			spec.Collections = append(spec.Collections, c.ID)
		}
	}
	for _, c := range t.Dropped {
		spec.Dropped = append(spec.Dropped, c.ID)
	}
	return spec
}

// Index returns the spec of an index of t, which is the table's but for grace: every hit is checked
// against its row, so an entry that a late write brings back does no harm.
func Index(t *schema.Table, index *schema.Index) storage.TableSpec {
	spec := Table(t, false)
	spec.ID, spec.Name, spec.Grace = storage.TableID(index.StorageID), spec.Name+"."+index.Name, 0
	return spec
}

func codec(c options.Compression) storage.Compression {
	switch {
	case !c.Enabled():
		return storage.NoCompression
	case c.Strong():
		return storage.StrongCompression
	}
	return storage.FastCompression
}
