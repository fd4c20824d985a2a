package function

import (
	"fmt"
	"math"
	"math/big"

	"github.com/cockroachdb/apd/v3"
	"gopkg.in/inf.v0"

	"github.com/ebbdb/ebb/internal/types"
)

func mathFunctions() []*Function {
	var all []*Function
	for _, t := range numberTypes() {
		all = append(all,
			unary(Negate, t, t, func(v []byte) []byte { return negate(t, v) }),
			unary("abs", t, t, func(v []byte) []byte { return abs(t, v) }),
			mathFunction("round", t, func(v []byte) ([]byte, error) { return round(t, v) }))
		for _, f := range []transcendental{
			{"exp", exp, (*apd.Context).Exp, ""},
			{"log", log, (*apd.Context).Ln, "Natural log of number zero or less"},
			{"log10", log10, (*apd.Context).Log10, "Log10 of number zero or less"},
		} {
			all = append(all, mathFunction(f.name, t, func(v []byte) ([]byte, error) { return f.apply(t, v) }))
		}
	}
	return all
}

// mathFunction reports an argument outside the domain as a function failure, where Cassandra has a server error.
func mathFunction(name string, t *types.Type, run func(v []byte) ([]byte, error)) *Function {
	var f *Function
	f = scalar(name, t, list(t), func(args [][]byte) ([]byte, error) {
		v, err := run(args[0])
		if err != nil {
			return nil, f.failure("execution of '%s[%s]' failed: %s", f.QualifiedName(), t, err)
		}
		return v, nil
	})
	return f
}

func negate(t *types.Type, v []byte) []byte {
	switch t.Kind {
	case types.KindFloat, types.KindDouble:
		return appendFloat(t, -types.Float64(v))
	case types.KindDecimal:
		n, scale := types.ReadDecimal(v)
		return types.AppendDecimal(nil, n.Neg(n), scale)
	case types.KindVarint:
		return types.AppendVarint(nil, new(big.Int).Neg(types.BigInt(v)))
	default:
		return t.AppendInteger(nil, -types.Int64(v))
	}
}

func abs(t *types.Type, v []byte) []byte {
	negative := v[0] >= 0x80
	if t.Kind == types.KindDecimal {
		n, _ := types.ReadDecimal(v)
		negative = n.Sign() < 0
	}
	if negative {
		return negate(t, v)
	}
	return v
}

// round takes halves of a decimal away from zero, and halves of a float or double upward. As in
// Java, those two pass through an int and a bigint.
func round(t *types.Type, v []byte) ([]byte, error) {
	switch {
	case isFloat(t):
		f := types.Float64(v)
		nearest := math.Floor(f)
		if f-nearest >= 0.5 {
			nearest++
		}
		return appendFloat(t, float64(truncate(nearest, t))), nil
	case t.Kind == types.KindDecimal:
		d, err := readDecimal(t, v)
		if err != nil {
			return nil, err
		}
		return writeDecimal(d.Round(d, 0, inf.RoundHalfUp)), nil
	default:
		return v, nil
	}
}

// exp and log are correctly rounded, as Java's nearly always are. Go's own are often off in the last bit, and
// differently so from one processor to another.
func exp(f float64) float64 { return refine(f, math.Exp(f), (*apd.Context).Exp) }

func log(f float64) float64 { return refine(f, math.Log(f), (*apd.Context).Ln) }

// log10 is exact at powers of ten, unlike Go's own, which matters once the fraction is dropped.
func log10(f float64) float64 { return refine(f, math.Log10(f), (*apd.Context).Log10) }

type decimalFunc func(c *apd.Context, result, x *apd.Decimal) (apd.Condition, error)

// refine computes again, with digits to spare, a function whose value at x is about estimate.
func refine(x, estimate float64, f decimalFunc) float64 {
	const digits = 24 // and twice as many of x, whose first 16 cancel in a logarithm near 1
	if math.IsNaN(estimate) || math.IsInf(estimate, 0) || estimate == 0 {
		return estimate
	}
	d, _, err := apd.NewFromString(fmt.Sprintf("%.*e", 2*digits, x))
	if err != nil {
		return estimate
	}
	result := new(apd.Decimal)
	if _, err = f(apd.BaseContext.WithPrecision(digits), result, d); err != nil {
		return estimate
	}
	refined, err := result.Float64()
	if err != nil {
		return estimate
	}
	return refined
}

type transcendental struct {
	name        string
	float       func(float64) float64
	decimal     decimalFunc
	notPositive string // the error for an exact number at or below zero; empty if it is allowed
}

func (f transcendental) apply(t *types.Type, v []byte) ([]byte, error) {
	switch t.Kind {
	case types.KindFloat, types.KindDouble:
		return appendFloat(t, f.float(types.Float64(v))), nil
	case types.KindDecimal, types.KindVarint:
		d, err := f.exact(t, v)
		if err != nil {
			return nil, err
		}
		if t.Kind == types.KindVarint {
			return types.AppendVarint(nil, d.Round(d, 0, inf.RoundDown).UnscaledBig()), nil
		}
		return writeDecimal(d), nil
	default:
		return t.AppendInteger(nil, truncate(f.float(float64(types.Int64(v))), t)), nil
	}
}

// maxTranscendentalDigits bounds the time that a series takes.
const maxTranscendentalDigits = 1000

// exact computes the function to as many digits as the argument has, and at least minSignificantDigits.
func (f transcendental) exact(t *types.Type, v []byte) (*inf.Dec, error) {
	d, err := readDecimal(t, v)
	switch {
	case err != nil:
		return nil, err
	case d.Sign() <= 0 && f.notPositive != "":
		return nil, arithmeticError(f.notPositive)
	case precision(d) > maxTranscendentalDigits:
		return nil, fmt.Errorf("the argument has more than %d digits", maxTranscendentalDigits)
	}
	context := apd.BaseContext.WithPrecision(uint32(max(precision(d), minSignificantDigits)))
	context.Rounding = apd.RoundHalfEven
	x, result := apd.NewWithBigInt(new(apd.BigInt).SetMathBigInt(d.UnscaledBig()), -int32(d.Scale())), new(apd.Decimal)
	if _, err := f.decimal(context, result, x); err != nil {
		return nil, err
	}
	if result.IsZero() {
		return new(inf.Dec), nil
	}
	d = inf.NewDecBig(result.Coeff.MathBigInt(), inf.Scale(-result.Exponent))
	if result.Negative {
		d.Neg(d)
	}
	return d, nil
}
