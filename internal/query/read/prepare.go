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

	// selectsStatic says that a static column is selected, and showsStatic that a partition with
	// nothing but a static row gives a row of the result.
	selectsStatic, showsStatic bool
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
	p.LikeCassandra = env.LikeCassandra != nil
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
	clause, unresolved := p.Resolve(s.syntax.Selectors)
	selected := clause.Columns()
	// Before WHERE, Cassandra resolves no more selectors than it takes to see whether all are static.
	if unresolved != nil && len(p.Table.Static) > 0 && (!anyOfKind(selected, schema.Static) || onlyStatic(selected)) {
		return unresolved
	}
	orderBy, err := resolveOrderBy(p.Table, s.syntax.OrderBy)
	if err != nil {
		return err
	}
	if err := s.prepareWhere(p, clause); err != nil {
		return err
	}
	grouped := len(s.syntax.GroupBy) > 0 || clause.Aggregate() != nil
	s.selection, err = p.Compile(clause, selection.Options{Grouped: grouped, JSON: s.syntax.JSON})
	if err := cmp.Or(err, unresolved); err != nil {
		return err
	}
	if s.syntax.Distinct {
		if err := s.checkDistinct(clause, orderBy); err != nil {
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

func anyOfKind(columns []*schema.Column, kind schema.ColumnKind) bool {
	return slices.ContainsFunc(columns, func(c *schema.Column) bool { return c.Kind == kind })
}

// onlyStatic reports whether there are static columns, and beside them only the partition key.
func onlyStatic(columns []*schema.Column) bool {
	return anyOfKind(columns, schema.Static) && !anyOfKind(columns, schema.Clustering) && !anyOfKind(columns, schema.Regular)
}

func (s *statement) prepareWhere(p *selection.Planner, clause *selection.Clause) (err error) {
	selected := clause.Columns()
	s.where, err = restrict.Analyze(p.Scope, p.Table, s.syntax.Where, restrict.Options{
		Kind:           restrict.Select,
		OnlyStatic:     onlyStatic(selected) && clause.MarkerCall() == "",
		AllowFiltering: s.syntax.AllowFiltering || s.filtersFreely(),
	})
	if err != nil {
		return err
	}
	s.selectsStatic, s.showsStatic = anyOfKind(selected, schema.Static), len(p.Table.Static) > 0 && s.where.WholePartitions()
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

func (s *statement) checkDistinct(clause *selection.Clause, orderBy []orderedColumn) error {
	const notOfPartition = "SELECT DISTINCT queries must only request partition key columns and/or static columns (not %s)"
	selected := clause.Columns()
	if call := clause.MarkerCall(); call != "" {
		return cqlerr.Invalidf(notOfPartition, call)
	}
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
			return cqlerr.Invalidf(notOfPartition, c)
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
