package term

import (
	"math"
	"math/big"
	"strconv"
	"strings"
	"unicode"

	"github.com/ebbdb/ebb/internal/cql"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/types"
)

func prepareConstant(t *cql.Constant, r Receiver) (Term, error) {
	if !accepts(r.Type, t.Kind) {
		return nil, cqlerr.Invalidf(`Invalid %s constant (%s) for "%s" of type %s`, t.Kind, t.Text, r.Name, r.Type)
	}
	typ, text := r.Type, t.Text
	switch {
	case t.Kind == cql.HexConstant:
		typ, text = types.Blob, text[len("0x"):]
	case typ == types.Counter:
		typ = types.Bigint
	}
	value, err := typ.Parse(text)
	if err == nil && typ != r.Type {
		err = r.Type.Validate(value)
	}
	return Constant{Bytes: value}, err
}

func testConstant(t *cql.Constant, receiver *types.Type) types.Assignment {
	switch {
	case !accepts(receiver, t.Kind):
		return types.NotAssignable
	case receiver == preferredType(t):
		return types.ExactMatch
	}
	return types.WeaklyAssignable
}

// accepts reports whether values of a type can be written as a kind of constant.
func accepts(t *types.Type, kind cql.ConstantKind) bool {
	temporal := t == types.Date || t == types.Time || t == types.Timestamp
	switch kind {
	case cql.StringConstant:
		return t.IsString() || t == types.Inet || temporal
	case cql.IntegerConstant:
		return t.IsNumber() || t == types.Duration || temporal
	case cql.FloatConstant:
		return t == types.Decimal || t == types.Double || t == types.Float
	case cql.UUIDConstant:
		return t == types.UUID || t == types.TimeUUID
	case cql.BooleanConstant:
		return t == types.Boolean
	case cql.HexConstant:
		return t == types.Blob || t == types.Tinyint
	default:
		return t == types.Duration
	}
}

// preferredType returns the type that a constant suggests, which settles overloads.
func preferredType(t *cql.Constant) *types.Type {
	switch t.Kind {
	case cql.StringConstant:
		if strings.ContainsFunc(t.Text, func(r rune) bool { return r > unicode.MaxASCII }) {
			return types.Text
		}
		return types.ASCII
	case cql.IntegerConstant:
		return integerType(t.Text)
	case cql.FloatConstant:
		return floatType(t.Text)
	case cql.UUIDConstant:
		if version := t.Text[len("00000000-0000-")]; version == '1' {
			return types.TimeUUID
		}
		return types.UUID
	case cql.BooleanConstant:
		return types.Boolean
	case cql.HexConstant:
		return types.Tinyint // not blob: Cassandra has ByteType here where it means BytesType
	default:
		return types.Duration
	}
}

func integerType(text string) *types.Type {
	switch n, err := strconv.ParseInt(text, 10, 64); {
	case err != nil:
		return types.Varint
	case n < math.MinInt32 || n > math.MaxInt32:
		return types.Bigint
	}
	return types.Int
}

// floatType returns double if the number survives being printed from one, and otherwise decimal.
func floatType(text string) *types.Type {
	const precision = 256 // bits: far more than the digits of any double need
	f, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return types.Decimal
	}
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return types.Double
	}
	written, _, err := big.ParseFloat(text, 10, precision, big.ToNearestEven)
	printed, _, _ := big.ParseFloat(strconv.FormatFloat(f, 'e', -1, 64), 10, precision, big.ToNearestEven)
	if err != nil || written.Cmp(printed) != 0 {
		return types.Decimal
	}
	return types.Double
}
