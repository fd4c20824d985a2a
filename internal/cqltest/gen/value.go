package gen

import (
	"encoding/json"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/ebbdb/ebb/internal/cqltest/script"
	"github.com/ebbdb/ebb/internal/types"
)

// value is one CQL value in each of the forms that a statement can give it.
type value struct {
	typ     *types.Type
	literal string
	json    string // as INSERT JSON takes it
	bound   string // in a script's notation
	same    string // shared by the values that compare equal, such as the decimals 1.0 and 1.00
	exact   bool   // it must be written just so: see freshValue
}

func null(t *types.Type) value {
	return value{typ: t, literal: "null", json: "null", bound: "null", same: "null"}
}

func (v value) bytes() []byte {
	b, err := script.Encode(v.typ, json.RawMessage(v.bound))
	if err != nil {
		panic(fmt.Sprintf("the generator's value %s is malformed: %v", v.bound, err))
	}
	return b
}

func jsonString(s string) string {
	b, _ := json.Marshal(s)
	return string(b)
}

func (c constant) value(t *types.Type) value {
	v := value{typ: t, literal: c.literal, json: c.literal}
	if text, ok := strings.CutPrefix(c.literal, "'"); ok {
		v.json = jsonString(strings.ReplaceAll(strings.TrimSuffix(text, "'"), "''", "'"))
	} else if !json.Valid([]byte(c.literal)) {
		v.json = jsonString(c.literal)
	}
	if v.bound = c.bound; v.bound == "" {
		v.bound = v.json
	}
	v.same = string(v.bytes())
	if isTemporal(t) && v.json[0] != '"' {
		v.json = jsonString(v.json)
	}
	if t == types.Decimal {
		number, _ := new(big.Rat).SetString(c.literal)
		v.same, v.json = number.String(), jsonString(c.literal)
	}
	return v
}

func (g *generator) value(t *types.Type) value {
	g.depth++
	defer func() { g.depth-- }()
	switch t.Kind {
	case types.KindList:
		return sequence(t, "[", "]", g.values(t.Elem, g.size()))
	case types.KindSet:
		return sequence(t, "{", "}", g.members(t.Elem, g.size(), true))
	case types.KindVector:
		return sequence(t, "[", "]", g.values(t.Elem, t.Dimension))
	case types.KindMap:
		return g.mapValue(t)
	case types.KindTuple:
		fields := g.fields(t)
		v := sequence(t, "(", ")", fields)
		v.json = strings.TrimSuffix(v.json, "]") + strings.Repeat(", null", len(t.Fields)-len(fields)) + "]"
		return v
	case types.KindUser:
		return g.userValue(t)
	}
	if g.exact && t == types.Decimal {
		return pick(g, plain("0", "1.00", "-1.5", "0.1", "1E+2", "1e-7", "12345678901234567890.123456789")...).value(t)
	}
	fresh := func() value { return pick(g, constants(t.Kind)...).value(t) }
	if g.usual[t.Kind] == nil {
		g.usual[t.Kind] = repeat(4, fresh)
	}
	if g.chance(80) {
		return pick(g, g.usual[t.Kind]...)
	}
	return fresh()
}

func (g *generator) size() int { return pick(g, 0, 1, 1, 1, 2, 2, 2, 3, 4) }

func (g *generator) values(t *types.Type, n int) []value {
	return repeat(n, func() value { return g.value(t) })
}

// members returns up to n elements of a set or keys of a map.
//
// Excluded: a literal with two equal keys, or with two spellings of an element. Which of them
// Cassandra keeps hangs on their addresses in memory. Also a set or map that is out of order inside
// another bound value, which Cassandra stores unsorted.
func (g *generator) members(t *types.Type, n int, repeats bool) []value {
	var members []value
	sorted := g.exact || g.depth > 1
	for _, v := range g.values(t, n) {
		if i := slices.IndexFunc(members, func(m value) bool { return m.same == v.same }); i < 0 {
			members = append(members, v)
		} else if repeats && !sorted {
			members = append(members, members[i])
		}
	}
	if sorted {
		slices.SortFunc(members, func(a, b value) int { return t.Compare(a.bytes(), b.bytes()) })
	}
	return members
}

