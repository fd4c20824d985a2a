package schema

import (
	"maps"

	"github.com/google/uuid"
)

// Index describes a secondary index. Its name is unique in the keyspace.
type Index struct {
	Name string
	// StorageID names the table that holds the entries. It is fresh at each CREATE.
	StorageID uuid.UUID
	// Column is one of the Columns of the index's table.
	Column *Column
	Target IndexTarget
	// Class is what followed USING, as Cassandra shows it, or empty for a legacy index.
	Class string
	// Options is what followed WITH OPTIONS: case_sensitive, normalize and ascii, each true
	// or false in any case.
	Options map[string]string
}

// IsSAI reports whether the index is storage-attached, which decides the queries that it serves.
func (i *Index) IsSAI() bool { return i.Class != "" }

// IndexTarget says what part of a column's value is indexed.
type IndexTarget uint8

// The targets of an index.
const (
	// TargetSimple is the whole value of a column that is not a collection.
	TargetSimple IndexTarget = iota
	// TargetValues is each element of a list or a set, or each value of a map.
	TargetValues
	// TargetKeys is each key of a map.
	TargetKeys
	// TargetEntries is each pair of a map.
	TargetEntries
	// TargetFull is the whole value of a frozen collection.
	TargetFull
)

// String returns the word that CQL puts before the column, which is empty for TargetSimple.
func (t IndexTarget) String() string {
	return [...]string{"", "values", "keys", "entries", "full"}[t]
}

// TargetCQL returns what CREATE INDEX has in parentheses, such as keys(m).
func (i *Index) TargetCQL() string {
	if i.Target == TargetSimple {
		return Quote(i.Column.Name)
	}
	return i.Target.String() + "(" + Quote(i.Column.Name) + ")"
}

// SchemaKind returns the kind column of system_schema.indexes.
func (i *Index) SchemaKind() string {
	if i.IsSAI() {
		return "CUSTOM"
	}
	return "COMPOSITES"
}

// SchemaOptions returns the options column of system_schema.indexes.
func (i *Index) SchemaOptions() map[string]string {
	all := map[string]string{"target": i.TargetCQL()}
	maps.Copy(all, i.Options)
	if i.IsSAI() {
		all["class_name"] = i.Class
	}
	return all
}

func indexName(i *Index) string { return i.Name }
