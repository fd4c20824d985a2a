// Package function owns CQL's native functions, operators, casts and aggregates, and the choice
// among their overloads.
package function

import (
	"fmt"
	"strings"

	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/types"
)

// keyspace is where native functions live.
const keyspace = "system"

// Names that callers need to build or recognise a call.
const (
	Add       = "_add"
	Subtract  = "_substract" //nolint:misspell // Cassandra's spelling, which clients see.
	Multiply  = "_multiply"
	Divide    = "_divide"
	Modulo    = "_modulo"
	Negate    = "_negate"
	CountRows = "count_rows" // count(*)
	Floor     = "floor"
	Token     = "token"
)

// Env is what a function may know beyond its arguments. Pure functions accept nil.
type Env interface {
	// NowMicros returns the statement's time in microseconds since 1970.
	NowMicros() int64
	// UniqueMicros returns a time in microseconds that is later than any that it has returned before.
	UniqueMicros() int64
}

// Function is one overload of a function. It is immutable and safe for concurrent use.
type Function struct {
	Name   string // without keyspace
	Params []*types.Type
	Result *types.Type
	Pure   bool // the result depends on the arguments alone

	run       body
	aggregate func() Aggregate // set instead of run
	seesNulls bool             // otherwise a null argument makes the result null
	monotonic bool
	generic   bool
}

type body func(env Env, args [][]byte) ([]byte, error)

// scalar returns a pure function that is null if any argument is.
func scalar(name string, result *types.Type, params []*types.Type, run func(args [][]byte) ([]byte, error)) *Function {
	return &Function{
		Name: name, Params: params, Result: result, Pure: true,
		run: func(_ Env, args [][]byte) ([]byte, error) { return run(args) },
	}
}

// unary returns a scalar function of one argument that cannot fail.
func unary(name string, result, param *types.Type, run func(v []byte) []byte) *Function {
	return scalar(name, result, list(param), func(args [][]byte) ([]byte, error) { return run(args[0]), nil })
}

func list(ts ...*types.Type) []*types.Type { return ts }

func identity(v []byte) []byte { return v }

// onRawValues makes a function take null and empty arguments as they come.
func (f *Function) onRawValues() *Function {
	f.seesNulls = true
	return f
}

// isNull reports whether functions take v for null.
func isNull(t *types.Type, v []byte) bool {
	return v == nil || len(v) == 0 && !t.IsString() && t.Kind != types.KindBlob
}

// Call runs a scalar function on valid values of its parameter types; nil is null. The result may
// alias an argument and must not be changed. The error is a cqlerr error.
func (f *Function) Call(env Env, args [][]byte) ([]byte, error) {
	if !f.seesNulls {
		for i, arg := range args {
			if isNull(f.Params[i], arg) {
				return nil, nil
			}
		}
	}
	return f.run(env, args)
}

// IsAggregate reports whether the function is run by NewAggregate rather than Call.
func (f *Function) IsAggregate() bool { return f.aggregate != nil }

// NewAggregate starts an aggregation.
func (f *Function) NewAggregate() Aggregate { return f.aggregate() }

// IsOperator reports whether the function is an arithmetic operator, negation included.
func (f *Function) IsOperator() bool { return f.Name == Negate || OperatorSymbol(f.Name) != 0 }

// IsMonotonic reports whether the function keeps the order of its first argument while the others
// are fixed, as one in GROUP BY must.
func (f *Function) IsMonotonic() bool { return f.monotonic }

// IsGeneric reports whether the function was made to fit the types of its call, as max and to_json
// are. As an argument of another function, such a call is weakly assignable to anything.
func (f *Function) IsGeneric() bool { return f.generic }

// QualifiedName returns the name as most messages give it, such as "system.now".
func (f *Function) QualifiedName() string { return keyspace + "." + f.Name }

// String returns the signature as Cassandra writes it in messages, such as "system.now : () -> timeuuid".
func (f *Function) String() string {
	name := keyspace + "." + types.QuoteIdentifier(f.Name)
	if f.Name == Token {
		name = Token
	}
	return fmt.Sprintf("%s : (%s) -> %s", name, strings.Join(stringsOf(f.Params), ", "), f.Result)
}

// ColumnName returns the name of the result column of a call, given those of its arguments:
// "system.f(a, b)", "a + b", "-a", "cast(a as int)" or "count".
func (f *Function) ColumnName(args []string) string {
	switch {
	case f.IsAggregate() && len(f.Params) == 0:
		return "count"
	case f.Name == Negate:
		return "-" + args[0]
	case f.IsOperator():
		return fmt.Sprintf("%s %c %s", args[0], OperatorSymbol(f.Name), args[1])
	case strings.HasPrefix(f.Name, "cast"):
		return fmt.Sprintf("cast(%s as %s)", args[0], f.Result)
	default:
		return f.QualifiedName() + "(" + strings.Join(args, ", ") + ")"
	}
}

// Receiver is what takes a value: a column, or a parameter of a function.
type Receiver struct {
	Name string
	Type *types.Type
}

// Receiver returns the i-th parameter, named as its bind marker is: "arg0(system.f)".
func (f *Function) Receiver(i int) Receiver {
	return Receiver{Name: fmt.Sprintf("arg%d(%s)", i, strings.ToLower(f.QualifiedName())), Type: f.Params[i]}
}

// failure reports that the function could not be computed for arguments of the right types.
func (f *Function) failure(format string, args ...any) error {
	return &cqlerr.Error{
		Code: cqlerr.Function, Message: fmt.Sprintf(format, args...),
		Keyspace: keyspace, Name: f.Name, ArgumentTypes: stringsOf(f.Params),
	}
}

func stringsOf[T fmt.Stringer](items []T) []string {
	s := make([]string, len(items))
	for i, item := range items {
		s[i] = item.String()
	}
	return s
}
