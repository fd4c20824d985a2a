// Package system defines the system keyspaces and makes the rows of their tables.
//
// Nothing here is stored. A table's rows are loaded into a table in memory when it is queried, and
// the ordinary SELECT path reads them, so all of CQL works on them. The files in keyspaces/ define
// the tables; those that Cassandra has too have exactly its columns.
package system

import (
	"embed"
	"fmt"
	"net/netip"
	"sync"

	"github.com/ebbdb/ebb/internal/backend"
	"github.com/ebbdb/ebb/internal/policy"
	"github.com/ebbdb/ebb/internal/schema"
	"github.com/ebbdb/ebb/internal/schema/ddl"
	"github.com/ebbdb/ebb/internal/storage"
)

//go:embed keyspaces/*.cql
var definitions embed.FS

// source says where the rows of a table come from.
type source struct {
	// fill adds the rows. It is nil for a table that is always empty.
	fill func(*loader)
	// live is set if the rows depend on more than the schema, and so cannot be cached.
	live bool
}

// keyspace is a system keyspace and the sources of its tables, by name.
type keyspace struct {
	name    string
	kind    schema.KeyspaceKind
	sources map[string]source
}

// Tables serves the system tables of one node. It is safe for concurrent use.
type Tables struct {
	keyspaces []*schema.Keyspace
	sources   map[*schema.Table]source

	mu        sync.Mutex
	cachedFor *schema.Catalog
	cache     map[*schema.Table]*storage.Table
}

// New defines the system tables of the node that has an engine and a ledger, and advertises an address.
func New(engine *storage.Engine, ledger *policy.Ledger, advertise netip.AddrPort) (*Tables, error) {
	s := &Tables{sources: map[*schema.Table]source{}}
	for _, ks := range []keyspace{
		nodeKeyspace(engine, advertise), schemaKeyspace(), virtualSchemaKeyspace(), viewsKeyspace(engine), ebbKeyspace(engine, ledger),
	} {
		if err := s.define(ks); err != nil {
			return nil, fmt.Errorf("keyspace %s: %w", ks.name, err)
		}
	}
	return s, nil
}

func (s *Tables) define(ks keyspace) error {
	script, err := definitions.ReadFile("keyspaces/" + ks.name + ".cql")
	if err != nil {
		return err
	}
	defined, err := ddl.SystemKeyspace(ks.name, ks.kind, string(script))
	if err != nil {
		return err
	}
	s.keyspaces = append(s.keyspaces, defined)
	for _, t := range defined.Tables {
		s.sources[t] = ks.sources[t.Name]
	}
	return nil
}

// Keyspaces returns the definitions, which belong in every catalog.
func (s *Tables) Keyspaces() []*schema.Keyspace { return s.keyspaces }

// Has reports whether t is a system table.
func (s *Tables) Has(t *schema.Table) bool {
	_, ok := s.sources[t]
	return ok
}

// Rows returns the rows of a system table as a client, which may be nil, sees them in a catalog.
func (s *Tables) Rows(t *schema.Table, catalog *schema.Catalog, client *backend.Client) *storage.Table {
	from := s.sources[t]
	if from.live {
		return from.load(t, catalog, client)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.cachedFor != catalog {
		s.cachedFor, s.cache = catalog, map[*schema.Table]*storage.Table{}
	}
	if s.cache[t] == nil {
		s.cache[t] = from.load(t, catalog, nil)
	}
	return s.cache[t]
}

func (from source) load(t *schema.Table, catalog *schema.Catalog, client *backend.Client) *storage.Table {
	l := &loader{catalog: catalog, client: client, table: t, store: storage.NewVirtualTable()}
	if from.fill != nil {
		from.fill(l)
	}
	return l.store
}
