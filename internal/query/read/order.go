package read

import (
	"bytes"
	"slices"

	"github.com/ebbdb/ebb/internal/backend"
	"github.com/ebbdb/ebb/internal/cql"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/query/layout"
	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/schema"
)

// ordering is a prepared ORDER BY. The zero value is the order of storage.
type ordering struct {
	// reverse reads each partition against its clustering order.
	reverse bool
	// sortColumns, unless zero, is the number of clustering columns by which the rows of several
	// partitions are sorted once all have been read.
	sortColumns int
}

type orderedColumn struct {
	column     *schema.Column
	descending bool
}

// resolveOrderBy keeps a column that comes twice in its first place, with its last direction.
func resolveOrderBy(t *schema.Table, orderBy []cql.Ordering) ([]orderedColumn, error) {
	var columns []orderedColumn
	for _, o := range orderBy {
		c, err := t.LookupColumn(o.Column)
		if err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(columns, func(seen orderedColumn) bool { return seen.column == c }); i >= 0 {
			columns[i].descending = o.Descending
		} else {
			columns = append(columns, orderedColumn{c, o.Descending})
		}
	}
	return columns, nil
}

func (s *statement) prepareOrdering(orderBy []orderedColumn) (ordering, error) {
	switch {
	case len(orderBy) == 0:
		return ordering{}, nil
	case s.where.UsesIndex():
		return ordering{}, cqlerr.Invalidf("ORDER BY with 2ndary indexes is not supported, except for ANN queries.")
	case s.where.IsKeyRange():
		return ordering{}, cqlerr.Invalidf("ORDER BY is only supported when the partition key is restricted by an EQ or an IN.")
	}
	clustering, next := s.table.Schema.Clustering, 0
	notEqual := func(c *schema.Column) bool { return !s.where.IsEqual(c) }
	for _, o := range orderBy {
		if o.column.Kind != schema.Clustering {
			return ordering{}, cqlerr.Invalidf("Order by is currently only supported on the clustered columns of the PRIMARY KEY, got %s", o.column)
		}
		if o.column.Position < next || slices.ContainsFunc(clustering[next:o.column.Position], notEqual) {
			return ordering{}, cqlerr.Invalidf("Order by currently only supports the ordering of columns following their declared order in the PRIMARY KEY")
		}
		next = o.column.Position + 1
	}
	order := ordering{reverse: orderBy[0].descending != orderBy[0].column.Descending}
	for _, o := range orderBy {
		if order.reverse != (o.descending != o.column.Descending) {
			return ordering{}, cqlerr.Invalidf("Unsupported order by relation")
		}
	}
	if s.where.KeyHasIn() {
		order.sortColumns = next
	}
	return order, nil
}

// sorter puts the rows of a result in the order of their first clustering columns.
type sorter struct {
	rows []sortedRow
	size int // the bytes that rows take
}

// sortedRowSize is the memory of a sortedRow beside its key.
const sortedRowSize = 40

type sortedRow struct {
	key []byte // empty for a static row, whose clustering is null
	// start and end delimit the row in Result.Rows.
	start, end int
}

// end returns where the rows added so far end in Result.Rows.
func (s *sorter) end() int {
	if len(s.rows) == 0 {
		return 0
	}
	return s.rows[len(s.rows)-1].end
}

// add notes that the result's last row, which ends at end, came from the key.
func (s *sorter) add(t *schema.Table, order ordering, key row.Key, end int) {
	r := sortedRow{start: s.end(), end: end}
	if !key.IsStatic() {
		r.key = bytes.Clone(layout.ClusteringPrefix(t, key, order.sortColumns).Clustering())
	}
	s.rows, s.size = append(s.rows, r), s.size+sortedRowSize+len(r.key)
}

// sort rewrites the result as its first rows in order, up to the limit. Ties keep their order.
func (s *sorter) sort(res *backend.Result, order ordering, limit int) {
	slices.SortStableFunc(s.rows, func(a, b sortedRow) int {
		if order.reverse {
			a, b = b, a
		}
		return bytes.Compare(a.key, b.key)
	})
	unsorted := bytes.Clone(res.Rows)
	res.Rows, res.RowCount = res.Rows[:0], min(limit, len(s.rows))
	for _, r := range s.rows[:res.RowCount] {
		res.Rows = append(res.Rows, unsorted[r.start:r.end]...)
	}
}
