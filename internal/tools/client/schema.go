package client

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/google/uuid"

	"github.com/ebbdb/ebb/internal/cql"
	"github.com/ebbdb/ebb/internal/schema"
	"github.com/ebbdb/ebb/internal/schema/options"
	"github.com/ebbdb/ebb/internal/types"
)

// NotFoundError says that a keyspace or a table does not exist.
type NotFoundError struct{ What, Host string }

func (e *NotFoundError) Error() string { return fmt.Sprintf("there is no %s on %s", e.What, e.Host) }

// Name is a keyspace, or a table in one.
type Name struct{ Keyspace, Table string }

// UnmarshalText reads KS or KS.TABLE as CQL does: folded to lower case unless in double quotes.
func (n *Name) UnmarshalText(text []byte) error {
	parsed, err := cql.Parse("TRUNCATE TABLE " + string(text))
	truncate, ok := parsed.Statement.(*cql.Truncate)
	if err != nil || !ok {
		return fmt.Errorf("%q is not a name such as shop.carts or '\"Shop\".\"Carts\"'", text)
	}
	*n = Name{Keyspace: truncate.Table.Keyspace, Table: truncate.Table.Name}
	if n.Keyspace == "" {
		*n = Name{Keyspace: n.Table}
	}
	return nil
}

func (n Name) String() string {
	if n.Table == "" {
		return schema.Quote(n.Keyspace)
	}
	return schema.Quote(n.Keyspace) + "." + schema.Quote(n.Table)
}

// Definition is a row of DESCRIBE.
type Definition struct {
	// Kind is keyspace, type, table, index, function, aggregate or materialized_view.
	Kind, Name, CQL string
}

// Describe runs DESCRIBE, which needs Cassandra 4.0 or later, on such as "SCHEMA" or "TABLE ks.t".
func (c *Client) Describe(ctx context.Context, what string) ([]Definition, error) {
	rows, err := c.Select(ctx, "DESCRIBE "+what)
	if err != nil {
		return nil, fmt.Errorf("DESCRIBE %s on %s: %w", what, c.Server, err)
	}
	definitions := make([]Definition, len(rows))
	for i, r := range rows {
		definitions[i] = Definition{Kind: string(r[1]), Name: string(r[2]), CQL: string(r[3])}
	}
	return definitions, nil
}

// Table returns a table and its keyspace, which holds no other table.
func (c *Client) Table(ctx context.Context, name Name) (*schema.Keyspace, *schema.Table, error) {
	if name.Table == "" {
		return nil, nil, fmt.Errorf("%s names no table: write KEYSPACE.TABLE", name)
	}
	ks, err := c.Keyspace(ctx, name)
	if err != nil {
		return nil, nil, err
	}
	return ks, ks.Tables[0], nil
}

// Keyspace returns a keyspace with its user types, and with the named table or else all of them.
// Tables have their columns and options, but not their indexes.
func (c *Client) Keyspace(ctx context.Context, name Name) (*schema.Keyspace, error) {
	keyspaces, err := selectJSON[options.Keyspace](ctx, c, "keyspaces", Name{Keyspace: name.Keyspace})
	if err != nil {
		return nil, err
	}
	if len(keyspaces) == 0 {
		return nil, &NotFoundError{"keyspace " + schema.Quote(name.Keyspace), c.Host}
	}
	ks, err := c.withTypes(ctx, &schema.Keyspace{Name: name.Keyspace, Options: keyspaces[0]})
	if err != nil {
		return nil, err
	}
	tables, err := selectJSON[tableRow](ctx, c, "tables", name)
	if err != nil {
		return nil, err
	}
	if len(tables) == 0 && name.Table != "" {
		return nil, &NotFoundError{"table " + name.String(), c.Host}
	}
	for _, row := range tables {
		table, err := c.table(ctx, ks, row)
		if err != nil {
			return nil, fmt.Errorf("table %s: %w", Name{ks.Name, row.Name}, err)
		}
		ks = ks.WithTable(table)
	}
	return ks, nil
}

// Replicas returns how a table is replicated at present, and its read_repair option.
func (c *Client) Replicas(ctx context.Context, name Name) (replication map[string]string, readRepair string, err error) {
	keyspaces, err := selectJSON[options.Keyspace](ctx, c, "keyspaces", Name{Keyspace: name.Keyspace})
	if err != nil {
		return nil, "", err
	}
	tables, err := selectJSON[tableRow](ctx, c, "tables", name)
	if err != nil {
		return nil, "", err
	}
	if len(keyspaces) == 0 || len(tables) == 0 {
		return nil, "", &NotFoundError{"table " + name.String(), c.Host}
	}
	return keyspaces[0].Replication, tables[0].ReadRepair, nil
}

