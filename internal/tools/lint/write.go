package lint

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ebbdb/ebb/internal/cql"
	"github.com/ebbdb/ebb/internal/policy"
	"github.com/ebbdb/ebb/internal/schema"
	"github.com/ebbdb/ebb/internal/schema/options"
	"github.com/ebbdb/ebb/internal/tools/human"
)

// write is an INSERT, an UPDATE or a DELETE.
type write struct {
	statement
	name  cql.Name
	table *table // nil if no source defines it

	stated bool // the TTL is a constant
	ttl    int64
	bound  bool // the TTL is a marker
	// fixed is the text with the fix of its TTL made, on which the fix of a partial update builds.
	fixed string
}

func newWrite(s statement) *write {
	w := &write{statement: s, fixed: s.text}
	var using cql.Using
	switch tree := s.tree.(type) {
	case *cql.Insert:
		w.name, using = tree.Table, tree.Using
	case *cql.Update:
		w.name, using = tree.Table, tree.Using
	case *cql.Delete:
		w.name = tree.Table
	}
	w.name = s.qualify(w.name)
	switch ttl := using.TTL.(type) {
	case *cql.Constant:
		w.stated = true
		w.ttl, _ = strconv.ParseInt(ttl.Text, 10, 64) // one that overflows becomes the largest
	case *cql.Marker:
		w.bound = true
	}
	return w
}

func (w *write) validTTL() bool { return w.stated && w.ttl >= 0 && w.ttl <= options.MaxTTL }

// ttlOption returns the span of TTL and its value in the first USING clause. Its start is -1 if
// there is none. Of two, the last counts.
func (s statement) ttlOption() span {
	found := span{-1, -1}
	if using := s.find("using"); using >= 0 {
		for _, option := range s.items(s.body(using+1, "set", "insert", "update", "delete", "apply"), "and") {
			if s.is(option.from, "ttl") {
				found = option
			}
		}
	}
	return found
}

// withTTL returns the text of an INSERT or an UPDATE with a TTL, which is a number or a marker.
func (s statement) withTTL(ttl any) string {
	words := fmt.Sprint("TTL ", ttl)
	if option := s.ttlOption(); option.from >= 0 {
		return s.replaced(option, words)
	}
	if using := s.find("using"); using >= 0 {
		return s.inserted(using+1, words+" AND")
	}
	if s.is(0, "update") {
		return s.inserted(s.find("set"), "USING "+words)
	}
	return s.inserted(s.body(0).to, "USING "+words)
}

// refuseBatchTTL reports a TTL on a whole batch. The fix moves it to the writes that have none.
func (l *linter) refuseBatchTTL(s statement, batch *cql.Batch) {
	option := s.ttlOption()
	ttl := s.textOf(span{option.from + 1, option.to})
	rest := s.withoutOption(option)
	var fixed strings.Builder
	for _, child := range s.children(batch) {
		if w := newWrite(child); !w.stated && !w.bound && !child.is(0, "delete") {
			before, after, _ := strings.Cut(rest, child.text)
			fixed.WriteString(before + child.withTTL(ttl))
			rest = after
		}
	}
	l.report(s.at(option.from), Invalid, "", s.becomes(fixed.String()+rest), "A batch cannot have a TTL. Give it to each of its writes.")
}

// storesValue reports whether a write leaves anything that can expire, and not only tombstones.
func (w *write) storesValue() bool {
	switch tree := w.tree.(type) {
	case *cql.Insert:
		return true
	case *cql.Update:
		return slices.ContainsFunc(tree.Assignments, storesValue)
	}
	return false
}

func storesValue(a cql.Assignment) bool {
	_, null := a.Value.(*cql.Null)
	return !null && a.Kind != cql.Subtract
}

// touchesRow reports whether a write sets a regular column or a row marker, and not only static columns.
func (w *write) touchesRow() bool {
	is := func(kinds ...schema.ColumnKind) func(string) bool {
		return func(name string) bool {
			c := w.table.Column(name)
			return c != nil && slices.Contains(kinds, c.Kind)
		}
	}
	switch tree := w.tree.(type) {
	case *cql.Insert:
		return tree.JSON != nil || len(w.table.Clustering) == 0 || slices.ContainsFunc(tree.Columns, is(schema.Clustering, schema.Regular))
	case *cql.Update:
		return slices.ContainsFunc(tree.Assignments, func(a cql.Assignment) bool { return storesValue(a) && is(schema.Regular)(a.Column) })
	}
	return false
}

