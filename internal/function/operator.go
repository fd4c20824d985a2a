package function

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/ebbdb/ebb/internal/types"
)

const operatorSymbols = "+-*/%"

// operatorNames is in the order of operatorSymbols.
var operatorNames = [...]string{Add, Subtract, Multiply, Divide, Modulo}

// OperatorName returns the function name of the binary operator +, -, *, / or %.
func OperatorName(operator byte) string {
	return operatorNames[strings.IndexByte(operatorSymbols, operator)]
}

// OperatorSymbol returns the binary operator that a function name stands for, or 0.
func OperatorSymbol(name string) byte {
	if i := slices.Index(operatorNames[:], name); i >= 0 {
		return operatorSymbols[i]
	}
	return 0
}

const (
	errDivideByZero    = arithmeticError("/ by zero")
	errBigDivideByZero = arithmeticError("BigInteger divide by zero")
)

func operators() []*Function {
	var all []*Function
	for _, left := range numberTypes() {
		for _, right := range numberTypes() {
			for _, symbol := range []byte(operatorSymbols) {
				result := widerType(left, right)
				all = append(all, operator(symbol, result, left, right, arithmetic(symbol, result, left, right)))
			}
		}
	}
	for _, t := range list(types.Timestamp, types.Date) {
		all = append(all,
			operator('+', t, t, types.Duration, shiftTime(t, '+')),
			operator('-', t, t, types.Duration, shiftTime(t, '-')))
	}
	return append(all,
		operator('+', types.Text, types.Text, types.Text, concatenate),
		operator('+', types.Text, types.Text, types.ASCII, concatenate),
		operator('+', types.Text, types.ASCII, types.Text, concatenate),
		operator('+', types.ASCII, types.ASCII, types.ASCII, concatenate))
}

func operator(symbol byte, result, left, right *types.Type, run func(a, b []byte) ([]byte, error)) *Function {
	var f *Function
	f = scalar(OperatorName(symbol), result, list(left, right), func(args [][]byte) ([]byte, error) {
		v, err := run(args[0], args[1])
		if err != nil {
			return nil, f.failure("the operation '%s %c %s' failed: %s", left, symbol, right, err)
		}
		return v, nil
	})
	return f
}

func concatenate(a, b []byte) ([]byte, error) {
	return append(append(make([]byte, 0, len(a)+len(b)), a...), b...), nil
}

// widerType returns the type of an operation: as wide as the wider operand, and with a fraction if either has one.
func widerType(left, right *types.Type) *types.Type {
	hasFraction := func(t *types.Type) bool { return isFloat(t) || t.Kind == types.KindDecimal }
	all := numberTypes()
	return all[slices.IndexFunc(all, func(t *types.Type) bool {
		return width(t) == max(width(left), width(right)) && hasFraction(t) == (hasFraction(left) || hasFraction(right))
	})]
}

func arithmetic(symbol byte, result, left, right *types.Type) func(a, b []byte) ([]byte, error) {
	switch result.Kind {
	case types.KindFloat, types.KindDouble:
		// A double has digits enough that rounding its result again gives the float's.
		return func(a, b []byte) ([]byte, error) {
			return appendFloat(result, floatOperation(symbol, asFloat(left, a, result), asFloat(right, b, result))), nil
		}
	case types.KindDecimal:
		return func(a, b []byte) ([]byte, error) {
			x, errX := readDecimal(left, a)
			y, errY := readDecimal(right, b)
			if err := cmp.Or(errX, errY); err != nil {
				return nil, err
			}
			d, err := decimalOperation(symbol, x, y)
			if err != nil {
				return nil, err
			}
			return writeDecimal(d), nil
		}
	case types.KindVarint:
		return func(a, b []byte) ([]byte, error) { return varintOperation(symbol, a, b) }
	default:
		return func(a, b []byte) ([]byte, error) {
			n, err := integerOperation(symbol, types.Int64(a), types.Int64(b))
			return result.AppendInteger(nil, n), err
		}
	}
}

func integerOperation(symbol byte, a, b int64) (int64, error) {
	switch {
	case symbol == '+':
		return a + b, nil
	case symbol == '-':
		return a - b, nil
	case symbol == '*':
		return a * b, nil
	case b == 0:
		return 0, errDivideByZero
	case symbol == '/':
		return a / b, nil
	default:
		return a % b, nil
	}
}

func floatOperation(symbol byte, a, b float64) float64 {
	switch symbol {
	case '+':
		return a + b
	case '-':
		return a - b
	case '*':
		return a * b
	case '/':
		return a / b
	default:
		return math.Mod(a, b)
	}
}

func varintOperation(symbol byte, left, right []byte) ([]byte, error) {
	a, b := types.BigInt(left), types.BigInt(right)
	switch {
	case symbol == '+':
		a.Add(a, b)
	case symbol == '-':
		a.Sub(a, b)
	case symbol == '*':
		a.Mul(a, b)
	case b.Sign() == 0:
		return nil, errBigDivideByZero
	case symbol == '/':
		a.Quo(a, b)
	default:
		a.Rem(a, b)
	}
	return types.AppendVarint(nil, a), nil
}
