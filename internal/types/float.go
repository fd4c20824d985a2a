package types

import (
	"math"
	"regexp"
	"strconv"
	"strings"
)

var floatPattern = regexp.MustCompile(
	`^(?:[+-]?(NaN)|([+-]?Infinity)|([+-]?(?:(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?|0[xX][[:xdigit:].]+[pP][+-]?\d+))[fFdD]?)$`)

// parseFloat takes what Java's Double.parseDouble does. Too large a number is infinity.
func parseFloat(text string, bits int) (float64, bool) {
	m := floatPattern.FindStringSubmatch(trimControl(text))
	if m == nil {
		return 0, false
	}
	f, err := strconv.ParseFloat(m[1]+m[2]+m[3], bits)
	return f, err == nil || math.IsInf(f, 0)
}

// trimControl is Java's String.trim.
func trimControl(s string) string {
	return strings.TrimFunc(s, func(r rune) bool { return r <= ' ' })
}

// formatFloat writes a float or double as Java does: plainly from 0.001 up to 10^7, otherwise with
// an exponent, and always with a digit after the point.
func formatFloat(f float64, bits int) string {
	switch {
	case math.IsNaN(f):
		return "NaN"
	case math.Signbit(f):
		return "-" + formatFloat(-f, bits)
	case math.IsInf(f, 1):
		return "Infinity"
	case f == 0 || f >= 1e-3 && f < 1e7:
		return withPoint(strconv.FormatFloat(f, 'f', -1, bits))
	}
	digits, exponent := floatDigits(f, bits)
	digits = strings.TrimRight(digits, "0")
	return withPoint(strings.TrimSuffix(digits[:1]+"."+digits[1:], ".")) + "E" + strconv.Itoa(exponent)
}

func withPoint(s string) string {
	if strings.Contains(s, ".") {
		return s
	}
	return s + ".0"
}

// floatDigits returns the digits of a positive number and the exponent of the first. They are the
// fewest that identify it, but at least two, and more for an integer below 2^63.
func floatDigits(f float64, bits int) (digits string, exponent int) {
	if f == math.Trunc(f) && f < 1<<63 {
		digits = strconv.FormatUint(roundInsignificant(f, bits), 10)
		return digits, len(digits) - 1
	}
	s := strconv.FormatFloat(f, 'e', -1, bits)
	if !strings.Contains(s, ".") {
		s = strconv.FormatFloat(f, 'e', 1, bits)
	}
	mantissa, power, _ := strings.Cut(s, "e")
	exponent, _ = strconv.Atoi(power) // FormatFloat wrote it
	return strings.Replace(mantissa, ".", "", 1), exponent
}

// roundInsignificant rounds an integer to the power of ten that a quarter of the gap to its neighbours
// reaches. So the Java versions that run Cassandra 5.0 write the float 123456792 as 1.23456792E8.
func roundInsignificant(f float64, bits int) uint64 {
	significand := 53
	if bits == 32 {
		significand = 24
	}
	unit := uint64(1)
	if spare := math.Ilogb(f) - significand - 1; spare > 0 {
		for unit*10 <= 1<<spare {
			unit *= 10
		}
	}
	return (uint64(f) + unit/2) / unit * unit
}
