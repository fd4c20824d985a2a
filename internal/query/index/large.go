package index

import (
	"bytes"
	"slices"
	"sync"

	"github.com/ebbdb/ebb/internal/row"
)

// Storage reads a row whole. So that adding to a large collection, one element after another, does
// not read it each time, the indexed cells of the large rows that were last written are remembered.
const (
	largeRowCells = 256
	maxLargeRows  = 256
	cellOverhead  = 160 // the bytes that a remembered cell takes beside its path and value
)

// largeRow is the latest version of each cell of a row that matters to an index.
type largeRow struct {
	table *table
	key   row.Key
	cells map[place]row.Cell
	size  int
}

type place struct {
	column row.ColumnID
	path   string
}

func newLargeRow(t *table, key row.Key) *largeRow {
	return &largeRow{table: t, key: bytes.Clone(key), cells: map[place]row.Cell{}}
}

func (r *largeRow) set(cells []row.Cell) {
	for _, cell := range cells {
		at := place{cell.Column, string(cell.Path)}
		if old, ok := r.cells[at]; ok {
			r.size -= cellOverhead + old.Size()
		}
		cell.Path, cell.Value = bytes.Clone(cell.Path), bytes.Clone(cell.Value)
		r.cells[at] = cell
		r.size += cellOverhead + cell.Size()
	}
}

// isWholeTombstone reports whether a cell may hide cells in other places.
func isWholeTombstone(cell row.Cell) bool { return cell.Kind == row.Tombstone && len(cell.Path) == 0 }

// yieldsTo reports whether each written cell simply replaces what is in its place. A write that
// might lose has to ask storage, which may since have purged the winner.
func (r *largeRow) yieldsTo(written []row.Cell) bool {
	for _, cell := range written {
		if isWholeTombstone(cell) {
			return false
		}
		for _, at := range [...]place{{column: row.DeletionColumn}, {column: cell.Column}, {cell.Column, string(cell.Path)}} {
			if old, ok := r.cells[at]; ok && old.Timestamp >= cell.Timestamp {
				return false
			}
		}
	}
	return true
}

// appendReplaced appends the cells in the places of those written.
func (r *largeRow) appendReplaced(dst, written []row.Cell) []row.Cell {
	for _, cell := range written {
		if old, ok := r.cells[place{cell.Column, string(cell.Path)}]; ok {
			dst = append(dst, old)
		}
	}
	return dst
}

// largeRows holds remembered rows, the least recently written first. A write takes its row out and
// puts it back only once it has been applied, so a row here is never behind or ahead of storage.
type largeRows struct {
	// memory bounds them all, but for the latest: a write that lacked it would load it whole anyway.
	memory int

	mu   sync.Mutex
	rows []*largeRow
}

// take removes a row and returns it, or returns nil.
func (l *largeRows) take(t *table, key row.Key) *largeRow {
	l.mu.Lock()
	defer l.mu.Unlock()
	for i, r := range l.rows {
		if r.table == t && bytes.Equal(r.key, key) {
			l.rows = slices.Delete(l.rows, i, i+1)
			return r
		}
	}
	return nil
}

func (l *largeRows) put(rows []*largeRow) {
	if len(rows) == 0 {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.rows = append(l.rows, rows...)
	size := 0
	for i, r := range slices.Backward(l.rows) {
		if size += r.size; size > l.memory && i < len(l.rows)-1 || len(l.rows)-i > maxLargeRows {
			l.rows = slices.Delete(l.rows, 0, i+1)
			break
		}
	}
}

// forget drops the rows of a partition.
func (l *largeRows) forget(t *table, partition row.Key) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.rows = slices.DeleteFunc(l.rows, func(r *largeRow) bool { return r.table == t && bytes.HasPrefix(r.key, partition) })
}

func (l *largeRows) clear() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.rows = nil
}
