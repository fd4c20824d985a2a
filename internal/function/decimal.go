package function

import (
	"fmt"
	"math"
	"math/big"

	"gopkg.in/inf.v0"

	"github.com/ebbdb/ebb/internal/types"
)

const (
	// Cassandra's limits on the results of decimal arithmetic.
	maxPrecision         = 10_000
	minSignificantDigits = 32
	maxQuotientScale     = 1000

	// maxScale bounds the operands: a few bytes can spell a number that takes gigabytes to add 1 to.
	maxScale = 100_000
)

// An arithmeticError has the message of the Java exception that Cassandra would relay.
type arithmeticError string

func (e arithmeticError) Error() string { return string(e) }

// readDecimal reads any number as an operand of decimal arithmetic. As in Cassandra, all but a
// varint or decimal pass through a double, so that 7 is 7.0 and a large bigint loses digits.
func readDecimal(from *types.Type, v []byte) (*inf.Dec, error) {
	if from.Kind != types.KindDecimal && from.Kind != types.KindVarint {
		switch f := asFloat(from, v, types.Double); {
		case math.IsNaN(f):
			return nil, arithmeticError("A NaN cannot be converted into a decimal")
		case math.IsInf(f, 0):
			return nil, arithmeticError("An infinite number cannot be converted into a decimal")
		default:
			from, v = types.Double, types.AppendDouble(nil, f)
		}
	}
	unscaled, scale := types.ReadDecimal(asDecimal(from, v))
	if scale > maxScale || scale < -maxScale {
		return nil, fmt.Errorf("the scale of a decimal in arithmetic must be between -%[1]d and %[1]d, but was %d", maxScale, scale)
	}
	return inf.NewDecBig(unscaled, inf.Scale(scale)), nil
}

func writeDecimal(d *inf.Dec) []byte {
	return types.AppendDecimal(nil, d.UnscaledBig(), int32(d.Scale()))
}

// precision returns the number of digits in the unscaled value.
func precision(d *inf.Dec) inf.Scale {
	return inf.Scale(len(new(big.Int).Abs(d.UnscaledBig()).String()))
}

// roundTo keeps at most so many digits.
func roundTo(d *inf.Dec, digits inf.Scale) *inf.Dec {
	for excess := precision(d) - digits; excess > 0; excess = precision(d) - digits {
		d = new(inf.Dec).Round(d, d.Scale()-excess, inf.RoundHalfUp)
	}
	return d
}

// stripZeros lowers the scale as far as it can without a change of value, but not below least.
func stripZeros(d *inf.Dec, least inf.Scale) *inf.Dec {
	digits, zeros := d.UnscaledBig().String(), inf.Scale(0)
	for i := len(digits) - 1; i > 0 && digits[i] == '0' && d.Scale()-zeros > least; i-- {
		zeros++
	}
	return new(inf.Dec).Round(d, d.Scale()-zeros, inf.RoundDown)
}

func decimalOperation(symbol byte, a, b *inf.Dec) (*inf.Dec, error) {
	switch symbol {
	case '+':
		return roundTo(new(inf.Dec).Add(a, b), maxPrecision), nil
	case '-':
		return roundTo(new(inf.Dec).Sub(a, b), maxPrecision), nil
	case '*':
		return roundTo(new(inf.Dec).Mul(a, b), maxPrecision), nil
	case '/':
		return decimalQuotient(a, b)
	default:
		return decimalRemainder(a, b)
	}
}

func decimalQuotient(a, b *inf.Dec) (*inf.Dec, error) {
	if b.Sign() == 0 {
		return nil, errBigDivideByZero
	}
	magnitude := (precision(a) - a.Scale()) - (precision(b) - b.Scale())
	scale := min(max(minSignificantDigits-magnitude, a.Scale(), b.Scale(), minSignificantDigits), maxQuotientScale)
	quotient := new(inf.Dec).QuoRound(a, b, scale, inf.RoundHalfUp)
	if quotient.Sign() == 0 {
		return new(inf.Dec), nil
	}
	return stripZeros(quotient, math.MinInt32), nil
}

// decimalRemainder has the scale that Java's gets from a whole quotient at the scale nearest to a's less b's.
func decimalRemainder(a, b *inf.Dec) (*inf.Dec, error) {
	switch {
	case b.Sign() == 0 && a.Sign() == 0:
		return nil, arithmeticError("Division undefined")
	case b.Sign() == 0:
		return nil, arithmeticError("Division by zero")
	}
	preferred := a.Scale() - b.Scale()
	quotient := new(inf.Dec).QuoRound(a, b, 0, inf.RoundDown)
	if quotient.Sign() == 0 || preferred > 0 {
		quotient.Round(quotient, preferred, inf.RoundDown)
	}
	return new(inf.Dec).Sub(a, quotient.Mul(stripZeros(quotient, preferred), b)), nil
}
