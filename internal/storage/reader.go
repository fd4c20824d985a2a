package storage

import (
	"bytes"
	"slices"
	"sync"

	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/storage/bucket"
)

// Reader reads one snapshot of a table, as it stands at one time. It is for one goroutine.
//
// Dead data can hide, never add. So a read merges only the sources, and the parts of them, that
// may hold something live, and then asks the rest about just the rows that it found.
type Reader struct {
	table   *Table
	spec    *TableSpec
	version *version
	now     row.Time
	view    view
	sources []source

	merge      merge
	start, end row.Key // back the merge's span
	hiders     hiders
	// values finds the rows of Get, apart from hiders so that those cannot move what it found.
	values  lookup
	cached  []byte
	scratch []byte

	key      row.Key
	cells    []row.Cell
	position Position
	// mayHide is set if any source has dead rows or deletions.
	mayHide bool
	// buried counts the rows in succession that a range or partition deletion has taken.
	buried int
	tally  *tally
}

var readers = sync.Pool{New: func() any { return new(Reader) }}

// NewReader returns a reader, which must be closed, of the rows that exist at now.
func (t *Table) NewReader(now row.Time) *Reader {
	r := readers.Get().(*Reader)
	r.table, r.spec, r.version, r.now = t, t.spec.Load(), t.acquire(), now
	r.view = view{snapshot: t.snapshot()}
	r.sources = appendSources(r.sources[:0], r.version.memtables, r.version.runs)
	r.hiders.open(t, r.sources, r.view)
	r.values.open(r.sources, r.view)
	if e := t.engine; e != nil && !e.read.Load() {
		e.read.Store(true)
	}
	return r
}

// Close releases the snapshot. Nothing that the reader returned is valid after it.
func (r *Reader) Close() {
	r.merge.close()
	r.hiders.close()
	r.values.close()
	r.merge.row.Release()
	r.hiders.found.Release()
	r.values.found.Release()
	r.version.unref()
	clear(r.sources)
	r.table, r.version, r.key, r.cells, r.position, r.tally = nil, nil, nil, nil, 0, nil
	readers.Put(r)
}

// Key returns the key of the current row. It is valid until the reader next moves.
func (r *Reader) Key() row.Key { return r.key }

// Cells returns the live cells of the current row, in order. They are valid as long as Key is.
func (r *Reader) Cells() []row.Cell { return r.cells }

// Err tells why Get or Next returned false, if not for want of a row.
func (r *Reader) Err() error {
	switch {
	case r.merge.err != nil:
		return r.merge.err
	case r.hiders.err != nil:
		return r.hiders.err
	case r.tally != nil && r.tally.exceeded():
		return ErrTooManyTombstones
	}
	return r.values.err
}

// Position returns the mutation that must be durable before what was read, or found to be
// absent, may be shown.
func (r *Reader) Position() Position { return r.position }

// observe notes the unsynced writes to a partition or, given none, to the whole table.
func (r *Reader) observe(partition row.Key) {
	e := r.table.engine
	for i := 0; e != nil && i < len(r.sources) && r.sources[i].memtable != nil; i++ {
		written := r.sources[i].written
		if written <= e.Durable() {
			continue
		}
		if partition != nil {
			written = r.sources[i].memtable.Written(partition)
		}
		r.position = max(r.position, min(written, r.view.snapshot))
	}
}

// Get moves to one row, and reports whether it exists. It ends any Seek.
func (r *Reader) Get(key row.Key) bool {
	if r.tally != nil {
		r.Seek(row.Span{Start: key, End: append(slices.Clip(key), 0)}, false)
		return r.Next()
	}
	r.merge.stop()
	r.observe(key.Partition())
	cells := r.keepLive(r.getValues(key))
	cells = r.hiders.hide(key, cells, func(s *source) bool { return s.run != nil && !s.HasValues() })
	return r.arrive(key, cells)
}

