package gen

import (
	"regexp"
	"slices"
	"strings"

	"github.com/ebbdb/ebb/internal/types"
)

// expression is a selector. Its type is a guess, good enough to choose what to apply to it next.
type expression struct {
	text string
	typ  *types.Type
}

func call(function string, result *types.Type, arguments ...string) expression {
	return expression{function + "(" + commas(arguments) + ")", result}
}

// selector returns a column with up to depth things done to it.
//
// Excluded: now(), uuid() and the current_ functions, which no two calls agree on.
func (g *generator) selector(t *table, depth int) expression {
	c := pick(g, pick(g, t.columns()...), pick(g, t.data()...))
	e := expression{g.name(c), c.typ}
	if depth == 0 || c.opaque() {
		return e
	}
	isData := slices.Contains(t.data(), c)
	switch n := g.rand.IntN(100); {
	case n < 35 && (isData || g.slip(50)):
		if g.chance(35) && (c.typ.Kind != types.KindList || g.slip(50)) {
			e = g.part(e)
		}
		e = g.cellFunction(t, e)
	case n < 39:
		e = call("token", types.Bigint, names(t.partition)...)
	case n < 44:
		// Excluded: a part of such a value. If it holds a null, Cassandra cuts it in the wrong place.
		return g.composite(t, e)
	default:
		e = g.apply(t, e)
	}
	for ; depth > 1; depth-- {
		e = g.apply(t, e)
	}
	return e
}

func (g *generator) cellFunction(t *table, e expression) expression {
	function, result := "ttl", types.Int
	if t.stamping != byServer && g.chance(60) {
		function, result = pick(g, "writetime", "WRITETIME", "maxwritetime"), types.Bigint
	}
	if e.typ.IsMultiCell() && function != "maxwritetime" {
		result = types.List(result)
	}
	return call(function, result, e.text)
}

// part selects an element, a slice or a field, if the type has any.
func (g *generator) part(e expression) expression {
	switch t := e.typ; t.Kind {
	case types.KindUser:
		i := g.rand.IntN(len(t.Fields))
		return expression{e.text + "." + t.FieldNames[i], t.Fields[i]}
	case types.KindSet, types.KindMap:
		if g.prepared && UserLiteral.MatchString(e.text) {
			return e // Excluded: a marker named after a user type's literal, for the reason given at aliased.
		}
		if key := t.PathType(); g.chance(50) {
			return expression{e.text + "[" + g.term(key) + "]", t.Elem}
		}
		low, high := g.term(t.PathType()), g.term(t.PathType())
		return expression{e.text + "[" + pick(g, low+" .. "+high, low+" ..", ".. "+high) + "]", t}
	}
	if g.slip(50) {
		e.text += pick(g, "[0]", ".f1", "[0 .. 1]")
	}
	return e
}

// composite puts selectors in a tuple or a collection.
func (g *generator) composite(t *table, e expression) expression {
	other := g.selector(t, 0)
	g.composed = true
	n := g.rand.IntN(4)
	if e.typ.IsMultiCell() || other.typ.IsMultiCell() {
		n = 3 // a collection holds only what is frozen
	}
	if slices.ContainsFunc(t.clustering, func(c *column) bool { return c.descending && (c.name == e.text || c.name == other.text) }) {
		return expression{t.regular[0].name, t.regular[0].typ} // Excluded: a descending column in such a value, which Cassandra then orders backwards.
	}
	switch n {
	case 0:
		return g.hinted(types.List(e.typ.Freeze()), "["+e.text+", "+pick(g, e.text, g.operand(g.value(e.typ)))+"]")
	case 1:
		return g.hinted(types.Set(e.typ.Freeze()), "{"+e.text+", "+pick(g, e.text, g.operand(g.value(e.typ)))+"}")
	case 2:
		return g.hinted(types.Map(e.typ.Freeze(), other.typ.Freeze()), "{"+e.text+": "+other.text+"}")
	}
	return expression{"(" + e.text + ", " + other.text + ")", types.Tuple(e.typ, other.typ)}
}

// hinted mostly gives an expression its type, which Cassandra can seldom infer in a selector.
func (g *generator) hinted(t *types.Type, text string) expression {
	if g.chance(10) && !holds(t, types.KindBlob) { // Excluded: a bare blob, which Cassandra takes for a tinyint.
		return expression{text, t}
	}
	return expression{"(" + spell(t) + ") " + text, t}
}

// Excluded: the bytes of a computed NaN, whose sign is up to the processor.
var mayMakeNaN = regexp.MustCompile(`(log|log10|exp|sum|avg|abs|-)\(| [-+*/%] `)

// apply returns a function or an operation on e: one that suits its type, but for a slip.
//
// Excluded: the similarity functions of vector search, which Ebb refuses.
func (g *generator) apply(t *table, e expression) expression {
	// Excluded: a number or a blob taken for a time, which is seldom within the years of timeConstants.
	if other := g.anyType(1, false); !isTemporal(other) && mayMistake(e.typ, other) && g.slip(20) {
		e.typ = other
	}
	switch typ := e.typ; {
	case g.chance(12):
		return call(pick(g, "to_json", "toJson"), types.Text, e.text)
	case g.chance(4) && !mayMakeNaN.MatchString(e.text):
		return g.mask(e)
	case typ.IsNative() && typ != types.Blob && typ != types.Duration && g.chance(25):
		return g.cast(t, e)
	case typ.IsNative() && typ != types.Blob && g.chance(12) && !mayMakeNaN.MatchString(e.text):
		return call(asBlob(g, typ), types.Blob, e.text)
	case typ.IsNumber():
		return g.arithmetic(t, e)
	case isTemporal(typ):
		return g.temporal(e)
	case typ.IsString():
		return expression{e.text + " + " + pick(g, e.text, g.hinted(typ, g.term(typ)).text, g.term(typ)), typ}
	case typ == types.Blob:
		to := pick(g, types.Int, types.Bigint, types.Text, types.ASCII, types.Boolean, types.Smallint, types.Inet)
		return call(blobAs(g, to), to, e.text)
	case typ.IsCollection() && (typ.Kind == types.KindList || g.chance(50)):
		return g.collectionFunction(e)
	}
	return g.part(e)
}

