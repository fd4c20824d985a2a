// Package storage keeps rows: a commit log shared by all tables and, for each table, a
// log-structured merge tree whose files are grouped by when their cells die.
//
// A write is a Mutation. Engine.Apply logs it and puts it in the memtables (write.go), a flush
// turns a memtable into runs of files (flush.go), and a Reader merges them all (reader.go).
// In the background runs are merged, cut down to stubs and dropped (maintain.go, rewrite.go).
// docs/architecture.md gives the reasons.
package storage

import (
	"errors"
	"io"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/ebbdb/ebb/internal/clock"
	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/storage/commitlog"
	"github.com/ebbdb/ebb/internal/storage/datafile"
)

// Errors that callers tell apart.
var (
	ErrClosed            = errors.New("the database is closed")
	ErrDropped           = errors.New("the table has been dropped")
	ErrTooLarge          = errors.New("the mutation is too large")
	ErrNoTestClock       = errors.New("the clock can only be moved on a server started with --test-clock")
	ErrTooManyTombstones = errors.New("the read met too many tombstones")
)

// Position numbers mutations in the order that they were applied.
type Position = commitlog.Position

// SyncMode says when a write counts as durable.
type SyncMode int

const (
	// SyncAlways has WaitDurable wait for the disk.
	SyncAlways SyncMode = iota
	// SyncPeriodic does not, so a crash may lose the last second of writes.
	SyncPeriodic
)

// Options configure an engine. Only Dir is required.
type Options struct {
	Dir string
	FS  vfs.FS
	// Memory is the budget of the whole process. Memtables and caches take up to three quarters
	// of it, and leave the rest to requests, filters and the garbage collector.
	Memory int64
	Sync   SyncMode
	// TestClock makes time stand still until AdvanceClock.
	TestClock bool
	// Wall reads the wall clock.
	Wall   func() time.Time
	Logger *slog.Logger

	// manual starts no goroutine, so that a test decides what happens when.
	manual bool
	// noGate removes the overlap gate, for the test that shows that the others would notice.
	noGate bool
}

// DefaultMemory is the budget if none is given.
const DefaultMemory = 1 << 30

// The shares of the memory budget.
func (o *Options) flushSize() int64          { return o.Memory / 4 }
func (o *Options) memtableLimit() int64      { return o.Memory / 3 }
func (o *Options) blockCacheSize() int64     { return o.Memory / 8 }
func (o *Options) deletionsCacheSize() int64 { return o.Memory / 32 }
func (o *Options) rowCacheSize() int64       { return o.Memory / 4 }

// OffHeap returns the part of a memory budget that the caches may hold unknown to Go's collector.
func OffHeap(memory int64) int64 {
	o := Options{Memory: memory}
	size := rowCacheEntriesSize(o.rowCacheSize())
	if blocksOffHeap {
		size += o.blockCacheSize()
	}
	return size
}

// Engine is an open data directory. It is safe for concurrent use.
//
// Locks are taken in this order: partition locks, schemaMu, Table.work, flushMu, Table.mu, mu.
type Engine struct {
	options   Options
	dirLock   io.Closer
	clock     *clock.Clock
	log       *commitlog.Log
	blocks    *datafile.Cache
	rows      *rowCache
	deletions *deletionsCache

	partitionLocks [lockStripes]sync.Mutex

	// visible is the last mutation that is wholly in the memtables: a new reader's snapshot.
	visible atomic.Uint64
	// read is set by each reader, so that the time that it may have shown gets saved.
	read atomic.Bool

	mu sync.Mutex // orders mutations, and guards the fields below
	// tables is replaced whole, never changed, so it may be loaded without the lock.
	tables atomic.Pointer[map[TableID]*Table]
	// activeSize is the memory of memtables that take writes, and frozenSize of those being flushed.
	activeSize, frozenSize int64
	// logDue is when all that is in the log must be flushed, so that the log can be removed.
	logDue   row.Time
	flushErr error     // why the last flush failed, if it did
	room     sync.Cond // signalled when a flush ends
	throttle throttle
	closed   bool

	schemaMu sync.Mutex
	catalog  catalog

	flushMu sync.Mutex // held to flush or truncate

	checkpointMu sync.Mutex
	checkpoint   checkpoint // as last saved

	background background
}

// Clock returns the engine's time.
func (e *Engine) Clock() *clock.Clock { return e.clock }

// Memory returns the budget of the whole process.
func (e *Engine) Memory() int64 { return e.options.Memory }

// ID names the data directory for good.
func (e *Engine) ID() [16]byte { return e.catalog.ID }

// Table returns a table, or nil. The pointer is valid until the table is dropped.
func (e *Engine) Table(id TableID) *Table { return (*e.tables.Load())[id] }

// Tables returns every table, in the order of their IDs.
func (e *Engine) Tables() []*Table {
	return slices.SortedFunc(maps.Values(*e.tables.Load()), func(a, b *Table) int { return slices.Compare(a.id[:], b.id[:]) })
}

func (e *Engine) lastPosition() Position { return Position(e.visible.Load()) }

// Durable returns the position up to which writes may be acknowledged and shown.
func (e *Engine) Durable() Position {
	if e.options.Sync == SyncPeriodic {
		return e.lastPosition()
	}
	return e.log.Durable()
}

// WaitDurable returns once Durable has reached p. It is what makes the log sync.
func (e *Engine) WaitDurable(p Position) error {
	if e.options.Sync == SyncPeriodic {
		return nil
	}
	return e.log.Sync(p)
}

// Close flushes every table, so that the next start has no log to replay. Readers must be closed first.
func (e *Engine) Close() error {
	e.mu.Lock()
	wasClosed := e.closed
	e.closed = true
	e.room.Broadcast()
	e.mu.Unlock()
	if wasClosed {
		return ErrClosed
	}
	e.background.stop()
	e.schemaMu.Lock()
	defer e.schemaMu.Unlock()
	return errors.Join(e.flushAll(), e.saveCheckpoint(0), e.release())
}

// release frees what the engine holds, and writes nothing.
func (e *Engine) release() error {
	for _, t := range e.Tables() {
		t.close()
	}
	e.blocks.Close()
	e.rows.close()
	return e.dirLock.Close()
}
