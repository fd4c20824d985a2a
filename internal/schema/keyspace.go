package schema

import (
	"github.com/ebbdb/ebb/internal/schema/options"
	"github.com/ebbdb/ebb/internal/types"
)

// Keyspace describes a keyspace and all that is in it.
type Keyspace struct {
	Name    string
	Kind    KeyspaceKind
	Options options.Keyspace
	// Tables is sorted by name.
	Tables []*Table
	// Types holds the user types, not frozen, sorted by name.
	Types []*types.Type
}

// KeyspaceKind says who defines a keyspace.
type KeyspaceKind uint8

// The kinds of keyspace. Only a user's can be changed, is stored, and has tables in storage.
const (
	UserKeyspace KeyspaceKind = iota
	// SystemKeyspace is listed in system_schema.
	SystemKeyspace
	// VirtualKeyspace is listed in system_virtual_schema.
	VirtualKeyspace
)

// Table returns the named table, or nil.
func (ks *Keyspace) Table(name string) *Table { return find(ks.Tables, name, tableName) }

// Type returns the named user type, not frozen, or nil.
func (ks *Keyspace) Type(name string) *types.Type { return find(ks.Types, name, typeName) }

// TypesInCreationOrder returns the user types, each after those that it uses.
func (ks *Keyspace) TypesInCreationOrder() []*types.Type {
	var ordered []*types.Type
	seen := map[string]bool{}
	var visit func(t *types.Type)
	visit = func(t *types.Type) {
		if t.Kind == types.KindUser && seen[t.Name] {
			return
		}
		for _, sub := range t.Subtypes() {
			visit(sub)
		}
		if t.Kind == types.KindUser {
			seen[t.Name] = true
			ordered = append(ordered, ks.Type(t.Name))
		}
	}
	for _, t := range ks.Types {
		visit(t)
	}
	return ordered
}

// Index returns the named index and its table, or nil and nil.
func (ks *Keyspace) Index(name string) (*Index, *Table) {
	for _, t := range ks.Tables {
		if index := t.Index(name); index != nil {
			return index, t
		}
	}
	return nil, nil
}

// WithTable returns a copy in which t is added, or replaces its namesake.
func (ks *Keyspace) WithTable(t *Table) *Keyspace {
	next := *ks
	next.Tables = put(ks.Tables, t, tableName)
	return &next
}

// WithoutTable returns a copy that lacks the named table.
func (ks *Keyspace) WithoutTable(name string) *Keyspace {
	next := *ks
	next.Tables = remove(ks.Tables, name, tableName)
	return &next
}

// WithType returns a copy in which t is added, or replaces its namesake. What uses the type is
// left as it is.
func (ks *Keyspace) WithType(t *types.Type) *Keyspace {
	next := *ks
	next.Types = put(ks.Types, t, typeName)
	return &next
}

// WithoutType returns a copy that lacks the named user type.
func (ks *Keyspace) WithoutType(name string) *Keyspace {
	next := *ks
	next.Types = remove(ks.Types, name, typeName)
	return &next
}

func typeName(t *types.Type) string { return t.Name }
