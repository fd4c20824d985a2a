package gen

import (
	"slices"
	"strings"

	"github.com/ebbdb/ebb/internal/cqltest/script"
	"github.com/ebbdb/ebb/internal/types"
)

// modification says what kind of write to build.
type modification struct {
	table       *table
	conditional bool
	partition   []value // the key, where several statements must agree on it
	guarded     bool    // it is in a conditional batch
	unstamped   bool    // the batch around it has USING TIMESTAMP
}

// mayRead reports whether the write may use what is stored, as some operations on lists do.
//
// Excluded: such operations where a condition may be on another row. Cassandra then reads only
// the rows that are tested, and takes the others for empty.
func (m modification) mayRead() bool {
	return !m.conditional && !m.guarded || m.conditional && len(m.table.static) == 0
}

func (g *generator) write(t *table) {
	m := modification{table: t, conditional: t.stamping == byServer && g.chance(35)}
	kind, text := g.modify(m)
	if m.conditional {
		kind = Conditional
	}
	g.addWrite(Action{Step: g.step(text), Kind: kind, Tables: []string{t.name}}, t)
}

// addWrite gives the action a default timestamp, unless the table's come from the server.
func (g *generator) addWrite(a Action, t *table) {
	if t.stamping != byServer {
		timestamp := g.nextTimestamp(t)
		a.Timestamp = &timestamp
	}
	if g.chance(3) {
		a.Consistency = g.consistency()
	}
	g.add(a)
}

// maxLag bounds how far a tied timestamp falls behind the latest.
const maxLag = 60

func (g *generator) nextTimestamp(t *table) int64 {
	if t.stamping == tied {
		return g.timestamp - int64(pick(g, 0, 0, 0, 1, 2, g.rand.IntN(maxLag)))
	}
	g.timestamp += int64(g.rand.IntN(2) + 1)
	return g.timestamp
}

func (g *generator) modify(m modification) (Kind, string) {
	// Excluded: adding to a counter after a delete. Cassandra leaves the outcome undefined, and it
	// hangs on what its counter cache holds.
	if m.table.counters {
		switch {
		case g.slip(10):
			return Insert, g.insert(m)
		case g.closing:
			return Delete, g.delete(m)
		}
		return Update, g.update(m)
	}
	switch n := g.rand.IntN(100); {
	case n < 33:
		return Insert, g.insert(m)
	case n < 41:
		return Insert, g.insertJSON(m)
	case n < 84:
		return Update, g.update(m)
	}
	return Delete, g.delete(m)
}

func (g *generator) using(m modification, ttl bool) string {
	var parts []string
	if ttl && !m.table.ageless && (g.chance(45) && !m.table.counters || g.slip(10)) {
		parts = append(parts, "TTL "+g.ttl())
	}
	allowed := m.table.stamping != byServer && !m.table.counters && !m.unstamped
	refused := m.conditional || m.table.counters || m.unstamped
	if allowed && g.chance(40) || refused && m.partition == nil && g.slip(10) {
		parts = append(parts, "TIMESTAMP "+g.number(types.Bigint, g.nextTimestamp(m.table)))
	}
	return clause(" USING ", shuffled(g, parts))
}

// Excluded: an expiry after January 2038, which Ebb accepts on purpose.
func (g *generator) ttl() string {
	if g.slip(15) {
		return g.number(types.Int, pick[int64](g, -1, 630720001))
	}
	return g.number(types.Int, pick[int64](g, 0, 1, 2, 3, 5, 5, 10, 10, 20, 30, 60, 100, 600, 86400))
}

// keyValues returns values for the primary key, or for the partition key alone.
func (g *generator) keyValues(m modification, static bool) ([]*column, []value) {
	columns := m.table.key()
	if static {
		columns = m.table.partition
	}
	values := each(columns, g.columnValue)
	copy(values, m.partition)
	return columns, values
}

