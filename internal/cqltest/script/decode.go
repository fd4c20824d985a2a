package script

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"net/netip"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"

	"github.com/ebbdb/ebb/internal/types"
)

// Decode returns a value as a script shows it. It shares no code with the server's own handling of
// values, so that a mistake there cannot hide itself. What is not a value of the type shows as hex.
func Decode(t *types.Type, v []byte) (text string) {
	switch {
	case v == nil:
		return "null"
	case t.Kind == types.KindBlob:
		return fmt.Sprintf(`"0x%x"`, v)
	case len(v) == 0 && !t.IsString():
		return `"EMPTY"`
	}
	ok := false
	if t.IsNative() {
		text, ok = decodeNative(t.Kind, v)
	} else {
		text, ok = decodeComposite(t, v)
	}
	if !ok {
		return Hex(v)
	}
	return text
}

// Hex returns the notation for any bytes.
func Hex(v []byte) string { return fmt.Sprintf(`{"hex": "%x"}`, v) }

func array(items []string) string { return "[" + strings.Join(items, ", ") + "]" }

func decodeComposite(t *types.Type, v []byte) (string, bool) {
	if t.IsCollection() {
		v = v[min(4, len(v)):]
	}
	var items []string
	for i := 0; len(v) > 0 || i < len(t.Fields); i++ {
		var element []byte
		ok := true
		switch {
		case t.Kind == types.KindVector:
			element, v, ok = cutVectorElement(t.Elem, v)
		case len(v) > 0:
			element, v, ok = cutElement(v)
		}
		switch {
		case !ok || t.Fields != nil && i >= len(t.Fields):
			return "", false
		case t.Fields != nil:
			items = append(items, Decode(t.Fields[i], element))
		case t.Kind == types.KindMap && i%2 == 0:
			items = append(items, "["+Decode(t.Key, element))
		case t.Kind == types.KindMap:
			items = append(items, Decode(t.Elem, element)+"]")
		default:
			items = append(items, Decode(t.Elem, element))
		}
	}
	return array(items), true
}

func cutElement(v []byte) (element, rest []byte, ok bool) {
	if len(v) < 4 {
		return nil, nil, false
	}
	size := int(int32(binary.BigEndian.Uint32(v)))
	if size < 0 {
		return nil, v[4:], true
	}
	return cut(v[4:], size)
}

func cutVectorElement(t *types.Type, v []byte) (element, rest []byte, ok bool) {
	if size := sizeInVector(t); size > 0 {
		return cut(v, size)
	}
	size, v, ok := cutVint(v)
	if !ok {
		return nil, nil, false
	}
	return cut(v, int(size))
}

func cut(v []byte, size int) (head, rest []byte, ok bool) {
	if size < 0 || size > len(v) {
		return nil, nil, false
	}
	return v[:size], v[size:], true
}

// cutVint reads Cassandra's unsigned vint, whose leading one bits count the bytes that follow.
func cutVint(v []byte) (n uint64, rest []byte, ok bool) {
	if len(v) == 0 {
		return 0, nil, false
	}
	extra := 0
	for v[0]&(0x80>>extra) != 0 {
		extra++
	}
	tail, rest, ok := cut(v[1:], extra)
	n = uint64(v[0] & (0xff >> extra))
	for _, b := range tail {
		n = n<<8 | uint64(b)
	}
	return n, rest, ok
}

// fixedSize returns the size of every value of the kind, or zero if it varies.
func fixedSize(kind types.Kind) int {
	switch kind {
	case types.KindBoolean, types.KindTinyint:
		return 1
	case types.KindSmallint:
		return 2
	case types.KindInt, types.KindFloat, types.KindDate:
		return 4
	case types.KindBigint, types.KindCounter, types.KindDouble, types.KindTimestamp, types.KindTime:
		return 8
	case types.KindUUID, types.KindTimeUUID:
		return 16
	default:
		return 0
	}
}

// sizeInVector returns the size of an element, or zero if a vector gives each one's.
func sizeInVector(t *types.Type) int {
	switch t.Kind {
	case types.KindTinyint, types.KindSmallint, types.KindDate, types.KindTime:
		return 0
	case types.KindVector:
		return t.Dimension * sizeInVector(t.Elem)
	default:
		return fixedSize(t.Kind)
	}
}

