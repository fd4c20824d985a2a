package index

import (
	"bytes"
	"cmp"
	"slices"
	"sort"
	"sync"

	"github.com/ebbdb/ebb/internal/query/plan"
	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/storage"
)

// Apply is storage.Engine.Apply for a mutation whose tables may have indexes, and needs the same
// locks. It adds to the mutation the entries of the values that it writes, and tombstones for the
// entries of those that it hides. Tombstones that are too many for one mutation follow in others.
func (m *Manager) Apply(c *plan.Call, mutation *storage.Mutation) (storage.Position, error) {
	tables := *m.tables.Load()
	if len(tables) == 0 {
		return m.engine.Apply(mutation)
	}
	u := updates.Get().(*update)
	defer u.release()
	if u.collect(tables, mutation); len(u.writes) == 0 {
		return m.engine.Apply(mutation)
	}
	if err := u.checkSizes(); err != nil {
		return 0, err
	}
	u.manager, u.now, u.stamps = m, c.Instant.Seconds(), m.nextStamps()
	u.out = writer{mutation: mutation, room: chunkSize}
	if err := u.diff(); err != nil {
		return 0, err
	}
	if u.out.full() {
		return u.applyInSteps(mutation)
	}
	position, err := m.engine.Apply(mutation)
	if err == nil {
		m.largeRows.put(u.largeRows)
	}
	return position, err
}

// update is the work of one Apply.
type update struct {
	encoder
	manager *Manager
	now     row.Time
	stamps  stamps
	out     writer
	// removing is set in a second pass, which only writes the tombstones that did not fit.
	removing bool

	writes    []write
	readers   map[*table]*storage.Reader // of the tables as they were before
	largeRows []*largeRow                // to remember if the mutation is applied

	cells, written, before, after []row.Cell
}

// write is what a mutation puts at one key of an indexed table.
type write struct {
	table *table
	key   row.Key
	cells []row.Cell
}

var updates = sync.Pool{New: func() any { return &update{readers: map[*table]*storage.Reader{}} }}

// maxPooledCells bounds the memory that an idle update holds on to.
const maxPooledCells = 1024

func (u *update) release() {
	for _, reader := range u.readers {
		reader.Close()
	}
	clear(u.readers)
	u.largeRows, u.removing = nil, false
	if max(cap(u.cells), cap(u.after)) <= maxPooledCells {
		updates.Put(u)
	}
}

// collect lists the writes to indexed tables, each table's together and in the order of their keys.
func (u *update) collect(tables tableMap, mutation *storage.Mutation) {
	u.writes, u.cells = u.writes[:0], u.cells[:0]
	for i := range mutation.Len() {
		store, key := mutation.Entry(i)
		if t := tables[store]; t != nil {
			start := len(u.cells)
			u.cells = mutation.AppendCells(u.cells, i)
			u.writes = append(u.writes, write{t, key, u.cells[start:]})
		}
	}
	slices.SortFunc(u.writes, func(a, b write) int { return cmp.Or(a.table.compare(b.table), bytes.Compare(a.key, b.key)) })
}

func (t *table) compare(other *table) int {
	return bytes.Compare(t.indexes[0].StorageID[:], other.indexes[0].StorageID[:])
}

// eachEntry calls f for each index that has an entry for a cell of a row.
func (t *table) eachEntry(key row.Key, cell *row.Cell, f func(*index)) {
	for _, x := range t.indexes {
		if cell.Kind == row.Value && x.covers(key, cell.Column) {
			f(x)
		}
	}
}

// affects reports whether a change to a column of a row can change an index.
func (t *table) affects(key row.Key, column row.ColumnID) bool {
	return column == row.DeletionColumn || slices.ContainsFunc(t.indexes, func(x *index) bool { return x.covers(key, column) })
}

func (u *update) checkSizes() (err error) {
	for _, w := range u.writes {
		for i := 0; i < len(w.cells) && !w.key.IsDeletions(); i++ {
			w.table.eachEntry(w.key, &w.cells[i], func(x *index) {
				if err == nil {
					err = u.checkSize(x, w.key, &w.cells[i])
				}
			})
		}
	}
	return err
}

func (u *update) reader(t *table) *storage.Reader {
	if u.readers[t] == nil {
		u.readers[t] = t.store.NewReader(u.now)
	}
	return u.readers[t]
}