// keyRelations restricts a write to rows, or to static rows.
func (g *generator) keyRelations(m modification, static bool) []string {
	columns, values := g.keyValues(m, static)
	relations := make([]string, len(columns))
	for i, c := range columns {
		if g.chance(8) && !m.conditional && !m.guarded || g.slip(8) {
			relations[i] = g.in(c)
		} else {
			relations[i] = g.name(c) + " = " + g.termFor(values[i])
		}
	}
	return relations
}

// targets picks columns to write, and reports whether to address the static row alone.
func (g *generator) targets(t *table, limit int) ([]*column, bool) {
	columns := some(g, t.data(), limit)
	static := !slices.ContainsFunc(columns, func(c *column) bool { return slices.Contains(t.regular, c) })
	if g.slip(8) {
		columns = append(columns, pick(g, t.columns()...))
	}
	return columns, static != g.slip(10)
}

// dataTerm returns what to write to a column, at times null or unset.
func (g *generator) dataTerm(c *column) string {
	switch {
	case g.chance(6):
		return g.termFor(null(c.typ))
	case g.prepared && g.chance(5):
		return g.marker("UNSET")
	case g.chance(40):
		return g.term(c.typ)
	}
	return g.columnTerm(c)
}

func (g *generator) insert(m modification) string {
	data, static := g.targets(m.table, 8)
	if g.chance(5) {
		data = nil
	}
	key, values := g.keyValues(m, static && g.chance(70))
	if g.slip(10) {
		i := g.rand.IntN(len(key))
		key, values = slices.Delete(slices.Clone(key), i, i+1), slices.Delete(values, i, i+1)
	}
	terms := slices.Concat(each(values, g.termFor), each(data, g.dataTerm))
	if g.slip(3) {
		terms = append(terms, "1")
	}
	return "INSERT INTO " + g.tableName(m.table) + " (" + commas(each(slices.Concat(key, data), g.name)) + ") VALUES (" + commas(terms) + ")" + g.insertEnd(m)
}

func (g *generator) insertEnd(m modification) string {
	if m.conditional {
		return " IF NOT EXISTS" + g.using(m, m.table.lapsing)
	}
	return g.using(m, m.table.lapsing)
}

func (g *generator) insertJSON(m modification) string {
	data, static := g.targets(m.table, 8)
	columns, values := g.keyValues(m, static && g.chance(20))
	columns, values = slices.Concat(columns, data), slices.Concat(values, each(data, g.columnValue))
	members := make([]string, len(columns))
	for i, c := range columns {
		text := values[i].json
		switch {
		case i >= len(columns)-len(data) && g.chance(6):
			text = "null"
		case g.chance(4) && !strings.HasPrefix(text, `"`):
			text = jsonString(text)
		case g.slip(8) && !holds(c.typ, types.KindInet) && !values[i].exact:
			text = pick(g, "null", "1", "1.5", "true", `"x"`, `""`, "[]", "[1]", "[null]", "{}", `{"a": 1}`, "99999999999")
		}
		members[i] = jsonString(g.name(c)) + ": " + text
	}
	object := "{" + commas(shuffled(g, members)) + "}"
	if g.slip(8) {
		object = pick(g, "null", "[]", "", object[:len(object)-1])
	}
	document := quote(object)
	if g.prepared {
		document = g.bytesMarker([]byte(object))
	}
	return "INSERT INTO " + g.tableName(m.table) + " JSON " + document + pick(g, "", " DEFAULT NULL", " DEFAULT UNSET") + g.insertEnd(m)
}

func (g *generator) update(m modification) string {
	columns, static := g.targets(m.table, 3)
	if g.chance(10) && columns[0].typ.IsMultiCell() {
		columns = append(columns, columns[0])
	}
	assignments := each(columns, func(c *column) string { return g.assignment(m, c) })
	return "UPDATE " + g.tableName(m.table) + g.using(m, true) + " SET " + commas(assignments) +
		g.where(m.table, g.keyRelations(m, static)) + g.conditions(m, static)
}

