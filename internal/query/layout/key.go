// Package layout maps a table onto package row: primary keys to row keys, the elements of
// collections and user types to cells, and both back to the values of columns.
//
// Nothing here allocates if its dst has room. A function whose name starts with Append returns dst
// extended. One that takes an empty buf returns a value that is built in buf or aliases its input,
// so it goes between the Buffer and the Keep of a plan.Arena. A buf must not be nil.
package layout

import (
	"encoding/binary"
	"slices"

	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/schema"
	"github.com/ebbdb/ebb/internal/types"
)

// AppendPartition appends the prefix of a partition's keys, given a value for each column of the
// partition key. The caller checks that each is at most 65535 bytes.
func AppendPartition(dst row.Key, values ...[]byte) row.Key {
	if len(values) == 1 {
		return AppendSerializedPartition(dst, values[0])
	}
	// The token and the length come first and depend on the serialized key, which is therefore
	// built past the room that they need, and then moved down.
	const header = row.TokenSize + binary.MaxVarintLen32
	start := len(dst)
	dst = types.AppendPartitionKey(append(dst, make([]byte, header)...), values...)
	return AppendSerializedPartition(dst[:start], dst[start+header:])
}

// AppendSerializedPartition is AppendPartition for a key packed by types.AppendPartitionKey.
func AppendSerializedPartition(dst row.Key, partitionKey []byte) row.Key {
	return row.AppendPartition(dst, row.Token(types.Token(partitionKey)), partitionKey)
}

// PartitionValue returns the value of a partition key column. It aliases key, which may be a
// partition's prefix.
func PartitionValue(t *schema.Table, key row.Key, c *schema.Column) []byte {
	if len(t.PartitionKey) == 1 {
		return key.PartitionKey()
	}
	var room [8][]byte
	return types.SplitPartitionKey(room[:0], key.PartitionKey(), len(t.PartitionKey))[c.Position]
}

// AppendRow extends a partition's prefix to the key of a row. With fewer values than the table has
// clustering columns the result is a bound: the prefix of all the rows that start with them.
func AppendRow(partition row.Key, t *schema.Table, clustering ...[]byte) row.Key {
	return AppendClustering(partition.Row(nil), t, clustering...)
}

// AppendClustering appends the values of the first clustering columns, in bytes that compare in the
// table's clustering order.
func AppendClustering(dst []byte, t *schema.Table, values ...[]byte) []byte {
	for i, value := range values {
		dst = AppendClusteringValue(dst, t.Clustering[i], value)
	}
	return dst
}

// AppendClusteringValue appends the value of one clustering column. Of a descending column, the
// greater value gives the lesser bytes.
func AppendClusteringValue(dst []byte, c *schema.Column, value []byte) []byte {
	return c.Type.AppendKey(dst, value, c.Descending)
}

// ClusteringPrefix returns the part of a row's key that ends with its first n clustering columns.
func ClusteringPrefix(t *schema.Table, key row.Key, n int) row.Key {
	end := len(key) - len(skipClustering(t, key, n))
	return key[:end:end]
}

// IsRowKey reports whether untrusted bytes are the key of a row of the table, or of a static row.
// Every other function here expects keys for which this holds.
func IsRowKey(t *schema.Table, key row.Key) bool {
	if len(key) <= row.TokenSize {
		return false
	}
	length, n := binary.Uvarint(key[row.TokenSize:])
	if n <= 0 || length >= uint64(len(key)-row.TokenSize-n) {
		return false
	}
	partition := AppendSerializedPartition(nil, key.PartitionKey())
	if slices.Equal(key, partition.Static()) {
		return true
	}
	if rows := partition.Row(nil); len(key) < len(rows) || !slices.Equal(key[:len(rows)], rows) {
		return false
	}
	rest := key.Clustering()
	for _, c := range t.Clustering {
		var err error
		if rest, err = c.Type.SkipKey(rest, c.Descending); err != nil {
			return false
		}
	}
	return len(rest) == 0
}

// skipClustering returns what follows the first n clustering columns in a row's key.
func skipClustering(t *schema.Table, key row.Key, n int) []byte {
	rest := key.Clustering()
	for _, c := range t.Clustering[:n] {
		rest, _ = c.Type.SkipKey(rest, c.Descending) // the key is one that AppendRow made
	}
	return rest
}

// decodeKey returns the value whose key encoding, made by this package, starts key.
func decodeKey(buf []byte, typ *types.Type, key []byte, descending bool) []byte {
	value, _, _ := typ.DecodeKey(buf, key, descending)
	return value
}