// diff writes out what the writes mean for the indexes.
func (u *update) diff() error {
	var deletions []deletion // of the partition at hand, whose key for them precedes its rows
	for rest := u.writes; len(rest) > 0; {
		w := rest[0]
		u.written = u.written[:0]
		for ; len(rest) > 0 && rest[0].table == w.table && bytes.Equal(rest[0].key, w.key); rest = rest[1:] {
			u.written = append(u.written, rest[0].cells...)
		}
		if len(deletions) > 0 && (deletions[0].table != w.table || !bytes.HasPrefix(w.key, deletions[0].rows.Start.Partition())) {
			deletions = nil
		}
		if w.key.IsDeletions() {
			deletions = u.deleteRows(w)
		} else {
			u.writeRow(w.table, w.key, deletions)
		}
		if err := cmp.Or(u.reader(w.table).Err(), u.out.err); err != nil {
			return err
		}
	}
	return nil
}

// deletion is that of a partition or of a range of its rows.
type deletion struct {
	table     *table
	rows      row.Span
	timestamp row.Timestamp
}

// deleteRows removes the entries of all that the deletions in u.written hide.
func (u *update) deleteRows(w write) []deletion {
	u.manager.largeRows.forget(w.table, w.key.Partition())
	deletions := make([]deletion, len(u.written))
	for i := range u.written {
		d := deletion{w.table, row.DeletedSpan(w.key.Partition(), &u.written[i]), u.written[i].Timestamp}
		deletions[i] = d
		reader := u.reader(w.table)
		for reader.Seek(d.rows, false); !u.out.full() && reader.Next(); {
			cells := reader.Cells()
			for j := range cells {
				if cells[j].Timestamp <= d.timestamp {
					u.remove(w.table, reader.Key(), &cells[j])
				}
			}
		}
		if reader.Err() != nil {
			break
		}
	}
	return deletions
}

// writeRow reconciles u.written with the row as storage will, and writes out the difference.
func (u *update) writeRow(t *table, key row.Key, deletions []deletion) {
	u.written = slices.DeleteFunc(u.written, func(c row.Cell) bool { return !t.affects(key, c.Column) })
	if len(u.written) == 0 {
		return
	}
	for _, d := range deletions {
		if d.rows.Contains(key) {
			u.written = append(u.written, row.NewTombstone(row.DeletionColumn, nil, d.timestamp, u.now))
		}
	}
	u.written = row.Normalize(u.written)
	u.reconcile(t, key)

	for i := range u.before {
		if old := &u.before[i]; !holds(u.after, old) {
			u.remove(t, key, old)
		}
	}
	for i := 0; i < len(u.written) && !u.removing; i++ {
		if cell := &u.written[i]; holds(u.after, cell) {
			t.eachEntry(key, cell, func(x *index) {
				u.out.put(x.store, u.entry(x, key, cell), entryCell(cell, u.stamps.add))
			})
		}
	}
}

// reconcile sets u.before and u.after to the versions of the row that matter to the indexes. Of a
// large row that is remembered, they hold only the places in u.written.
func (u *update) reconcile(t *table, key row.Key) {
	large := u.manager.largeRows.take(t, key)
	if large != nil && large.yieldsTo(u.written) {
		u.before = large.appendReplaced(u.before[:0], u.written)
		u.after = append(u.after[:0], u.written...)
	} else {
		u.before = append(u.before[:0], u.reader(t).Versions(key)...)
		size := len(u.before)
		u.before = slices.DeleteFunc(u.before, func(c row.Cell) bool { return !t.affects(key, c.Column) })
		u.after = row.Merge(u.after[:0], u.before, u.written)
		if size < largeRowCells || slices.ContainsFunc(u.written, isWholeTombstone) {
			return
		}
		large = newLargeRow(t, key)
	}
	large.set(u.after)
	u.largeRows = append(u.largeRows, large)
}

// holds reports whether a sorted row has the very version that a cell is.
func holds(cells []row.Cell, cell *row.Cell) bool {
	found := find(cells, cell)
	return found != nil && !found.Beats(cell)
}

// find returns the cell of a sorted row that has the place of another, or nil.
func find(cells []row.Cell, place *row.Cell) *row.Cell {
	i := sort.Search(len(cells), func(i int) bool { return row.ComparePlace(&cells[i], place) >= 0 })
	if i == len(cells) || row.ComparePlace(&cells[i], place) != 0 {
		return nil
	}
	return &cells[i]
}

// remove writes tombstones for a cell's entries, unless these have expired along with it.
func (u *update) remove(t *table, key row.Key, cell *row.Cell) {
	if !cell.Live(u.now) {
		return
	}
	t.eachEntry(key, cell, func(x *index) {
		u.out.remove(x.store, u.entry(x, key, cell), row.NewTombstone(cell.Column, cell.Path, u.stamps.remove, u.now))
	})
}
