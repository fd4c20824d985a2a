package types

import (
	"math"
	"math/big"
	"strconv"

	"pgregory.net/rapid"
)

// drawType draws a type nested up to depth levels, frozen throughout.
func drawType(t *rapid.T, depth int) *Type {
	sub := func() *Type { return drawType(t, depth-1) }
	if depth == 0 || rapid.Bool().Draw(t, "native") {
		return rapid.SampledFrom(Natives()).Draw(t, "type")
	}
	switch rapid.IntRange(0, 5).Draw(t, "kind") {
	case 0:
		return List(sub()).Freeze()
	case 1:
		return Set(sub()).Freeze()
	case 2:
		return Map(sub(), sub()).Freeze()
	case 3:
		return Tuple(sub(), sub(), sub())
	case 4:
		return User("ks", "u", []string{"a", "B"}, []*Type{sub(), sub()}).Freeze()
	default:
		return Vector(sub(), 2)
	}
}

// edgyBytes favours the bytes that encodings treat specially.
func edgyBytes(least, most int) *rapid.Generator[[]byte] {
	b := rapid.OneOf(rapid.SampledFrom([]byte{0, 1, 0x7F, 0x80, 0xFE, 0xFF}), rapid.Byte())
	return rapid.Map(rapid.SliceOfN(b, least, most), func(v []byte) []byte { return append([]byte{}, v...) })
}

// drawValue draws a valid value in its usual spelling, at times the empty one if that is allowed.
func drawValue(t *rapid.T, typ *Type, mayBeEmpty bool) []byte {
	switch {
	case mayBeEmpty && typ.EmptyIsMeaningless() && rapid.IntRange(0, 9).Draw(t, "empty") == 0:
		return []byte{}
	case typ.IsNative():
		return drawNative(t, typ)
	}
	n := len(typ.Fields) + typ.Dimension
	if typ.IsCollection() {
		n = rapid.IntRange(0, 3).Draw(t, "count") * typ.entrySize()
	}
	elements := make([][]byte, n)
	for i := range elements {
		if !typ.hasFields() || rapid.IntRange(0, 2).Draw(t, "null") > 0 {
			elements[i] = drawValue(t, typ.elementType(i), mayBeEmpty && typ.Kind != KindVector)
		}
	}
	return typ.Pack(nil, elements)
}

func drawNative(t *rapid.T, typ *Type) []byte {
	varint := func() *big.Int { return BigInt(rapid.OneOf(edgyBytes(1, 3), edgyBytes(90, 100)).Draw(t, "varint")) }
	switch typ.Kind {
	case KindText:
		return []byte(rapid.String().Draw(t, "text"))
	case KindASCII:
		return []byte(rapid.StringMatching(`[\x00-\x7f]{0,4}`).Draw(t, "ascii"))
	case KindBlob:
		return edgyBytes(0, 20).Draw(t, "blob")
	case KindBoolean:
		return AppendBoolean(nil, rapid.Bool().Draw(t, "boolean"))
	case KindVarint:
		return AppendVarint(nil, varint())
	case KindDecimal:
		return AppendDecimal(nil, varint(), rapid.Int32Range(-40, 40).Draw(t, "scale"))
	case KindFloat:
		return AppendFloat(nil, float32(Float64(edgyBytes(4, 4).Draw(t, "float"))))
	case KindDouble:
		return AppendDouble(nil, Float64(edgyBytes(8, 8).Draw(t, "double")))
	case KindInet:
		return must(Inet.Parse(rapid.SampledFrom([]string{"0.0.0.0", "10.0.0.1", "::", "a00:1::", "ff::1"}).Draw(t, "inet")))
	case KindTime:
		return must(Time.Parse(strconv.Itoa(rapid.IntRange(0, 86400e9-1).Draw(t, "time"))))
	case KindDuration:
		part := rapid.Int64Range(0, math.MaxInt32)
		return AppendDuration(nil, Period{part.Draw(t, "months"), part.Draw(t, "days"), rapid.Int64Min(1).Draw(t, "nanos")}.Negate())
	default:
	}
	v := edgyBytes(kinds[typ.Kind].size, kinds[typ.Kind].size).Draw(t, "bytes")
	if typ == TimeUUID || typ == UUID && rapid.Bool().Draw(t, "version 1") {
		v[6] = v[6]&0x0F | 0x10
	}
	return v
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