func (g *generator) assignment(m modification, c *column) string {
	t, name := c.typ, g.name(c)
	if g.slip(10) {
		t = pick(g, t.Unfreeze(), g.anyType(1, false), types.Counter)
		if holds(c.typ, types.KindInet) || !mayMistake(c.typ, t) {
			t = c.typ.Unfreeze()
		}
	}
	compound := func(operator string, operand *types.Type) string {
		return name + pick(g, " = "+name+" "+operator+" ", " "+operator+"= ") + g.term(operand)
	}
	switch n := g.rand.IntN(10); {
	case t == types.Counter && !g.slip(15):
		return compound(pick(g, "+", "-"), t)
	case t.Kind == types.KindList && !m.mayRead() && n >= 2:
		return compound("+", t)
	case m.conditional && m.mayRead() && (t.IsNumber() || t.IsString()) && n < 2:
		return compound("+", t)
	case !t.IsMultiCell() || n < 2:
		return name + " = " + g.dataTerm(c)
	case t.Kind == types.KindUser:
		i := g.rand.IntN(len(t.Fields))
		return name + "." + t.FieldNames[i] + " = " + g.elementTerm(t.Fields[i])
	case n < 5:
		return compound("+", t)
	case n < 7 && t.Kind == types.KindMap:
		return compound("-", types.Set(t.Key))
	case n < 7 || t.Kind == types.KindSet && !g.slip(50):
		return compound(pick(g, "-", "-", "+"), t)
	case n < 8 && (t.Kind == types.KindList || g.slip(50)):
		return name + " = " + g.term(t) + " + " + name
	}
	return name + "[" + g.subscript(t) + "] = " + g.elementTerm(t.Elem)
}

func (g *generator) elementTerm(t *types.Type) string {
	if g.chance(10) {
		return g.termFor(null(t))
	}
	return g.term(t)
}

func (g *generator) subscript(t *types.Type) string {
	if t.Kind == types.KindList {
		index := pick(g, "0", "0", "0", "1", "1", "2")
		if g.slip(30) {
			return g.term(types.Int)
		}
		return g.operand(constant{literal: index}.value(types.Int))
	}
	if t.Kind == types.KindSet {
		return g.operand(g.value(t.Elem)) // Excluded: an unset element, for which Cassandra deletes the empty one.
	}
	return g.term(t.PathType())
}

// element returns a column, or an element or field of it, and the type of that.
func (g *generator) element(c *column, anyFrozen bool) (string, *types.Type) {
	switch t := c.typ; {
	case t.Frozen && !anyFrozen && !g.slip(30) || g.chance(45):
	case t.Kind == types.KindUser:
		i := g.rand.IntN(len(t.Fields))
		return c.name + "." + t.FieldNames[i], t.Fields[i]
	case t.IsCollection():
		return c.name + "[" + g.subscript(t) + "]", t.Elem
	case g.slip(10):
		return c.name + pick(g, "[0]", ".f1"), t
	}
	return g.name(c), c.typ
}

func (g *generator) delete(m modification) string {
	var targets, relations []string
	static := false
	switch n := g.rand.IntN(100); {
	case n < 50:
		var columns []*column
		columns, static = g.targets(m.table, 2)
		for _, c := range columns {
			target := c.name
			if c.typ.Kind != types.KindList || m.mayRead() {
				target, _ = g.element(c, false)
			}
			targets = append(targets, target)
		}
		relations = g.keyRelations(m, static)
	case n < 75 || m.conditional && g.chance(70):
		relations = g.keyRelations(m, false)
	case n < 80:
		relations, static = g.keyRelations(m, true), true
	default:
		relations, static = append(g.keyRelations(m, true), g.clusteringPrefix(m.table, true)...), true
	}
	return strings.TrimSpace("DELETE "+commas(targets)) + " FROM " + g.tableName(m.table) + g.using(m, false) +
		g.where(m.table, relations) + g.conditions(m, static)
}

// conditions returns the IF clause of an UPDATE or a DELETE, if it is to have one.
func (g *generator) conditions(m modification, static bool) string {
	candidates := m.table.data()
	switch {
	case !m.conditional && !(m.table.counters && g.slip(5)):
		return ""
	case g.chance(25):
		return " IF EXISTS"
	case g.slip(10):
		candidates = m.table.columns()
	case static && len(m.table.static) > 0:
		candidates = m.table.static
	}
	n := pick(g, 1, 1, 1, 2, 3)
	return clause(" IF ", repeat(n, func() string { return g.condition(pick(g, candidates...), n == 1 && !g.batched) }))
}

