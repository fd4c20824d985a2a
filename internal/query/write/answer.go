package write

import (
	"bytes"
	"slices"

	"github.com/ebbdb/ebb/internal/backend"
	"github.com/ebbdb/ebb/internal/query/layout"
	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/schema"
	"github.com/ebbdb/ebb/internal/types"
)

// maxRowsSearched bounds the search for a row to show beside a failed test of static columns.
const maxRowsSearched = 1000

// resultColumns describes the answer to a conditional write.
func resultColumns(t *schema.Table, shown []*schema.Column) *backend.Columns {
	list := []backend.Column{{Keyspace: t.Keyspace, Table: t.Name, Name: "[applied]", Type: types.Boolean}}
	for _, c := range shown {
		list = append(list, backend.Column{Keyspace: t.Keyspace, Table: t.Name, Name: c.Name, Type: c.Type})
	}
	return &backend.Columns{List: list}
}

func (x *execution) answerWithoutRows(applied bool) {
	res := x.call.Result
	res.Kind, res.Columns, res.RowCount = backend.Rows, x.steps[0].applied, 1
	res.AppendValue(x.keep(types.AppendBoolean(x.bytes, applied)))
}

// answerNotApplied shows what Cassandra would have read for the tests: the tested rows that exist,
// or if only the static row was tested the first row, or failing those the static row.
func (x *execution) answerNotApplied() error {
	table, partition := x.steps[0].table, x.steps[0].partitions[0]
	view := layout.Row{Table: table.Schema}
	shown := x.shownColumns()
	var err error
	if view.Static, err = x.fetchStatic(partition); err != nil {
		return err
	}
	if x.tests[len(x.tests)-1].key.IsStatic() {
		err = x.showFirstRow(view, shown, partition)
	} else {
		err = x.showTestedRows(view, shown)
	}
	res := x.call.Result
	if res.RowCount == 0 && len(view.Static) > 0 {
		view.Key = x.staticKey(partition)
		x.show(view, shown)
	}
	if res.RowCount == 0 {
		x.answerWithoutRows(false)
	} else {
		res.Kind, res.Columns = backend.Rows, resultColumns(table.Schema, shown)
	}
	return err
}

func (x *execution) shownColumns() []*schema.Column {
	t := x.steps[0].table.Schema
	var shown []*schema.Column
	if x.isBatch {
		shown = t.PrimaryKey()
	}
	for i := range x.steps {
		guard := &x.steps[i].guard
		if guard.kind == ifExists || guard.kind == ifNotExists {
			return t.Columns
		}
		for _, c := range slices.Concat(guard.regular, guard.static) {
			if !slices.Contains(shown, c.column) {
				shown = append(shown, c.column)
			}
		}
	}
	return shown
}

// fetchStatic returns a copy of the static cells that Cassandra reads: all if a conditional
// statement writes any, and otherwise those tested.
func (x *execution) fetchStatic(partition row.Key) ([]row.Cell, error) {
	all, tested := false, []row.ColumnID(nil)
	for i := range x.steps {
		s := &x.steps[i]
		all = all || s.isConditional() && len(s.static) > 0
		for _, c := range s.guard.static {
			tested = append(tested, c.column.ID)
		}
	}
	if !all && tested == nil {
		return nil, nil
	}
	stored, err := x.stored.get(x.call, x.steps[0].table.Store, x.staticKey(partition))
	var fetched []row.Cell
	for _, cell := range stored {
		if all || slices.Contains(tested, cell.Column) {
			cell.Path, cell.Value = bytes.Clone(cell.Path), bytes.Clone(cell.Value)
			fetched = append(fetched, cell)
		}
	}
	return fetched, err
}

func (x *execution) showTestedRows(view layout.Row, shown []*schema.Column) (err error) {
	for _, test := range x.tests {
		if test.key.IsStatic() || bytes.Equal(test.key, view.Key) {
			continue
		}
		view.Key = test.key
		if view.Cells, err = x.stored.get(x.call, test.step.table.Store, test.key); err != nil {
			return err
		}
		if len(view.Cells) > 0 {
			x.show(view, shown)
		}
	}
	return nil
}

// showFirstRow follows Cassandra, which reads regular columns only if a statement addresses rows.
// Without them a row is seen only by its marker.
func (x *execution) showFirstRow(view layout.Row, shown []*schema.Column, partition row.Key) error {
	fetchesRegular := false
	for i := range x.steps {
		fetchesRegular = fetchesRegular || x.steps[i].addressesRows()
	}
	r := x.stored.open(x.call, x.steps[0].table.Store)
	r.Seek(row.Span{Start: x.rowKey(partition, nil), End: row.AllRows(partition).End}, false)
	for searched := 0; searched < maxRowsSearched && r.Next(); searched++ {
		view.Key, view.Cells = r.Key(), r.Cells()
		if !fetchesRegular {
			if len(row.Column(view.Cells, row.MarkerColumn)) == 0 {
				continue
			}
			view.Cells = row.Column(view.Cells, row.SpellingColumn)
		}
		x.show(view, shown)
		return nil
	}
	return r.Err()
}

func (x *execution) show(view layout.Row, shown []*schema.Column) {
	res := x.call.Result
	res.RowCount++
	res.AppendValue(x.keep(types.AppendBoolean(x.bytes, false)))
	for _, c := range shown {
		res.AppendValue(view.Value(x.call.Arena.Buffer(), c))
	}
}
