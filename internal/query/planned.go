package query

import (
	"sync/atomic"

	"github.com/ebbdb/ebb/internal/backend"
	"github.com/ebbdb/ebb/internal/cql"
	"github.com/ebbdb/ebb/internal/query/plan"
	"github.com/ebbdb/ebb/internal/schema"
	"github.com/ebbdb/ebb/internal/storage"
	"github.com/ebbdb/ebb/internal/types"
)

// planned is a read or a write, with the world in which it was planned.
type planned struct {
	backend.Statement
	env  plan.Env
	view view
}

func (b *Backend) newPlanned(keyspace string) *planned {
	p := &planned{view: view{backend: b}}
	p.view.catalog.Store(b.catalog.Load())
	p.env = plan.Env{Keyspace: keyspace, Catalog: &p.view, Engine: b.engine, LikeCassandra: b.likeCassandra}
	return p
}

// with completes p with what a planner returned.
func (p *planned) with(statement backend.Statement, err error) (backend.Statement, error) {
	if err != nil {
		return nil, err
	}
	p.Statement = statement
	return p, nil
}

func (p *planned) Execute(req *backend.Request, res *backend.Result) error {
	return clientError(p.Statement.Execute(req, res))
}

// view is the schema as one statement sees it. It remembers what the planner looked up, so that
// the plan outlives every change to anything else.
type view struct {
	backend *Backend
	// catalog is the latest in which all the tables and types below are known to be unchanged.
	catalog atomic.Pointer[schema.Catalog]
	tables  []*plan.Table
	types   []*types.Type // user types named by the statement itself, as in a type hint
}

func (v *view) Table(keyspace, name string) (*plan.Table, error) {
	definition, err := v.catalog.Load().LookupTable(keyspace, name)
	if err != nil {
		return nil, err
	}
	for _, t := range v.tables {
		if t.Schema == definition {
			return t, nil
		}
	}
	t := &plan.Table{Schema: definition}
	if v.backend.system.Has(definition) {
		t.Virtual = func(req *backend.Request) (*storage.Table, error) {
			return v.backend.system.Rows(definition, v.backend.catalog.Load(), req.Client), nil
		}
	} else if t.Store, err = v.backend.storeOf(definition); err != nil {
		return nil, err
	} else {
		t.Tally = v.backend.ledger.Tally(definition)
	}
	v.tables = append(v.tables, t)
	return t, nil
}

func (v *view) Type(keyspace string, spelled *cql.Type) (*types.Type, error) {
	catalog := v.catalog.Load()
	ks, err := catalog.LookupKeyspace(keyspace)
	if err != nil {
		return nil, err
	}
	t, err := schema.ResolveType(ks, spelled)
	if err != nil {
		return nil, err
	}
	for _, user := range ks.Types {
		if t.ReferencesUserType(user.Name) {
			v.types = append(v.types, user)
		}
	}
	return t, nil
}

func (v *view) Stale() bool {
	current := v.backend.catalog.Load()
	if current == v.catalog.Load() {
		return false
	}
	for _, t := range v.tables {
		if !current.Holds(t.Schema) {
			return true
		}
	}
	for _, t := range v.types {
		if ks := current.Keyspace(t.Keyspace); ks == nil || ks.Type(t.Name) != t {
			return true
		}
	}
	v.catalog.Store(current)
	return false
}
