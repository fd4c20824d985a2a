// Package plan holds what the planners of reads and writes are given: an Env while they prepare a
// statement, and a Call each time that they run it.
package plan

import (
	"github.com/ebbdb/ebb/internal/backend"
	"github.com/ebbdb/ebb/internal/cql"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/policy"
	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/schema"
	"github.com/ebbdb/ebb/internal/storage"
	"github.com/ebbdb/ebb/internal/types"
)

// Env is the world in which a statement is prepared. It is immutable, and a plan may keep it.
type Env struct {
	// Keyspace is where names without one resolve. It may be empty.
	Keyspace string
	Catalog  Catalog
	Engine   *storage.Engine
	// LikeCassandra is nil unless the server keeps Cassandra's limits.
	LikeCassandra *Limits
}

// Catalog is one version of the schema, joined to storage. Its errors are fit for clients.
type Catalog interface {
	// Table finds a table in a keyspace, which is not empty.
	Table(keyspace, name string) (*Table, error)
	// Type resolves a type as a statement spells it, with the user types of a keyspace.
	Type(keyspace string, spelled *cql.Type) (*types.Type, error)
	// Stale reports that a later version exists. It is called before every execution.
	Stale() bool
}

// Table is a table's definition and its data.
type Table struct {
	Schema *schema.Table
	// Store holds the rows. It is nil for a system table.
	Store *storage.Table
	// Tally counts the writes that go against retention. It is nil for a system table.
	Tally *policy.Tally
	// Virtual builds the rows of a system table for one request. It is nil for any other.
	Virtual func(*backend.Request) (*storage.Table, error)
}

// Table finds a table by the name in a statement, whose keyspace may be empty.
func (e *Env) Table(keyspace, name string) (*Table, error) {
	if keyspace == "" {
		keyspace = e.Keyspace
	}
	if keyspace == "" {
		return nil, cqlerr.Invalidf("No keyspace has been specified. USE a keyspace, or explicitly specify keyspace.tablename")
	}
	return e.Catalog.Table(keyspace, name)
}

// Limits are the settings of --like-cassandra.
type Limits struct {
	TombstoneWarnThreshold    int
	TombstoneFailureThreshold int
	// MaxExpiry is the largest expiry that a write may have: MaxExpiry2038 or MaxExpiry2106.
	MaxExpiry      row.Time
	OverflowPolicy OverflowPolicy
}

// The largest expiry of Cassandra 4's file format, and that of Cassandra 5's.
const (
	MaxExpiry2038 row.Time = 2147483646
	MaxExpiry2106 row.Time = 4294967293
)

// OverflowPolicy says what becomes of a write that would expire after Limits.MaxExpiry.
type OverflowPolicy uint8

// The overflow policies.
const (
	// Reject refuses the write.
	Reject OverflowPolicy = iota
	// Cap makes it expire at the limit, and warns the client.
	Cap
	// CapNoWarn makes it expire at the limit.
	CapNoWarn
)
