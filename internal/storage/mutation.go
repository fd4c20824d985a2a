package storage

import (
	"encoding/binary"
	"errors"

	"github.com/ebbdb/ebb/internal/row"
)

// MaxMutationSize is the most bytes in a mutation.
const MaxMutationSize = 16 << 20

// Mutation is writes to any rows of any tables, applied atomically and in isolation. Its cells
// carry their timestamps and absolute expiries, so it means the same whenever it is applied.
// The zero value is empty.
//
// It is built in the form that the log holds, a series of
//
//	table ID (16) | length of the key (uvarint) | key | length of the row (4) | encoded row
type Mutation struct {
	data    []byte
	entries []mutationEntry
}

type mutationEntry struct {
	table  *Table
	offset int
}

// Reset empties m and keeps its buffers.
func (m *Mutation) Reset() { m.data, m.entries = m.data[:0], m.entries[:0] }

// Empty reports whether m writes nothing.
func (m *Mutation) Empty() bool { return len(m.entries) == 0 }

// Size returns the bytes that m takes in the log.
func (m *Mutation) Size() int { return len(m.data) }

// Put adds cells of a row, which it normalizes in place and copies. A key may be put again.
func (m *Mutation) Put(t *Table, key row.Key, cells []row.Cell) {
	if len(cells) == 0 {
		return
	}
	m.entries = append(m.entries, mutationEntry{t, len(m.data)})
	m.data = append(row.AppendBytes(append(m.data, t.id[:]...), key), 0, 0, 0, 0)
	start := len(m.data)
	m.data = row.Encode(m.data, row.Normalize(cells))
	binary.LittleEndian.PutUint32(m.data[start-4:], uint32(len(m.data)-start))
}

// Len returns how many rows have been put.
func (m *Mutation) Len() int { return len(m.entries) }

// Entry returns the table and key of the i-th row. The key is valid until Reset.
func (m *Mutation) Entry(i int) (*Table, row.Key) {
	_, key, _, _ := cutEntry(m.data[m.entries[i].offset:])
	return m.entries[i].table, key
}

// AppendCells appends the cells of the i-th row, which are valid until Reset.
func (m *Mutation) AppendCells(dst []row.Cell, i int) []row.Cell {
	_, _, encoded, _ := cutEntry(m.data[m.entries[i].offset:])
	dst, _ = row.Decode(dst, encoded) // Put encoded it
	return dst
}

var errMalformedMutation = errors.New("malformed mutation")

// cutEntry reads the first row of a mutation. The rest is nil if it is malformed.
func cutEntry(data []byte) (id TableID, key row.Key, encoded, rest []byte) {
	if len(data) < len(id) {
		return id, nil, nil, nil
	}
	key, rest = row.CutBytes(data[len(id):])
	if len(rest) < 4 || int64(binary.LittleEndian.Uint32(rest)) > int64(len(rest)-4) {
		return id, nil, nil, nil
	}
	end := 4 + int(binary.LittleEndian.Uint32(rest))
	return TableID(data), key, rest[4:end], rest[end:]
}