func decodeNative(kind types.Kind, v []byte) (string, bool) {
	if size := fixedSize(kind); size != 0 && size != len(v) {
		return "", false
	}
	switch kind {
	case types.KindText, types.KindASCII:
		return quote(string(v)), utf8.Valid(v) && (kind == types.KindText || utf8.RuneCount(v) == len(v))
	case types.KindBoolean:
		return strconv.FormatBool(v[0] != 0), true
	case types.KindFloat:
		return pythonFloat(float64(math.Float32frombits(binary.BigEndian.Uint32(v)))), true
	case types.KindDouble:
		return pythonFloat(math.Float64frombits(binary.BigEndian.Uint64(v))), true
	case types.KindDecimal:
		scale, unscaled, ok := cut(v, 4)
		return quote(pythonDecimal(integer(unscaled), int(integer(scale).Int64()))), ok && len(unscaled) > 0
	case types.KindUUID, types.KindTimeUUID:
		return quote(uuid.UUID(v).String()), true
	case types.KindInet:
		address, ok := netip.AddrFromSlice(v)
		return quote(address.String()), ok
	case types.KindTimestamp, types.KindDate, types.KindTime:
		return decodeTime(kind, v)
	case types.KindDuration:
		return decodeDuration(v)
	default:
		return integer(v).String(), true
	}
}

// integer reads two's complement.
func integer(v []byte) *big.Int {
	n := new(big.Int).SetBytes(v)
	if len(v) > 0 && v[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(v))))
	}
	return n
}

func decodeTime(kind types.Kind, v []byte) (string, bool) {
	inPython := func(t time.Time) bool { return t.Year() >= 1 && t.Year() <= 9999 }
	switch n := integer(v).Int64(); kind {
	case types.KindDate:
		days := int64(binary.BigEndian.Uint32(v)) - 1<<31
		if t := time.Unix(days*86400, 0).UTC(); inPython(t) {
			return quote(t.Format(time.DateOnly)), true
		}
		return quote(strconv.FormatInt(days, 10)), true
	case types.KindTime:
		return quote(time.Unix(0, n).UTC().Format("15:04:05.000000000")), n >= 0 && n < int64(24*time.Hour)
	default:
		t := time.UnixMilli(n).UTC()
		return quote(strings.TrimSuffix(t.Format(time.DateTime+".000000"), ".000000")), inPython(t)
	}
}

func decodeDuration(v []byte) (string, bool) {
	sign, text := "", ""
	for _, unit := range []string{"mo", "d", "ns"} {
		zigzag, rest, ok := cutVint(v)
		if !ok {
			return "", false
		}
		if zigzag&1 == 1 {
			sign = "-"
		}
		text, v = text+strconv.FormatUint(zigzag>>1+zigzag&1, 10)+unit, rest
	}
	return quote(sign + text), len(v) == 0
}

// pythonFloat returns what json.dumps does.
func pythonFloat(f float64) string {
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return "NaN"
	case math.IsInf(f, 1):
		return "Infinity"
	case math.IsInf(f, -1):
		return "-Infinity"
	case size != 0 && (size < 1e-4 || size >= 1e16):
		return strconv.FormatFloat(f, 'e', -1, 64)
	case f == math.Trunc(f):
		return strconv.FormatFloat(f, 'f', -1, 64) + ".0"
	default:
		return strconv.FormatFloat(f, 'f', -1, 64)
	}
}

// pythonDecimal returns what str does for a Decimal.
func pythonDecimal(unscaled *big.Int, scale int) string {
	digits, negative := strings.CutPrefix(unscaled.String(), "-")
	point, exponent := len(digits)-scale, ""
	if scale < 0 || point <= -6 {
		point, exponent = 1, fmt.Sprintf("E%+d", point-1)
	}
	switch {
	case point <= 0:
		digits = "0." + strings.Repeat("0", -point) + digits
	case point < len(digits):
		digits = digits[:point] + "." + digits[point:]
	}
	if negative {
		return "-" + digits + exponent
	}
	return digits + exponent
}

// quote returns what json.dumps does without ensure_ascii.
func quote(s string) string {
	b := []byte{'"'}
	for _, c := range []byte(s) {
		switch i := strings.IndexByte("\"\\\n\r\t\b\f", c); {
		case i >= 0:
			b = append(b, '\\', `"\nrtbf`[i])
		case c < ' ':
			b = fmt.Appendf(b, `\u%04x`, c)
		default:
			b = append(b, c)
		}
	}
	return string(append(b, '"'))
}

// typeName returns as much of a type as the protocol tells.
func typeName(t *types.Type) string {
	switch {
	case t.IsNative():
		return t.Kind.String()
	case t.Kind == types.KindUser:
		return t.Name
	case t.Kind == types.KindVector:
		return fmt.Sprintf("vector<%s, %d>", typeName(t.Elem), t.Dimension)
	}
	var inner []string
	for _, sub := range t.Subtypes() {
		inner = append(inner, typeName(sub))
	}
	return t.Kind.String() + "<" + strings.Join(inner, ", ") + ">"
}