type tableRow struct {
	options.Table
	Name string    `json:"table_name"`
	ID   uuid.UUID `json:"id"`
}

type columnRow struct {
	Name     string `json:"column_name"`
	Order    string `json:"clustering_order"`
	Kind     string `json:"kind"`
	Position int    `json:"position"`
	Type     string `json:"type"`
}

type typeRow struct {
	Name       string   `json:"type_name"`
	FieldNames []string `json:"field_names"`
	FieldTypes []string `json:"field_types"`
}

// selectJSON reads a table of system_schema, whose columns vary with the server's version.
func selectJSON[T any](ctx context.Context, c *Client, from string, name Name) ([]T, error) {
	statement, values := "SELECT JSON * FROM system_schema."+from+" WHERE keyspace_name = ?", []any{name.Keyspace}
	if name.Table != "" {
		statement, values = statement+" AND table_name = ?", append(values, name.Table)
	}
	rows, err := c.Select(ctx, statement, values...)
	decoded := make([]T, len(rows))
	for i := 0; i < len(rows) && err == nil; i++ {
		err = json.Unmarshal(rows[i][0], &decoded[i])
	}
	if err != nil {
		return nil, fmt.Errorf("read system_schema.%s: %w", from, err)
	}
	return decoded, nil
}

// withTypes adds the user types in rounds, since one resolves only after those that it uses.
func (c *Client) withTypes(ctx context.Context, ks *schema.Keyspace) (*schema.Keyspace, error) {
	pending, err := selectJSON[typeRow](ctx, c, "types", Name{Keyspace: ks.Name})
	if err != nil {
		return nil, err
	}
	for len(pending) > 0 {
		before := len(pending)
		pending = slices.DeleteFunc(pending, func(row typeRow) bool {
			fields := make([]*types.Type, len(row.FieldTypes))
			for i, text := range row.FieldTypes {
				if fields[i], err = resolve(ks, text); err != nil {
					return false
				}
			}
			ks = ks.WithType(types.User(ks.Name, row.Name, row.FieldNames, fields))
			return true
		})
		if len(pending) == before {
			return nil, fmt.Errorf("type %s: %w", schema.Quote(pending[before-1].Name), err)
		}
	}
	return ks, nil
}

func resolve(ks *schema.Keyspace, text string) (*types.Type, error) {
	syntax, err := cql.ParseType(text)
	if err != nil {
		return nil, err
	}
	return schema.ResolveType(ks, syntax)
}

func (c *Client) table(ctx context.Context, ks *schema.Keyspace, row tableRow) (*schema.Table, error) {
	name := Name{ks.Name, row.Name}
	columns, err := selectJSON[columnRow](ctx, c, "columns", name)
	if err != nil {
		return nil, err
	}
	def := schema.TableDefinition{Keyspace: ks.Name, Name: row.Name, ID: row.ID, Options: row.Table}
	for _, r := range columns {
		column := &schema.Column{Name: r.Name, ID: def.NextColumnID, Position: r.Position, Descending: r.Order == "desc"}
		for column.Kind < schema.Regular && column.Kind.String() != r.Kind {
			column.Kind++
		}
		if column.Type, err = resolve(ks, r.Type); err != nil {
			return nil, fmt.Errorf("column %s: %w", schema.Quote(r.Name), err)
		}
		def.Columns = append(def.Columns, column)
		def.NextColumnID++
	}
	if c.Server.Ebb {
		if def.Options.Retention, err = c.retention(ctx, name); err != nil {
			return nil, err
		}
	}
	return schema.NewTable(def), nil
}

// retention reads the one option that system_schema, being Cassandra's, has no column for.
func (c *Client) retention(ctx context.Context, name Name) (none options.Retention, err error) {
	definitions, err := c.Describe(ctx, "TABLE "+name.String())
	if err != nil || len(definitions) == 0 {
		return none, err
	}
	parsed, err := cql.Parse(definitions[0].CQL)
	create, ok := parsed.Statement.(*cql.CreateTable)
	if err != nil || !ok {
		return none, err
	}
	clause, err := options.ParseTableClause(create.Properties, false)
	if err != nil {
		return none, err
	}
	table, _, err := clause.Create()
	return table.Retention, err
}
