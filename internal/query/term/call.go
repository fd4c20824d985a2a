package term

import (
	"bytes"

	"github.com/ebbdb/ebb/internal/backend"
	"github.com/ebbdb/ebb/internal/cql"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/function"
	"github.com/ebbdb/ebb/internal/query/plan"
	"github.com/ebbdb/ebb/internal/types"
)

// callSite is a call and the type wanted of it. Each overload of a function tests each argument, so
// nested calls would take exponential time if their resolutions were not remembered.
type callSite struct {
	call     *cql.Call
	receiver *types.Type
}

type resolution struct {
	function *function.Function
	err      error
}

func (s *Scope) resolve(t *cql.Call, r Receiver) (*function.Function, error) {
	site := callSite{t, r.Type}
	if known, ok := s.resolved[site]; ok {
		return known.function, known.err
	}
	call := function.Call{Keyspace: t.Function.Keyspace, Name: t.Function.Name, Receiver: r.Type}
	for _, arg := range t.Args {
		call.Args = append(call.Args, s.Argument(arg, r))
	}
	if table, err := s.env.Table(r.Keyspace, r.Table); err == nil { // a batch's own terms have no table
		for _, c := range table.Schema.PartitionKey {
			call.PartitionKey = append(call.PartitionKey, c.Type)
		}
	}
	f, err := function.Resolve(call)
	if s.resolved == nil {
		s.resolved = make(map[callSite]resolution)
	}
	s.resolved[site] = resolution{f, err}
	return f, err
}

// Argument presents a term to function.Resolve. The receiver names only the table.
func (s *Scope) Argument(t cql.Term, r Receiver) function.Argument { return argument{t, s, r} }

type argument struct {
	cql.Term
	scope *Scope
	table Receiver
}

func (a argument) Type() *types.Type { return a.scope.suggestedType(a.Term, a.table) }

func (a argument) TestAssignment(r function.Receiver) types.Assignment {
	return a.scope.Test(a.Term, a.table.As(r.Name, r.Type))
}

// testCall passes a call that does not resolve, since preparing it gives the better message.
func (s *Scope) testCall(t *cql.Call, r Receiver) types.Assignment {
	f, _ := s.resolve(t, r)
	if f == nil || f.IsGeneric() {
		return types.WeaklyAssignable
	}
	return testType(f.Result, r.Type)
}

func (s *Scope) prepareCall(t *cql.Call, r Receiver) (Term, error) {
	f, err := s.resolve(t, r)
	switch {
	case err != nil:
		return nil, err
	case f == nil:
		return nil, cqlerr.Invalidf("Unknown function %s called", t.Function)
	case f.IsAggregate():
		return nil, cqlerr.Invalidf("Aggregation function are not supported in the where clause")
	case !returnsInto(f, r.Type):
		what := "function " + f.QualifiedName()
		if symbol := function.OperatorSymbol(f.Name); symbol != 0 {
			what = "operation " + string(rune(symbol))
		}
		return nil, cqlerr.Invalidf("Type error: cannot assign result of %s (type %s) to %s (type %s)", what, f.Result, r.Name, r.Type)
	}
	args, err := s.prepareEach(t.Args, func(i int) Receiver {
		parameter := f.Receiver(i)
		return r.As(parameter.Name, parameter.Type)
	})
	if err != nil {
		return nil, err
	}
	call := &call{function: f, args: args}
	if f.Pure && args.areConstant() {
		// A function that fails is left to fail when the statement runs, as in Cassandra.
		if folded, err := fold(call); err == nil {
			return folded, nil
		}
	}
	return call, nil
}

// returnsInto reports whether a function's result can be assigned. It may be frozen on the way, but
// not thawed.
func returnsInto(f *function.Function, receiver *types.Type) bool {
	result := f.Result
	if !receiver.IsMultiCell() {
		result = result.Freeze()
	}
	return testType(result, receiver).IsAssignable()
}

type call struct {
	function *function.Function
	args     Terms
}

func (t *call) Bind(c *plan.Call) (backend.Value, error) {
	defer pop(c, len(c.Stack))
	args, unset, err := t.args.push(c)
	if err != nil {
		return backend.Value{}, err
	}
	if unset >= 0 {
		return backend.Value{}, cqlerr.Invalidf("Invalid unset value for argument in call to function %s", t.function.Name)
	}
	result, err := t.function.Call(c, args)
	return backend.Value{Bytes: result}, err
}

// push binds the terms onto the call's stack. It returns their values, with null for unset, and the
// position of the first that is unset, or -1.
func (terms Terms) push(c *plan.Call) (values [][]byte, unset int, err error) {
	base, unset := len(c.Stack), -1
	for i, t := range terms {
		v, err := t.Bind(c)
		if err != nil {
			return nil, unset, err
		}
		if v.Unset && unset < 0 {
			unset = i
		}
		c.Stack = append(c.Stack, v.Bytes)
	}
	return c.Stack[base:], unset, nil
}

func pop(c *plan.Call, base int) { c.Stack = c.Stack[:base] }

func (terms Terms) areConstant() bool {
	for _, t := range terms {
		if _, ok := t.(Constant); !ok {
			return false
		}
	}
	return true
}

// fold evaluates a term that needs neither bound values nor the clock.
func fold(t Term) (Term, error) {
	v, err := t.Bind(new(plan.Call))
	return Constant{Bytes: bytes.Clone(v.Bytes)}, err
}
