package describe

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ebbdb/ebb/internal/cql"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/schema"
	"github.com/ebbdb/ebb/internal/types"
)

// element is a row of the answer. Its text is made only if it is on the page.
type element struct {
	keyspace, kind, name string
	cql                  func(internals bool) string
}

func keyspaceElement(ks *schema.Keyspace) element {
	return element{ks.Name, "keyspace", ks.Name, func(bool) string { return keyspaceCQL(ks) }}
}

func typeElement(t *types.Type) element {
	return element{t.Keyspace, "type", t.Name, func(bool) string { return typeCQL(t) }}
}

func tableElement(ks *schema.Keyspace, t *schema.Table) element {
	if ks.Kind == schema.VirtualKeyspace {
		return element{ks.Name, "table", t.Name, func(internals bool) string { return virtualTableCQL(t, internals) }}
	}
	return element{ks.Name, "table", t.Name, func(internals bool) string { return tableCQL(t, internals) }}
}

func indexElement(t *schema.Table, index *schema.Index) element {
	return element{t.Keyspace, "index", index.Name, func(bool) string { return indexCQL(t, index) }}
}

// isListing reports whether a form of DESCRIBE gives names without statements.
func isListing(kind cql.DescribeKind) bool {
	return slices.Contains([]cql.DescribeKind{
		cql.DescribeKeyspaces, cql.DescribeTables, cql.DescribeTypes, cql.DescribeFunctions, cql.DescribeAggregates,
	}, kind)
}

// find returns all that stmt asks about. Current is the connection's keyspace, or empty.
func find(c *schema.Catalog, stmt *cql.Describe, current string) ([]element, error) {
	if stmt.Kind == cql.DescribeSchema || stmt.Kind == cql.DescribeKeyspaces || isListing(stmt.Kind) && current == "" {
		return inEveryKeyspace(c, stmt), nil
	}
	name := cmp.Or(stmt.Name.Keyspace, current)
	if stmt.Kind == cql.DescribeAny && stmt.Name.Keyspace == "" {
		if ks := c.Keyspace(stmt.Name.Name); ks != nil {
			return wholeKeyspace(ks), nil
		}
		name = cmp.Or(name, stmt.Name.Name)
	}
	if name == "" {
		return nil, cqlerr.Invalidf("No keyspace specified and no current keyspace")
	}
	ks := c.Keyspace(name)
	switch {
	case ks == nil:
		return nil, cqlerr.Invalidf("'%s' not found in keyspaces", name)
	case isListing(stmt.Kind):
		return list(ks, stmt.Kind), nil
	case stmt.Kind == cql.DescribeKeyspace && stmt.Only:
		return []element{keyspaceElement(ks)}, nil
	case stmt.Kind == cql.DescribeKeyspace:
		return wholeKeyspace(ks), nil
	}
	return named(ks, stmt.Kind, stmt.Name.Name)
}

func inEveryKeyspace(c *schema.Catalog, stmt *cql.Describe) []element {
	var elements []element
	for _, ks := range byName(c.Keyspaces, func(ks *schema.Keyspace) string { return ks.Name }) {
		if isListing(stmt.Kind) {
			elements = append(elements, list(ks, stmt.Kind)...)
		} else if stmt.Full || ks.Kind == schema.UserKeyspace {
			elements = append(elements, wholeKeyspace(ks)...)
		}
	}
	return elements
}

// list returns what a keyspace adds to a listing. It has no functions or aggregates.
func list(ks *schema.Keyspace, kind cql.DescribeKind) []element {
	var elements []element
	switch kind {
	case cql.DescribeKeyspaces:
		elements = append(elements, keyspaceElement(ks))
	case cql.DescribeTables:
		for _, t := range ks.Tables {
			elements = append(elements, tableElement(ks, t))
		}
	case cql.DescribeTypes:
		for _, t := range ks.Types {
			elements = append(elements, typeElement(t))
		}
	}
	return byName(elements, func(e element) string { return e.name })
}

func named(ks *schema.Keyspace, kind cql.DescribeKind, name string) ([]element, error) {
	if t := ks.Table(name); t != nil && (kind == cql.DescribeTable || kind == cql.DescribeAny) {
		return wholeTable(ks, t), nil
	}
	if index, t := ks.Index(name); index != nil && (kind == cql.DescribeIndex || kind == cql.DescribeAny) {
		return []element{indexElement(t, index)}, nil
	}
	if t := ks.Type(name); t != nil && kind == cql.DescribeType {
		return []element{typeElement(t)}, nil
	}
	return nil, cqlerr.Invalidf(map[cql.DescribeKind]string{
		cql.DescribeAny:       "'%s' not found in keyspace '%s'",
		cql.DescribeTable:     "Table '%s' not found in keyspace '%s'",
		cql.DescribeIndex:     "Table for existing index '%s' not found in '%s'",
		cql.DescribeView:      "Materialized view '%s' not found in '%s'",
		cql.DescribeType:      "User defined type '%s' not found in '%s'",
		cql.DescribeFunction:  "User defined function '%s' not found in '%s'",
		cql.DescribeAggregate: "User defined aggregate '%s' not found in '%s'",
	}[kind], name, ks.Name)
}

func wholeKeyspace(ks *schema.Keyspace) []element {
	elements := []element{keyspaceElement(ks)}
	for _, t := range ks.TypesInCreationOrder() {
		elements = append(elements, typeElement(t))
	}
	for _, t := range byName(ks.Tables, func(t *schema.Table) string { return t.Name }) {
		elements = append(elements, wholeTable(ks, t)...)
	}
	return elements
}

func wholeTable(ks *schema.Keyspace, t *schema.Table) []element {
	elements := []element{tableElement(ks, t)}
	for _, index := range byName(t.Indexes, func(index *schema.Index) string { return index.Name }) {
		elements = append(elements, indexElement(t, index))
	}
	return elements
}

// byName returns a copy of list, sorted by name without regard to case.
func byName[T any](list []T, name func(T) string) []T {
	return slices.SortedStableFunc(slices.Values(list), func(a, b T) int {
		return strings.Compare(strings.ToLower(name(a)), strings.ToLower(name(b)))
	})
}
