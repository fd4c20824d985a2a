// Package read plans and runs SELECT.
//
// An execution is a pipeline of two stages. A scan walks the partitions and slices that the WHERE
// clause names and filters their rows. A page takes each row that passes, groups it, applies the
// limits and writes the result, and tells the scan when it has had enough of a partition or of all.
package read

import (
	"cmp"
	"slices"

	"github.com/ebbdb/ebb/internal/backend"
	"github.com/ebbdb/ebb/internal/cql"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/query/index"
	"github.com/ebbdb/ebb/internal/query/plan"
	"github.com/ebbdb/ebb/internal/query/restrict"
	"github.com/ebbdb/ebb/internal/query/selection"
	"github.com/ebbdb/ebb/internal/query/term"
	"github.com/ebbdb/ebb/internal/schema"
	"github.com/ebbdb/ebb/internal/types"
)

// statement is a prepared SELECT.
type statement struct {
	env       *plan.Env
	indexes   *index.Manager
	table     *plan.Table
	syntax    *cql.Select
	signature *backend.Signature

	where     *restrict.Restrictions
	selection *selection.Selection
	// grouping is nil unless the statement aggregates or has GROUP BY.
	grouping *grouping
	ordering ordering
	// Either limit may be nil.
	limit, perPartitionLimit term.Term

	// readsStatic says that the static row can affect the result, unless only through a filter.
	readsStatic bool
	// warning goes with every result, if it is not empty.
	warning string
}

// Prepare plans a SELECT. It makes Cassandra's checks in Cassandra's order.
func Prepare(env *plan.Env, indexes *index.Manager, syntax *cql.Select) (backend.Statement, error) {
	table, err := env.Table(syntax.Table.Keyspace, syntax.Table.Name)
	if err != nil {
		return nil, err
	}
	s := &statement{env: env, indexes: indexes, table: table, syntax: syntax}
	p := &selection.Planner{Catalog: env.Catalog, Scope: term.NewScope(env, table.Schema.Keyspace), Table: table.Schema}
	if err := s.prepareClauses(p); err != nil {
		return nil, err
	}
	if s.limit, err = prepareLimit(p, syntax.Limit, "[limit]"); err != nil {
		return nil, err
	}
	if s.perPartitionLimit, err = prepareLimit(p, syntax.PerPartitionLimit, "[per_partition_limit]"); err != nil {
		return nil, err
	}
	s.signature = p.Scope.Signature(table.Schema)
	s.signature.Result = s.selection.Columns
	s.warning = s.aggregationWarning()
	return s, nil
}

func (s *statement) prepareClauses(p *selection.Planner) error {
	// Cassandra looks at the selectors before WHERE only to see whether all are static.
	var selected []*schema.Column
	clause, unresolved := p.Resolve(s.syntax.Selectors)
	if unresolved == nil {
		selected = clause.Columns()
	} else if len(p.Table.Static) > 0 {
		return unresolved
	}
	orderBy, err := resolveOrderBy(p.Table, s.syntax.OrderBy)
	if err != nil {
		return err
	}
	if err := cmp.Or(s.prepareWhere(p, selected), unresolved); err != nil {
		return err
	}
	grouped := len(s.syntax.GroupBy) > 0 || clause.Aggregate() != nil
	if s.selection, err = p.Compile(clause, selection.Options{Grouped: grouped, JSON: s.syntax.JSON}); err != nil {
		return err
	}
	if s.syntax.Distinct {
		if err := s.checkDistinct(selected, orderBy); err != nil {
			return err
		}
	}
	if grouped {
		if s.grouping, err = s.prepareGrouping(p); err != nil {
			return err
		}
	}
	if s.ordering, err = s.prepareOrdering(orderBy); err != nil {
		return err
	}
	return s.where.CheckFiltering()
}

func (s *statement) prepareWhere(p *selection.Planner, selected []*schema.Column) (err error) {
	selects := func(kind schema.ColumnKind) bool {
		return slices.ContainsFunc(selected, func(c *schema.Column) bool { return c.Kind == kind })
	}
	static := selects(schema.Static)
	s.where, err = restrict.Analyze(p.Scope, p.Table, s.syntax.Where, restrict.Options{
		Kind:           restrict.Select,
		OnlyStatic:     static && !selects(schema.Clustering) && !selects(schema.Regular),
		AllowFiltering: s.syntax.AllowFiltering || s.filtersFreely(),
	})
	if err != nil {
		return err
	}
	s.readsStatic = static || len(p.Table.Static) > 0 && s.where.WholePartitions()
	return nil
}

// filtersFreely reports whether the table needs no ALLOW FILTERING, as Cassandra's virtual tables do
// not. The keyspaces named here are stored there, and follow the rules of any other.
func (s *statement) filtersFreely() bool {
	switch s.table.Schema.Keyspace {
	case "system", "system_schema", "system_auth", "system_distributed", "system_traces":
		return false
	}
	return s.table.Virtual != nil
}

func (s *statement) checkDistinct(selected []*schema.Column, orderBy []orderedColumn) error {
	if s.syntax.PerPartitionLimit != nil {
		return cqlerr.Invalidf("PER PARTITION LIMIT is not allowed with SELECT DISTINCT queries")
	}
	if s.where.HasClustering() || s.where.HasRegular() {
		return cqlerr.Invalidf("SELECT DISTINCT with WHERE clause only supports restriction by partition key and/or static columns.")
	}
	if s.where.KeyHasIn() {
		for _, o := range orderBy {
			selected = append(selected, o.column)
		}
	}
	for _, c := range selected {
		if c.Kind != schema.PartitionKey && c.Kind != schema.Static {
			return cqlerr.Invalidf("SELECT DISTINCT queries must only request partition key columns and/or static columns (not %s)", c)
		}
	}
	for _, c := range s.table.Schema.PartitionKey {
		if s.where.IsKeyRange() && !slices.Contains(selected, c) {
			return cqlerr.Invalidf("SELECT DISTINCT queries must request all the partition key columns (missing %s)", c)
		}
	}
	return nil
}

func prepareLimit(p *selection.Planner, limit cql.Term, name string) (term.Term, error) {
	if limit == nil {
		return nil, nil
	}
	return p.Scope.Prepare(limit, term.NewReceiver(p.Table.Keyspace, p.Table.Name, name, types.Int))
}

func (s *statement) aggregationWarning() string {
	onPartitionKey := func(r cql.Relation) bool {
		return r.Kind == cql.Token || r.Kind == cql.SingleColumn && s.table.Schema.Column(r.Column).Kind == schema.PartitionKey
	}
	switch {
	case s.grouping == nil:
		return ""
	case !slices.ContainsFunc(s.syntax.Where.Relations, onPartitionKey):
		return "Aggregation query used without partition key"
	case s.where.KeyHasIn():
		return "Aggregation query used on multiple partition keys (IN restriction)"
	}
	return ""
}

func (s *statement) Signature() *backend.Signature { return s.signature }

func (s *statement) Stale() bool { return s.env.Catalog.Stale() }

func (s *statement) Quick() bool {
	return !s.where.IsKeyRange() && !s.where.KeyHasIn() && !s.where.HasFilter() && s.grouping == nil
}
