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

	"github.com/ebbdb/ebb/internal/node"
	"github.com/ebbdb/ebb/internal/storage"
)

// DB is an open database. It is safe for concurrent use.
type DB struct {
	node         *node.Node
	keyspace     string
	syncPeriodic bool
	calls        sync.Pool // of *call
	close        func() error

	// mu is held for reading by each call while it runs. Close takes it to set closed.
	mu     sync.RWMutex
	closed bool
	// detached counts the goroutines that calls have started, and may have stopped waiting for.
	detached sync.WaitGroup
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
	config := node.Config{
		Dir: dir, FS: fs, Memory: opts.Memory, TestClock: opts.TestClock, Wall: opts.Now,
		LikeCassandra: opts.LikeCassandra.forPlanner(), Advertise: opts.Advertise, Logger: opts.Logger,
	}
	if opts.SyncPeriodic {
		config.Sync = storage.SyncPeriodic
	}
	n, err := node.Open(config)
	if err != nil {
		return nil, err
	}
	db := &DB{node: n, keyspace: opts.Keyspace, syncPeriodic: opts.SyncPeriodic}
	db.close = sync.OnceValue(func() error {
		db.mu.Lock()
		db.closed = true
		db.mu.Unlock()
		db.detached.Wait()
		return n.Close()
	})
	return db, nil
}

// Now returns the time by which the database stamps writes and expires them.
func (db *DB) Now() time.Time { return db.node.Now() }

// Serve answers Cassandra's drivers on l, which it closes. It blocks until l fails, or returns nil
// once Shutdown or Close is called. Any number of listeners may be served at once.
// There is no login: whoever can reach l can read and change all data.
func (db *DB) Serve(l net.Listener) error { return db.node.Serve(l) }

// Shutdown ends serving gently: it stops reading requests, and waits until those already read are
// answered or ctx ends. Exec and Query go on working until Close.
func (db *DB) Shutdown(ctx context.Context) error { return db.node.Shutdown(ctx) }

// Close waits for the statements that are running, drops any connections, and releases the
// directory. No goroutine of the DB outlives it. It may be called again, with the same result.
func (db *DB) Close() error { return db.close() }

// enter keeps the database open until leave.
func (db *DB) enter(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	db.mu.RLock()
	if db.closed {
		db.mu.RUnlock()
		return ErrClosed
	}
	return nil
}

func (db *DB) leave() { db.mu.RUnlock() }
