package gen

import (
	"regexp"
	"slices"
	"strings"

	"github.com/ebbdb/ebb/internal/types"
)

// scope is the rows that a SELECT asks for.
type scope struct {
	relations []string
	byKey     bool // partitions are named
	filtering bool // it needs ALLOW FILTERING
}

func (g *generator) scope(t *table) scope {
	var s scope
	switch n := g.rand.IntN(100); {
	case n < 55:
		s.byKey, s.relations = true, g.equalities(t.partition, 20)
		if g.chance(60) {
			s.relations = append(s.relations, g.clusteringPrefix(t, false)...)
		}
	case n < 65:
		s.relations = g.tokenRange(t)
	case n < 70:
		s.relations, s.filtering = g.clusteringPrefix(t, false), true
	}
	if len(t.indexes) > 0 && g.chance(45) {
		if g.chance(50) {
			s = scope{}
		}
		for i, ix := range some(g, t.indexes, pick(g, 1, 1, 2)) {
			s.relations = append(s.relations, g.indexed(ix)...)
			s.filtering = s.filtering || i > 0 && g.chance(70)
		}
	}
	if g.chance(25) {
		candidates := t.data()
		if len(s.relations) == 0 {
			candidates = t.columns()
		}
		for _, c := range some(g, candidates, pick(g, 1, 1, 2)) {
			refused := c.typ.Kind == types.KindVector || c.typ.Kind == types.KindUser && !c.typ.Frozen
			if !refused || g.sloppy {
				s.relations, s.filtering = append(s.relations, g.filter(c)...), true
			}
		}
	}
	return s
}

func (g *generator) query(t *table) {
	s := g.scope(t)
	var selection, groupBy string
	perPartition := true
	switch n := g.rand.IntN(100); {
	case n < 7:
		selection, s = g.distinct(t, s)
		perPartition = false
	case n < 17:
		selection, groupBy = g.aggregates(t)+t.everyColumn(), g.groupBy(t)
	case n < 25:
		selection, perPartition = g.aggregates(t)+t.everyColumn(), false
	case n < 27:
		selection, groupBy = "*", g.groupBy(t)
	case n < 50:
		selection = "*"
	default:
		selection = commas(repeat(g.between(1, 4), func() string { return g.aliased(g.selector(t, pick(g, 0, 1, 1, 2))) })) + t.everyColumn()
	}
	selection = t.widened(selection)
	where := g.where(t, s.relations)
	limitable := t.limitable(where)
	// Excluded: DISTINCT where markers may expire. It selects no regular column: see everyColumn.
	if (!limitable || t.lapsing) && strings.HasPrefix(selection, "DISTINCT") {
		selection = "*"
	}
	// Excluded: JSON * of several partitions, which Cassandra fails to put in the order asked for; and
	// JSON of a collection of columns, where it may write null as an empty string.
	if !g.composed && (selection != "*" || !strings.Contains(where, " IN ")) && g.chance(10) {
		selection = "JSON " + selection
	}
	text := "SELECT " + selection + " FROM " + g.tableName(t) + where + groupBy
	if s.byKey && g.chance(30) || g.slip(10) {
		text += g.orderBy(t)
	}
	if limitable && (perPartition && g.chance(14) || g.slip(5)) {
		text += " PER PARTITION LIMIT " + g.limit()
	}
	if limitable && g.chance(25) {
		text += " LIMIT " + g.limit()
	}
	if s.filtering != g.slip(20) || g.chance(5) {
		text += " ALLOW FILTERING"
	}
	g.addQuery(t, text, limitable)
}

// widened adds columns to a selection that Cassandra would get wrong without them.
func (t *table) widened(selection string) string {
	if strings.Contains(selection, ": ") {
		// Excluded: a map's or user type's literal beside static columns only. Cassandra misjudges what it selects.
		selection += ", " + t.regular[0].name
	}
	for _, c := range t.data() {
		// Excluded: two parts of a collection without the whole. Where they overlap, Cassandra reads only one.
		if strings.Count(selection, c.name+"[") > 1 {
			selection += ", " + c.name
		}
	}
	return selection
}

// limitable reports whether a query with the WHERE clause may have limits and small pages.
//
// Excluded: those of a query by a storage-attached index over data that expires. The index goes by
// the wall clock and not by now_in_seconds, so that expired matches use up the limit.
func (t *table) limitable(where string) bool { return t.ageless || !t.usesSAI(where) }

func (t *table) usesSAI(where string) bool {
	return slices.ContainsFunc(t.indexes, func(ix index) bool { return ix.sai && strings.Contains(where, ix.column.name) })
}

// everyColumn returns what to add to a selection so that it has every regular column, where it must.
//
// Excluded: selecting some columns of a row whose marker may expire. Cassandra skips the other
// columns' cells if they are older than the marker, even a dead one, and so loses a row that lives by them.
func (t *table) everyColumn() string {
	if !t.lapsing {
		return ""
	}
	return ", " + commas(names(t.regular))
}

