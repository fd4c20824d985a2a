package gen

import (
	"slices"
	"strings"

	"github.com/ebbdb/ebb/internal/types"
)

// constant is a literal of a native type. Its bound form is in a script's notation, and may be
// left out where it is the literal's own text.
type constant struct{ literal, bound string }

func plain(literals ...string) []constant {
	return each(literals, func(literal string) constant { return constant{literal: literal} })
}

// constants returns valid literals of a native type: ordinary ones, limits, and other spellings.
func constants(kind types.Kind) []constant {
	switch kind {
	case types.KindASCII:
		return plain("'a'", "'b'", "'ab'", "'A'", "''", "'it''s'", "'a b'", "'10'", "'z~'")
	case types.KindText:
		return plain("'a'", "'b'", "'ab'", "'B'", "''", "'é'", "'日本'", "'😀'", "'ｚ'", `'say "hi"'`, `'a\b'`, "'1'", "'null'", "'a%'")
	case types.KindTinyint:
		return plain("0", "1", "2", "-1", "7", "100", "127", "-128")
	case types.KindSmallint:
		return plain("0", "1", "2", "-1", "256", "-300", "32767", "-32768")
	case types.KindInt:
		return plain("0", "1", "2", "3", "-1", "-7", "10", "256", "65536", "2147483647", "-2147483648")
	case types.KindBigint, types.KindCounter:
		return plain("0", "1", "2", "-1", "42", "-1000", "4294967296", "1700000000000", "9223372036854775807", "-9223372036854775808")
	case types.KindVarint:
		return plain("0", "1", "-1", "127", "128", "-128", "-129", "65536", "9223372036854775808", "-123456789012345678901234567890")
	case types.KindDecimal:
		return plain("0", "1", "1.0", "1.00", "-1.5", "0.1", "2.5", "100", "1E+2", "1e-7", "0.000", "12345678901234567890.123456789", "-3")
	case types.KindFloat:
		return plain("0", "-0.0", "1", "1.5", "-2.5", "0.1", "1e7", "1.0E-4", "3.4028235e38", "16777217", "NaN", "Infinity", "-Infinity")
	case types.KindDouble:
		return plain("0", "-0.0", "1", "0.5", "-2.5", "0.1", "1e7", "123456.789", "1e-5", "1e100", "NaN", "Infinity", "-Infinity")
	case types.KindBoolean:
		return plain("true", "false")
	case types.KindBlob:
		return plain("0x", "0x00", "0x0000", "0x01", "0x61", "0x7f", "0x80", "0xff", "0xFF00", "0x00000001", "0x0000000000000002")
	case types.KindInet:
		return plain("'127.0.0.1'", "'10.0.0.2'", "'9.255.0.1'", "'0.0.0.0'", "'::1'", "'2001:db8::ff00:42:8329'", "'255.255.255.255'")
	case types.KindUUID:
		return append(plain("00000000-0000-0000-0000-000000000000", "11111111-2222-4333-8444-555555555555",
			"f1111111-2222-4333-8444-555555555555", "11111111-2222-4333-0444-555555555555", "FFFFFFFF-FFFF-3FFF-BFFF-FFFFFFFFFFFF"),
			constants(types.KindTimeUUID)[:4]...)
	case types.KindTimeUUID:
		return plain("ffffffff-0000-11e0-8080-808080808080", "00000000-0001-11e0-8080-808080808080", "00000000-0001-11e0-7f7f-7f7f7f7f7f7f",
			"00000000-0001-11e0-80ff-000000000000", "50554d6e-29bb-11e5-b345-feff819cdc9f", "13814000-1dd2-11b2-8000-000000000000",
			"00000000-0000-1100-8000-000000000000")
	default:
		return timeConstants(kind)
	}
}

