// Package schema describes keyspaces, tables, user types and indexes.
//
// Everything reachable from a Catalog is immutable, and so safe for concurrent use. A schema
// statement makes a new Catalog that shares what it did not change with the old one.
//
// Package ddl runs schema statements, package options holds the options of keyspaces and
// tables, and package describe turns a catalog back into CQL.
package schema

import (
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/ebbdb/ebb/internal/cqlerr"
)

// Catalog is the whole schema at one moment.
type Catalog struct {
	// Version is schema_version in system.local. It changes with every change of the schema.
	Version uuid.UUID
	// Keyspaces is sorted by name, and includes the system's.
	Keyspaces []*Keyspace
}

// NewCatalog returns the first catalog of a database, which holds only system keyspaces.
func NewCatalog(system ...*Keyspace) *Catalog {
	c := &Catalog{Version: uuid.NewMD5(uuid.Nil, nil)}
	for _, ks := range system {
		c.Keyspaces = put(c.Keyspaces, ks, keyspaceName)
	}
	return c
}

// Keyspace returns the named keyspace, or nil.
func (c *Catalog) Keyspace(name string) *Keyspace { return find(c.Keyspaces, name, keyspaceName) }

// Table returns the named table, or nil.
func (c *Catalog) Table(keyspace, name string) *Table {
	if ks := c.Keyspace(keyspace); ks != nil {
		return ks.Table(name)
	}
	return nil
}

// Holds reports whether t is still current. A table keeps its pointer from one catalog to the
// next until its columns, options or indexes, or a user type in its columns, change.
func (c *Catalog) Holds(t *Table) bool { return c.Table(t.Keyspace, t.Name) == t }

// LookupKeyspace is Keyspace with the error that USE gives.
func (c *Catalog) LookupKeyspace(name string) (*Keyspace, error) {
	if ks := c.Keyspace(name); ks != nil {
		return ks, nil
	}
	return nil, cqlerr.Invalidf("Keyspace '%s' does not exist", name)
}

// LookupTable is Table with the errors that a read or a write gives. The keyspace is empty if
// neither the statement nor the connection names one.
func (c *Catalog) LookupTable(keyspace, name string) (*Table, error) {
	if keyspace == "" {
		return nil, NoKeyspace()
	}
	ks := c.Keyspace(keyspace)
	if ks == nil {
		return nil, cqlerr.Invalidf("keyspace %s does not exist", keyspace)
	}
	if t := ks.Table(name); t != nil {
		return t, nil
	}
	return nil, cqlerr.Invalidf("table %s does not exist", name)
}

// NoKeyspace returns the error for a name that needs a keyspace and has none.
func NoKeyspace() error {
	return cqlerr.Invalidf("No keyspace has been specified. USE a keyspace, or explicitly specify keyspace.tablename")
}

// With returns a catalog of the given version in which ks is added, or replaces its namesake.
func (c *Catalog) With(ks *Keyspace, version uuid.UUID) *Catalog {
	return &Catalog{Version: version, Keyspaces: put(c.Keyspaces, ks, keyspaceName)}
}

// Without returns a catalog of the given version that lacks the named keyspace.
func (c *Catalog) Without(name string, version uuid.UUID) *Catalog {
	return &Catalog{Version: version, Keyspaces: remove(c.Keyspaces, name, keyspaceName)}
}

func keyspaceName(ks *Keyspace) string { return ks.Name }

// The functions below treat a slice sorted by name as an immutable map.

func search[T any](list []*T, name string, nameOf func(*T) string) (int, bool) {
	return slices.BinarySearchFunc(list, name, func(e *T, name string) int { return strings.Compare(nameOf(e), name) })
}

func find[T any](list []*T, name string, nameOf func(*T) string) *T {
	if i, ok := search(list, name, nameOf); ok {
		return list[i]
	}
	return nil
}

func put[T any](list []*T, e *T, nameOf func(*T) string) []*T {
	i, replaces := search(list, nameOf(e), nameOf)
	rest := list[i:]
	if replaces {
		rest = rest[1:]
	}
	return slices.Concat(list[:i], []*T{e}, rest)
}

func remove[T any](list []*T, name string, nameOf func(*T) string) []*T {
	if i, ok := search(list, name, nameOf); ok {
		return slices.Concat(list[:i], list[i+1:])
	}
	return list
}
