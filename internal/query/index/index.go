// Package index keeps secondary indexes, legacy and storage-attached alike, and searches them.
//
// An index is a storage table. Each value in an indexed column has an entry there: a cell with the
// same column, path and expiry, and no value, in the row whose key is the value's term followed by
// the key of the base row. An index on a primary key column has one for every value in the row, so
// that it lives exactly as long as the row does.
//
// Entries do not carry the timestamps of their cells. A write works out, under its partition's lock,
// which cells it really adds and which it hides, and stamps the entries and tombstones from a
// counter. So the order of clients' timestamps is settled once, in the base table.
//
// A search never misses a row, but may offer one that does not match: terms are hashed or cut
// short. The reader's filter has the last word.
package index

import (
	"encoding/binary"

	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/query/layout"
	"github.com/ebbdb/ebb/internal/query/restrict"
	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/schema"
	"github.com/ebbdb/ebb/internal/storage"
	"github.com/ebbdb/ebb/internal/types"
)

// index is an index joined to its storage. It is immutable.
type index struct {
	*schema.Index
	table *schema.Table
	store *storage.Table

	termType *types.Type
	analyzer restrict.Analyzer
	// ordered says that terms sort as their values do, where otherwise they are hashes.
	ordered bool
}

func newIndex(table *schema.Table, definition *schema.Index, store *storage.Table) *index {
	return &index{
		Index: definition, table: table, store: store,
		termType: restrict.TermType(definition),
		analyzer: restrict.AnalyzerOf(definition),
		ordered:  restrict.ServesRanges(definition),
	}
}

// covers reports whether the values in a column of a row have entries.
func (x *index) covers(key row.Key, column row.ColumnID) bool {
	if !x.Column.IsPrimaryKey() {
		return column == x.Column.ID
	}
	return column != row.SpellingColumn && (x.Column.Kind == schema.PartitionKey || !key.IsStatic())
}

// orderedTermSize is the number of bytes that an ordered term keeps of its value's key encoding.
// They hold any value of the fixed-size number and time types.
const orderedTermSize = 16

// encoder builds the keys of entries. Each lasts until the next is built.
type encoder struct {
	key            row.Key
	value, encoded []byte
}

// term returns the prefix of the entries for a value, or for a map's key and value. exact reports
// that no other value has the same term.
func (e *encoder) term(x *index, mapKey, value []byte) (prefix row.Key, exact bool) {
	e.encoded = e.encoded[:0]
	if x.Target == schema.TargetEntries {
		e.encoded = layout.AppendPath(e.encoded, x.Column.Type, mapKey)
	}
	e.encoded = x.termType.AppendKey(e.encoded, value, false)
	if !x.ordered {
		e.key = row.AppendPartition(e.key[:0], row.Token(types.Token(e.encoded)), nil).Row(nil)
		return e.key, false
	}
	var term [orderedTermSize]byte
	copy(term[:], e.encoded)
	e.key = appendOrderedTerm(e.key[:0], term)
	return e.key, len(e.encoded) <= orderedTermSize
}

// appendOrderedTerm splits a term between the token and the partition key, which keeps its order.
func appendOrderedTerm(dst row.Key, term [orderedTermSize]byte) row.Key {
	token := row.Token(binary.BigEndian.Uint64(term[:]) ^ 1<<63)
	return row.AppendPartition(dst, token, term[row.TokenSize:]).Row(nil)
}

// entry returns the key of the entry for a cell of a row.
func (e *encoder) entry(x *index, key row.Key, cell *row.Cell) row.Key {
	mapKey, value := e.indexed(x, key, cell)
	e.key, _ = e.term(x, mapKey, x.analyzer.Apply(value))
	e.key = append(e.key, key...)
	return e.key
}

// indexed returns what an index takes from a cell of a row.
func (e *encoder) indexed(x *index, key row.Key, cell *row.Cell) (mapKey, value []byte) {
	if e.value == nil {
		e.value = make([]byte, 0, 256)
	}
	switch t := x.Column.Type; {
	case x.Column.IsPrimaryKey():
		base := layout.Row{Table: x.table, Key: key}
		return nil, base.Value(e.value, x.Column)
	case !t.IsMultiCell():
		return nil, cell.Value
	case x.Target == schema.TargetEntries:
		return layout.ElementKey(e.value, t, cell), layout.ElementValue(t, cell)
	case x.Target == schema.TargetKeys || t.Kind == types.KindSet:
		return nil, layout.ElementKey(e.value, t, cell)
	default:
		return nil, layout.ElementValue(t, cell)
	}
}

// baseKey returns the key of the row that an entry points to.
func baseKey(entry row.Key) row.Key { return entry.Clustering() }

// entryCell returns what the index holds for a cell.
func entryCell(cell *row.Cell, stamp row.Timestamp) row.Cell {
	entry := *cell
	entry.Timestamp, entry.Value = stamp, []byte{}
	return entry
}

// maxLegacyValue is the size from which Cassandra refuses a value for a legacy index.
const maxLegacyValue = 65535

// checkSize refuses a value that Cassandra would not index.
func (e *encoder) checkSize(x *index, key row.Key, cell *row.Cell) error {
	if x.IsSAI() {
		return nil
	}
	mapKey, value := e.indexed(x, key, cell)
	size := len(value)
	if x.Target == schema.TargetEntries {
		const framing = 6 // of a composite of two values
		size += len(mapKey) + framing
	}
	if size >= maxLegacyValue {
		return cqlerr.Invalidf("Cannot index value of size %d for index %s on %s(%s) (maximum allowed size=%d)",
			size, x.Name, x.table, x.Column, maxLegacyValue)
	}
	return nil
}
