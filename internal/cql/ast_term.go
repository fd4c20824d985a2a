package cql

import (
	"fmt"
	"strings"
)

// Term is a value as written. It is one of *Constant, *Null, *Marker, *ListLiteral, *SetLiteral,
// *MapLiteral, *TupleLiteral, *UserTypeLiteral, *Call and *TypeHint. String prints it as
// Cassandra's messages do.
type Term interface {
	fmt.Stringer
	term()
}

// ConstantKind is the lexical class of a constant.
type ConstantKind byte

// The kinds of constant.
const (
	StringConstant ConstantKind = iota
	IntegerConstant
	UUIDConstant
	FloatConstant
	BooleanConstant
	HexConstant
	DurationConstant
)

// String returns the name in Cassandra's "Invalid STRING constant".
func (k ConstantKind) String() string {
	return [...]string{"STRING", "INTEGER", "UUID", "FLOAT", "BOOLEAN", "HEX", "DURATION"}[k]
}

// Constant is a scalar literal.
type Constant struct {
	Kind ConstantKind
	// Text is as written, with any sign and 0x, and in any case. A string has lost its quotes and
	// escapes. The special floats are spelled NaN, Infinity and -Infinity.
	Text string
}

// Null is the literal NULL.
type Null struct{}

// Marker is a bind marker, ? or :name.
type Marker struct {
	Index int    // among all the markers of the statement, from zero, in the order written
	Name  string // empty for ?
}

// ListLiteral is [a, b]: a list or a vector.
type ListLiteral struct{ Elements []Term }

// SetLiteral is {a, b}. It also stands for {}, which may be an empty map.
type SetLiteral struct{ Elements []Term }

// MapLiteral is {k: v}, never empty.
type MapLiteral struct{ Entries []MapEntry }

// MapEntry is a pair of a MapLiteral.
type MapEntry struct{ Key, Value Term }

// TupleLiteral is (a, b). With one element it may be just a term in parentheses.
type TupleLiteral struct{ Elements []Term }

// UserTypeLiteral is {field: v}. Of a field written twice, only the last value is kept.
type UserTypeLiteral struct{ Fields []FieldValue }

// FieldValue is a pair of a UserTypeLiteral.
type FieldValue struct {
	Name  string
	Value Term
}

// Call is a function call. As in Cassandra, arithmetic is a call of one of the operator functions
// below, and CAST(x AS int) a call of cast_as_int, all in the keyspace "system".
type Call struct {
	Function Name
	Args     []Term
}

// The functions that operators stand for.
const (
	AddFunction      = "_add"
	SubtractFunction = "_substract" //nolint:misspell // Cassandra's spelling, seen in its messages.
	MultiplyFunction = "_multiply"
	DivideFunction   = "_divide"
	ModuloFunction   = "_modulo"
	NegateFunction   = "_negate"
)

// TypeHint is (type) term.
type TypeHint struct {
	Type *Type
	Term Term
}

func (*Constant) term()        {}
func (*Null) term()            {}
func (*Marker) term()          {}
func (*ListLiteral) term()     {}
func (*SetLiteral) term()      {}
func (*MapLiteral) term()      {}
func (*TupleLiteral) term()    {}
func (*UserTypeLiteral) term() {}
func (*Call) term()            {}
func (*TypeHint) term()        {}

func (c *Constant) String() string {
	if c.Kind == StringConstant {
		return "'" + c.Text + "'"
	}
	return c.Text
}

func (*Null) String() string              { return "NULL" }
func (*Marker) String() string            { return "?" }
func (l *ListLiteral) String() string     { return "[" + join(l.Elements) + "]" }
func (s *SetLiteral) String() string      { return "{" + join(s.Elements) + "}" }
func (m *MapLiteral) String() string      { return "{" + join(m.Entries) + "}" }
func (e MapEntry) String() string         { return e.Key.String() + ": " + e.Value.String() }
func (t *TupleLiteral) String() string    { return "(" + join(t.Elements) + ")" }
func (u *UserTypeLiteral) String() string { return "{" + join(u.Fields) + "}" }
func (f FieldValue) String() string       { return f.Name + ": " + f.Value.String() }
func (h *TypeHint) String() string        { return "(" + h.Type.String() + ")" + h.Term.String() }

func (c *Call) String() string {
	name := c.Function.Quoted()
	if c.Function.Name == "token" {
		name = "token"
	}
	return name + "(" + join(c.Args) + ")"
}

func join[T fmt.Stringer](items []T) string {
	var b strings.Builder
	for i, item := range items {
		if i > 0 {
			b.WriteString(", ")
		}
		b.WriteString(item.String())
	}
	return b.String()
}
