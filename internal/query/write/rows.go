package write

import (
	"slices"

	"github.com/ebbdb/ebb/internal/backend"
	"github.com/ebbdb/ebb/internal/query/layout"
	"github.com/ebbdb/ebb/internal/query/plan"
	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/schema"
	"github.com/ebbdb/ebb/internal/storage"
)

// change is the cells that one statement writes at one key.
type change struct {
	step       *step
	table      *plan.Table
	key        row.Key
	start, end int // in rowWriter.cells
}

// rowWriter collects the changes of an execution, one row at a time.
type rowWriter struct {
	call   *plan.Call
	stored snapshot

	changes []change
	cells   []row.Cell
	// bytes holds keys, paths and computed values. It is only appended to, so what points into it
	// stays valid when it grows.
	bytes []byte
	// size is near to what Cassandra counts as the size of the changes.
	size int

	// open is the change being written, and stamp that of its statement.
	open  change
	stamp layout.Stamp
	// leftUnset is set once that statement has passed over a regular column.
	leftUnset bool

	merged []row.Cell // scratch
}

// Cassandra's sizes for the timestamps and times of a cell, and of a row.
const (
	cellOverhead = 20
	rowOverhead  = 21
)

// keep takes the result of appending to w.bytes, and returns what was appended.
func (w *rowWriter) keep(extended []byte) []byte {
	start := len(w.bytes)
	w.bytes = extended
	return slices.Clip(extended[start:])
}

func (w *rowWriter) rowKey(partition row.Key, clustering []byte) row.Key {
	return w.keep(row.Key(append(w.bytes, partition...)).Row(clustering))
}

func (w *rowWriter) staticKey(partition row.Key) row.Key {
	return w.keep(row.Key(append(w.bytes, partition...)).Static())
}

func (w *rowWriter) deletionsKey(partition row.Key) row.Key {
	return w.keep(row.Key(append(w.bytes, partition...)).Deletions())
}

func (w *rowWriter) openRow(s *step, key row.Key) {
	w.open = change{step: s, table: s.table, key: key, start: len(w.cells)}
}

// closeRow gives up as soon as the changes are too large to apply, which bounds their memory.
func (w *rowWriter) closeRow() error {
	if w.open.end = len(w.cells); w.open.end == w.open.start {
		return nil
	}
	w.changes = append(w.changes, w.open)
	w.size += rowOverhead + len(w.open.key.Clustering())
	for i := w.open.start; i < w.open.end; i++ {
		if cell := &w.cells[i]; cell.Column != row.MarkerColumn {
			w.size += cellOverhead + len(cell.Path) + len(cell.Value)
		}
	}
	if max(w.size, len(w.bytes)) > storage.MaxMutationSize {
		return storage.ErrTooLarge
	}
	return nil
}

// set writes a cell, or for null a tombstone.
func (w *rowWriter) set(column row.ColumnID, path, value []byte) {
	if value == nil {
		w.deleteAt(column, path, w.stamp.Timestamp)
	} else {
		w.cells = append(w.cells, w.stamp.Cell(column, path, value))
	}
}

func (w *rowWriter) deleteAt(column row.ColumnID, path []byte, ts row.Timestamp) {
	w.cells = append(w.cells, row.NewTombstone(column, path, ts, w.call.Now))
}

// spell records the open row's clustering values, if the statement has written a value to it.
func (w *rowWriter) spell(clustering [][]byte) {
	if slices.ContainsFunc(w.cells[w.open.start:], isValue) {
		stamp := w.stamp
		if w.open.step.rules.WholeRow() {
			stamp.TTL = 0 // all its writes expire together, so one spelling serves them
		}
		var cell row.Cell
		cell, w.bytes = layout.Spelling(w.bytes, w.open.table.Schema, clustering, stamp)
		w.cells = append(w.cells, cell)
	}
}

// current returns the live cells of a column of the open row, valid until the next read. As in
// Cassandra, they show the statement's earlier operations, but not other statements of its batch.
func (w *rowWriter) current(c *schema.Column) ([]row.Cell, error) {
	stored, err := w.stored.get(w.call, w.open.table.Store, w.open.key)
	if err != nil {
		return nil, err
	}
	w.merged = append(w.merged[:0], row.Column(stored, c.ID)...)
	for _, cell := range w.cells[w.open.start:] {
		if cell.Column == c.ID {
			w.merged = append(w.merged, cell)
		}
	}
	return row.KeepLive(row.Normalize(w.merged), w.call.Now), nil
}

func (w *rowWriter) reset() {
	clear(w.changes)
	clear(w.cells)
	clear(w.merged[:cap(w.merged)])
	*w = rowWriter{changes: w.changes[:0], cells: w.cells[:0], bytes: w.bytes[:0], merged: w.merged[:0]}
}

// snapshot reads what a write depends on. It is used under the locks of the partitions, so it
// stays the latest state of them.
type snapshot struct {
	table  *storage.Table
	reader *storage.Reader
}

func (s *snapshot) open(c *plan.Call, table *storage.Table) *storage.Reader {
	if s.table != table {
		s.close(c)
		s.table, s.reader = table, table.NewReader(c.Now)
	}
	return s.reader
}

// get returns the live cells of a row, valid until the next read, or nil if it does not exist.
func (s *snapshot) get(c *plan.Call, table *storage.Table, key row.Key) ([]row.Cell, error) {
	r := s.open(c, table)
	if !r.Get(key) {
		return nil, r.Err()
	}
	return r.Cells(), nil
}

// close makes the result wait until what was read is durable.
func (s *snapshot) close(c *plan.Call) {
	if s.reader != nil {
		c.Result.Observe(backend.Position(s.reader.Position()))
		s.reader.Close()
	}
	*s = snapshot{}
}