// reportTTL reports a finding at the TTL of a write, whose fix is another text.
func (l *linter) reportTTL(w *write, rule Rule, fixed, format string, args ...any) {
	w.fixed = fixed
	l.report(w.at(w.ttlOption().from), rule, spell(w.name), w.becomes(fixed), format, args...)
}

func (l *linter) checkWrite(w *write) {
	t := w.table
	switch {
	case t != nil && t.IsCounter():
		if w.stated || w.bound {
			l.reportTTL(w, Invalid, w.withoutOption(w.ttlOption()), "A counter cannot have a TTL. Count in a table for each period, and drop the old ones.")
		}
		return
	case w.stated && !w.validTTL():
		l.reportTTL(w, Invalid, w.withTTL(min(max(w.ttl, 1), options.MaxTTL)), "A TTL must be from 0 to %s seconds, which is 20 years.", human.Count(options.MaxTTL))
		return
	case !w.storesValue():
		return
	}
	if !l.checkRules(w) {
		l.checkPermanent(w)
	}
	if reason, fitting := l.overflow(w.ttl); reason != "" && l.For == Cassandra {
		l.reportTTL(w, Expiry2038, w.withTTL(max(fitting, 1)), "%s", reason)
	}
	if t != nil {
		l.checkPartial(w)
		l.checkMixed(w)
	}
}

// checkRules reports a write that its table's retention option forbids, and whether it did.
func (l *linter) checkRules(w *write) bool {
	if l.For != Ebb || w.table == nil {
		return false
	}
	t, rules := w.table, policy.For(w.table.Table)
	given := w.stated || w.bound
	if err := rules.CheckUsingTTL(); err != nil && w.touchesRow() {
		if given {
			l.reportTTL(w, Retention, w.withoutOption(w.ttlOption()), "Ebb refuses this write: %v", err)
		}
		return true
	}
	if w.bound || !given && rules.WholeRow() && w.is(0, "update") && w.touchesRow() {
		return !given // such an UPDATE keeps the row's deadline
	}
	ttl := t.defaultTTL()
	if w.stated {
		ttl = w.ttl
	}
	warning, refusal := rules.Enforce(rules.Classify(int32(ttl)))
	if refusal != nil {
		warning = refusal.Error()
	}
	if warning == "" {
		return false
	}
	guards := t.Options.Retention
	if allowed := cmp.Or(ttl, t.ttl(), int64(guards.MaxTTL), int64(guards.MinTTL)); allowed > 0 {
		allowed = min(max(allowed, int64(guards.MinTTL)), cmp.Or(int64(guards.MaxTTL), options.MaxTTL))
		l.reportTTL(w, Retention, w.withTTL(allowed), "%s", warning)
	} else {
		l.reportTTL(w, Retention, w.withTTL("?"), "%s", warning)
	}
	return true
}

// checkPermanent reports a write whose values never expire, or may not, where others do.
func (l *linter) checkPermanent(w *write) {
	t := w.table
	switch {
	case w.bound && l.For == Cassandra:
		l.boundTTLs++
	case w.bound:
		if t != nil && !t.Options.Retention.RequireTTL && t.Options.Retention.MaxTTL == 0 && !t.toldToGuard {
			t.toldToGuard = true
			l.report(w.at(w.ttlOption().from), BoundTTL, t.name, t.addRule("require_ttl", "true"),
				"A 0 or a null bound to this TTL means never, whatever the table's default, and libraries send both for a value "+
					"that was not set. Have the table refuse them.")
		}
	case w.stated && w.ttl > 0:
	case w.stated && t != nil && t.defaultTTL() > 0:
		l.reportTTL(w, ZeroTTL, w.withoutOption(w.ttlOption()),
			"TTL 0 means never, and overrides the table's default of %s. These values, and so their row, stay for ever.", human.Span(t.defaultTTL()))
	case w.stated && t != nil && t.expires():
		l.reportTTL(w, ZeroTTL, w.withTTL(t.usualTTL()), "TTL 0 means never. Other writes to the table expire, but these values, and so their row, stay for ever.")
	case w.stated:
		l.reportTTL(w, ZeroTTL, w.withoutOption(w.ttlOption()), "TTL 0 means never, and overrides any default TTL that the table has or is given later.")
	case t != nil && t.defaultTTL() == 0 && t.expires() && w.touchesRow():
		l.reportTTL(w, NoTTL, w.withTTL(t.usualTTL()),
			"Other writes to the table expire, but this one has no TTL and the table no default. Its values, and so their row, stay for ever.")
	}
}

// usualTTL returns the TTL that a fix gives a write, as CQL.
func (t *table) usualTTL() string {
	if t.ttl() == 0 {
		return "?"
	}
	return strconv.FormatInt(t.ttl(), 10)
}
