package describe

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ebbdb/ebb/internal/cql"
	"github.com/ebbdb/ebb/internal/schema"
	"github.com/ebbdb/ebb/internal/schema/options"
	"github.com/ebbdb/ebb/internal/types"
)

func keyspaceCQL(ks *schema.Keyspace) string {
	if ks.Kind == schema.VirtualKeyspace {
		return fmt.Sprintf("/*\nWarning: Keyspace %s is a virtual keyspace and cannot be recreated with CQL.\n"+
			"Structure, for reference:\nVIRTUAL KEYSPACE %[1]s;\n*/", schema.Quote(ks.Name))
	}
	return fmt.Sprintf("CREATE KEYSPACE %s WITH replication = %s  AND durable_writes = %t;",
		schema.Quote(ks.Name), ks.Options.ReplicationCQL(), ks.Options.DurableWrites)
}

func typeCQL(t *types.Type) string {
	fields := make([]string, len(t.Fields))
	for i, field := range t.Fields {
		fields[i] = schema.Quote(t.FieldNames[i]) + " " + field.String()
	}
	return fmt.Sprintf("CREATE TYPE %s.%s %s;", schema.Quote(t.Keyspace), schema.Quote(t.Name), block(fields))
}

func indexCQL(t *schema.Table, index *schema.Index) string {
	on := fmt.Sprintf("INDEX %s ON %s (%s)", schema.Quote(index.Name), t, index.TargetCQL())
	switch {
	case !index.IsSAI():
		return "CREATE " + on + ";"
	case len(index.Options) == 0:
		return fmt.Sprintf("CREATE CUSTOM %s USING %s;", on, cql.QuoteString(index.Class))
	}
	return fmt.Sprintf("CREATE CUSTOM %s USING %s WITH OPTIONS = %s;", on, cql.QuoteString(index.Class), options.FormatMap(index.Options))
}

// tableCQL returns CREATE TABLE. With internals it has the table's id and its dropped columns, and
// is followed by the statements that drop them, and add again those that were.
func tableCQL(t *schema.Table, internals bool) string {
	var dropped []*schema.DroppedColumn
	if internals {
		dropped = droppedColumns(t)
	}
	statements := []string{"CREATE " + tableDefinition(t, internals, dropped, t.Options.Clauses())}
	for _, d := range dropped {
		statements = append(statements, fmt.Sprintf("ALTER TABLE %s DROP %s USING TIMESTAMP %d;", t, schema.Quote(d.Name), d.Timestamp))
		if c := t.Column(d.Name); c != nil {
			statements = append(statements, fmt.Sprintf("ALTER TABLE %s ADD %s;", t, columnCQL(c)))
		}
	}
	return strings.Join(statements, "\n")
}

func virtualTableCQL(t *schema.Table, internals bool) string {
	return fmt.Sprintf("/*\nWarning: Table %s is a virtual table and cannot be recreated with CQL.\nStructure, for reference:\nVIRTUAL %s\n*/",
		t, tableDefinition(t, internals, nil, []string{"comment = " + cql.QuoteString(t.Options.Comment)}))
}

// droppedColumns returns the last drop of each name. It leaves out a name that a key column was
// renamed to since, which no statements could drop.
func droppedColumns(t *schema.Table) []*schema.DroppedColumn {
	var dropped []*schema.DroppedColumn
	for i := range t.Dropped {
		d := &t.Dropped[i]
		if c := t.Column(d.Name); t.LastDropped(d.Name) == d && (c == nil || !c.IsPrimaryKey()) {
			dropped = append(dropped, d)
		}
	}
	return dropped
}

func tableDefinition(t *schema.Table, withID bool, dropped []*schema.DroppedColumn, optionClauses []string) string {
	var lines []string
	for _, c := range declarationOrder(t) {
		if !slices.ContainsFunc(dropped, func(d *schema.DroppedColumn) bool { return d.Name == c.Name }) {
			lines = append(lines, columnCQL(c))
		}
	}
	for _, d := range dropped {
		lines = append(lines, columnCQL(&d.Column))
	}
	if len(t.PrimaryKey()) == 1 {
		lines[0] += " PRIMARY KEY"
	} else {
		lines = append(lines, primaryKeyCQL(t))
	}

	var clauses []string
	if withID {
		clauses = append(clauses, "ID = "+t.ID.String())
	}
	if len(t.Clustering) > 0 {
		clauses = append(clauses, "CLUSTERING ORDER BY ("+joinColumns(t.Clustering, orderCQL)+")")
	}
	return fmt.Sprintf("TABLE %s %s WITH %s;", t, block(lines), strings.Join(append(clauses, optionClauses...), "\n    AND "))
}

// declarationOrder is the order of SELECT *, except that among the static columns, and among the
// regular ones, those with many cells come last.
func declarationOrder(t *schema.Table) []*schema.Column {
	columns := slices.Clone(t.PrimaryKey())
	for _, group := range [][]*schema.Column{t.Static, t.Regular} {
		for _, multiCell := range []bool{false, true} {
			for _, c := range group {
				if c.Type.IsMultiCell() == multiCell {
					columns = append(columns, c)
				}
			}
		}
	}
	return columns
}

func columnCQL(c *schema.Column) string {
	text := nameCQL(c) + " " + c.Type.String()
	if c.Kind == schema.Static {
		return text + " static"
	}
	return text
}

func primaryKeyCQL(t *schema.Table) string {
	key := joinColumns(t.PartitionKey, nameCQL)
	if len(t.PartitionKey) > 1 {
		key = "(" + key + ")"
	}
	if len(t.Clustering) > 0 {
		key += ", " + joinColumns(t.Clustering, nameCQL)
	}
	return "PRIMARY KEY (" + key + ")"
}

func nameCQL(c *schema.Column) string { return schema.Quote(c.Name) }

func orderCQL(c *schema.Column) string {
	if c.Descending {
		return nameCQL(c) + " DESC"
	}
	return nameCQL(c) + " ASC"
}

func joinColumns(columns []*schema.Column, text func(*schema.Column) string) string {
	texts := make([]string, len(columns))
	for i, c := range columns {
		texts[i] = text(c)
	}
	return strings.Join(texts, ", ")
}

// block returns a list in parentheses, an item to a line.
func block(lines []string) string { return "(\n    " + strings.Join(lines, ",\n    ") + "\n)" }