// getValues merges a row's versions from the memtables and from the runs that hold values.
func (r *Reader) getValues(key row.Key) []row.Cell {
	m := &r.values.found
	m.Reset()
	firstRun := len(r.sources) - len(r.version.runs)
	if len(r.version.runs) > 0 && !r.addCached(m, key) {
		for i := firstRun; i < len(r.sources); i++ {
			if r.sources[i].HasValues() {
				r.values.add(m, i, key)
			}
		}
		r.cache(key, m.Cells)
	}
	for i := range firstRun {
		r.values.add(m, i, key)
	}
	return m.Cells
}

// Versions returns a row with nothing left out for being dead, and with any partition or range
// deletion over it as a tombstone of its own. It is valid as long as Key is, and ends any Seek.
func (r *Reader) Versions(key row.Key) []row.Cell {
	r.merge.stop()
	r.observe(key.Partition())
	m := &r.values.found
	r.getValues(key)
	for i := range r.sources {
		if s := &r.sources[i]; s.run != nil && !s.HasValues() {
			r.values.add(m, i, key)
		}
	}
	if ts := r.hiders.covering(key, row.NoTimestamp); ts != row.NoTimestamp {
		m.AddCells([]row.Cell{row.NewTombstone(row.DeletionColumn, nil, ts, r.now)})
	}
	return row.DropColumns(m.Cells, r.spec.Dropped)
}

// Seek readies Next to walk a span, forwards or in reverse.
func (r *Reader) Seek(span row.Span, reverse bool) {
	r.start, r.end = append(r.start[:0], span.Start...), append(r.end[:0], span.End...)
	if span.Start = r.start; span.End != nil {
		span.End = r.end
	}
	r.observe(span.Partition())
	filter := bucket.Unfiltered()
	if r.tally == nil {
		filter.LiveAt = r.now
	}
	r.buried = 0
	r.mayHide = r.hiders.exist || slices.ContainsFunc(r.sources, func(s source) bool { return s.AllLiveUntil <= r.now })
	r.merge.seek(r.sources, r.view, filter, span, reverse)
	if r.tally != nil {
		r.tally.seek(r, span, reverse)
	}
}

// Next moves to the next row of the span that exists, a static row included.
func (r *Reader) Next() bool {
	if r.tally != nil {
		return r.tally.next(r)
	}
	// A source can hide a row only if the merge may have skipped its version for being dead.
	skipped := func(s *source) bool { return s.AllLiveUntil <= r.now && !r.merge.has(s) }
	for r.hiders.err == nil && r.merge.next() {
		key, cells := r.merge.key, r.keepLive(r.merge.row.Cells)
		if len(cells) == 0 {
			continue
		}
		if r.mayHide {
			cells = r.hiders.hide(key, cells, skipped)
		}
		if r.arrive(key, cells) {
			r.buried = 0
			return true
		}
		r.maybeSkipDeleted(key)
	}
	return false
}

// buriedBeforeSeek is how many deleted rows a read walks over before it seeks past the rest.
const buriedBeforeSeek = 8

func (r *Reader) maybeSkipDeleted(key row.Key) {
	h := &r.hiders
	if r.buried++; r.buried < buriedBeforeSeek || !h.exist || !bytes.Equal(key.Partition(), h.partition) {
		return
	}
	if ts, in := h.deletions.covering(key); ts != row.NoTimestamp {
		r.merge.skip(in.Around(key), ts)
	}
	r.buried = 0
}

func (r *Reader) keepLive(cells []row.Cell) []row.Cell {
	return row.KeepLive(row.DropColumns(cells, r.spec.Dropped), r.now)
}

// arrive makes a row the current one if it exists, given its cells that are live and not hidden.
func (r *Reader) arrive(key row.Key, cells []row.Cell) bool {
	r.key, r.cells = key, cells
	return row.Exists(cells) && r.Err() == nil
}