// Excluded: timestamps with no zone, which Cassandra reads in the zone of its machine; times before
// 1583, where it changes to the Julian calendar; and times after 5235, which overflow its timeuuids.
func timeConstants(kind types.Kind) []constant {
	switch kind {
	case types.KindTimestamp:
		return []constant{
			{"0", ""}, {"1", ""}, {"-1", ""}, {"1700000000123", ""}, {"-86400001", ""}, {"95617583999999", ""},
			{"'2011-02-03 04:05+0000'", "1296705900000"}, {"'2011-02-03T04:05:06.789Z'", "1296705906789"},
			{"'2020-02-29 00:00:00-0800'", "1582963200000"}, {"'2024-01-31+0000'", "1706659200000"},
		}
	case types.KindDate:
		return []constant{
			{"'1970-01-01'", ""}, {"'1969-12-31'", ""}, {"'2020-02-29'", ""}, {"'2024-01-31'", ""}, {"'4999-12-31'", ""},
			{"'1900-03-01'", ""}, {"2147483649", ""},
		}
	case types.KindTime:
		return []constant{
			{"'00:00:00'", ""}, {"'08:12:54'", ""}, {"'08:12:54.123'", ""}, {"'23:59:59.999999999'", ""}, {"'12:00:00.000001'", ""}, {"1", ""},
		}
	default:
		return []constant{
			{"0s", `{"hex": "000000"}`}, {"1ns", `{"hex": "000002"}`}, {"1d", `{"hex": "000200"}`}, {"-2d", `{"hex": "000300"}`},
			{"1mo", `{"hex": "020000"}`}, {"1y2mo3d", `{"hex": "1c0600"}`}, {"1s", `{"hex": "0000f077359400"}`},
			{"1h", `{"hex": "0000fc068c61714000"}`}, {"P1W", `{"hex": "000e00"}`}, {"P0001-02-03T00:00:00", `{"hex": "1c0600"}`},
		}
	}
}

// strayLiteral returns a literal picked with no regard to type.
//
// Excluded: strings that could be host names, which Cassandra looks up when it wants an inet;
// and constants for a tuple, which it takes apart at colons by accident; and 0x for a type that
// has no empty value, which it stores unchecked.
func (g *generator) strayLiteral(want *types.Type) string {
	literal := pick(g, "1", "-1", "300", "99999999999", "99999999999999999999", "1.5", "1e3", "NaN", "true", "0x", "0x01", "0x123",
		"''", "'x'", "'é'", "'1'", "'2011-13-45'", "'25:00:00'", "1h", "1d1y", "11111111-2222-4333-8444-555555555555", "null",
		"[]", "{}", "[1]", "{1}", "{1: 2}", "{'a': 'b'}", "(1, 2)", "(1)", "{f1: 1}", "{nope: 1}", "[null]", "{null}", "[1, 'a']", "[[1]]")
	if holds(want, types.KindTuple) {
		return pick(g, "null", "[]", "{}", "{nope: 1}", "(null, null, null, null)")
	}
	if holds(want, types.KindDate) && (literal == "1" || literal == "300" || strings.ContainsAny(literal, "[{('")) {
		return "1.5" // as a date, a small number is millions of years ago: see timeConstants
	}
	neverEmpty := slices.Contains([]*types.Type{types.Tinyint, types.Smallint, types.Date, types.Time, types.Duration}, want)
	if strings.Contains(literal, "'") && holds(want, types.KindInet) || literal == "0x" && (neverEmpty || !want.IsNative()) {
		return "1"
	}
	return literal
}

// mayMistake reports whether a value of type t may be treated, by a slip, as one of the other type.
//
// Excluded: a constant for a tuple inside a collection, as at strayLiteral, and a blob for a tinyint,
// which Cassandra accepts at any length.
func mayMistake(t, other *types.Type) bool {
	hasTuples := t.IsCollection() && holds(t, types.KindTuple)
	return (!hasTuples || !other.IsCollection()) && (!holds(t, types.KindTinyint) || !holds(other, types.KindBlob))
}

func holds(t *types.Type, kind types.Kind) bool {
	return t.Contains(func(t *types.Type) bool { return t.Kind == kind })
}
