// Package function owns CQL's native functions, operators, casts and aggregates, and the choice
// among their overloads.
package function

import "github.com/ebbdb/ebb/internal/types"

// Env is what a function may know beyond its arguments. Pure functions accept nil.
type Env interface {
	// NowMicros returns the statement's time in microseconds since 1970.
	NowMicros() int64
	// UniqueMicros returns a time in microseconds that is later than any that it has returned before.
	UniqueMicros() int64
}

// Function is one overload of a function. It is immutable and safe for concurrent use.
type Function struct {
	Name   string // in lower case, without keyspace
	Params []*types.Type
	Result *types.Type
	Pure   bool // the result depends on the arguments alone
}

// Call runs a scalar function on valid values of its parameter types; nil is null. The result may
// alias an argument. The error is a cqlerr error.
func (f *Function) Call(env Env, args [][]byte) ([]byte, error) { panic("unimplemented") }

// IsAggregate reports whether the function is run by NewAggregate rather than Call.
func (f *Function) IsAggregate() bool { panic("unimplemented") }

// NewAggregate starts an aggregation.
func (f *Function) NewAggregate() Aggregate { panic("unimplemented") }

// String returns the signature as Cassandra writes it in messages, such as "system.now : () -> timeuuid".
func (f *Function) String() string { panic("unimplemented") }

// ColumnName returns the name of the result column of a call, given those of its arguments:
// "system.f(a, b)", "a + b", "-a", "cast(a as int)" or "count".
func (f *Function) ColumnName(args []string) string { panic("unimplemented") }

// Aggregate folds the rows of a group into a value.
type Aggregate interface {
	// Add takes a row's argument, which it does not keep. For count(*) the argument is ignored.
	Add(v []byte)
	// Result returns the aggregate of what has been added since the last Reset.
	Result() []byte
	// Reset starts the next group.
	Reset()
}

// Argument is a term or a selector, as yet without a type, that is passed to a function.
type Argument interface {
	// TestAssignment says how well the argument fits the receiver.
	TestAssignment(receiver Receiver) types.Assignment
	// Type returns the type that the argument has or suggests by itself (Cassandra's
	// getCompatibleTypeIfKnown), or nil, as for a bind marker.
	Type() *types.Type
	// String returns the argument's text, for messages.
	String() string
}

// Receiver is what takes a value: a column, or a parameter of a function.
type Receiver struct {
	Name string
	Type *types.Type
}

// Receiver returns the i-th parameter, named as its bind marker is: "arg0(system.f)".
func (f *Function) Receiver(i int) Receiver { panic("unimplemented") }

// The names of the operators, as functions. Negate takes one argument and the others two.
const (
	Add       = "_add"
	Subtract  = "_substract"
	Multiply  = "_multiply"
	Divide    = "_divide"
	Modulo    = "_modulo"
	Negate    = "_negate"
	CountRows = "count_rows" // count(*)
)

// OperatorName returns the function name of the binary operator +, -, *, / or %.
func OperatorName(operator byte) string { panic("unimplemented") }

// CastName returns the function name of CAST(x AS to).
func CastName(to *types.Type) string { panic("unimplemented") }

// Call describes a call to be resolved.
type Call struct {
	Keyspace string // as written; empty if the name is unqualified
	Name     string // lower case unless it was quoted
	Args     []Argument

	Receiver     *types.Type   // the type wanted of the result; nil if any will do
	PartitionKey []*types.Type // of the statement's table, for token()
}

// Resolve picks the overload that a call means. It returns nil and no error if there is no function
// of that name, since the message for that depends on the place of the call.
func Resolve(call Call) (*Function, error) { panic("unimplemented") }

// IsOperator reports whether the function is an arithmetic operator, negation included.
func (f *Function) IsOperator() bool { panic("unimplemented") }

// Floor is the floor() of GROUP BY, which alone among functions keeps the order of its first argument.
const Floor = "floor"
