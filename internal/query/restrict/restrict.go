// Package restrict owns the WHERE clause. When a statement is prepared, it decides whether
// Cassandra would accept the clause, and which part of the read or write each relation shapes. When
// the statement runs, it turns the bound values into partitions, rows, slices and a filter.
package restrict

import (
	"slices"

	"github.com/ebbdb/ebb/internal/cql"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/query/term"
	"github.com/ebbdb/ebb/internal/schema"
	"github.com/ebbdb/ebb/internal/types"
)

// Kind is the statement that a clause belongs to.
type Kind uint8

// The statements that have a WHERE clause.
const (
	Select Kind = iota
	Update
	Delete
)

func (k Kind) String() string { return [...]string{"SELECT", "UPDATE", "DELETE"}[k] }

// Options is what the rest of a statement means for its WHERE clause.
type Options struct {
	Kind Kind
	// OnlyStatic says that the statement selects or modifies static columns and no others.
	OnlyStatic     bool
	AllowFiltering bool
}

// Restrictions is an accepted WHERE clause. It is immutable.
type Restrictions struct {
	table   *schema.Table
	options Options
	// indexes are those that the statement may use. A write may use none.
	indexes indexSet

	token                          *restriction // nil without token()
	partitionKey, clustering, rest restrictionSet

	keyRange, usesIndex bool
	// filtersKey and filtersClustering say that the key's restrictions are more than a way to find
	// rows: each row is checked against them.
	filtersKey, filtersClustering bool

	// prefix is the = and IN restrictions on the leading clustering columns, and slice any
	// inequality on those that come next. filtered is what a Filter checks.
	prefix, filtered restrictionSet
	slice            *restriction
}

// Analyze checks a WHERE clause and prepares its terms in scope.
func Analyze(scope *term.Scope, table *schema.Table, where cql.Where, options Options) (*Restrictions, error) {
	r := &Restrictions{table: table, options: options}
	if options.Kind == Select {
		r.indexes = table.Indexes
	}
	for _, relation := range where.Relations {
		if err := r.addRelation(preparer{scope, table, relation}); err != nil {
			return nil, err
		}
	}
	if err := r.refuseIndexExpressions(where.Expressions); err != nil {
		return nil, err
	}
	indexed := r.indexes.serveAny(r.partitionKey) || r.indexes.serveAny(r.clustering) || r.indexes.serveAny(r.rest)
	if err := r.checkPartitionKey(indexed); err != nil {
		return nil, err
	}
	if err := r.checkClustering(indexed); err != nil {
		return nil, err
	}
	if err := r.checkRest(indexed); err != nil {
		return nil, err
	}
	if r.usesIndex && r.KeyHasIn() {
		return nil, cqlerr.Invalidf("Select on indexed columns and with IN clause for the PRIMARY KEY are not supported")
	}
	r.prefix, r.slice, _ = r.clustering.splitClustering()
	r.filtered = r.chooseFiltered()
	return r, nil
}

func (r *Restrictions) addRelation(p preparer) error {
	switch operator := p.relation.Operator; {
	case r.options.Kind != Select && (operator == cql.Contains || operator == cql.ContainsKey):
		return cqlerr.Invalidf("Cannot use %s with %s", r.options.Kind, operator)
	case operator == cql.IsNot:
		return cqlerr.Invalidf("Unsupported restriction: %s", p.relation)
	case operator == cql.NotEqual:
		return cqlerr.Invalidf("Unsupported \"!=\" relation: %s", p.relation)
	}
	next, err := p.prepare()
	if err != nil {
		return err
	}
	switch {
	case p.relation.Operator == cql.Like: // only SASI indexes serve it
		return cqlerr.Invalidf("LIKE restriction is only supported on properly indexed columns. %s is not valid.", p.relation)
	case p.relation.Kind == cql.Token && r.token != nil:
		return r.token.merge(next)
	case p.relation.Kind == cql.Token:
		r.token = next
		return nil
	case next.first().Kind == schema.PartitionKey:
		return r.partitionKey.add(next)
	case next.first().Kind == schema.Clustering:
		return r.addClustering(next)
	}
	return r.rest.add(next)
}

// addClustering refuses a restriction on either side of an inequality, unless a filter or an index
// can take it. Like Cassandra, it looks only at the last column restricted so far.
func (r *Restrictions) addClustering(next *restriction) error {
	if len(r.clustering) == 0 || r.options.AllowFiltering || r.indexes.serve(next) {
		return r.clustering.add(next)
	}
	last := r.clustering[len(r.clustering)-1]
	if err := r.clustering.add(next); err != nil {
		return err
	}
	const follows = "%s column \"%s\" cannot be restricted (preceding column \"%s\" is restricted by a non-EQ relation)"
	switch column := next.first(); {
	case last.kind == inequality && column.Position > last.first().Position:
		return cqlerr.Invalidf(follows, "Clustering", column, last.first())
	case next.kind == inequality && column.Position < last.first().Position:
		after := slices.IndexFunc(r.clustering, func(x *restriction) bool { return x.first().Position > column.Position })
		return cqlerr.Invalidf(follows, "PRIMARY KEY", r.clustering[after].first(), column)
	}
	return nil
}

