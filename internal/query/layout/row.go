package layout

import (
	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/schema"
)

// Row is a row as CQL sees it. Its cells are live and sorted, as a storage.Reader returns them.
type Row struct {
	Table *schema.Table
	// Key is that of the static row if the partition shows no other. Then the clustering columns
	// and the regular ones are null.
	Key row.Key
	// Static holds the cells of the partition's static row, and Cells those of the row itself.
	Static, Cells []row.Cell
}

// ColumnCells returns the cells of a static or regular column.
func (r *Row) ColumnCells(c *schema.Column) []row.Cell {
	if c.Kind == schema.Static {
		return row.Column(r.Static, c.ID)
	}
	return row.Column(r.Cells, c.ID)
}

// Value returns the value of any column of the table; nil is null.
func (r *Row) Value(buf []byte, c *schema.Column) []byte {
	switch c.Kind {
	case schema.PartitionKey:
		return PartitionValue(r.Table, r.Key, c)
	case schema.Clustering:
		return r.clusteringValue(buf, c)
	default:
		return Assemble(buf, c.Type, r.ColumnCells(c))
	}
}

func (r *Row) clusteringValue(buf []byte, c *schema.Column) []byte {
	if r.Key.IsStatic() {
		return nil
	}
	if c.Type.KeyLosesSpelling() {
		if value := spelled(r.Cells, c.Position); value != nil {
			return value
		}
	}
	return decodeKey(buf, c.Type, skipClustering(r.Table, r.Key, c.Position), c.Descending)
}
