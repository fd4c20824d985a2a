package write

import (
	"slices"

	"github.com/ebbdb/ebb/internal/backend"
	"github.com/ebbdb/ebb/internal/cql"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/policy"
	"github.com/ebbdb/ebb/internal/query/layout"
	"github.com/ebbdb/ebb/internal/query/plan"
	"github.com/ebbdb/ebb/internal/query/restrict"
	"github.com/ebbdb/ebb/internal/query/term"
	"github.com/ebbdb/ebb/internal/schema"
)

// verb is the kind of a modification.
type verb uint8

const (
	inserts verb = iota
	updates
	deletes
)

// modification is the plan of one INSERT, UPDATE or DELETE. It is immutable.
type modification struct {
	verb  verb
	table *plan.Table
	using using
	json  *jsonRow // nil unless INSERT JSON
	where *restrict.Restrictions

	regular, static []operation
	guard           guard

	// reads is set if an operation depends on what is stored, as l[0] = v does.
	reads bool
	// spells is set if rows need a layout.Spelling.
	spells bool
	// applied describes the result of a conditional write that shows no row.
	applied *backend.Columns

	rules policy.Rules
	// fillsRow is set for an INSERT of every regular column.
	fillsRow bool
	// The statement is at a position among those of its origin.
	origin   *origin
	position int
}

// planner builds a modification.
type planner struct {
	*modification
	scope *term.Scope
}

func newPlanner(env *plan.Env, scope *term.Scope, v verb, name cql.Name, u cql.Using) (planner, error) {
	table, err := env.Table(name.Keyspace, name.Name)
	if err != nil {
		return planner{}, err
	}
	t := table.Schema
	if table.Store == nil {
		return planner{}, cqlerr.Invalidf("Modification is not supported by table %s", t)
	}
	p := planner{
		modification: &modification{verb: v, table: table, spells: layout.NeedsSpelling(t), applied: resultColumns(t, nil)},
		scope:        scope.In(t.Keyspace),
	}
	p.rules = policy.For(t)
	p.using, err = prepareUsing(p.scope, t.Keyspace, t.Name, u)
	return p, err
}

func prepareInsert(env *plan.Env, scope *term.Scope, s *cql.Insert) (*modification, error) {
	p, err := newPlanner(env, scope, inserts, s.Table, s.Using)
	if err != nil {
		return nil, err
	}
	if s.IfNotExists {
		p.guard.kind = ifNotExists
	}
	names, values := s.Columns, s.Values
	switch {
	case p.table.Schema.IsCounter():
		err = cqlerr.Invalidf("INSERT statements are not allowed on counter tables, use UPDATE instead")
	case s.JSON != nil:
		names, values, err = p.prepareJSON(s)
	case len(names) != len(values):
		err = cqlerr.Invalidf("Unmatched column names/values")
	case len(slices.Compact(slices.Sorted(slices.Values(names)))) != len(names):
		err = cqlerr.Invalidf("The column names contains duplicates")
	}
	if err != nil {
		return nil, err
	}
	return p.insert(names, values)
}

// insert plans the values of key columns as a WHERE clause, and the others as assignments.
func (p planner) insert(names []string, values []cql.Term) (*modification, error) {
	var where cql.Where
	namesRow := false
	for i, name := range names {
		c, err := p.table.Schema.LookupColumn(name)
		if err != nil {
			return nil, err
		}
		namesRow = namesRow || c.Kind == schema.Clustering
		if c.IsPrimaryKey() {
			where.Relations = append(where.Relations, cql.Relation{Column: name, Operator: cql.Equal, Value: values[i]})
		} else if err := p.addOperation(p.prepareAssignment(c, cql.Assignment{Kind: cql.SetValue, Value: values[i]})); err != nil {
			return nil, err
		}
	}
	p.fillsRow = len(p.regular) == len(p.table.Schema.Regular)
	return p.finish(where, restrict.Options{Kind: restrict.Update, OnlyStatic: !namesRow && p.onlyStatic()})
}

func prepareUpdate(env *plan.Env, scope *term.Scope, s *cql.Update) (*modification, error) {
	p, err := newPlanner(env, scope, updates, s.Table, s.Using)
	if err != nil {
		return nil, err
	}
	if err := p.prepareGuard(s.IfExists, s.Conditions); err != nil {
		return nil, err
	}
	for _, a := range s.Assignments {
		c, err := p.nonKeyColumn(a.Column, "PRIMARY KEY part %s found in SET part")
		if err != nil {
			return nil, err
		}
		if err := p.addOperation(p.prepareAssignment(c, a)); err != nil {
			return nil, err
		}
	}
	return p.finish(s.Where, restrict.Options{Kind: restrict.Update, OnlyStatic: p.onlyStatic()})
}