// refuseIndexExpressions gives the reason why expr(index, value) cannot be run. It never can, for
// neither kind of index takes custom expressions.
func (r *Restrictions) refuseIndexExpressions(expressions []cql.IndexExpression) error {
	switch {
	case len(expressions) == 0:
		return nil
	case r.options.Kind != Select:
		return cqlerr.Invalidf("Custom index expressions cannot be used in WHERE clauses for UPDATE or DELETE statements")
	case len(expressions) > 1:
		return cqlerr.Invalidf("Multiple custom index expressions in a single query are not supported")
	}
	name := expressions[0].Index
	switch index := r.table.Index(name); {
	case index == nil:
		return cqlerr.Invalidf("Invalid index expression, index %s not found for %s", name, r.table)
	case !index.IsSAI():
		return cqlerr.Invalidf("Only CUSTOM indexes may be used in custom index expressions, %s is not valid", name)
	}
	return cqlerr.Invalidf("Index %s does not support custom expressions", name)
}

func (r *Restrictions) checkPartitionKey(indexed bool) error {
	if r.options.Kind != Select {
		return r.checkWrittenPartitionKey()
	}
	partial := r.keyNeedsFilter()
	if partial && !indexed && !r.options.AllowFiltering {
		return needsFiltering()
	}
	r.keyRange = partial || len(r.partitionKey) == 0
	r.usesIndex = indexed && (partial || len(r.partitionKey) == 0 && r.token == nil)
	r.filtersKey = partial
	return nil
}

func (r *Restrictions) checkWrittenPartitionKey() error {
	switch missing := r.partitionKey.missing(r.table.PartitionKey); {
	case r.onToken():
		return cqlerr.Invalidf("The token function cannot be used in WHERE clauses for %s statements", r.options.Kind)
	case len(missing) > 0:
		return cqlerr.Invalidf("Some partition key parts are missing: %s", names(missing, ", "))
	case r.partitionKey.has(inequality):
		return cqlerr.Invalidf("Only EQ and IN relation are supported on the partition key "+
			"(unless you use the token() function) for %s statements", r.options.Kind)
	}
	return nil
}

// keyNeedsFilter reports that partition key columns are restricted, yet name no partitions.
func (r *Restrictions) keyNeedsFilter() bool {
	return len(r.partitionKey) > 0 && !r.partitionKey.enumerates(r.table.PartitionKey)
}

// onToken reports that token() chooses the partitions, rather than sifts those that are named.
func (r *Restrictions) onToken() bool {
	return r.token != nil && !r.partitionKey.enumerates(r.table.PartitionKey)
}

func (r *Restrictions) checkClustering(indexed bool) error {
	switch {
	case r.options.OnlyStatic && r.HasClustering() && r.options.Kind == Select:
		return cqlerr.Invalidf("Cannot restrict clustering columns when selecting only static columns")
	case r.options.OnlyStatic && r.HasClustering():
		return cqlerr.Invalidf("Invalid restrictions on clustering columns since the %s statement modifies only static columns", r.options.Kind)
	case r.options.Kind == Update:
		return r.checkUpdatedClustering()
	}
	_, _, leftOver := r.clustering.splitClustering()
	if leftOver && !indexed && !r.options.AllowFiltering {
		if err := r.checkClusteringIsPrefix(); err != nil {
			return err
		}
	}
	r.usesIndex = r.usesIndex || leftOver && indexed || r.keyRange && r.indexes.serveAny(r.clustering)
	r.filtersClustering = r.usesIndex || leftOver
	return nil
}

func (r *Restrictions) checkUpdatedClustering() error {
	if r.clustering.has(inequality) {
		return cqlerr.Invalidf("Slice restrictions are not supported on the clustering columns in %s statements", r.options.Kind)
	}
	if missing := r.clustering.missing(r.table.Clustering); len(missing) > 0 && !r.options.OnlyStatic {
		return cqlerr.Invalidf("Some clustering keys are missing: %s", names(missing, ", "))
	}
	return nil
}

