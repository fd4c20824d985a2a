// Package node assembles one database: storage, the query layer over it, and the server in front.
package node

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"math"
	"net"
	"net/netip"
	"sync"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/ebbdb/ebb/internal/backend"
	"github.com/ebbdb/ebb/internal/query"
	"github.com/ebbdb/ebb/internal/query/plan"
	"github.com/ebbdb/ebb/internal/server"
	"github.com/ebbdb/ebb/internal/storage"
)

// Config configures a Node. Only Dir is required.
type Config struct {
	// Dir is the data directory, which is made if it is missing.
	Dir string
	// FS holds Dir. Nil means the disk; vfs.NewMem() keeps everything in memory.
	FS vfs.FS
	// Memory is the budget in bytes that storage and the server share. Zero means storage's default.
	Memory int64
	Sync   storage.SyncMode

	// TestClock makes time stand still until ADVANCE CLOCK.
	TestClock bool
	// Wall reads the wall clock. Nil means time.Now.
	Wall func() time.Time

	// LikeCassandra is nil unless the node keeps Cassandra's limits.
	LikeCassandra *plan.Limits
	// Advertise is the address that drivers are told. Where its address or its port is zero, each
	// client is told the one that it connected to.
	Advertise netip.AddrPort

	// Logger may be nil.
	Logger *slog.Logger
}

// Node is an open database. It is safe for concurrent use.
type Node struct {
	engine  *storage.Engine
	backend *query.Backend
	server  *server.Server
	close   func() error
}

// Open opens the data directory and recovers what is in it.
func Open(config Config) (*Node, error) {
	if config.FS == nil {
		config.FS = vfs.Default
	}
	if config.Logger == nil {
		config.Logger = slog.New(slog.DiscardHandler)
	}
	config.Memory = cmp.Or(config.Memory, storage.DefaultMemory)
	engine, err := storage.Open(storage.Options{
		Dir:       config.Dir,
		FS:        config.FS,
		Memory:    config.Memory,
		Sync:      config.Sync,
		TestClock: config.TestClock,
		Wall:      config.Wall,
		Logger:    config.Logger,
	})
	if err != nil {
		return nil, err
	}
	b, err := query.New(engine, query.Options{LikeCassandra: config.LikeCassandra, Advertise: config.Advertise})
	if err != nil {
		return nil, errors.Join(err, engine.Close())
	}
	s := server.New(b, serverOptions(config))
	closeAll := func() error { return errors.Join(s.Close(), engine.Close()) }
	return &Node{engine: engine, backend: b, server: s, close: sync.OnceValue(closeAll)}, nil
}

// serverOptions gives the server nine of the twelve 32nds of the budget that storage leaves.
func serverOptions(config Config) server.Options {
	share := func(divisor int64) int { return int(min(config.Memory/divisor, math.MaxInt)) }
	return server.Options{
		Logger:        config.Logger,
		RequestBytes:  share(8),
		BufferBytes:   share(16),
		ResultBytes:   share(16),
		PreparedBytes: share(32),
		// An idle connection costs some 16 KiB, mostly of stack, and its buffers have a least size.
		MaxConnections: share(100 << 10),
	}
}

// Now returns the time by which data expires.
func (n *Node) Now() time.Time { return n.engine.Clock().Now().Time() }

// Server runs statements for callers in this process, who must be done before Close.
func (n *Node) Server() *server.Server { return n.server }

// Backend runs statements without a connection. Its users must be done before Close.
func (n *Node) Backend() backend.Backend { return n.backend }

// Serve accepts clients on l, which it closes. It returns nil after Shutdown or Close.
func (n *Node) Serve(l net.Listener) error {
	if err := n.server.Serve(l); !errors.Is(err, server.ErrClosed) {
		return err
	}
	return nil
}

// Shutdown stops reading requests, and waits until those already read are answered or ctx ends.
// Close must follow.
func (n *Node) Shutdown(ctx context.Context) error { return n.server.Shutdown(ctx) }

// Close drops any connections and closes storage. It may be called again.
func (n *Node) Close() error { return n.close() }
