package types

import (
	"bytes"
	"cmp"
	"math"
)

// Compare returns the sign of a - b in Cassandra's order. Null counts as the empty value.
func (t *Type) Compare(a, b []byte) int {
	if len(a) == 0 || len(b) == 0 {
		return cmp.Compare(len(a), len(b))
	}
	switch t.Kind {
	case KindTinyint, KindSmallint, KindInt, KindBigint, KindCounter, KindTimestamp:
		return cmp.Compare(Int64(a), Int64(b))
	case KindBoolean:
		return cmp.Compare(min(a[0], 1), min(b[0], 1))
	case KindFloat, KindDouble:
		return cmp.Compare(floatRank(a), floatRank(b))
	case KindVarint:
		return compareVarints(a, b)
	case KindDecimal:
		return compareDecimals(a, b)
	case KindUUID, KindTimeUUID:
		return t.compareUUIDs(a, b)
	case KindList, KindSet, KindMap, KindVector:
		return t.compareElements(a, b)
	case KindTuple, KindUser:
		return t.compareFields(a, b)
	default:
		return bytes.Compare(a, b)
	}
}

// floatRank maps a float or double to an integer of as many bits in Java's order: -0 is below 0, and
// every NaN is one value above infinity.
func floatRank(v []byte) int64 {
	rank := Int64(v)
	if math.IsNaN(Float64(v)) {
		rank = doubleNaN
		if len(v) == 4 {
			rank = floatNaN
		}
	}
	return flipNegative(rank, len(v))
}

// flipNegative turns sign and magnitude into two's complement order, and back.
func flipNegative(n int64, size int) int64 {
	if n < 0 {
		n ^= 1<<(8*size-1) - 1
	}
	return n
}

func compareVarints(a, b []byte) int {
	a, signA := trimSign(a)
	b, signB := trimSign(b)
	switch {
	case signA != signB:
		return cmp.Compare(signB, signA)
	case len(a) == len(b):
		return bytes.Compare(a, b)
	case signA == 0:
		return cmp.Compare(len(a), len(b))
	default:
		return cmp.Compare(len(b), len(a))
	}
}

func compareDecimals(a, b []byte) int {
	if len(a) > scaleSize && len(b) > scaleSize && bytes.Equal(a[:scaleSize], b[:scaleSize]) {
		return compareVarints(a[scaleSize:], b[scaleSize:])
	}
	x, y := toScientific(a), toScientific(b)
	return cmp.Or(
		cmp.Compare(x.sign, y.sign),
		x.sign*cmp.Compare(x.exponent, y.exponent),
		x.sign*cmp.Compare(x.digits, y.digits),
	)
}

func (t *Type) compareUUIDs(a, b []byte) int {
	if len(a) != uuidSize || len(b) != uuidSize {
		return cmp.Compare(len(a), len(b))
	}
	headA, tailA := t.uuidRank(a)
	headB, tailB := t.uuidRank(b)
	return cmp.Or(cmp.Compare(uuidVersion(a), uuidVersion(b)), cmp.Compare(headA, headB), cmp.Compare(tailA, tailB))
}

func (t *Type) compareElements(a, b []byte) int {
	x, y := t.Elements(a), t.Elements(b)
	for i := 0; x.Next() && y.Next(); i++ {
		if c := t.elementType(i).Compare(x.value, y.value); c != 0 {
			return c
		}
	}
	if t.Kind == KindVector {
		return 0
	}
	return cmp.Compare(Count(a), Count(b))
}

// compareFields counts a missing field as null, which is below every value.
func (t *Type) compareFields(a, b []byte) int {
	x, y := t.Elements(a), t.Elements(b)
	for _, field := range t.Fields {
		u, v := x.nextOrNull(), y.nextOrNull()
		switch {
		case u == nil && v != nil:
			return -1
		case u != nil && v == nil:
			return 1
		}
		if c := field.Compare(u, v); c != 0 {
			return c
		}
	}
	return 0
}
