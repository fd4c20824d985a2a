package ebb

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/ebbdb/ebb/internal/query"
	"github.com/ebbdb/ebb/internal/server"
	"github.com/ebbdb/ebb/internal/storage"
)

// DB is an open database. It is safe for concurrent use.
type DB struct {
	engine   *storage.Engine
	server   *server.Server
	keyspace string
	calls    sync.Pool // of *call
	close    func() error

	// mu is held for reading by each call, until it has left the engine. Close takes it to set closed.
	mu     sync.RWMutex
	closed bool
}

// Open opens the database in dir, which it makes if it is missing, and recovers from any crash.
// A directory can be open only once at a time, among all processes.
func Open(dir string, opts *Options) (*DB, error) {
	if dir == "" {
		return nil, errors.New("open: no directory was named")
	}
	db, err := open(vfs.Default, dir, opts)
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", dir, err)
	}
	return db, nil
}

// OpenInMemory opens an empty database that touches no file, and is gone when it is closed.
func OpenInMemory(opts *Options) (*DB, error) { return open(vfs.NewMem(), "memory", opts) }

func open(fs vfs.FS, dir string, opts *Options) (*DB, error) {
	opts = cmp.Or(opts, &Options{})
	if err := opts.validate(); err != nil {
		return nil, err
	}
	memory, mode := cmp.Or(opts.Memory, storage.DefaultMemory), storage.SyncAlways
	if opts.SyncPeriodic {
		mode = storage.SyncPeriodic
	}
	engine, err := storage.Open(storage.Options{
		Dir: dir, FS: fs, Memory: memory, Sync: mode, TestClock: opts.TestClock, Wall: opts.Now, Logger: opts.Logger,
	})
	if err != nil {
		return nil, err
	}
	backend, err := query.New(engine, query.Options{LikeCassandra: opts.LikeCassandra.forPlanner(), Advertise: opts.Advertise})
	if err != nil {
		return nil, errors.Join(err, engine.Close())
	}
	db := &DB{engine: engine, server: server.New(backend, server.Options{Logger: opts.Logger}), keyspace: opts.Keyspace}
	db.close = sync.OnceValue(func() error {
		db.mu.Lock()
		db.closed = true
		db.mu.Unlock()
		return errors.Join(db.server.Close(), engine.Close())
	})
	return db, nil
}

// Now returns the time by which the database stamps writes and expires them.
func (db *DB) Now() time.Time { return db.engine.Clock().Now().Time() }

// Serve answers Cassandra's drivers on l, which it closes. It blocks until l fails, or returns nil
// once Shutdown or Close is called. Any number of listeners may be served at once.
func (db *DB) Serve(l net.Listener) error {
	if err := db.server.Serve(l); !errors.Is(err, server.ErrClosed) {
		return err
	}
	return nil
}

// Shutdown ends serving gently: it stops reading requests, and waits until those already read are
// answered or ctx ends. Exec and Query go on working until Close.
func (db *DB) Shutdown(ctx context.Context) error { return db.server.Shutdown(ctx) }

// Close waits for the statements that are running, drops any connections, and releases the
// directory. No goroutine of the DB outlives it. It may be called again, with the same result.
func (db *DB) Close() error { return db.close() }

// enter keeps the database open until leave.
func (db *DB) enter() error {
	db.mu.RLock()
	if db.closed {
		db.mu.RUnlock()
		return ErrClosed
	}
	return nil
}

func (db *DB) leave() { db.mu.RUnlock() }
