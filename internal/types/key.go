package types

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

// The key encoding is part of the format of files on disk. An ascending key is one of:
//
//	empty value          keyEmpty
//	integer, timestamp   keyZero+n then n bytes; if negative keyZero-1-n then n bytes of two's complement
//	float, double        as the integer that floatRank gives
//	boolean              as the integer 0 or 1
//	varint               as an integer; beyond maxShortVarint bytes a marker, a 4-byte length, the bytes
//	decimal              keyDecimalZero, or a sign, the exponent as an integer, digit pairs, a zero byte
//	date, time           keyValue then the value
//	timeuuid             the version and time in 8 bytes, then the second half with its sign bits flipped
//	uuid                 keyUUID+version then 16 bytes, the time first for version 1
//	text, blob, others   keyValue, the bytes with 00 as 00 FF, then 00 01
//	collection, vector   keyValue, the key of each element, keyEnd
//	tuple, user type     keyValue, the key of each field or keyNull, keyEnd
//
// Nulls at the end of a tuple or user type are left out, so that adding a field changes no key.
// A descending key is the ascending one with every bit inverted.
const (
	keyEnd   = 0x01
	keyNull  = 0x02
	keyEmpty = 0x03
	keyValue = 0x04
	keyUUID  = 0x10

	keyLongNegative = 0x0F
	keyZero         = 0x80
	keyLongPositive = 0xF0
	maxShortVarint  = 0x60

	keyDecimalNegative = 0x7F
	keyDecimalZero     = 0x80
	keyDecimalPositive = 0x81

	escapedZero = 0xFF
	endOfBytes  = 0x01
)

// KeyLosesSpelling reports whether the type has ordinary values that differ in bytes yet share a key,
// such as the decimals 1.0 and 1.00, so that DecodeKey may return another than was written.
// Spellings that a client cannot tell apart do not count: a padded varint, the bits of a NaN, or a
// tuple cut short.
func (t *Type) KeyLosesSpelling() bool {
	return t.Contains(func(t *Type) bool { return t.Kind == KindDecimal })
}

// AppendKey appends the key encoding of v: never empty, no key is a prefix of another, and keys
// compare as bytes as the values do under Compare (the other way round if descending).
// Null counts as the empty value. The first byte of a key is never 0x00 or 0xFF, which leaves those
// to callers for bounds.
func (t *Type) AppendKey(dst, v []byte, descending bool) []byte {
	start := len(dst)
	dst = t.appendKey(dst, v)
	if descending {
		invert(dst[start:])
	}
	return dst
}

func invert(b []byte) {
	for ; len(b) >= 8; b = b[8:] {
		binary.LittleEndian.PutUint64(b, ^binary.LittleEndian.Uint64(b))
	}
	for i := range b {
		b[i] = ^b[i]
	}
}

func (t *Type) appendKey(dst, v []byte) []byte {
	if len(v) == 0 {
		return append(dst, keyEmpty)
	}
	switch t.Kind {
	case KindTinyint, KindSmallint, KindInt, KindBigint, KindCounter, KindTimestamp:
		return appendIntegerKey(dst, Int64(v))
	case KindFloat, KindDouble:
		return appendIntegerKey(dst, floatRank(v))
	case KindBoolean:
		return appendIntegerKey(dst, int64(min(v[0], 1)))
	case KindVarint:
		return appendVarintKey(dst, v)
	case KindDecimal:
		return appendDecimalKey(dst, toScientific(v))
	case KindDate, KindTime:
		return append(append(dst, keyValue), v...)
	case KindUUID, KindTimeUUID:
		return t.appendUUIDKey(dst, v)
	case KindList, KindSet, KindMap, KindTuple, KindUser, KindVector:
		return t.appendElementsKey(dst, v)
	default:
		return appendBytesKey(dst, v)
	}
}

func appendIntegerKey(dst []byte, n int64) []byte {
	sign := n >> 63
	size := (bits.Len64(uint64(n^sign)) + 7) / 8
	return appendLowBytes(append(dst, byte(keyZero+size)^byte(sign)), uint64(n), size)
}

func appendVarintKey(dst, v []byte) []byte {
	v, sign := trimSign(v)
	if len(v) <= maxShortVarint {
		return append(append(dst, byte(keyZero+len(v))^sign), v...)
	}
	dst = append(dst, keyLongPositive^sign)
	return append(AppendInt(dst, int32(len(v))^int32(int8(sign))), v...)
}

func appendDecimalKey(dst []byte, d scientific) []byte {
	dst = append(dst, byte(keyDecimalZero+d.sign))
	if d.sign == 0 {
		return dst
	}
	start := len(dst)
	dst = appendIntegerKey(dst, d.exponent)
	digits := d.digits + "0"
	for ; len(digits) >= 2; digits = digits[2:] {
		dst = append(dst, 1+10*(digits[0]-'0')+(digits[1]-'0'))
	}
	dst = append(dst, 0)
	if d.sign < 0 {
		invert(dst[start:])
	}
	return dst
}

func (t *Type) appendUUIDKey(dst, v []byte) []byte {
	if len(v) != uuidSize {
		return append(dst, keyEmpty)
	}
	if t.Kind == KindUUID {
		dst = append(dst, keyUUID+uuidVersion(v))
	}
	head, tail := t.uuidRank(v)
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(dst, head), tail)
}

func appendBytesKey(dst, v []byte) []byte {
	dst = append(dst, keyValue)
	for {
		zero := bytes.IndexByte(v, 0)
		if zero < 0 {
			return append(append(dst, v...), 0, endOfBytes)
		}
		dst = append(append(dst, v[:zero]...), 0, escapedZero)
		v = v[zero+1:]
	}
}

func (t *Type) appendElementsKey(dst, v []byte) []byte {
	dst = append(dst, keyValue)
	end := len(dst)
	for i, it := 0, t.Elements(v); it.Next(); i++ {
		if it.value == nil && t.hasFields() {
			dst = append(dst, keyNull)
			continue
		}
		dst = t.elementType(i).appendKey(dst, it.value)
		end = len(dst)
	}
	return append(dst[:end], keyEnd)
}
