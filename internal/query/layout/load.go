package layout

import (
	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/schema"
)

// FromValues returns the key and the permanent cells, sorted, of a row of a table without static
// columns, given a value for each column in the order of Table.Columns. Unlike the rest of the
// package it allocates: it is for system tables.
func FromValues(t *schema.Table, values [][]byte) (row.Key, []row.Cell) {
	partition, primary := len(t.PartitionKey), len(t.PrimaryKey())
	clustering := values[partition:primary]
	key := AppendRow(AppendPartition(nil, values[:partition]...), t, clustering...)

	stamp := Stamp{Expiry: row.Never}
	cells := []row.Cell{stamp.Cell(row.MarkerColumn, nil, []byte{})}
	if NeedsSpelling(t) {
		spelling, _ := Spelling(nil, t, clustering, stamp)
		cells = append(cells, spelling)
	}
	var paths []byte
	for i, c := range t.Columns[primary:] {
		cells, paths = AppendCells(cells, paths, c, values[primary+i], stamp, 0)
	}
	return key, row.Normalize(cells)
}
