package gen

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ebbdb/ebb/internal/types"
)

// columnValue returns a value for the column: mostly one that other statements use too.
func (g *generator) columnValue(c *column) value {
	if g.chance(88) {
		return pick(g, c.usual...)
	}
	return g.freshValue(c)
}

// freshValue returns any value for the column.
//
// Excluded: two spellings of one clustering value, such as 1.0 and 1.00, or (1) and (1, null).
// Which of them Cassandra shows hangs on when it flushed. For a descending column it neither
// sorts a bound set or map, nor can it tell the type of a sum.
func (g *generator) freshValue(c *column) value {
	g.exact = c.descending || c.clustering && (c.typ == types.Decimal || c.typ == types.Varint || !c.typ.IsNative())
	v := g.value(c.typ)
	v.exact, g.exact = g.exact, false
	return v
}

func (g *generator) chooseUsual(c *column) {
	c.usual = repeat(3, func() value {
		for {
			// No partition key may be empty.
			if v := g.freshValue(c); len(v.bytes()) > 0 || !c.partition {
				return v
			}
		}
	})
}

func (g *generator) columnTerm(c *column) string { return g.termFor(g.columnValue(c)) }

// name returns the column's name or, by a slip, another's or none's.
func (g *generator) name(c *column) string {
	if g.slip(1) {
		return "nope"
	}
	return c.name
}

func (g *generator) equal(c *column) string { return g.name(c) + " = " + g.columnTerm(c) }

// inList returns the right side of IN.
func (g *generator) inList(t *types.Type, next func() value) string {
	items := repeat(pick(g, 0, 1, 2, 2, 2, 3, 3, 4), next)
	for i, item := range items {
		g.repeated = g.repeated || slices.ContainsFunc(items[:i], func(v value) bool { return v.same == item.same })
	}
	if g.prepared && g.chance(40) {
		return g.termFor(sequence(types.List(t.Freeze()), "(", ")", items))
	}
	return "(" + commas(each(items, g.termFor)) + ")"
}

func (g *generator) in(c *column) string {
	return g.name(c) + " IN " + g.inList(c.typ, func() value { return g.columnValue(c) })
}

// equalities restricts each column to a value or, that often, to several.
func (g *generator) equalities(columns []*column, inPercent int) []string {
	return each(columns, func(c *column) string {
		if g.chance(inPercent) {
			return g.in(c)
		}
		return g.equal(c)
	})
}

// bounds returns a lower bound, an upper bound or both.
func (g *generator) bounds(bound func(operator string) string) []string {
	lower, upper := bound(pick(g, " > ", " >= ")), bound(pick(g, " < ", " <= "))
	return pick(g, []string{lower}, []string{upper}, []string{lower, upper})
}

func (g *generator) slice(c *column) []string {
	return g.bounds(func(operator string) string { return g.name(c) + operator + g.columnTerm(c) })
}

func (g *generator) tupleOf(columns []*column) value {
	t := types.Tuple(each(columns, func(c *column) *types.Type { return c.typ })...)
	return sequence(t, "(", ")", each(columns, g.columnValue))
}

// multiColumn relates a run of clustering columns to tuples.
func (g *generator) multiColumn(columns []*column, sliceOnly bool) []string {
	if g.slip(15) {
		columns = shuffled(g, columns)
	}
	var other []value // the other bound
	relation := func(operator string) string {
		run := columns[:g.between(1, len(columns))]
		values := each(run, g.columnValue)
		// Excluded: bounds that start alike and differ in length. Cassandra can take an empty range for one that is not.
		if other != nil && other[0].same == values[0].same {
			run = columns[:len(other)]
			values = each(run, g.columnValue)
		}
		other = values
		left := "(" + commas(names(run)) + ")" + operator
		switch {
		case operator == " IN ":
			return left + g.inList(g.tupleOf(run).typ, func() value { return g.tupleOf(run) })
		case g.prepared && g.chance(40):
			return left + g.termFor(sequence(g.tupleOf(run).typ, "(", ")", values))
		}
		return left + "(" + commas(each(values, g.termFor)) + ")"
	}
	if sliceOnly || g.chance(60) {
		return g.bounds(relation)
	}
	return []string{relation(pick(g, " = ", " IN "))}
}

// clusteringPrefix restricts the first clustering columns to values, and perhaps the next to a range.
func (g *generator) clusteringPrefix(t *table, sliceOnly bool) []string {
	n := g.between(0, len(t.clustering))
	g.repeated = false
	relations := g.equalities(t.clustering[:n], 20)
	switch rest := t.clustering[n:]; {
	case len(rest) == 0 || g.chance(25):
		return relations
	case g.chance(55):
		return append(relations, g.slice(rest[0])...)
	case g.repeated:
		// Excluded: a range over several columns after an IN that repeats a value. Cassandra takes the
		// equal bounds for a change of clustering order, and pairs starts with the wrong ends.
		return append(relations, g.multiColumn(rest[:1], sliceOnly)...)
	default:
		return append(relations, g.multiColumn(rest, sliceOnly)...)
	}
}

