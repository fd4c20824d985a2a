package function

import (
	"math"
	"math/big"
	"math/bits"
	"slices"

	"gopkg.in/inf.v0"

	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/types"
)

// Aggregate folds the rows of a group into a value.
type Aggregate interface {
	// Add takes a row's argument, which it does not keep. For count(*) the argument is ignored.
	Add(v []byte)
	// Result returns the aggregate of what has been added since the last Reset.
	Result() ([]byte, error)
	// Reset starts the next group.
	Reset()
}

func aggregates() []*Function {
	countRows := &Function{Name: CountRows, Result: types.Bigint, Pure: true, aggregate: func() Aggregate { return &count{nulls: true} }}
	countValues := &Function{Name: "count", Params: list(types.Blob), Result: types.Bigint, Pure: true, aggregate: func() Aggregate { return &count{} }}
	all := []*Function{countRows, countRows.renamed("countRows"), countValues}
	for _, t := range numberTypes() {
		all = append(all, aggregateOf(newSum)("sum", t), aggregateOf(newAvg)("avg", t))
	}
	return all
}

func extremes() []generic {
	return []generic{
		overOne("min", anyTypeOrReceiver(), aggregateOf(newMin)),
		overOne("max", anyTypeOrReceiver(), aggregateOf(newMax)),
	}
}

// aggregateOf returns the maker of an aggregate whose result has the type of its argument.
func aggregateOf(start func(*types.Type) Aggregate) func(name string, t *types.Type) *Function {
	return func(name string, t *types.Type) *Function {
		return &Function{Name: name, Params: list(t), Result: t, Pure: true, aggregate: func() Aggregate { return start(t) }}
	}
}

type count struct {
	nulls bool // count them too
	n     int64
}

func (c *count) Add(v []byte) {
	if v != nil || c.nulls {
		c.n++
	}
}

func (c *count) Result() ([]byte, error) { return types.AppendBigint(nil, c.n), nil }
func (c *count) Reset()                  { c.n = 0 }

type extreme struct {
	t      *types.Type
	better int // what Compare says of a value that replaces best
	best   []byte
}

func newMin(t *types.Type) Aggregate { return &extreme{t: t, better: -1} }
func newMax(t *types.Type) Aggregate { return &extreme{t: t, better: 1} }

func (e *extreme) Add(v []byte) {
	switch {
	case v == nil:
	case e.best == nil:
		e.best = append([]byte{}, v...)
	case e.t.Compare(v, e.best) == e.better:
		e.best = append(e.best[:0], v...)
	}
}

func (e *extreme) Result() ([]byte, error) { return slices.Clone(e.best), nil }
func (e *extreme) Reset()                  { e.best = nil }

func newSum(t *types.Type) Aggregate { return newTotal(t, false) }
func newAvg(t *types.Type) Aggregate { return newTotal(t, true) }

// newTotal starts a sum or an average. Both have the type of their argument, and are 0 for no values.
func newTotal(t *types.Type, average bool) Aggregate {
	switch t.Kind {
	case types.KindFloat, types.KindDouble:
		return &floatTotal{t: t, average: average}
	case types.KindDecimal:
		return &decimalTotal{average: average}
	case types.KindVarint:
		return &varintTotal{average: average}
	default:
		return &integerTotal{t: t, average: average}
	}
}

// integerTotal adds in 128 bits: a sum wraps around in its type, but an average must not.
type integerTotal struct {
	t       *types.Type
	average bool
	n, high int64
	low     uint64
}

func (s *integerTotal) Add(v []byte) {
	if len(v) == 0 {
		return
	}
	x := types.Int64(v)
	var carry uint64
	s.low, carry = bits.Add64(s.low, uint64(x), 0)
	s.high += x>>63 + int64(carry)
	s.n++
}

func (s *integerTotal) Result() ([]byte, error) {
	if !s.average || s.n == 0 {
		return s.t.AppendInteger(nil, int64(s.low)), nil
	}
	sum := types.BigInt(types.AppendBigint(types.AppendBigint(nil, s.high), int64(s.low)))
	return s.t.AppendInteger(nil, sum.Quo(sum, big.NewInt(s.n)).Int64()), nil
}

func (s *integerTotal) Reset() { *s = integerTotal{t: s.t, average: s.average} }

type varintTotal struct {
	average bool
	n       int64
	sum     big.Int
}

func (s *varintTotal) Add(v []byte) {
	if len(v) > 0 {
		s.sum.Add(&s.sum, types.BigInt(v))
		s.n++
	}
}

func (s *varintTotal) Result() ([]byte, error) {
	if !s.average || s.n == 0 {
		return types.AppendVarint(nil, &s.sum), nil
	}
	return types.AppendVarint(nil, new(big.Int).Quo(&s.sum, big.NewInt(s.n))), nil
}

func (s *varintTotal) Reset() { *s = varintTotal{average: s.average} }

// decimalTotal keeps an average as Cassandra does: a running mean, rounded at each step to the scale so far.
type decimalTotal struct {
	average bool
	n       int64
	total   inf.Dec
	err     error
}

func (s *decimalTotal) Add(v []byte) {
	if len(v) == 0 {
		return
	}
	d, err := readDecimal(types.Decimal, v)
	if err != nil {
		s.err = cqlerr.Invalidf("Cannot aggregate: %s", err)
		return
	}
	s.n++
	if s.average {
		d.Sub(d, &s.total)
		d = new(inf.Dec).QuoRound(d, inf.NewDec(s.n, 0), d.Scale(), inf.RoundHalfEven)
	}
	s.total.Add(&s.total, d)
}

func (s *decimalTotal) Result() ([]byte, error) { return writeDecimal(&s.total), s.err }
func (s *decimalTotal) Reset()                  { *s = decimalTotal{average: s.average} }

// floatTotal is a compensated (Kahan) sum.
type floatTotal struct {
	t       *types.Type
	average bool
	n       int64

	sum, compensation float64
	plain             float64 // still infinite where the compensation has become NaN
	scaled            float64 // the sum divided by overflowScale, for an average whose sum overflows
}

const overflowScale = 1 << 64

func (s *floatTotal) Add(v []byte) {
	if len(v) == 0 {
		return
	}
	x := types.Float64(v)
	term := x - s.compensation
	next := s.sum + term
	s.sum, s.compensation = next, (next-s.sum)-term
	s.plain += x
	s.scaled += x / overflowScale
	s.n++
}

func (s *floatTotal) Result() ([]byte, error) {
	total := s.sum + s.compensation // with this sign, as in Cassandra
	if math.IsNaN(total) && math.IsInf(s.plain, 0) {
		total = s.plain
	}
	switch {
	case !s.average || s.n == 0:
	case math.IsInf(total, 0):
		total = s.scaled / float64(s.n) * overflowScale
	default:
		total /= float64(s.n)
	}
	return appendFloat(s.t, total), nil
}

func (s *floatTotal) Reset() { *s = floatTotal{t: s.t, average: s.average} }
