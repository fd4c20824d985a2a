package schema

import (
	"encoding/json"

	"github.com/google/uuid"

	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/schema/options"
	"github.com/ebbdb/ebb/internal/types"
)

// catalogFormat is the version of the stored form. Decode refuses another version, and also a
// field that it does not know, so a release never drops a rule that a later one stored.
const catalogFormat = 1

type storedCatalog struct {
	Format    int              `json:"format"`
	Version   uuid.UUID        `json:"version"`
	Keyspaces []storedKeyspace `json:"keyspaces,omitempty"`
}

type storedKeyspace struct {
	Name    string           `json:"name"`
	Options options.Keyspace `json:"options"`
	Types   []storedUserType `json:"types,omitempty"` // each after those that it uses
	Tables  []storedTable    `json:"tables,omitempty"`
}

type storedUserType struct {
	Name       string       `json:"name"`
	FieldNames []string     `json:"field_names"`
	Fields     []storedType `json:"fields"`
}

type storedTable struct {
	Name         string         `json:"name"`
	ID           uuid.UUID      `json:"id"`
	StorageID    uuid.UUID      `json:"storage_id"`
	Columns      []storedColumn `json:"columns"`
	NextColumnID row.ColumnID   `json:"next_column_id"`
	Dropped      []storedColumn `json:"dropped,omitempty"`
	Indexes      []storedIndex  `json:"indexes,omitempty"`
	Options      options.Table  `json:"options"`
}

type storedColumn struct {
	Name       string       `json:"name"`
	ID         row.ColumnID `json:"id"`
	Kind       string       `json:"kind"`
	Position   int          `json:"position"`
	Descending bool         `json:"descending,omitempty"`
	Type       storedType   `json:"type"`
	DroppedAt  int64        `json:"dropped_at,omitempty"`
}

type storedIndex struct {
	Name      string            `json:"name"`
	StorageID uuid.UUID         `json:"storage_id"`
	Column    row.ColumnID      `json:"column"`
	Target    string            `json:"target,omitempty"`
	Class     string            `json:"class,omitempty"`
	Options   map[string]string `json:"options,omitempty"`
}

// storedType is a tree and not CQL text, so that loading a catalog does not depend on what the
// parser and the checks of a later release accept.
type storedType struct {
	Kind      string       `json:"kind,omitempty"`
	User      string       `json:"user,omitempty"` // in place of Kind, the name of a user type
	Args      []storedType `json:"args,omitempty"`
	Dimension int          `json:"dimension,omitempty"`
	Frozen    bool         `json:"frozen,omitempty"`
}

// Encode returns the user's keyspaces as JSON. Equal catalogs give equal bytes.
func (c *Catalog) Encode() ([]byte, error) {
	stored := storedCatalog{Format: catalogFormat, Version: c.Version}
	for _, ks := range c.Keyspaces {
		if ks.Kind == UserKeyspace {
			stored.Keyspaces = append(stored.Keyspaces, encodeKeyspace(ks))
		}
	}
	return json.Marshal(stored)
}

func encodeKeyspace(ks *Keyspace) storedKeyspace {
	stored := storedKeyspace{Name: ks.Name, Options: ks.Options}
	for _, t := range ks.TypesInCreationOrder() {
		stored.Types = append(stored.Types, storedUserType{Name: t.Name, FieldNames: t.FieldNames, Fields: encodeTypes(t.Fields)})
	}
	for _, t := range ks.Tables {
		stored.Tables = append(stored.Tables, encodeTable(t))
	}
	return stored
}

func encodeTable(t *Table) storedTable {
	stored := storedTable{Name: t.Name, ID: t.ID, StorageID: t.StorageID, NextColumnID: t.NextColumnID, Options: t.Options}
	for _, c := range t.Columns {
		stored.Columns = append(stored.Columns, encodeColumn(c, 0))
	}
	for _, d := range t.Dropped {
		stored.Dropped = append(stored.Dropped, encodeColumn(&d.Column, d.Timestamp))
	}
	for _, i := range t.Indexes {
		stored.Indexes = append(stored.Indexes, storedIndex{
			Name: i.Name, StorageID: i.StorageID, Column: i.Column.ID, Target: i.Target.String(), Class: i.Class, Options: i.Options,
		})
	}
	return stored
}

func encodeColumn(c *Column, droppedAt int64) storedColumn {
	return storedColumn{
		Name: c.Name, ID: c.ID, Kind: c.Kind.String(), Position: c.Position, Descending: c.Descending,
		Type: encodeType(c.Type), DroppedAt: droppedAt,
	}
}

func encodeType(t *types.Type) storedType {
	if t.Kind == types.KindUser {
		return storedType{User: t.Name, Frozen: t.Frozen}
	}
	return storedType{Kind: t.Kind.String(), Args: encodeTypes(t.Subtypes()), Dimension: t.Dimension, Frozen: t.Frozen}
}

func encodeTypes(ts []*types.Type) []storedType {
	var stored []storedType
	for _, t := range ts {
		stored = append(stored, encodeType(t))
	}
	return stored
}
