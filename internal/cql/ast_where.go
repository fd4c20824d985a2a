package cql

import (
	"fmt"
	"strings"

	"github.com/ebbdb/ebb/internal/types"
)

// Operator is the comparison of a relation or a condition.
type Operator byte

// The operators.
const (
	Equal Operator = iota
	Less
	LessOrEqual
	Greater
	GreaterOrEqual
	NotEqual
	In
	Contains
	ContainsKey
	Like
	IsNot // its Value is *Null
)

func (o Operator) String() string {
	return [...]string{"=", "<", "<=", ">", ">=", "!=", "IN", "CONTAINS", "CONTAINS KEY", "LIKE", "IS NOT"}[o]
}

// IsSlice reports whether o is one of <, <=, > and >=.
func (o Operator) IsSlice() bool { return o >= Less && o <= GreaterOrEqual }

// Where is a WHERE clause: the conjunction of its parts.
type Where struct {
	Relations   []Relation
	Expressions []IndexExpression
}

// IndexExpression is expr(index, value), a query for a custom index.
type IndexExpression struct {
	Index string
	Value Term
}

// RelationKind says what is on the left of a relation.
type RelationKind byte

// The kinds of relation.
const (
	SingleColumn RelationKind = iota // c, or c[key]
	MultiColumn                      // (a, b); each value is a *TupleLiteral or a *Marker
	Token                            // token(a, b)
)

// Relation is one comparison of a WHERE clause.
type Relation struct {
	Kind     RelationKind
	Operator Operator
	Column   string   // SingleColumn
	Key      Term     // SingleColumn: nil unless c[key]
	Columns  []string // MultiColumn and Token
	// Value is the right side. For IN it is the *Marker of the whole list, or else nil and
	// Values holds the list, which may be empty.
	Value  Term
	Values []Term
}

// String prints the relation as Cassandra's messages do.
func (r Relation) String() string {
	right := "(" + join(r.Values) + ")"
	if r.Value != nil {
		right = r.Value.String()
	}
	return fmt.Sprintf("%s %s %s", r.left(), r.Operator, right)
}

func (r Relation) left() string {
	if r.Kind == SingleColumn {
		if r.Key != nil {
			return fmt.Sprintf("%s[%s]", types.QuoteIdentifier(r.Column), r.Key)
		}
		return types.QuoteIdentifier(r.Column)
	}
	names := make([]string, len(r.Columns))
	for i, column := range r.Columns {
		names[i] = types.QuoteIdentifier(column)
	}
	tuple := "(" + strings.Join(names, ", ") + ")"
	if r.Kind == Token {
		return "token" + tuple
	}
	return tuple
}
