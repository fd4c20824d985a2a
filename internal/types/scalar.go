package types

import (
	"encoding/binary"
	"math"
)

// AppendInt appends an int.
func AppendInt(dst []byte, n int32) []byte { return binary.BigEndian.AppendUint32(dst, uint32(n)) }

// AppendBigint appends a bigint, counter, time or timestamp.
func AppendBigint(dst []byte, n int64) []byte { return binary.BigEndian.AppendUint64(dst, uint64(n)) }

// AppendSmallint appends a smallint.
func AppendSmallint(dst []byte, n int16) []byte { return binary.BigEndian.AppendUint16(dst, uint16(n)) }

// AppendInteger appends n as a tinyint, smallint, int, bigint or counter, dropping the bits that do not fit.
func (t *Type) AppendInteger(dst []byte, n int64) []byte {
	return appendLowBytes(dst, uint64(n), kinds[t.Kind].size)
}

// AppendFloat appends a float.
func AppendFloat(dst []byte, f float32) []byte {
	if math.IsNaN(float64(f)) {
		return binary.BigEndian.AppendUint32(dst, floatNaN)
	}
	return binary.BigEndian.AppendUint32(dst, math.Float32bits(f))
}

// AppendDouble appends a double.
func AppendDouble(dst []byte, f float64) []byte {
	if math.IsNaN(f) {
		return binary.BigEndian.AppendUint64(dst, doubleNaN)
	}
	return binary.BigEndian.AppendUint64(dst, math.Float64bits(f))
}

// Java's NaN, whose bits differ from Go's.
const (
	floatNaN  = 0x7FC00000
	doubleNaN = 0x7FF8000000000000
)

// AppendBoolean appends a boolean.
func AppendBoolean(dst []byte, b bool) []byte {
	if b {
		return append(dst, 1)
	}
	return append(dst, 0)
}

// Int64 reads a tinyint, smallint, int, bigint, counter, time or timestamp. Null and empty read as 0.
func Int64(v []byte) int64 {
	switch len(v) {
	case 8:
		return int64(binary.BigEndian.Uint64(v))
	case 4:
		return int64(int32(binary.BigEndian.Uint32(v)))
	case 0:
		return 0
	}
	n := int64(int8(v[0]))
	for _, b := range v[1:] {
		n = n<<8 | int64(b)
	}
	return n
}

// Float64 reads a float or a double. Null and empty read as 0.
func Float64(v []byte) float64 {
	switch len(v) {
	case 4:
		return float64(math.Float32frombits(binary.BigEndian.Uint32(v)))
	case 8:
		return math.Float64frombits(binary.BigEndian.Uint64(v))
	default:
		return 0
	}
}

// Bool reads a boolean. Null and empty read as false.
func Bool(v []byte) bool { return len(v) > 0 && v[0] != 0 }
