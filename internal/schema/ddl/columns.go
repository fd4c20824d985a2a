package ddl

import (
	"slices"

	"github.com/ebbdb/ebb/internal/cql"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/schema"
	"github.com/ebbdb/ebb/internal/types"
)

// declareColumns returns the columns of CREATE TABLE, with IDs from row.FirstColumn up.
func declareColumns(ks *schema.Keyspace, s *cql.CreateTable) ([]*schema.Column, error) {
	columns := make([]*schema.Column, len(s.Columns))
	byName := make(map[string]*schema.Column, len(columns))
	for i, def := range s.Columns {
		c, err := newColumn(ks, def, row.FirstColumn+row.ColumnID(i))
		if err != nil {
			return nil, err
		}
		columns[i], byName[c.Name] = c, c
	}
	if slices.ContainsFunc(columns, nestsCells) {
		return nil, cqlerr.Invalidf(nestedCellsMessage)
	}
	key := s.PrimaryKeys[0]
	if err := markKey(byName, s.Table.Name, key.Partition, schema.PartitionKey); err != nil {
		return nil, err
	}
	if err := markKey(byName, s.Table.Name, key.Clustering, schema.Clustering); err != nil {
		return nil, err
	}
	if err := markOrder(byName, key.Clustering, s.ClusteringOrder); err != nil {
		return nil, err
	}
	if len(key.Clustering) == 0 && slices.ContainsFunc(columns, func(c *schema.Column) bool { return c.Kind == schema.Static }) {
		return nil, cqlerr.Invalidf(uselessStaticMessage)
	}
	return columns, nil
}

const (
	nestedCellsMessage   = "Non-frozen UDTs with nested non-frozen collections are not supported"
	uselessStaticMessage = "Static columns are only useful (and thus allowed) if the table has at least one clustering column"
)

// newColumn returns a regular or static column.
func newColumn(ks *schema.Keyspace, def cql.ColumnDefinition, id row.ColumnID) (*schema.Column, error) {
	t, err := schema.ResolveType(ks, def.Type)
	if err != nil {
		return nil, err
	}
	c := &schema.Column{Name: def.Name, ID: id, Kind: schema.Regular, Position: -1, Type: t}
	if def.Static {
		c.Kind = schema.Static
	}
	return c, checkTypeSize(t)
}

// nestsCells reports whether c would need a cell for each element inside a field of a user type.
func nestsCells(c *schema.Column) bool {
	return isUnfrozenUserType(c.Type) && slices.ContainsFunc(c.Type.Fields, (*types.Type).IsMultiCell)
}

func isUnfrozenUserType(t *types.Type) bool { return t.Kind == types.KindUser && t.IsMultiCell() }

// markKey makes the named columns the partition key or the clustering columns.
func markKey(columns map[string]*schema.Column, table string, names []string, kind schema.ColumnKind) error {
	for position, name := range names {
		c := columns[name]
		switch {
		case c == nil:
			return cqlerr.Invalidf("Unknown column '%s' referenced in PRIMARY KEY for table '%s'", name, table)
		case c.IsPrimaryKey():
			return cqlerr.Invalidf("Duplicate column '%s' in PRIMARY KEY clause for table '%s'", name, table)
		case isUnfrozenUserType(c.Type):
			return cqlerr.Invalidf("Invalid non-frozen user-defined type %s for PRIMARY KEY column '%s'", schema.Quote(c.Type.Keyspace+"."+c.Type.Name), name)
		case c.Type.IsMultiCell():
			return cqlerr.Invalidf("Invalid non-frozen collection type %s for PRIMARY KEY column '%s'", c.Type, name)
		case c.Type == types.Counter:
			return cqlerr.Invalidf("counter type is not supported for PRIMARY KEY column '%s'", name)
		case c.Type.ReferencesDuration():
			return cqlerr.Invalidf("duration type is not supported for PRIMARY KEY column '%s'", name)
		case c.Kind == schema.Static:
			return cqlerr.Invalidf("Static column '%s' cannot be part of the PRIMARY KEY", name)
		}
		c.Kind, c.Position = kind, position
	}
	return nil
}

// markOrder applies CLUSTERING ORDER BY, which must list the first clustering columns in turn.
func markOrder(columns map[string]*schema.Column, clustering []string, order []cql.Ordering) error {
	strays := joinNames(order,
		func(o cql.Ordering) bool {
			return columns[o.Column] == nil || columns[o.Column].Kind != schema.Clustering
		},
		func(o cql.Ordering) string { return o.Column })
	if strays != "" {
		return cqlerr.Invalidf("Only clustering key columns can be defined in CLUSTERING ORDER directive: [%s] are not clustering columns", strays)
	}
	for i, o := range order {
		switch due := clustering[i]; {
		case o.Column == due:
			columns[due].Descending = o.Descending
		case slices.ContainsFunc(order, func(o cql.Ordering) bool { return o.Column == due }):
			return cqlerr.Invalidf("The order of columns in the CLUSTERING ORDER directive must match that of the clustering columns "+
				"(%s must appear before %s)", due, o.Column)
		default:
			return cqlerr.Invalidf("Missing CLUSTERING ORDER for column %s", due)
		}
	}
	return nil
}