// condition returns one of a statement's conditions.
//
// Excluded: a condition that fails with an error when it is tested, unless it is alone. Cassandra
// tests them in the order of their addresses in memory, and stops at the first that is false.
func (g *generator) condition(c *column, alone bool) string {
	if !alone {
		defer func(sloppy bool) { g.sloppy = sloppy }(g.sloppy)
		g.sloppy = false
	}
	left, t := g.element(c, true)
	operator := pick(g, " = ", " = ", " = ", " != ", " != ", " != ", " < ", " <= ", " > ", " >= ")
	// Excluded: most conditions on a map's element. Cassandra compares it as if it were of the key's type.
	if key := c.typ.Key; key != nil && t != c.typ && key != t {
		if operator = pick(g, " = ", " != "); !key.IsString() || !t.IsNative() || t == types.Decimal || t == types.Varint {
			left, t = c.name, c.typ
		}
	}
	if t.IsMultiCell() && !alone {
		operator = pick(g, " = ", " != ") // to order against an empty collection is such an error
	}
	operand := func() value {
		switch {
		case g.chance(15) && (operator == " = " || operator == " != " || g.sloppy):
			return null(t)
		case t == c.typ:
			return g.columnValue(c)
		}
		return g.value(t)
	}
	switch n := g.rand.IntN(10); {
	case n == 0:
		return left + " IN " + g.inList(t, operand)
	case n < 3 && t == c.typ && t.IsCollection():
		return g.containment(c, pick(g, "KEYS", "VALUES"))
	case g.slip(5):
		return left + pick(g, " CONTAINS ", " CONTAINS KEY ") + g.termFor(operand())
	}
	return left + operator + g.termFor(operand())
}

// batch writes to tables that are stamped alike, as one statement or as one BATCH message.
func (g *generator) batch(t *table) {
	g.batched = true
	m := modification{table: t}
	conditional := t.stamping == byServer && g.chance(50)
	if conditional || g.chance(50) {
		m.partition = each(t.partition, g.columnValue)
	}
	kind := pick(g, "LOGGED", "UNLOGGED")
	if t.counters != g.slip(10) {
		kind = "COUNTER"
	}
	message := g.chance(30)
	m.unstamped = !message && t.stamping != byServer && !t.counters && g.chance(30)
	a := Action{Kind: Batch, Tables: []string{t.name}}
	var statements []string
	for i := range pick(g, 1, 2, 2, 3, 3, 5) {
		entry := m
		entry.guarded = conditional
		entry.conditional = conditional && (i == 0 || g.chance(40))
		other := pick(g, g.tables...)
		if other.stamping == t.stamping && other != t && (!conditional && other.counters == t.counters || g.slip(30)) {
			entry.table, entry.partition = other, nil
			a.Tables = append(a.Tables, other.name)
		}
		if message {
			g.prepared = g.chance(50)
		}
		_, text := g.modify(entry)
		statements = append(statements, text)
		if message {
			a.Entries = append(a.Entries, g.step(text))
		}
	}
	if message {
		a.Text, a.Page = "@batch "+kind, script.DefaultPage
	} else {
		a.Step = g.step(g.batchHead(m, kind) + " " + strings.Join(statements, pick(g, "; ", " ")) + " APPLY BATCH")
	}
	g.addWrite(a, t)
}

func (g *generator) batchHead(m modification, kind string) string {
	head := "BEGIN " + kind + " BATCH"
	if kind == "LOGGED" {
		head = "BEGIN BATCH"
	}
	switch {
	case m.unstamped:
		return head + " USING TIMESTAMP " + g.number(types.Bigint, g.nextTimestamp(m.table))
	case g.slip(4):
		return head + " USING TTL 5"
	}
	return head
}