func sameness(t *types.Type, parts []string) string {
	if t.Kind == types.KindSet || t.Kind == types.KindMap {
		parts = slices.Compact(slices.Sorted(slices.Values(parts)))
	}
	for len(parts) > 0 && parts[len(parts)-1] == "null" {
		parts = parts[:len(parts)-1]
	}
	return fmt.Sprintf("%q", parts)
}

func sequence(t *types.Type, open, end string, items []value) value {
	return value{
		same:    sameness(t, each(items, func(v value) string { return v.same })),
		typ:     t,
		literal: open + commas(each(items, func(v value) string { return v.literal })) + end,
		json:    "[" + commas(each(items, func(v value) string { return v.json })) + "]",
		bound:   "[" + commas(each(items, func(v value) string { return v.bound })) + "]",
	}
}

func (g *generator) mapValue(t *types.Type) value {
	var literals, objects, pairs, entries []string
	for _, k := range g.members(t.Key, g.size(), false) {
		v := g.value(t.Elem)
		entries = append(entries, k.same+":"+v.same)
		key := k.json
		if !strings.HasPrefix(key, `"`) {
			key = jsonString(key)
		}
		literals = append(literals, k.literal+": "+v.literal)
		objects = append(objects, key+": "+v.json)
		pairs = append(pairs, "["+k.bound+", "+v.bound+"]")
	}
	return value{
		typ: t, literal: "{" + commas(literals) + "}", json: "{" + commas(objects) + "}", bound: "[" + commas(pairs) + "]",
		same: sameness(t, entries),
	}
}

// fields returns those of a tuple or user type. Some are null, and the last ones may be missing.
func (g *generator) fields(t *types.Type) []value {
	fields := each(t.Fields, func(field *types.Type) value {
		if g.chance(12) && !g.exact {
			return null(field)
		}
		return g.value(field)
	})
	if g.chance(10) && !g.exact {
		return fields[:g.between(1, len(fields))]
	}
	return fields
}

func (g *generator) userValue(t *types.Type) value {
	fields := g.fields(t)
	var literals, objects []string
	for i, field := range fields {
		literals = append(literals, t.FieldNames[i]+": "+field.literal)
		objects = append(objects, jsonString(t.FieldNames[i])+": "+field.json)
	}
	v := sequence(t, "", "", fields)
	v.literal, v.json = "{"+commas(shuffled(g, literals))+"}", "{"+commas(objects)+"}"
	return v
}

// term returns an expression for some value of the type.
func (g *generator) term(t *types.Type) string { return g.termFor(g.value(t)) }

// termFor returns an expression for the value: mostly a literal or a marker.
func (g *generator) termFor(v value) string {
	switch {
	case !v.exact && g.slip(7):
		return g.wrongTerm(v)
	case g.prepared && g.chance(70):
		if v.bound == "null" {
			return g.marker("null")
		}
		return g.bytesMarker(v.bytes())
	case g.chance(92) || v.exact:
		return v.literal
	}
	return g.roundabout(v)
}

// operand returns a literal or a marker for the value.
//
// Excluded: wrong operands. Which overload Cassandra complains of changes from one start to the next.
func (g *generator) operand(v value) string {
	v.exact = true
	return g.termFor(v)
}

