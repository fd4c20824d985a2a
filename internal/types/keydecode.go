package types

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"math/big"
	"slices"
)

// ErrCorruptKey is returned for bytes that AppendKey cannot have written.
var ErrCorruptKey = errors.New("corrupt key")

// DecodeKey appends to dst the value whose key starts key, and returns the bytes after that key.
// Mind that an empty value appended to a nil dst is nil.
func (t *Type) DecodeKey(dst, key []byte, descending bool) (out, rest []byte, err error) {
	mask := keyMask(descending)
	size := t.keySize(key, mask)
	if size == 0 {
		return dst, nil, ErrCorruptKey
	}
	return t.decodeKey(dst, key[:size], mask), key[size:], nil
}

// SkipKey returns the bytes after the key that starts key.
func (t *Type) SkipKey(key []byte, descending bool) (rest []byte, err error) {
	size := t.keySize(key, keyMask(descending))
	if size == 0 {
		return nil, ErrCorruptKey
	}
	return key[size:], nil
}

// keyMask returns what to XOR a key's bytes with to get those of the ascending key.
func keyMask(descending bool) byte {
	if descending {
		return 0xFF
	}
	return 0
}

// keySize returns the size of the key that starts key, or 0 if there is no whole one.
// It makes all the checks that decodeKey relies on.
func (t *Type) keySize(key []byte, mask byte) int {
	if len(key) == 0 {
		return 0
	}
	if key[0]^mask == keyEmpty {
		return 1
	}
	var size int
	switch t.Kind {
	case KindTinyint, KindSmallint, KindInt, KindBigint, KindCounter, KindTimestamp, KindFloat, KindDouble, KindBoolean:
		size = integerKeySize(key[0], kinds[t.Kind].size)
	case KindVarint:
		size = varintKeySize(key)
	case KindDecimal:
		size = decimalKeySize(key, mask)
	case KindDate, KindTime, KindUUID:
		size = 1 + kinds[t.Kind].size
	case KindTimeUUID:
		size = uuidSize
	case KindList, KindSet, KindMap, KindTuple, KindUser, KindVector:
		size = t.elementsKeySize(key, mask)
	default:
		size = bytesKeySize(key, mask)
	}
	if size > len(key) {
		return 0
	}
	return size
}

// signOf returns 0xFF for the first byte of a negative integer's ascending key, and 0 otherwise.
func signOf(first byte) byte { return ^byte(int8(first) >> 7) }

// integerKeySize needs no mask, because the first bytes of integers mirror each other around keyZero.
func integerKeySize(first byte, limit int) int {
	size := int(first ^ signOf(first) - keyZero)
	if size > limit {
		return 0
	}
	return 1 + size
}

func varintKeySize(key []byte) int {
	if key[0] != keyLongPositive && key[0] != keyLongNegative {
		return integerKeySize(key[0], maxShortVarint)
	}
	if len(key) < 1+lengthSize {
		return 0
	}
	length := binary.BigEndian.Uint32(key[1:]) ^ uint32(int8(signOf(key[0])))
	return 1 + lengthSize + int(length&math.MaxInt32)
}

func decimalKeySize(key []byte, mask byte) int {
	switch key[0] ^ mask {
	case keyDecimalZero:
		return 1
	case keyDecimalNegative:
		mask = ^mask
	}
	exponent := Bigint.keySize(key[1:], mask)
	digits := bytes.IndexByte(key[1+exponent:], mask)
	if exponent == 0 || key[1]^mask == keyEmpty || digits <= 0 {
		return 0
	}
	return 1 + exponent + digits + 1
}

func bytesKeySize(key []byte, mask byte) int {
	for at := 1; ; at += 2 {
		zero := bytes.IndexByte(key[at:], mask)
		at += zero
		if zero < 0 || at+1 == len(key) {
			return 0
		}
		if key[at+1]^mask == endOfBytes {
			return at + 2
		}
	}
}

func (t *Type) elementsKeySize(key []byte, mask byte) int {
	for i, at := 0, 1; at < len(key); i++ {
		size := 1
		switch first := key[at] ^ mask; {
		case first == keyEnd:
			return at + 1
		case t.hasFields() && i == len(t.Fields):
			return 0
		case first != keyNull || !t.hasFields():
			size = t.elementType(i).keySize(key[at:], mask)
		}
		if size == 0 {
			return 0
		}
		at += size
	}
	return 0
}