func (g *generator) addQuery(t *table, text string, limitable bool) {
	a := Action{Step: g.step(text), Kind: Select, Tables: []string{t.name}}
	// Excluded: small pages by the older kind of index on a static column. The rest of a partition is a
	// clustering restriction, for which Cassandra may find nothing: see where.
	_, where, _ := strings.Cut(text, " WHERE ")
	byStatic := slices.ContainsFunc(t.indexes, func(ix index) bool { return !ix.sai && ix.column.static && strings.Contains(where, ix.column.name) })
	if limitable && !byStatic && g.chance(45) {
		a.Page = pick(g, 0, 1, 1, 2, 2, 3, 5, 10)
		if g.chance(8) {
			a.Pause = g.seconds()
		}
	}
	if strings.Contains(text, " ORDER BY ") && strings.Contains(text, " IN ") && g.chance(70) {
		a.Page = 0 // rows of several partitions are sorted only without paging
	}
	if g.chance(5) {
		a.Consistency = g.consistency()
	}
	if g.prepared && a.Pause == 0 && g.chance(10) {
		g.reusable = append(g.reusable, a)
	}
	g.add(a)
}

// Excluded: TWO, THREE and EACH_QUORUM, which one node of Cassandra may refuse and Ebb accepts.
func (g *generator) consistency() string {
	return pick(g, "ANY", "QUORUM", "ALL", "LOCAL_QUORUM", "LOCAL_ONE", "SERIAL", "LOCAL_SERIAL")
}

func (g *generator) tableName(t *table) string {
	if g.slip(2) {
		return pick(g, "nope", "nowhere."+t.name)
	}
	return g.maybe(10, "$ks.") + t.name
}

func (g *generator) limit() string {
	if g.slip(15) {
		return g.number(types.Int, pick[int64](g, 0, -1))
	}
	return g.number(types.Int, pick[int64](g, 1, 1, 2, 2, 3, 4, 7, 100))
}

func (g *generator) distinct(t *table, s scope) (string, scope) {
	selected := names(t.partition)
	for _, c := range t.static {
		if g.chance(50) {
			selected = append(selected, pick(g, c.name, c.name, "ttl("+c.name+")", "count("+c.name+")"))
		}
	}
	if g.slip(30) {
		selected[0] = pick(g, t.columns()...).name
	}
	if !g.slip(50) {
		s = pick(g, scope{}, scope{relations: g.tokenRange(t)}, scope{relations: g.equalities(t.partition, 60), byKey: true})
		if len(t.static) > 0 && g.chance(25) {
			s.relations, s.filtering = append(s.relations, g.filter(pick(g, t.static...))...), true
		}
	}
	return "DISTINCT " + commas(shuffled(g, selected)), s
}

func (g *generator) groupBy(t *table) string {
	columns := t.key()[:g.between(len(t.partition), len(t.key()))]
	if g.slip(30) {
		columns = some(g, t.columns(), 2)
	}
	groups := names(columns)
	if last := columns[len(columns)-1]; isTemporal(last.typ) && g.chance(40) {
		groups[len(groups)-1] = g.floor(expression{last.name, last.typ}).text
	}
	return " GROUP BY " + commas(groups)
}

// orderBy goes with the table's order or against it only by luck, when there are several columns.
func (g *generator) orderBy(t *table) string {
	columns := t.clustering[:min(len(t.clustering), pick(g, 1, 1, 1, 2, 3))]
	if g.slip(25) {
		columns = some(g, t.columns(), 2)
	}
	if len(columns) == 0 {
		return ""
	}
	return " ORDER BY " + commas(each(columns, func(c *column) string { return c.name + pick(g, "", " ASC", " DESC", " DESC") }))
}

func (g *generator) aggregates(t *table) string {
	return commas(repeat(g.between(1, 3), func() string {
		e := g.selector(t, pick(g, 0, 0, 1))
		if slices.ContainsFunc(t.clustering, func(c *column) bool { return c.opaque() && c.name == e.text }) {
			return e.text
		}
		functions := []string{"count", "min", "max"}
		if e.typ.IsNumber() || g.slip(20) {
			functions = append(functions, "sum", "avg", "sum", "avg")
		}
		switch n := g.rand.IntN(10); {
		case n < 2:
			return pick(g, "count(*)", "COUNT(1)")
		case n < 4:
			return g.aliased(e)
		}
		name := pick(g, functions...)
		if e.text = name + "(" + e.text + ")"; name == "count" {
			e.typ = types.Bigint
		}
		if g.chance(15) {
			e = g.apply(t, e)
		}
		return g.aliased(e)
	}))
}

// constantQuery applies functions to constants, which reaches types and values that the tables lack.
func (g *generator) constantQuery(t *table) {
	typ := g.anyType(1, false)
	e := g.apply(t, g.hinted(typ, g.operand(g.value(typ))))
	if g.chance(30) {
		e = g.apply(t, e)
	}
	g.addQuery(t, "SELECT "+g.aliased(e)+t.everyColumn()+" FROM "+t.name+" LIMIT 1", true)
}

// UserLiteral matches the start of a user type's literal.
var UserLiteral = regexp.MustCompile(`\{"?[fF][0-9]+"?: `)

// Excluded: a column named after a user type's literal, whose fields Cassandra lists in hash order.
func (g *generator) aliased(e expression) string {
	if g.chance(12) || UserLiteral.MatchString(e.text) {
		return e.text + " AS " + pick(g, "a", "b", `"Alias"`, "ttl")
	}
	return e.text
}

func isTemporal(t *types.Type) bool {
	return slices.Contains([]*types.Type{types.Timestamp, types.TimeUUID, types.Date, types.Time}, t)
}
