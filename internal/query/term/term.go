// Package term turns the values that a statement spells (literals, bind markers, function calls)
// into terms that yield serialized values. It owns the rules of what may be assigned to what.
package term

import (
	"github.com/ebbdb/ebb/internal/backend"
	"github.com/ebbdb/ebb/internal/query/plan"
)

// Term is a prepared value. It is immutable.
type Term interface {
	// Bind returns a valid value of the receiver's type, null or unset. Sets and maps come sorted
	// and without duplicates. The bytes last as long as the call, and must not be changed.
	Bind(c *plan.Call) (backend.Value, error)
}

// Constant is a term whose value is known when it is prepared.
type Constant backend.Value

// Bind returns the value. It needs no call.
func (k Constant) Bind(*plan.Call) (backend.Value, error) { return backend.Value(k), nil }

// List is the right side of IN.
type List interface {
	// BindAll appends the elements to dst; those of a list that is spelled out may be null or
	// unset. The state is that of the list as a whole, which only one bind marker can lack.
	BindAll(c *plan.Call, dst []backend.Value) ([]backend.Value, State, error)
}

// State says whether a List has a value.
type State uint8

// The states of a list.
const (
	Present State = iota
	Null
	Unset
)
