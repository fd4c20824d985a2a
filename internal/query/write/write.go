// Package write plans and runs INSERT, UPDATE, DELETE and batches of them.
//
// Every write, be it one statement or a batch, takes the same course (see execution.run): bind the
// keys, lock their partitions, test any conditions, turn operations into cells, settle each row's
// cells, and apply them as one mutation. A table's retention rules, which package policy holds, see
// each statement's cells as they are made and each row's as they are settled.
package write

import (
	"fmt"

	"github.com/ebbdb/ebb/internal/backend"
	"github.com/ebbdb/ebb/internal/cql"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/query/index"
	"github.com/ebbdb/ebb/internal/query/plan"
	"github.com/ebbdb/ebb/internal/query/term"
)

// Prepare plans a *cql.Insert, *cql.Update, *cql.Delete or *cql.Batch, given with its text.
func Prepare(env *plan.Env, indexes *index.Manager, parsed cql.Statement, text string) (backend.Statement, error) {
	scope := term.NewScope(env, env.Keyspace)
	p := prepared{env: env, indexes: indexes}
	if b, ok := parsed.(*cql.Batch); ok {
		return prepareBatch(p, scope, b, &origin{text: text})
	}
	m, err := prepareModification(env, scope, parsed)
	if err != nil {
		return nil, err
	}
	if err := m.checkUsing(); err != nil {
		return nil, err
	}
	m.origin = &origin{text: text}
	p.signature, p.quick = scope.Signature(m.table.Schema), m.namesOnePlace()
	return &statement{prepared: p, modification: m}, nil
}

func prepareModification(env *plan.Env, scope *term.Scope, parsed cql.Statement) (*modification, error) {
	switch s := parsed.(type) {
	case *cql.Insert:
		return prepareInsert(env, scope, s)
	case *cql.Update:
		return prepareUpdate(env, scope, s)
	case *cql.Delete:
		return prepareDelete(env, scope, s)
	}
	return nil, fmt.Errorf("%T is not a write", parsed)
}

// prepared is what the plans of statements and of batches have in common.
type prepared struct {
	env       *plan.Env
	indexes   *index.Manager
	signature *backend.Signature
	quick     bool
}

func (p *prepared) Signature() *backend.Signature { return p.signature }

func (p *prepared) Stale() bool { return p.env.Catalog.Stale() }

func (p *prepared) Quick() bool { return p.quick }

// statement is a modification that stands alone.
type statement struct {
	prepared
	modification *modification
}

func (s *statement) Execute(req *backend.Request, res *backend.Result) error {
	x := begin(s.env, s.indexes, req, res)
	defer x.end()
	if err := x.call.CheckValues(s.signature); err != nil {
		return err
	}
	x.add(s.modification, req.Values)
	return x.run()
}

// checkConsistency refuses a level that Cassandra would. All others mean the same on one node.
func (x *execution) checkConsistency() error {
	req := x.call.Request
	switch level := req.Consistency; {
	case x.conditional && !req.SerialConsistency.IsSerial():
		return cqlerr.Invalidf("Invalid consistency for conditional update. Must be one of SERIAL or LOCAL_SERIAL")
	case x.conditional && level.IsSerial():
		return cqlerr.Invalidf("%s is not supported as conditional update commit consistency. Use ANY if you mean "+
			`"make sure it is accepted but I don't care how many replicas commit it for non-SERIAL reads"`, level)
	case x.conditional:
		return nil
	case x.reads && level == backend.Any:
		return cqlerr.Invalidf("Write operation require a read but consistency %s is not supported on reads", level)
	case x.isBatch: // Cassandra checks no further
		return nil
	case x.counter && level == backend.Any:
		return cqlerr.Invalidf("Consistency level ANY is not yet supported for counter table %s", x.steps[0].table.Schema.Name)
	case x.counter && level.IsSerial():
		return cqlerr.Invalidf("Counter operations are inherently non-serializable")
	case level.IsSerial():
		return cqlerr.Invalidf("You must use conditional updates for serializable writes")
	}
	return nil
}
