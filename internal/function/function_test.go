package function

import (
	"errors"
	"strings"
	"testing"

	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/types"
)

// Results are compared with Cassandra's by testdata/cases/functions.cases. These tests cover what a
// recorded script cannot: the clock, Ebb's own limits, and messages that Cassandra words at random.

// column is an argument of a known type, with the literal of its value.
type column struct {
	typ  *types.Type
	text string
}

func (c column) TestAssignment(r Receiver) types.Assignment { return c.typ.TestAssignment(r.Type) }
func (c column) Type() *types.Type                          { return c.typ }
func (c column) String() string                             { return c.text }

type marker struct{}

func (marker) TestAssignment(Receiver) types.Assignment { return types.WeaklyAssignable }
func (marker) Type() *types.Type                        { return nil }
func (marker) String() string                           { return "?" }

// stoppedClock stands at 2024-01-02T03:04:05.678901Z.
type stoppedClock struct{ issued int64 }

func (c *stoppedClock) NowMicros() int64 { return 1704164645678901 }

func (c *stoppedClock) UniqueMicros() int64 {
	c.issued++
	return c.NowMicros() + c.issued
}

func run(t *testing.T, env Env, name string, columns ...column) (*Function, []byte, error) {
	t.Helper()
	call := Call{Name: name}
	var values [][]byte
	for _, c := range columns {
		v, err := c.typ.Parse(c.text)
		if err != nil {
			t.Fatal(err)
		}
		call.Args, values = append(call.Args, c), append(values, v)
	}
	f, err := Resolve(call)
	if f == nil {
		t.Fatalf("%s did not resolve: %v", name, err)
	}
	if f.IsAggregate() {
		aggregate := f.NewAggregate()
		aggregate.Add(values[0])
		v, err := aggregate.Result()
		return f, v, err
	}
	v, err := f.Call(env, values)
	return f, v, err
}

func TestTimeComesFromTheEnvironment(t *testing.T) {
	for name, want := range map[string]string{
		"current_timestamp": "2024-01-02T03:04:05.678Z",
		"currentdate":       "2024-01-02",
		"current_time":      "03:04:05.678901000",
	} {
		f, v, err := run(t, &stoppedClock{}, name)
		if got := f.Result.Format(v); got != want || err != nil || f.Pure {
			t.Errorf("%s: got %s, %v, pure %t; want %s", name, got, err, f.Pure, want)
		}
	}
}

func TestNowRises(t *testing.T) {
	clock := &stoppedClock{}
	_, first, _ := run(t, clock, "now")
	_, second, _ := run(t, clock, "now")
	if types.TimeUUID.Validate(first) != nil || types.TimeUUID.Compare(first, second) >= 0 ||
		types.TimeUUIDMillis(first) != clock.NowMicros()/1000 {
		t.Errorf("got %x, then %x", first, second)
	}
}

func TestHopelessArithmeticIsRefused(t *testing.T) {
	huge := column{types.Decimal, "1e2000000000"}
	for name, args := range map[string][]column{
		Add:               {huge, {types.Int, "1"}},
		Divide:            {{types.Int, "1"}, huge},
		"round":           {huge},
		"sum":             {huge},
		"exp":             {{types.Decimal, "1e30"}},
		"log":             {{types.Varint, "0"}},
		"log10":           {{types.Varint, strings.Repeat("7", 2000)}},
		"cast_as_decimal": {{types.Double, "NaN"}},
	} {
		var refusal *cqlerr.Error
		if _, v, err := run(t, nil, name, args...); !errors.As(err, &refusal) {
			t.Errorf("%s: got %x, %v", name, v, err)
		}
	}
}

func TestCastOfExtremeDecimal(t *testing.T) {
	for _, text := range []string{"1e2000000000", "1e-2000000000"} {
		if _, v, err := run(t, nil, "cast_as_bigint", column{types.Decimal, text}); err != nil || len(v) != 8 || types.Int64(v) != 0 {
			t.Errorf("%s: got %x, %v", text, v, err)
		}
	}
}

func TestResolutionErrors(t *testing.T) {
	text := column{types.Text, "name"}
	for want, call := range map[string]Call{
		"Invalid call to function to_date, none of its type signatures match (known type signatures: " +
			"system.to_date : (timeuuid) -> date, system.to_date : (timestamp) -> date)": {Name: "to_date", Args: []Argument{text}},
		"Ambiguous call to function system.todate (can be matched by following signatures: system.todate : (timeuuid) -> date, " +
			"system.todate : (timestamp) -> date): use type casts to disambiguate": {Keyspace: "system", Name: "todate", Args: []Argument{marker{}}},
		"Function system.similarity_cosine is not supported: Ebb has no vector search": {Name: "similarity_cosine"},
	} {
		if _, err := Resolve(call); err == nil || err.Error() != want {
			t.Errorf("got %v\nwant %s", err, want)
		}
	}
}

// A function's result is stored unchecked, so it must be a value of the declared type.
func TestEveryOverloadReturnsItsType(t *testing.T) {
	for _, functions := range overloads {
		for _, f := range functions {
			if f.IsAggregate() {
				continue
			}
			for _, value := range []func(*types.Type) []byte{maskedNative, func(*types.Type) []byte { return nil }} {
				var args [][]byte
				for _, param := range f.Params {
					args = append(args, value(param))
				}
				if v, _ := f.Call(&stoppedClock{}, args); f.Result.Validate(v) != nil {
					t.Errorf("%s of %x returned %x", f, args, v)
				}
			}
		}
	}
}
