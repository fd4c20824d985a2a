package schema

import (
	"cmp"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/schema/options"
	"github.com/ebbdb/ebb/internal/types"
)

// Table describes a table. NewTable makes one.
type Table struct {
	TableDefinition

	// Each of these is a stretch of Columns.
	PartitionKey, Clustering, Static, Regular []*Column

	byName  map[string]*Column
	counter bool
}

// TableDefinition is the part of a Table from which the rest follows.
type TableDefinition struct {
	Keyspace, Name string
	// ID is what clients see, and may choose with WITH id.
	ID uuid.UUID
	// StorageID is fresh at each CREATE, so that no data outlives a DROP.
	StorageID uuid.UUID

	// Columns is in the order of SELECT *: the partition key, the clustering columns, the static
	// columns by name, the regular ones by name.
	Columns []*Column
	// NextColumnID is above the ID of every column that the table ever had.
	NextColumnID row.ColumnID
	// Dropped is in the order of dropping. A name that was added again may appear more than once.
	Dropped []DroppedColumn
	// Indexes is sorted by name.
	Indexes []*Index
	Options options.Table
}

// NewTable returns the table that def defines. Its columns and indexes may be in any order.
func NewTable(def TableDefinition) *Table {
	def.Columns = slices.SortedFunc(slices.Values(def.Columns), func(a, b *Column) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Position, b.Position), strings.Compare(a.Name, b.Name))
	})
	def.Indexes = slices.SortedFunc(slices.Values(def.Indexes), func(a, b *Index) int { return strings.Compare(a.Name, b.Name) })

	t := &Table{TableDefinition: def, byName: make(map[string]*Column, len(def.Columns))}
	var count [Regular + 1]int
	for _, c := range t.Columns {
		t.byName[c.Name] = c
		t.counter = t.counter || c.Type.Kind == types.KindCounter
		count[c.Kind]++
	}
	for _, d := range t.Dropped { // a counter table stays one when its last counter is dropped
		t.counter = t.counter || d.Type.Kind == types.KindCounter
	}
	rest := t.Columns
	for kind, stretch := range []*[]*Column{&t.PartitionKey, &t.Clustering, &t.Static, &t.Regular} {
		*stretch, rest = slices.Clip(rest[:count[kind]]), rest[count[kind]:]
	}
	return t
}

// String returns keyspace.table, quoted where CQL needs it, as Cassandra's messages show it.
func (t *Table) String() string { return Quote(t.Keyspace) + "." + Quote(t.Name) }

// Column returns the named column, or nil.
func (t *Table) Column(name string) *Column { return t.byName[name] }

// LookupColumn is Column with the error that a read or a write gives.
func (t *Table) LookupColumn(name string) (*Column, error) {
	if c := t.byName[name]; c != nil {
		return c, nil
	}
	return nil, cqlerr.Invalidf("Undefined column name %s in table %s", Quote(name), t)
}

// ColumnByID returns the column with the ID, or nil. It takes linear time.
func (t *Table) ColumnByID(id row.ColumnID) *Column {
	for _, c := range t.Columns {
		if c.ID == id {
			return c
		}
	}
	return nil
}

// LastDropped returns the column of that name that was dropped last, or nil.
func (t *Table) LastDropped(name string) *DroppedColumn {
	for i := len(t.Dropped) - 1; i >= 0; i-- {
		if t.Dropped[i].Name == name {
			return &t.Dropped[i]
		}
	}
	return nil
}

// PrimaryKey returns the partition key columns, then the clustering columns.
func (t *Table) PrimaryKey() []*Column {
	return slices.Clip(t.Columns[:len(t.PartitionKey)+len(t.Clustering)])
}

// IsCounter reports whether the columns outside the primary key are counters.
func (t *Table) IsCounter() bool { return t.counter }

// Index returns the named index of the table, or nil.
func (t *Table) Index(name string) *Index { return find(t.Indexes, name, indexName) }

// IndexesOn returns the indexes of a column. A map may have several.
func (t *Table) IndexesOn(c *Column) []*Index {
	var on []*Index
	for _, index := range t.Indexes {
		if index.Column.ID == c.ID {
			on = append(on, index)
		}
	}
	return on
}

func tableName(t *Table) string { return t.Name }
