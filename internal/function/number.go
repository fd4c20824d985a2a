package function

import (
	"math"
	"math/big"
	"strconv"

	"github.com/ebbdb/ebb/internal/types"
)

// Conversions between numbers follow Java: an integer that does not fit wraps around, and a
// floating-point number that does not fit takes the nearest value that does.

func numberTypes() []*types.Type {
	return list(types.Tinyint, types.Smallint, types.Int, types.Bigint, types.Float, types.Double,
		types.Decimal, types.Varint, types.Counter)
}

func isFloat(t *types.Type) bool { return t.Kind == types.KindFloat || t.Kind == types.KindDouble }

// width returns the size of a number type in bytes, or more than any other's if it has no limit.
func width(t *types.Type) int {
	switch t.Kind {
	case types.KindTinyint:
		return 1
	case types.KindSmallint:
		return 2
	case types.KindInt, types.KindFloat:
		return 4
	case types.KindBigint, types.KindCounter, types.KindDouble:
		return 8
	default:
		return math.MaxInt
	}
}

// converter returns the cast between two number types. The result is null if there is no such
// number: a decimal for NaN or infinity.
func converter(from, to *types.Type) func(v []byte) []byte {
	switch to.Kind {
	case types.KindFloat, types.KindDouble:
		return func(v []byte) []byte { return appendFloat(to, asFloat(from, v, to)) }
	case types.KindDecimal:
		return func(v []byte) []byte { return asDecimal(from, v) }
	case types.KindVarint:
		return func(v []byte) []byte { return types.AppendVarint(nil, big.NewInt(asInteger(from, v, types.Bigint))) }
	default:
		return func(v []byte) []byte { return to.AppendInteger(nil, asInteger(from, v, to)) }
	}
}

// asInteger reads a number on its way to an integer type, which will drop the high bits.
func asInteger(from *types.Type, v []byte, to *types.Type) int64 {
	switch {
	case isFloat(from):
		return truncate(types.Float64(v), to)
	case from.Kind == types.KindDecimal:
		v = types.AppendVarint(nil, lowIntegerPart(v))
	}
	return types.Int64(v[max(0, len(v)-8):])
}

// lowIntegerPart returns a number with the same low 64 bits as the integer part of a decimal.
func lowIntegerPart(v []byte) *big.Int {
	n, scale := types.ReadDecimal(v)
	switch {
	case scale <= -64 || int(scale) > n.BitLen():
		return new(big.Int)
	case scale < 0:
		return n.Mul(n, powerOfTen(-int64(scale)))
	default:
		return n.Quo(n, powerOfTen(int64(scale)))
	}
}

func powerOfTen(n int64) *big.Int { return new(big.Int).Exp(big.NewInt(10), big.NewInt(n), nil) }

// truncate drops the fraction. The narrower types saturate at int's limits, not their own.
func truncate(f float64, to *types.Type) int64 {
	limit := int64(math.MaxInt32)
	if width(to) >= 8 {
		limit = math.MaxInt64
	}
	switch {
	case math.IsNaN(f):
		return 0
	case f >= float64(limit):
		return limit
	case f <= float64(-limit-1):
		return -limit - 1
	default:
		return int64(f)
	}
}

// asFloat reads a number as the nearest float or double.
func asFloat(from *types.Type, v []byte, to *types.Type) float64 {
	switch {
	case from.Kind == types.KindDecimal || from.Kind == types.KindVarint:
		f, _ := strconv.ParseFloat(from.Format(v), 8*width(to)) // out of range gives infinity, as wanted
		return f
	case isFloat(from):
		return types.Float64(v)
	case to.Kind == types.KindFloat:
		return float64(float32(types.Int64(v)))
	default:
		return float64(types.Int64(v))
	}
}

func appendFloat(t *types.Type, f float64) []byte {
	if t.Kind == types.KindFloat {
		return types.AppendFloat(nil, float32(f))
	}
	return types.AppendDouble(nil, f)
}

// asDecimal takes a floating-point number at the digits that it is written with, and is null for NaN and infinity.
func asDecimal(from *types.Type, v []byte) []byte {
	switch {
	case from.Kind == types.KindDecimal:
		return v
	case isFloat(from):
		d, _ := types.Decimal.Parse(from.Format(v))
		return d
	default:
		return types.AppendDecimal(nil, types.BigInt(v), 0)
	}
}
