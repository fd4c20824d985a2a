// Package query is the back end that runs statements on local storage.
//
// It parses a statement and hands it to its planner: package read for SELECT, and package write
// for INSERT, UPDATE, DELETE and BATCH. It runs the rest itself, and owns the current schema.
package query

import (
	"fmt"
	"math"
	"net/netip"
	"sync"
	"sync/atomic"

	"github.com/ebbdb/ebb/internal/backend"
	"github.com/ebbdb/ebb/internal/cql"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/policy"
	"github.com/ebbdb/ebb/internal/query/index"
	"github.com/ebbdb/ebb/internal/query/plan"
	"github.com/ebbdb/ebb/internal/query/read"
	"github.com/ebbdb/ebb/internal/query/system"
	"github.com/ebbdb/ebb/internal/query/write"
	"github.com/ebbdb/ebb/internal/schema"
	"github.com/ebbdb/ebb/internal/storage"
)

// Options configures a Backend. The zero value is usable.
type Options struct {
	// LikeCassandra is nil unless Cassandra's limits apply.
	LikeCassandra *plan.Limits
	// Advertise is the node's address in system.local. Where its address or its port is zero, each
	// client sees the one that it connected to.
	Advertise netip.AddrPort
}

// Backend implements backend.Backend.
type Backend struct {
	engine        *storage.Engine
	indexes       *index.Manager
	system        *system.Tables
	ledger        *policy.Ledger
	likeCassandra *plan.Limits

	// schemaMu orders schema changes and truncations. No read or write takes it.
	schemaMu sync.Mutex
	catalog  atomic.Pointer[schema.Catalog]
}

// New loads the schema that is stored in engine, which stays the caller's to close.
func New(engine *storage.Engine, opts Options) (*Backend, error) {
	ledger := new(policy.Ledger)
	tables, err := system.New(engine, ledger, opts.Advertise)
	if err != nil {
		return nil, fmt.Errorf("define the system tables: %w", err)
	}
	catalog, err := schema.Decode(engine.Catalog(), tables.Keyspaces()...)
	if err != nil {
		return nil, fmt.Errorf("load the schema: %w", err)
	}
	b := &Backend{engine: engine, indexes: index.NewManager(engine), system: tables, ledger: ledger, likeCassandra: opts.LikeCassandra}
	// Storing it again drops any index that a crash left half built, and applies the options.
	if err := b.install(catalog); err != nil {
		return nil, err
	}
	b.recallTTLs(catalog)
	return b, nil
}

// recallTTLs finds the tables that took a write with a TTL before this start, by what is left of it.
func (b *Backend) recallTTLs(catalog *schema.Catalog) {
	for _, ks := range catalog.Keyspaces {
		for _, t := range ks.Tables {
			if store := b.engine.Table(storage.TableID(t.StorageID)); store != nil && store.HasExpiring() {
				b.ledger.Tally(t).SawTTL()
			}
		}
	}
}

// Prepare implements backend.Backend.
func (b *Backend) Prepare(keyspace, text string) (backend.Statement, error) {
	parsed, err := cql.Parse(text)
	if err != nil {
		return nil, err
	}
	if n := len(parsed.Markers); n > math.MaxUint16 {
		return nil, cqlerr.Invalidf("Too many markers(?). %d markers exceed the allowed maximum of %d", n, math.MaxUint16)
	}
	switch s := parsed.Statement.(type) {
	case *cql.Select:
		p := b.newPlanned(keyspace)
		return p.with(read.Prepare(&p.env, b.indexes, s))
	case *cql.Insert, *cql.Update, *cql.Delete, *cql.Batch:
		p := b.newPlanned(keyspace)
		return p.with(write.Prepare(&p.env, b.indexes, s, text))
	}
	return &command{backend: b, keyspace: keyspace, statement: parsed.Statement}, nil
}

// Batch implements backend.Backend.
func (b *Backend) Batch(kind backend.BatchKind, entries []backend.BatchEntry, req *backend.Request, res *backend.Result) error {
	plans := make([]backend.BatchEntry, len(entries))
	for i, entry := range entries {
		if p, ok := entry.Statement.(*planned); ok {
			entry.Statement = p.Statement
		}
		plans[i] = entry
	}
	return clientError(write.Batch(&b.newPlanned("").env, b.indexes, kind, plans, req, res))
}

// Durable implements backend.Backend.
func (b *Backend) Durable() backend.Position { return backend.Position(b.engine.Durable()) }

// WaitDurable implements backend.Backend.
func (b *Backend) WaitDurable(p backend.Position) error {
	return clientError(b.engine.WaitDurable(storage.Position(p)))
}
