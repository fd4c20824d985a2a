package mutate

import (
	"slices"
	"strings"

	"github.com/ebbdb/ebb/internal/policy"
	"github.com/ebbdb/ebb/internal/schema"
	"github.com/ebbdb/ebb/internal/tools/client"
	"github.com/ebbdb/ebb/internal/types"
)

// statements holds the text of every write to a table. They are few whatever the rows hold, since a
// column that is not written is left unset: the server's cache of prepared statements is small.
type statements struct {
	// plain lists the regular columns that can be left unset, which insert and update both bind.
	plain          []*schema.Column
	insert, update template
	deleteRow      string
	columns        map[string]*columnStatements
}

// template is an INSERT or an UPDATE, which binds a timestamp.
type template struct {
	text     string
	bindsTTL bool
}

// columnStatements write one column. Those that do not suit its type are empty.
type columnStatements struct {
	// slot is the column's place in statements.plain, or -1.
	slot int
	// write sets a single cell, adds to a collection or a counter, or has an entry for each field.
	write      []template
	setElement template
	// deleteCell removes an element, or has an entry for each field.
	deleteCell   []string
	deleteColumn string
}

func newStatements(t *schema.Table, rules *policy.Rules) *statements {
	s := &statements{columns: map[string]*columnStatements{}}
	// The rows of a whole-row table take their deadline from INSERT, or from a column.
	regular := builder{t, t.PrimaryKey(), !rules.WholeRow()}
	for _, c := range t.Static {
		s.columns[c.Name] = builder{t, t.PartitionKey, true}.column(c)
	}
	for _, c := range t.Regular {
		s.columns[c.Name] = regular.column(c)
		if !c.Type.IsMultiCell() && c.Type.Kind != types.KindTuple && !t.IsCounter() {
			s.columns[c.Name].slot, s.plain = len(s.plain), append(s.plain, c)
		}
	}
	s.update = regular.update(strings.Join(client.Equalities(s.plain), ", "))
	s.deleteRow = regular.delete("")

	inserted := slices.Concat(t.PrimaryKey(), s.plain)
	markers := make([]string, len(inserted))
	for i, c := range inserted {
		markers[i] = client.Placeholder(c.Type)
	}
	s.insert.bindsTTL = rules.Column() == nil
	s.insert.text = "INSERT INTO " + t.String() + " (" + strings.Join(client.Names(inserted), ", ") + ") VALUES (" +
		strings.Join(markers, ", ") + ")" + using(s.insert.bindsTTL)
	return s
}

func using(ttl bool) string {
	if ttl {
		return " USING TIMESTAMP ? AND TTL ?"
	}
	return " USING TIMESTAMP ?"
}

type builder struct {
	table    *schema.Table
	key      []*schema.Column
	bindsTTL bool
}

func (b builder) where() string { return " WHERE " + strings.Join(client.Equalities(b.key), " AND ") }

func (b builder) update(assignments string) template {
	return template{"UPDATE " + b.table.String() + using(b.bindsTTL) + " SET " + assignments + b.where(), b.bindsTTL}
}

func (b builder) delete(what string) string {
	return "DELETE " + what + " FROM " + b.table.String() + using(false) + b.where()
}

func (b builder) column(c *schema.Column) *columnStatements {
	name := schema.Quote(c.Name)
	s := &columnStatements{slot: -1, deleteColumn: b.delete(name)}
	add := name + " = " + name + " + ?"
	switch t := c.Type; {
	case t == types.Counter:
		s.write = []template{{text: "UPDATE " + b.table.String() + " SET " + add + b.where()}}
	case !t.IsMultiCell():
		s.write = []template{b.update(name + " = " + client.Placeholder(t))}
	case t.Kind == types.KindUser:
		for i, field := range t.FieldNames {
			field = name + "." + schema.Quote(field)
			s.write = append(s.write, b.update(field+" = "+client.Placeholder(t.Fields[i])))
			s.deleteCell = append(s.deleteCell, b.delete(field))
		}
	case t.Kind == types.KindList:
		s.write, s.deleteCell = []template{b.update(add)}, []string{b.delete(name + "[?]")}
		s.setElement = b.update(name + "[?] = " + client.Placeholder(t.Elem))
	default:
		s.write, s.deleteCell = []template{b.update(add)}, []string{b.delete(name + "[" + client.Placeholder(t.PathType()) + "]")}
	}
	return s
}
