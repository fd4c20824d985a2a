package storage

import (
	"math"
	"sync"
	"sync/atomic"

	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/storage/bucket"
	"github.com/ebbdb/ebb/internal/storage/datafile"
	"github.com/ebbdb/ebb/internal/storage/memtable"
)

// Table is the rows of one table or index. It is safe for concurrent use.
type Table struct {
	engine *Engine // nil for a virtual table
	id     TableID
	dir    datafile.Dir

	spec    atomic.Pointer[TableSpec]
	version atomic.Pointer[version]

	// Guarded by Engine.mu.
	active     *memtable.Memtable
	activeSize int64
	written    Position // the last write to the table, flushed or not

	mu       sync.Mutex // held to change the version, and guards the fields below
	flushed  Position   // the last write that is in files, or was truncated
	totals   Totals
	hasDir   bool
	lastFile datafile.Number

	// work is held by the one goroutine that may remove the table's runs, and guards the
	// fields below. A goroutine that cannot wait for a long job sets interrupted.
	work        sync.Mutex
	interrupted atomic.Int32
	dropped     bool // changed only with flushMu held too
	sweptAt     row.Time
}

// Totals count what a table has written and dropped since it was created, in bytes of files.
type Totals struct {
	BytesFlushed   int64
	BytesRewritten int64
	// BytesDroppedUnread left the disk as whole files. BytesExpiredByRewrite left it through a
	// rewrite that was made to reclaim the dead.
	BytesDroppedUnread    int64
	BytesExpiredByRewrite int64
}

// TableStats describe a table at one moment.
type TableStats struct {
	Files, Runs              int64
	DiskBytes, MemtableBytes int64
	Totals
}

func newTable(spec TableSpec) *Table {
	t := &Table{id: spec.ID, active: memtable.New(), sweptAt: row.Always}
	t.setSpec(spec)
	t.version.Store(newVersion([]*memtable.Memtable{t.active}, nil, 0))
	return t
}

func (e *Engine) newTable(spec TableSpec) *Table {
	t := newTable(spec)
	t.engine = e
	t.dir = datafile.Dir{FS: e.options.FS, Path: e.path(tablesDirName, spec.ID.String()), Cache: e.blocks}
	return t
}

// NewVirtualTable returns a table that lives in memory, outside any engine.
func NewVirtualTable() *Table { return newTable(TableSpec{}) }

// Load adds a row to a virtual table. It normalizes cells in place.
func (t *Table) Load(key row.Key, cells []row.Cell) {
	// Put fails only for a row that Encode did not write.
	_, _, _ = t.active.Put(1, key, row.Encode(nil, row.Normalize(cells)), &bucket.Scheme{})
}

// Spec returns what the table was last created or altered with.
func (t *Table) Spec() TableSpec { return *t.spec.Load() }

func (t *Table) setSpec(spec TableSpec) { t.spec.Store(&spec) }

// Stats answers from metadata alone.
func (t *Table) Stats() TableStats {
	t.mu.Lock()
	defer t.mu.Unlock()
	v := t.version.Load()
	stats := TableStats{Runs: int64(len(v.runs)), Totals: t.totals}
	for _, r := range v.runs {
		stats.Files += int64(len(r.files))
		stats.DiskBytes += r.size
	}
	for _, m := range v.memtables {
		stats.MemtableBytes += m.State().Size
	}
	return stats
}

// MaxTimestamp returns the greatest timestamp that is stored, or row.NoTimestamp.
func (t *Table) MaxTimestamp() row.Timestamp {
	v, newest := t.version.Load(), row.NoTimestamp
	for _, r := range v.runs {
		newest = max(newest, r.summary.Newest)
	}
	for _, m := range v.memtables {
		newest = max(newest, m.State().Newest)
	}
	return newest
}

// snapshot returns the position up to which a new reader sees writes.
func (t *Table) snapshot() Position {
	if t.engine == nil {
		return math.MaxUint64
	}
	return t.engine.lastPosition()
}

// interrupt stops any job on the table's runs and takes the work lock. It returns the unlock.
func (t *Table) interrupt() func() {
	t.interrupted.Add(1)
	t.work.Lock()
	t.interrupted.Add(-1)
	return t.work.Unlock
}

// usable is called with the work lock or flushMu.
func (t *Table) usable() error {
	if t.dropped {
		return ErrDropped
	}
	if t.engine.background.stopping.Load() {
		return ErrClosed
	}
	return nil
}

// close lets go of the table's files, and leaves it empty.
func (t *Table) close() {
	defer t.interrupt()()
	t.mu.Lock()
	defer t.mu.Unlock()
	t.version.Swap(newVersion([]*memtable.Memtable{memtable.New()}, nil, 0)).unref()
}

// HasExpiring reports whether a value with a TTL is stored, live or not. It answers from metadata.
func (t *Table) HasExpiring() bool {
	v, first := t.version.Load(), row.Never
	for _, r := range v.runs {
		first = min(first, r.summary.FirstExpiry)
	}
	for _, m := range v.memtables {
		first = min(first, m.State().FirstExpiry)
	}
	return first != row.Never
}