func (r *Restrictions) checkClusteringIsPrefix() error {
	if r.clustering.has(containment) {
		return cqlerr.Invalidf("Clustering columns can only be restricted with CONTAINS with a secondary index or filtering")
	}
	for i, column := range r.clustering.columns() {
		if column.Position != i {
			return cqlerr.Invalidf("PRIMARY KEY column \"%s\" cannot be restricted as preceding column \"%s\" is not restricted",
				column, r.table.Clustering[i])
		}
	}
	return nil
}

func (r *Restrictions) checkRest(indexed bool) error {
	if len(r.rest) == 0 {
		return nil
	}
	columns := r.rest.columns()
	vector := slices.IndexFunc(columns, func(c *schema.Column) bool { return c.Type.Kind == types.KindVector })
	switch {
	case r.options.Kind != Select:
		return cqlerr.Invalidf("Non PRIMARY KEY columns found in where clause: %s ", names(columns, ", "))
	case vector >= 0 && len(r.table.IndexesOn(columns[vector])) > 0:
		return cqlerr.Invalidf("Vector indexes only support ANN queries")
	case !indexed && !r.options.AllowFiltering:
		return needsFiltering()
	}
	r.usesIndex = r.usesIndex || indexed
	return nil
}

// chooseFiltered lists what slices do not settle, and also what an index could look up.
func (r *Restrictions) chooseFiltered() restrictionSet {
	var filtered restrictionSet
	if r.filtersKey {
		filtered = append(filtered, r.partitionKey...)
	}
	if r.filtersClustering {
		position := 0
		for _, x := range r.clustering {
			switch {
			case x.kind == containment || x.first().Position != position || r.indexes.serve(x):
				filtered = append(filtered, x)
			case x.kind != inequality:
				position += len(x.columns)
			}
		}
	}
	return append(filtered, r.rest...)
}

// CheckFiltering refuses a SELECT without ALLOW FILTERING that would read rows only to discard
// them. Cassandra makes this check after all others, so it is not part of Analyze.
func (r *Restrictions) CheckFiltering() error {
	if r.options.AllowFiltering || !r.keyRange && !r.usesIndex {
		return nil
	}
	all := slices.Clone(r.rest)
	if r.filtersKey {
		all = append(all, r.partitionKey...)
	}
	if r.filtersClustering {
		all = append(all, r.clustering...)
	}
	if len(all) == 0 && !r.HasClustering() || len(all) > 0 && r.indexes.settle(all) {
		return nil
	}
	return needsFiltering()
}

func needsFiltering() error {
	return cqlerr.Invalidf("Cannot execute this query as it might involve data filtering and thus may have unpredictable " +
		"performance. If you want to execute this query despite the performance unpredictability, use ALLOW FILTERING")
}

// IsKeyRange reports that the partitions are those of TokenSpan, and not of Partitions.
func (r *Restrictions) IsKeyRange() bool { return r.keyRange }

// IsClusteringRange reports that the rows are those of Slices, and not of Clusterings.
func (r *Restrictions) IsClusteringRange() bool { return !r.clustering.enumerates(r.table.Clustering) }

// NamesRows reports that = or IN restricts every column of the primary key.
func (r *Restrictions) NamesRows() bool { return !r.keyRange && !r.IsClusteringRange() }

// KeyHasIn reports that IN chooses partitions. A list spelled with one value counts as =.
func (r *Restrictions) KeyHasIn() bool { return !r.onToken() && r.partitionKey.has(membership) }

// ClusteringHasIn reports that IN restricts a clustering column.
func (r *Restrictions) ClusteringHasIn() bool { return r.clustering.has(membership) }

// UsesIndex reports that Cassandra counts the query as one on a secondary index.
func (r *Restrictions) UsesIndex() bool { return r.usesIndex }

// HasClustering reports that a clustering column is restricted.
func (r *Restrictions) HasClustering() bool { return len(r.clustering) > 0 }

// HasNonPrimaryKey reports that a static or regular column is restricted.
func (r *Restrictions) HasNonPrimaryKey() bool { return len(r.rest) > 0 }

// HasRegular reports that a regular column is restricted.
func (r *Restrictions) HasRegular() bool {
	return slices.ContainsFunc(r.rest, func(x *restriction) bool { return x.first().Kind == schema.Regular })
}

// HasFilter reports that Filter returns one.
func (r *Restrictions) HasFilter() bool { return len(r.filtered) > 0 }

// WholePartitions reports that nothing tells the rows of a partition apart. Only then does a
// partition with a static row and no other show in a result.
func (r *Restrictions) WholePartitions() bool { return !r.HasClustering() && !r.HasRegular() }

// IsEqual reports that = restricts the column, alone or in a tuple.
func (r *Restrictions) IsEqual(column *schema.Column) bool {
	for _, set := range []restrictionSet{r.partitionKey, r.clustering, r.rest} {
		if x := set.on(column); x != nil {
			return x.kind == equality
		}
	}
	return false
}