// decodeKey takes exactly one key, as measured by keySize.
func (t *Type) decodeKey(dst, key []byte, mask byte) []byte {
	if key[0]^mask == keyEmpty {
		return dst
	}
	switch t.Kind {
	case KindTinyint, KindSmallint, KindBoolean:
		return t.AppendInteger(dst, decodeIntegerKey(key, mask))
	case KindInt:
		return AppendInt(dst, int32(decodeIntegerKey(key, mask)))
	case KindBigint, KindCounter, KindTimestamp:
		return AppendBigint(dst, decodeIntegerKey(key, mask))
	case KindFloat, KindDouble:
		return t.AppendInteger(dst, flipNegative(decodeIntegerKey(key, mask), kinds[t.Kind].size))
	case KindVarint:
		return decodeVarintKey(dst, key, mask)
	case KindDecimal:
		return decodeDecimalKey(dst, key, mask)
	case KindDate, KindTime:
		return appendUnmasked(dst, key[1:], mask)
	case KindUUID, KindTimeUUID:
		return t.decodeUUIDKey(dst, key, mask)
	case KindList, KindSet, KindMap, KindTuple, KindUser, KindVector:
		return t.decodeElementsKey(dst, key[1:len(key)-1], mask)
	default:
		return decodeBytesKey(dst, key[1:len(key)-2], mask)
	}
}

func appendUnmasked(dst, b []byte, mask byte) []byte {
	dst = append(dst, b...)
	if mask != 0 {
		invert(dst[len(dst)-len(b):])
	}
	return dst
}

func decodeIntegerKey(key []byte, mask byte) int64 {
	n := int64(int8(signOf(key[0] ^ mask)))
	for _, b := range key[1:] {
		n = n<<8 | int64(b^mask)
	}
	return n
}

func decodeVarintKey(dst, key []byte, mask byte) []byte {
	sign, significant := signOf(key[0]^mask), key[1:]
	if key[0] == keyLongPositive || key[0] == keyLongNegative {
		significant = significant[lengthSize:]
	}
	if len(significant) == 0 || (significant[0]^mask^sign) >= 0x80 {
		dst = append(dst, sign)
	}
	return appendUnmasked(dst, significant, mask)
}

// decodeDecimalKey gives the spelling with the fewest digits, except that it writes 100 rather than 1E+2.
func decodeDecimalKey(dst, key []byte, mask byte) []byte {
	const maxZeros = 32
	unscaled := new(big.Int)
	if len(key) == 1 {
		return AppendDecimal(dst, unscaled, 0)
	}
	negative := key[0]^mask == keyDecimalNegative
	if negative {
		mask = ^mask
	}
	digitsAt := 1 + integerKeySize(key[1], 8)
	var digits []byte
	for _, pair := range key[digitsAt : len(key)-1] {
		pair = (pair ^ mask - 1) % 100
		digits = append(digits, '0'+pair/10, '0'+pair%10)
	}
	digits = bytes.TrimSuffix(digits, []byte("0"))
	scale := int64(len(digits)) - decodeIntegerKey(key[1:digitsAt], mask)
	var zeros int64
	switch {
	case scale < 0 && scale >= -maxZeros:
		zeros = -scale
	case scale < math.MinInt32:
		zeros = min(math.MinInt32-scale, maxDigits)
	}
	unscaled.SetString(string(digits)+string(bytes.Repeat([]byte("0"), int(zeros))), 10)
	if negative {
		unscaled.Neg(unscaled)
	}
	return AppendDecimal(dst, unscaled, int32(scale+zeros))
}

func (t *Type) decodeUUIDKey(dst, key []byte, mask byte) []byte {
	version := byte(1)
	if t.Kind == KindUUID {
		version, key = key[0]^mask-keyUUID, key[1:]
	}
	wide := uint64(int8(mask))
	return t.appendRankedUUID(dst, version, binary.BigEndian.Uint64(key)^wide, binary.BigEndian.Uint64(key[8:])^wide)
}

func decodeBytesKey(dst, escaped []byte, mask byte) []byte {
	for {
		zero := bytes.IndexByte(escaped, mask)
		if zero < 0 {
			return appendUnmasked(dst, escaped, mask)
		}
		dst = appendUnmasked(dst, escaped[:zero+1], mask)
		escaped = escaped[zero+2:]
	}
}

// decodeElementsKey gives a tuple or user type all its fields, the missing ones as nulls.
func (t *Type) decodeElementsKey(dst, keys []byte, mask byte) []byte {
	start, i := len(dst), 0
	if t.IsCollection() {
		dst = AppendCount(dst, 0)
	}
	for ; len(keys) > 0; i++ {
		if keys[0]^mask == keyNull && t.hasFields() {
			dst, keys = AppendElement(dst, nil), keys[1:]
			continue
		}
		elem, at := t.elementType(i), len(dst)
		size := elem.keySize(keys, mask)
		dst, keys = t.insertLength(elem.decodeKey(dst, keys[:size], mask), at), keys[size:]
	}
	if t.IsCollection() {
		PutCount(dst[start:], i/t.entrySize())
	}
	for ; i < len(t.Fields); i++ {
		dst = AppendElement(dst, nil)
	}
	return dst
}

// insertLength puts before dst[at:] the length that an element of t has there.
func (t *Type) insertLength(dst []byte, at int) []byte {
	var length [9]byte
	switch {
	case t.Kind != KindVector:
		return slices.Insert(dst, at, AppendCount(length[:0], len(dst)-at)...)
	case t.Elem.fixedSize() == 0:
		return slices.Insert(dst, at, appendUvint(length[:0], uint64(len(dst)-at))...)
	default:
		return dst
	}
}