func (g *generator) tokenRange(t *table) []string {
	left := "token(" + commas(names(t.partition)) + ")"
	bound := func(operator string) string {
		if g.chance(50) {
			return left + operator + "token(" + commas(each(t.partition, g.columnTerm)) + ")"
		}
		token := pick(g, 0, -1<<63, 1<<63-1, int64(g.rand.Uint64()), int64(g.rand.Uint64()))
		return left + operator + g.termFor(constant{literal: strconv.FormatInt(token, 10)}.value(types.Bigint))
	}
	if g.chance(15) {
		return []string{bound(" = ")}
	}
	return g.bounds(bound)
}

// nullItem matches a null, written or bound, that another item follows.
var nullItem = regexp.MustCompile(`null` + markerQuote + `?, `)

// filter returns relations that suit the column's type, whatever its place in the table.
func (g *generator) filter(c *column) []string {
	t := c.typ
	switch {
	case t.IsCollection() && t.IsMultiCell() && c.static:
		// Excluded: a filter on the elements of a static collection. Cassandra matches dead ones too.
		return nil
	case t.IsCollection() && !c.opaque() && (!t.Frozen || g.chance(50)):
		return []string{g.containment(c, pick(g, "KEYS", "VALUES", "ENTRIES"))}
	case g.chance(45):
		return []string{g.equal(c)}
	case g.chance(25):
		// Excluded: null in a filter's IN. Cassandra does not step past it, and so ignores the values after it.
		if in := g.in(c); !nullItem.MatchString(in) {
			return []string{in}
		}
	}
	return g.slice(c)
}

// containment returns the relation that an index of the target serves.
func (g *generator) containment(c *column, target string) string {
	switch t := c.typ; {
	case t.Kind == types.KindMap && target == "KEYS":
		return c.name + " CONTAINS KEY " + g.term(t.Key)
	case t.Kind == types.KindMap && target == "ENTRIES":
		return c.name + "[" + g.term(t.Key) + "] = " + g.term(t.Elem)
	default:
		return c.name + " CONTAINS " + g.term(t.Elem)
	}
}

func (g *generator) indexed(ix index) []string {
	switch {
	case ix.column.typ.IsCollection() && ix.target != "FULL":
		return []string{g.containment(ix.column, ix.target)}
	case ix.sai && g.chance(40):
		return g.slice(ix.column)
	}
	return []string{g.equal(ix.column)}
}

// strayRelation returns a relation picked with no regard to the column.
func (g *generator) strayRelation(t *table) string {
	c := pick(g, t.columns()...)
	if c.opaque() || c.static && c.typ.IsMultiCell() {
		return g.equal(c)
	}
	switch g.rand.IntN(8) {
	case 0:
		return c.name + pick(g, " != ", " CONTAINS ", " CONTAINS KEY ", " LIKE ") + g.columnTerm(c)
	case 1:
		return c.name + pick(g, " IS NOT NULL", "[1] = 1", "[1] > 1")
	case 2:
		return "token(" + c.name + ")" + pick(g, " > ", " = ", " != ") + "0"
	case 3:
		return g.multiColumn([]*column{c, pick(g, t.columns()...)}, false)[0]
	case 4:
		return g.tokenRange(t)[0]
	}
	return g.filter(c)[0]
}

func mentions(text string, columns []*column) bool {
	return slices.ContainsFunc(columns, func(c *column) bool { return strings.Contains(text, c.name) })
}

func namesPartitions(t *table, relations []string) bool {
	return !slices.ContainsFunc(t.partition, func(c *column) bool {
		return !slices.ContainsFunc(relations, func(relation string) bool {
			return strings.HasPrefix(relation, c.name+" = ") || strings.HasPrefix(relation, c.name+" IN ")
		})
	})
}

// where joins relations. By a slip it loses one or gains one.
func (g *generator) where(t *table, relations []string) string {
	relations = slices.Clone(relations)
	if len(relations) > 0 && g.slip(15) {
		i := g.rand.IntN(len(relations))
		relations = slices.Delete(relations, i, i+1)
	}
	if g.slip(25) {
		relations = append(relations, g.strayRelation(t))
	}
	// Excluded: the older kind of index on a static column beside a clustering restriction. Cassandra finds nothing.
	for _, ix := range t.indexes {
		if !ix.sai && ix.column.static && strings.Contains(commas(relations), ix.column.name) {
			relations = slices.DeleteFunc(relations, func(relation string) bool { return mentions(relation, t.clustering) })
		}
	}
	// Excluded: a filter on data that expires, beside a storage-attached index, in partitions that are named.
	// The index filters by the wall clock, and only a scan of a token range is filtered again by now_in_seconds.
	if !t.limitable(commas(relations)) && namesPartitions(t, relations) {
		relations = slices.DeleteFunc(relations, func(relation string) bool { return mentions(relation, t.data()) })
	}
	// Excluded: a filter on the elements of a frozen collection beside a storage-attached index, which
	// compares the whole collection with the element and so finds nothing.
	for _, c := range t.columns() {
		if c.typ.IsCollection() && c.typ.Frozen && t.usesSAI(commas(relations)) {
			relations = slices.DeleteFunc(relations, func(relation string) bool {
				return strings.HasPrefix(relation, c.name+" CONTAINS ") || strings.HasPrefix(relation, c.name+"[")
			})
		}
	}
	if g.chance(15) {
		relations = shuffled(g, relations)
	}
	return clause(" WHERE ", relations)
}