// roundabout returns an expression that is more than a literal or a marker. Its value may be another than v.
func (g *generator) roundabout(v value) string {
	t := v.typ
	switch n := g.rand.IntN(6); {
	case n == 0:
		return "(" + spell(t) + ") " + g.termFor(v)
	case n == 1 && t != types.Counter:
		return pick(g, "from_json", "fromJson") + "(" + quote(v.json) + ")"
	case t == types.Varint && !g.padded:
		return v.literal
	case (t == types.Float || t == types.Double || t.IsNumber() && g.batched) && n < 4:
		// Excluded: making a NaN, whose sign is up to the processor and would tell keys apart. Also
		// a function's failure in a batch: if another statement is refused too, either may be reported.
		return g.operand(v) + pick(g, " + ", " - ", " * ") + pick(g, "1", "2")
	case t.IsNumber() && n < 4:
		return g.operand(v) + pick(g, " + ", " - ", " * ", " / ", " % ") + pick(g, "1", "2", "0", g.operand(g.value(t)))
	case t.Kind == types.KindTimestamp && n < 4 && g.batched:
		return g.operand(v) + pick(g, " + ", " - ") + pick(g, "1s", "1d", "1mo") // 1ns would be such a failure
	case t.Kind == types.KindTimestamp && n < 4:
		return pick(g, g.operand(v)+pick(g, " + ", " - ")+g.operand(g.value(types.Duration)), "to_timestamp("+g.term(types.TimeUUID)+")")
	case t.Kind == types.KindTimeUUID && n < 4:
		return pick(g, "min_timeuuid(", "maxTimeuuid(") + g.term(types.Timestamp) + ")"
	case t == types.Blob:
		return v.literal
	case t.IsNative():
		return blobAs(g, t) + "(" + asBlob(g, t) + "(" + g.operand(v) + "))"
	case t.Kind == types.KindList:
		return "[" + g.term(t.Elem) + ", " + g.term(t.Elem) + "]"
	case t.Kind == types.KindSet:
		return "{" + commas(each(g.members(t.Elem, 2, false), g.operand)) + "}"
	case t.Kind == types.KindMap:
		return "{" + g.term(t.Key) + ": " + g.term(t.Elem) + "}"
	case t.Kind == types.KindTuple:
		return "(" + commas(each(t.Fields, g.term)) + ")"
	case t.Kind == types.KindUser:
		field := g.term(t.Fields[0])
		if !t.Frozen { // Excluded: an unset field of such a value, for which Cassandra stores an empty one.
			field = strings.ReplaceAll(field, markerQuote+"UNSET", markerQuote+"null")
		}
		return "{" + t.FieldNames[0] + ": " + field + "}"
	}
	return "[" + commas(repeat(t.Dimension, func() string { return g.term(t.Elem) })) + "]"
}

// wrongTerm returns what is null, unset, empty, malformed or of another type.
func (g *generator) wrongTerm(v value) string {
	switch n := g.rand.IntN(10); {
	case g.prepared && n < 5:
		// Excluded: an empty tuple, which Cassandra takes for no bound at all in a relation.
		if n == 0 && !holds(v.typ, types.KindTuple) {
			return g.marker("")
		}
		return g.marker(pick(g, "null", "UNSET"))
	case g.prepared && n < 7:
		return g.bytesMarker(g.malformed(v))
	case n < 2:
		return "null"
	case n == 2 && v.typ.IsNative() && v.typ != types.Blob:
		return blobAs(g, v.typ) + "(0x)"
	case n == 3 && !g.batched:
		return pick(g, "nope(1)", "to_date()", "token()", "to_json(1)", "(text) 1", "from_json('{')", "from_json('[1]')", "max(1)", "-true")
	}
	return g.strayLiteral(v.typ)
}

// malformed returns the value's bytes with one too few or one too many.
//
// Excluded: any that could still be a number, but a vast one or one with needless leading bytes.
func (g *generator) malformed(v value) []byte {
	b := v.bytes()
	switch {
	case v.typ.Kind == types.KindDecimal || v.typ.Kind == types.KindVarint:
		return b[:min(len(b), 1)]
	case len(b) > 0 && g.chance(50):
		return b[:len(b)-1]
	}
	return append(b, 0xff)
}

// number returns a count for LIMIT, TTL or the like, as a literal or a marker of the type.
func (g *generator) number(t *types.Type, n int64) string {
	literal := strconv.FormatInt(n, 10)
	switch {
	case !g.prepared || g.chance(40):
		return literal
	case g.slip(20):
		return g.marker("null")
	case g.chance(5):
		return g.marker("UNSET")
	}
	return g.bytesMarker(value{typ: t, bound: literal}.bytes())
}

func asBlob(g *generator, t *types.Type) string {
	return t.Kind.String() + pick(g, "_as_blob", "AsBlob")
}

func blobAs(g *generator, t *types.Type) string {
	return pick(g, "blob_as_", "blobAs") + t.Kind.String()
}
