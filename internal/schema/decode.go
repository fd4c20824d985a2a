package schema

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/ebbdb/ebb/internal/types"
)

// Decode returns the catalog that Encode wrote, with the system keyspaces added. No data at all
// is the catalog of a new database.
func Decode(data []byte, system ...*Keyspace) (*Catalog, error) {
	c := NewCatalog(system...)
	if len(data) == 0 {
		return c, nil
	}
	stored, err := parseCatalog(data)
	if err != nil {
		return nil, fmt.Errorf("read schema: %w", err)
	}
	c.Version = stored.Version
	for _, s := range stored.Keyspaces {
		ks, err := s.decode()
		if err != nil {
			return nil, fmt.Errorf("read schema: keyspace %s: %w", s.Name, err)
		}
		c = c.With(ks, stored.Version)
	}
	return c, nil
}

func parseCatalog(data []byte) (storedCatalog, error) {
	var stored storedCatalog
	d := json.NewDecoder(bytes.NewReader(data))
	d.DisallowUnknownFields()
	err := d.Decode(&stored)
	// The decoder goes on past an unknown field, and another format is the better explanation of one.
	if stored.Format != catalogFormat && (err == nil || stored.Format != 0) {
		err = fmt.Errorf("it has format %d, and this release of Ebb reads format %d", stored.Format, catalogFormat)
	}
	return stored, err
}

func (s storedKeyspace) decode() (*Keyspace, error) {
	ks := &Keyspace{Name: s.Name, Options: s.Options}
	for _, t := range s.Types {
		fields, err := decodeTypes(ks, t.Fields)
		if err != nil {
			return nil, fmt.Errorf("type %s: %w", t.Name, err)
		}
		if len(fields) != len(t.FieldNames) {
			return nil, fmt.Errorf("type %s: %d names for %d fields", t.Name, len(t.FieldNames), len(fields))
		}
		ks = ks.WithType(types.User(ks.Name, t.Name, t.FieldNames, fields))
	}
	for _, t := range s.Tables {
		table, err := t.decode(ks)
		if err != nil {
			return nil, fmt.Errorf("table %s: %w", t.Name, err)
		}
		ks = ks.WithTable(table)
	}
	return ks, nil
}

func (s storedTable) decode(ks *Keyspace) (*Table, error) {
	def := TableDefinition{
		Keyspace: ks.Name, Name: s.Name, ID: s.ID, StorageID: s.StorageID, NextColumnID: s.NextColumnID, Options: s.Options,
	}
	for _, stored := range s.Columns {
		c, err := stored.decode(ks)
		if err != nil {
			return nil, err
		}
		def.Columns = append(def.Columns, c)
	}
	for _, stored := range s.Dropped {
		c, err := stored.decode(ks)
		if err != nil {
			return nil, err
		}
		def.Dropped = append(def.Dropped, DroppedColumn{Column: *c, Timestamp: stored.DroppedAt})
	}
	unindexed := NewTable(def)
	for _, i := range s.Indexes {
		target, known := named(i.Target, TargetFull)
		column := unindexed.ColumnByID(i.Column)
		if !known || column == nil {
			return nil, fmt.Errorf("index %s: unknown target %q of column %d", i.Name, i.Target, i.Column)
		}
		def.Indexes = append(def.Indexes, &Index{
			Name: i.Name, StorageID: i.StorageID, Column: column, Target: target, Class: i.Class, Options: i.Options,
		})
	}
	return NewTable(def), nil
}

func (s storedColumn) decode(ks *Keyspace) (*Column, error) {
	kind, known := named(s.Kind, Regular)
	if !known {
		return nil, fmt.Errorf("column %s: unknown kind %q", s.Name, s.Kind)
	}
	t, err := s.Type.decode(ks)
	if err != nil {
		return nil, fmt.Errorf("column %s: %w", s.Name, err)
	}
	return &Column{Name: s.Name, ID: s.ID, Kind: kind, Position: s.Position, Descending: s.Descending, Type: t}, nil
}

func (s storedType) decode(ks *Keyspace) (*types.Type, error) {
	args, err := decodeTypes(ks, s.Args)
	if err != nil {
		return nil, err
	}
	var t *types.Type
	switch {
	case s.User != "":
		t = ks.Type(s.User)
	case s.Kind == "list" && len(args) == 1:
		t = types.List(args[0])
	case s.Kind == "set" && len(args) == 1:
		t = types.Set(args[0])
	case s.Kind == "map" && len(args) == 2:
		t = types.Map(args[0], args[1])
	case s.Kind == "vector" && len(args) == 1 && s.Dimension > 0:
		t = types.Vector(args[0], s.Dimension)
	case s.Kind == "tuple":
		t = types.Tuple(args...)
	default:
		t = types.Native(s.Kind)
	}
	if t == nil {
		return nil, fmt.Errorf("unknown type %q", s.Kind+s.User)
	}
	if s.Frozen {
		return t.Freeze(), nil
	}
	return t, nil
}

func decodeTypes(ks *Keyspace, stored []storedType) ([]*types.Type, error) {
	ts := make([]*types.Type, len(stored))
	for i, s := range stored {
		var err error
		if ts[i], err = s.decode(ks); err != nil {
			return nil, err
		}
	}
	return ts, nil
}

// named returns the value of an enumeration, from zero to last, that prints as name.
func named[E interface {
	~uint8
	fmt.Stringer
}](name string, last E) (E, bool) {
	for e := E(0); e <= last; e++ {
		if e.String() == name {
			return e, true
		}
	}
	return 0, false
}
