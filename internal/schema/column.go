package schema

import (
	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/types"
)

// Column describes a column of a table.
type Column struct {
	Name string
	// ID names the column's cells in storage. It survives a rename, and is never reused.
	ID   row.ColumnID
	Kind ColumnKind
	// Position is the column's place in the partition key or among the clustering columns, from
	// zero. It is -1 for other columns.
	Position int
	// Descending is set for a clustering column in DESC order. Type knows nothing of it.
	Descending bool
	Type       *types.Type
}

// IsPrimaryKey reports whether c is a partition key column or a clustering column.
func (c *Column) IsPrimaryKey() bool { return c.Kind <= Clustering }

// String returns the name without quotes, as most of Cassandra's messages show it.
func (c *Column) String() string { return c.Name }

// ColumnKind says what part of a row a column is.
type ColumnKind uint8

// The kinds of column, in the order of SELECT *.
const (
	PartitionKey ColumnKind = iota
	Clustering
	Static
	Regular
)

// String returns the kind as system_schema.columns shows it.
func (k ColumnKind) String() string {
	return [...]string{"partition_key", "clustering", "static", "regular"}[k]
}

// DroppedColumn is a column that ALTER TABLE dropped. All the cells with its ID are dead.
type DroppedColumn struct {
	// Column has tuples in its type in place of user types, which may since have been dropped.
	Column
	// Timestamp is when it was dropped, in microseconds.
	Timestamp int64
}
