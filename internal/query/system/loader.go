package system

import (
	"iter"
	"maps"
	"slices"

	"github.com/ebbdb/ebb/internal/backend"
	"github.com/ebbdb/ebb/internal/query/layout"
	"github.com/ebbdb/ebb/internal/schema"
	"github.com/ebbdb/ebb/internal/storage"
	"github.com/ebbdb/ebb/internal/types"
)

// loader takes the rows of one system table.
type loader struct {
	catalog *schema.Catalog
	client  *backend.Client // nil unless the source is live, and perhaps then

	table *schema.Table
	store *storage.Table
}

// values is a row by column name. A column that is left out is null.
type values map[string][]byte

func (l *loader) add(v values) {
	ordered := make([][]byte, len(l.table.Columns))
	for i, c := range l.table.Columns {
		ordered[i] = v[c.Name]
	}
	l.store.Load(layout.FromValues(l.table, ordered))
}

// keyspaces yields the keyspaces of the given kinds.
func (l *loader) keyspaces(kinds ...schema.KeyspaceKind) iter.Seq[*schema.Keyspace] {
	return func(yield func(*schema.Keyspace) bool) {
		for _, ks := range l.catalog.Keyspaces {
			if slices.Contains(kinds, ks.Kind) && !yield(ks) {
				return
			}
		}
	}
}

// tables yields the tables in keyspaces of the given kinds.
func (l *loader) tables(kinds ...schema.KeyspaceKind) iter.Seq[*schema.Table] {
	return func(yield func(*schema.Table) bool) {
		for ks := range l.keyspaces(kinds...) {
			for _, t := range ks.Tables {
				if !yield(t) {
					return
				}
			}
		}
	}
}

func text(s string) []byte    { return append([]byte{}, s...) }
func integer(n int32) []byte  { return types.AppendInt(nil, n) }
func bigint(n int64) []byte   { return types.AppendBigint(nil, n) }
func double(f float64) []byte { return types.AppendDouble(nil, f) }
func boolean(b bool) []byte   { return types.AppendBoolean(nil, b) }

// texts returns a list<text>, or a set<text> if the items are sorted.
func texts(items ...string) []byte {
	packed := types.AppendCount(nil, len(items))
	for _, item := range items {
		packed = types.AppendElement(packed, text(item))
	}
	return packed
}

func textMap(m map[string]string) []byte {
	packed := types.AppendCount(nil, len(m))
	for _, key := range slices.Sorted(maps.Keys(m)) {
		packed = types.AppendElement(types.AppendElement(packed, text(key)), text(m[key]))
	}
	return packed
}