func prepareDelete(env *plan.Env, scope *term.Scope, s *cql.Delete) (*modification, error) {
	p, err := newPlanner(env, scope, deletes, s.Table, s.Using)
	if err != nil {
		return nil, err
	}
	if err := p.prepareGuard(s.IfExists, s.Conditions); err != nil {
		return nil, err
	}
	for _, target := range s.Targets {
		c, err := p.nonKeyColumn(target.Column, "Invalid identifier %s for deletion (should not be a PRIMARY KEY part)")
		if err != nil {
			return nil, err
		}
		if err := p.addOperation(p.prepareDeletion(c, target)); err != nil {
			return nil, err
		}
	}
	m, err := p.finish(s.Where, restrict.Options{Kind: restrict.Delete, OnlyStatic: p.onlyStatic()})
	if err != nil || !m.isConditional() || m.where.NamesRows() || m.onlyStatic() {
		return m, err
	}
	const refusal = "DELETE statements must restrict all PRIMARY KEY columns with equality relations in order to %s non static columns"
	if len(m.regular) > 0 || m.deletesRows() {
		return nil, cqlerr.Invalidf(refusal, "delete")
	}
	return nil, cqlerr.Invalidf(refusal, "use IF condition on")
}

func (p planner) nonKeyColumn(name, refusal string) (*schema.Column, error) {
	c, err := p.table.Schema.LookupColumn(name)
	if err == nil && c.IsPrimaryKey() {
		return nil, cqlerr.Invalidf(refusal, name)
	}
	return c, err
}

func (p planner) addOperation(op operation, err error) error {
	if err != nil {
		return err
	}
	if op.column.Kind == schema.Static {
		p.static = append(p.static, op)
	} else {
		p.regular = append(p.regular, op)
	}
	p.reads = p.reads || op.reads
	return nil
}

func (p planner) finish(where cql.Where, options restrict.Options) (_ *modification, err error) {
	switch p.where, err = restrict.Analyze(p.scope, p.table.Schema, where, options); {
	case err != nil:
		return nil, err
	case p.isConditional() && p.table.Schema.IsCounter():
		return nil, cqlerr.Invalidf("Conditional updates are not supported on counter tables")
	case p.isConditional() && p.using.timestamp != nil:
		return nil, conditionalTimestamp()
	}
	return p.modification, nil
}

func conditionalTimestamp() error {
	return cqlerr.Invalidf("Cannot provide custom timestamp for conditional updates")
}

// checkUsing is apart from planning because a batch's own refusals come before it.
func (m *modification) checkUsing() error {
	switch counter := m.table.Schema.IsCounter(); {
	case counter && m.using.timestamp != nil:
		return cqlerr.Invalidf("Cannot provide custom timestamp for counter updates")
	case counter && m.using.ttl != nil:
		return cqlerr.Invalidf("Cannot provide custom TTL for counter updates")
	case m.using.ttl != nil && m.writesRows():
		return m.rules.CheckUsingTTL()
	}
	return nil
}

func (m *modification) isConditional() bool { return m.guard.kind != unconditional }

// deletesRows reports a DELETE that names no columns.
func (m *modification) deletesRows() bool {
	return m.verb == deletes && len(m.regular) == 0 && len(m.static) == 0
}

// writesRows reports that an INSERT or UPDATE writes more than static columns.
func (m *modification) writesRows() bool {
	return len(m.regular) > 0 || m.verb == inserts && m.addressesRows()
}

// onlyStatic reports that the statement neither writes nor tests anything but static columns.
func (m *modification) onlyStatic() bool {
	return len(m.static) > 0 && len(m.regular) == 0 && len(m.guard.regular) == 0
}

// addressesRows reports that the WHERE clause goes further than partitions with many rows.
func (m *modification) addressesRows() bool {
	return len(m.table.Schema.Clustering) == 0 || m.where.HasClustering()
}

// namesOnePlace reports that the statement touches one row, range or partition.
func (m *modification) namesOnePlace() bool { return !m.where.KeyHasIn() && !m.where.ClusteringHasIn() }
