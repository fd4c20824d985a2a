package lint

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ebbdb/ebb/internal/cql"
	"github.com/ebbdb/ebb/internal/policy"
	"github.com/ebbdb/ebb/internal/schema"
	"github.com/ebbdb/ebb/internal/schema/options"
)

// checkPartial reports an UPDATE that gives a part of an expiring row a lifetime of its own. One
// that sets every column, as the renewal of a lease does, is sound.
func (l *linter) checkPartial(w *write) {
	t := w.table
	update, ok := w.tree.(*cql.Update)
	if rules := policy.For(t.Table); !ok || !t.expires() || !w.touchesRow() || l.For == Ebb && rules.WholeRow() {
		return
	}
	left := slices.DeleteFunc(slices.Clone(t.Regular), func(c *schema.Column) bool {
		return slices.ContainsFunc(update.Assignments, func(a cql.Assignment) bool { return a.Column == c.Name && a.Kind == cql.SetValue })
	})
	if len(left) == 0 {
		return
	}
	reason := fmt.Sprintf("This UPDATE gives what it sets a new lifetime, while the rest of the row (%s) keeps the old one. "+
		"The row will expire in pieces, and readers will see nulls.", strings.Join(quoted(left), ", "))
	if l.For == Ebb {
		l.report(w.place, PartialUpdate, t.name, t.addRule("unit", options.UnitRow),
			"%s Have rows expire whole; an UPDATE without a TTL then keeps the row's deadline, and needs the row to exist.", reason)
		return
	}
	l.report(w.place, PartialUpdate, t.name, w.becomes(w.with(w.fixed).wholeRow(t, update, left)), "%s Write the whole row.", reason)
}

// wholeRow returns a statement that does what an UPDATE does and also sets the columns left out, from
// new markers. It is an INSERT, which renews the row marker too, wherever one can say the same.
func (s statement) wholeRow(t *table, update *cql.Update, left []*schema.Column) string {
	set := s.body(s.find("set")+1, "where")
	var columns, values []string
	for i, item := range s.items(set, ",") {
		a := update.Assignments[i]
		if a.Kind == cql.SetValue {
			columns, values = append(columns, schema.Quote(a.Column)), append(values, s.textOf(span{item.from + 2, item.to}))
		} else if c := t.Column(a.Column); c != nil && c.Kind == schema.Static && !slices.Contains(left, c) {
			left = append(left, c)
		}
	}
	for _, name := range quoted(left) {
		columns, values = append(columns, name), append(values, "?")
	}

	keys, keyValues := s.equalities(s.body(set.to+1, "if"))
	if keys == nil || update.IfExists || len(update.Conditions) > 0 {
		return s.replaced(set, assignments(columns, values))
	}
	insert := fmt.Sprintf("INSERT INTO %s (%s) VALUES (%s)", s.textOf(s.body(1, "using", "set")),
		strings.Join(append(keys, columns...), ", "), strings.Join(append(keyValues, values...), ", "))
	if using := s.find("using"); using >= 0 {
		insert += " " + s.textOf(s.body(using, "set"))
	}
	return s.replaced(s.body(0), insert)
}

func assignments(columns, values []string) string {
	pairs := make([]string, len(columns))
	for i := range columns {
		pairs[i] = columns[i] + " = " + values[i]
	}
	return strings.Join(pairs, ", ")
}

// equalities returns both sides of the relations of a WHERE clause, or nil unless each is column = value.
func (s statement) equalities(where span) (columns, values []string) {
	for _, item := range s.items(where, "and") {
		if !s.is(item.from+1, "=") {
			return nil, nil
		}
		columns, values = append(columns, s.lexemes[item.from].Text()), append(values, s.textOf(span{item.from + 2, item.to}))
	}
	return columns, values
}
