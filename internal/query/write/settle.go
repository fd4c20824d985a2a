package write

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/ebbdb/ebb/internal/query/plan"
	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/types"
)

func compareChanges(a, b change) int {
	x, y := a.table.Schema, b.table.Schema
	return cmp.Or(bytes.Compare(a.key, b.key), cmp.Compare(x.Keyspace, y.Keyspace), cmp.Compare(x.Name, y.Name))
}

// settle brings together all the cells for each row, and puts them in the mutation. It leaves the
// changes sorted by key.
func (x *execution) settle() error {
	slices.SortFunc(x.changes, compareChanges)
	for rest := x.changes; len(rest) > 0; {
		first, n := rest[0], 1
		for n < len(rest) && compareChanges(first, rest[n]) == 0 {
			n++
		}
		cells := x.cells[first.start:first.end]
		if n > 1 {
			x.merged = x.merged[:0]
			for _, c := range rest[:n] {
				x.merged = append(x.merged, x.cells[c.start:c.end]...)
			}
			cells = x.merged
		}
		cells, err := x.settleRow(rest[:n], cells)
		if err == nil && first.step.spells {
			cells, err = x.limitSpellings(first, cells)
		}
		if err != nil {
			return err
		}
		x.mutation.Put(first.table.Store, first.key, cells)
		rest = rest[n:]
	}
	return nil
}

// settleRow is the one place where the cells that a write has for a row become final. It runs under
// the partition's lock, and may change them in place.
func (x *execution) settleRow(changes []change, cells []row.Cell) ([]row.Cell, error) {
	if x.conditional {
		cells = backdateTombstones(row.Normalize(cells), x.timestamp)
	}
	switch c := &changes[0]; {
	case c.step.rules.WholeRow():
		return x.stampRow(changes, cells)
	case x.counter && !c.key.IsDeletions():
		return x.addCounters(c.table, c.key, cells)
	}
	return cells, nil
}

// backdateTombstones puts each tombstone of a conditional write just before its values, as Paxos
// does in Cassandra. It still beats the previous conditional write, since a tombstone wins a tie.
func backdateTombstones(cells []row.Cell, ts row.Timestamp) []row.Cell {
	for i := range cells {
		if cells[i].Kind == row.Tombstone {
			cells[i].Timestamp = ts - 1
		}
	}
	return cells
}

func isIncrement(c *row.Cell) bool { return c.Kind == row.Value && c.Column >= row.FirstColumn }

// addCounters replaces the increments of each counter with one cell that holds its new total.
func (x *execution) addCounters(table *plan.Table, key row.Key, cells []row.Cell) ([]row.Cell, error) {
	stored, err := x.stored.get(x.call, table.Store, key)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(cells, func(a, b row.Cell) int { return cmp.Or(cmp.Compare(a.Column, b.Column), cmp.Compare(a.Kind, b.Kind)) })
	settled := cells[:0]
	for i := 0; i < len(cells); i++ {
		cell := cells[i]
		if isIncrement(&cell) {
			total := types.Int64(cell.Value)
			for ; i+1 < len(cells) && cells[i+1].Column == cell.Column && isIncrement(&cells[i+1]); i++ {
				total += types.Int64(cells[i+1].Value)
			}
			if old := row.Column(stored, cell.Column); len(old) > 0 {
				total += types.Int64(old[0].Value)
				cell.Timestamp = max(cell.Timestamp, old[0].Timestamp+1)
			}
			cell.Value = x.keep(types.AppendBigint(x.bytes, total))
		}
		settled = append(settled, cell)
	}
	return settled, nil
}