func (g *generator) cast(t *table, e expression) expression {
	to := pick(g, types.Text, types.Text, types.ASCII)
	switch {
	case g.slip(50):
		// Excluded: a type that has no casts at all, for which Cassandra's message blames the wrong column.
		to = pick(g, g.numberType(), types.ASCII)
	case e.typ.IsNumber() && g.chance(75):
		to = g.numberType()
	case e.typ == types.Text:
		to = types.Text
	case isTemporal(e.typ) && e.typ != types.Time && g.chance(50):
		to = pick(g, types.Date, types.Timestamp)
	}
	if slices.ContainsFunc(t.clustering, func(c *column) bool { return c.descending && c.typ == to && strings.Contains(e.text, c.name) }) {
		return e // Excluded: a descending column cast to its own type, for the reason given at opaque.
	}
	return call("CAST", to, e.text+" AS "+spell(to))
}

func (g *generator) numberType() *types.Type {
	return pick(g, types.Tinyint, types.Smallint, types.Int, types.Bigint, types.Varint, types.Float, types.Double, types.Decimal)
}

func isUnbounded(t *types.Type) bool { return t == types.Decimal || t == types.Varint }

func (g *generator) arithmetic(t *table, e expression) expression {
	switch n := g.rand.IntN(10); {
	case n == 0:
		return expression{"-(" + e.text + ")", e.typ}
	case n < 3:
		return call(pick(g, "abs", "round"), e.typ, e.text)
	case n == 3 && !isUnbounded(e.typ):
		// Excluded: exp of a decimal or varint, which takes Cassandra for ever when it is large.
		function := pick(g, "exp", "log", "log10")
		// Excluded: exp of a computed number. Java's may be off in the last bit, as it is for 128, and Ebb's is not.
		if function == "exp" && mayMakeNaN.MatchString(e.text) {
			function = "abs"
		}
		return call(function, e.typ, e.text)
	}
	typ := g.numberType()
	operand := pick(g, expression{g.term(e.typ), e.typ}, expression{"2", e.typ}, expression{"0.5", e.typ}, expression{"(" + spell(typ) + ") " + g.term(typ), typ})
	if other := g.selector(t, 0); other.typ.IsNumber() {
		operand = other
	}
	if isUnbounded(operand.typ) {
		e.typ = operand.typ
	}
	operands := shuffled(g, []string{e.text, operand.text})
	text := operands[0] + pick(g, " + ", " - ", " * ", " / ", " % ") + operands[1]
	if g.slip(30) {
		text = "(" + text + ")"
	}
	return expression{text, e.typ}
}

func (g *generator) temporal(e expression) expression {
	switch n := g.rand.IntN(7); {
	case n == 0 || e.typ == types.Time:
		return g.floor(e)
	case n == 1 && e.typ != types.Date:
		return call(pick(g, "to_date", "toDate"), types.Date, e.text)
	case n == 2 && e.typ != types.Timestamp:
		return call(pick(g, "to_timestamp", "toTimestamp"), types.Timestamp, e.text)
	case n == 3 || e.typ == types.TimeUUID:
		return call(pick(g, "to_unix_timestamp", "toUnixTimestamp"), types.Bigint, e.text)
	case n == 4 && e.typ == types.Timestamp:
		return call(pick(g, "min_timeuuid", "minTimeuuid", "max_timeuuid", "maxTimeuuid"), types.TimeUUID, e.text)
	}
	return expression{e.text + pick(g, " + ", " - ") + g.term(types.Duration), e.typ}
}

func (g *generator) floor(e expression) expression {
	arguments, result := []string{e.text, pick(g, "1h", "1d", "7d", "1mo", "1y", g.term(types.Duration))}, e.typ
	if result == types.TimeUUID {
		result = types.Timestamp
	}
	if result != types.Time && g.chance(30) {
		arguments = append(arguments, g.term(result))
	}
	return call("floor", result, arguments...)
}

func (g *generator) collectionFunction(e expression) expression {
	switch t := e.typ; {
	case g.chance(30):
		return call("collection_count", types.Int, e.text)
	case t.Kind == types.KindMap && g.chance(50):
		return call("map_keys", types.Set(t.Key), e.text)
	case t.Kind == types.KindMap:
		return call("map_values", types.List(t.Elem), e.text)
	case t.Elem.IsNumber() && g.chance(60) || g.slip(30):
		return call(pick(g, "collection_sum", "collection_avg"), t.Elem, e.text)
	default:
		return call(pick(g, "collection_min", "collection_max"), t.Elem, e.text)
	}
}

func (g *generator) mask(e expression) expression {
	switch n := g.rand.IntN(4); {
	case e.typ.IsString() && n < 2:
		return call(pick(g, "mask_inner", "mask_outer"), e.typ, e.text, pick(g, "0", "1", "null"), pick(g, "0", "1", "5"))
	case n == 0:
		return call("mask_hash", types.Blob, e.text)
	case n == 1:
		return call("mask_replace", e.typ, e.text, g.term(e.typ))
	}
	return call(pick(g, "mask_null", "mask_default"), e.typ, e.text)
}
