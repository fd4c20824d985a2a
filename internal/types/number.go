package types

import (
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
)

// scaleSize is the size of the scale that precedes a decimal's unscaled varint.
const scaleSize = 4

// maxDigits bounds the text of a varint or decimal, since converting it takes more than linear time.
const maxDigits = 100_000

// BigInt reads a varint or any other integer. Null and empty read as 0.
func BigInt(v []byte) *big.Int {
	n := new(big.Int).SetBytes(v)
	if len(v) > 0 && v[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(v))))
	}
	return n
}

// AppendVarint appends a varint in the fewest bytes of two's complement.
func AppendVarint(dst []byte, n *big.Int) []byte {
	negative := n.Sign() < 0
	if negative {
		n = new(big.Int).Not(n)
	}
	v := n.FillBytes(make([]byte, n.BitLen()/8+1))
	if negative {
		invert(v)
	}
	return append(dst, v...)
}

// trimSign splits a varint into its sign, 0x00 or 0xFF, and what follows the leading bytes that equal it.
func trimSign(v []byte) (significant []byte, sign byte) {
	sign = byte(int8(v[0]) >> 7)
	for len(v) > 0 && v[0] == sign {
		v = v[1:]
	}
	return v, sign
}

// ReadDecimal reads a decimal, which is unscaled × 10^-scale. Null and empty read as 0.
func ReadDecimal(v []byte) (unscaled *big.Int, scale int32) {
	if len(v) < scaleSize {
		return new(big.Int), 0
	}
	return BigInt(v[scaleSize:]), int32(Int64(v[:scaleSize]))
}

// AppendDecimal appends the decimal unscaled × 10^-scale.
func AppendDecimal(dst []byte, unscaled *big.Int, scale int32) []byte {
	return AppendVarint(AppendInt(dst, scale), unscaled)
}

// scientific is a decimal as sign × 0.digits × 10^exponent, with no zero at either end of digits.
// It compares without the arithmetic that a scale in the billions would make endless.
type scientific struct {
	sign     int
	digits   string
	exponent int64
}

func toScientific(v []byte) scientific {
	unscaled, scale := ReadDecimal(v)
	sign := unscaled.Sign()
	digits := unscaled.Abs(unscaled).String()
	return scientific{sign, strings.TrimRight(digits, "0"), int64(len(digits)) - int64(scale)}
}

// formatDecimal writes a decimal as Java's BigDecimal.toString does.
func formatDecimal(v []byte) string {
	unscaled, scale := ReadDecimal(v)
	sign := ""
	if unscaled.Sign() < 0 {
		sign = "-"
	}
	digits := unscaled.Abs(unscaled).String()
	point := len(digits) - int(scale)
	switch exponent := point - 1; {
	case scale == 0:
		return sign + digits
	case scale > 0 && point > 0:
		return sign + digits[:point] + "." + digits[point:]
	case scale > 0 && exponent >= -6:
		return sign + "0." + strings.Repeat("0", -point) + digits
	default:
		mantissa := strings.TrimSuffix(digits[:1]+"."+digits[1:], ".")
		if exponent >= 0 {
			return sign + mantissa + "E+" + strconv.Itoa(exponent)
		}
		return sign + mantissa + "E" + strconv.Itoa(exponent)
	}
}

func parseVarint(text string) ([]byte, bool) {
	if len(text) > maxDigits {
		return nil, false
	}
	n, ok := new(big.Int).SetString(text, 10)
	if !ok {
		return nil, false
	}
	return AppendVarint(nil, n), true
}

var decimalPattern = regexp.MustCompile(`^([+-]?\d*)(?:\.(\d*))?(?:[eE]([+-]?\d+))?$`)

func parseDecimal(text string) ([]byte, bool) {
	m := decimalPattern.FindStringSubmatch(text)
	if m == nil {
		return nil, false
	}
	scale := int64(len(m[2]))
	if m[3] != "" {
		exponent, err := strconv.ParseInt(m[3], 10, 32)
		if err != nil {
			return nil, false
		}
		scale -= exponent
	}
	unscaled, ok := parseVarint(m[1] + m[2])
	if !ok || scale > math.MaxInt32 {
		return nil, false
	}
	return append(AppendInt(nil, int32(scale)), unscaled...), true
}
