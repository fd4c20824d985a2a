package read

import (
	"bytes"
	"strings"

	"github.com/ebbdb/ebb/internal/cql"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/query/layout"
	"github.com/ebbdb/ebb/internal/query/selection"
	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/schema"
	"github.com/ebbdb/ebb/internal/types"
)

// grouping says which rows make one row of the result.
type grouping struct {
	// everything makes one group of all the rows, even of none. Otherwise no group spans partitions.
	everything bool
	// columns is the number of clustering columns that the rows of a group share.
	columns int
	// function, unless nil, is of the next clustering column, and has one value throughout a group.
	function *selection.Selection
}

func (s *statement) prepareGrouping(p *selection.Planner) (*grouping, error) {
	if len(s.syntax.GroupBy) == 0 {
		if s.syntax.PerPartitionLimit != nil {
			return nil, cqlerr.Invalidf("PER PARTITION LIMIT is not allowed with aggregate queries.")
		}
		return &grouping{everything: true}, nil
	}
	g, rest := new(grouping), p.Table.PrimaryKey()
	for _, item := range s.syntax.GroupBy {
		column, err := g.resolve(p, item)
		if err != nil {
			return nil, err
		}
		for len(rest) > 0 && rest[0] != column && s.where.IsEqual(rest[0]) {
			rest = rest[1:]
		}
		if len(rest) == 0 || rest[0] != column {
			return nil, cqlerr.Invalidf("Group by currently only support groups of columns following their declared order in the PRIMARY KEY")
		}
		rest = rest[1:]
	}
	switch g.columns = len(p.Table.Clustering) - len(rest); {
	case g.columns < 0:
		return nil, cqlerr.Invalidf("Group by is not supported on only a part of the partition key")
	case g.columns > 0 && s.syntax.Distinct:
		return nil, cqlerr.Invalidf("Grouping on clustering columns is not allowed for SELECT DISTINCT queries")
	case g.function != nil:
		g.columns--
		return g, g.function.CheckMonotonic()
	}
	return g, nil
}

// resolve returns the column that an item of GROUP BY is, or is a function of.
func (g *grouping) resolve(p *selection.Planner, item cql.Selectable) (*schema.Column, error) {
	clause, err := p.Resolve([]cql.Selector{{Selectable: item}})
	if err != nil {
		return nil, err
	}
	switch item.(type) {
	case *cql.SelectCall:
		return g.resolveFunction(p, clause)
	case *cql.SelectColumn:
		column := clause.Columns()[0]
		if !column.IsPrimaryKey() {
			return nil, cqlerr.Invalidf("Group by is currently only supported on the columns of the PRIMARY KEY, got %s", column)
		}
		if g.function != nil {
			return nil, cqlerr.Invalidf("Functions are only supported on the last element of the GROUP BY clause")
		}
		return column, nil
	}
	return nil, cqlerr.Invalidf("Only column names and monotonic scalar functions are supported in the GROUP BY clause.")
}

func (g *grouping) resolveFunction(p *selection.Planner, clause *selection.Clause) (_ *schema.Column, err error) {
	if f := clause.Aggregate(); f != nil {
		return nil, cqlerr.Invalidf("Aggregate functions are not supported within the GROUP BY clause, got: %s", f.QualifiedName())
	}
	if g.function, err = p.Compile(clause, selection.Options{}); err != nil {
		return nil, err
	}
	switch columns := clause.Columns(); {
	case len(columns) == 0:
		return nil, cqlerr.Invalidf("GROUP BY functions must have one clustering column name as parameter")
	case len(columns) > 1:
		return nil, cqlerr.Invalidf("GROUP BY functions accept only one clustering column as parameter, got: %s", quoteAll(columns))
	case columns[0].Kind != schema.Clustering:
		return nil, cqlerr.Invalidf("Group by functions are only supported on clustering columns, got %s", columns[0])
	default:
		return columns[0], nil
	}
}

func quoteAll(columns []*schema.Column) string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = types.QuoteIdentifier(c.Name)
	}
	return strings.Join(names, ",")
}

// group is the group of GROUP BY that is being read.
type group struct {
	open bool
	// first and last are the keys of its first and latest rows. Their first shared bytes are common to all.
	first, last row.Key
	shared      int
	// function evaluates grouping.function, and value is its outcome for this group.
	function selection.Evaluator
	value    []byte
}

// keyValue returns the outcome of the grouping's function for a row, or nil.
func (g *group) keyValue(by *grouping, r *layout.Row) ([]byte, error) {
	if by.function == nil {
		return nil, nil
	}
	return g.function.Value(r)
}

// holds reports whether the group takes the next row of its partition, given that row's keyValue.
func (g *group) holds(key row.Key, value []byte) bool {
	return bytes.HasPrefix(key, g.last[:g.shared]) && bytes.Equal(value, g.value)
}

// add takes a row, which begins the group unless it is open.
func (g *group) add(by *grouping, r *layout.Row, value []byte) {
	g.last = append(g.last[:0], r.Key...)
	if g.open {
		return
	}
	g.first = append(g.first[:0], r.Key...)
	g.open, g.shared, g.value = true, len(r.Key), append(g.value[:0], value...)
	if !r.Key.IsStatic() {
		g.shared = len(layout.ClusteringPrefix(r.Table, r.Key, by.columns))
	}
}
