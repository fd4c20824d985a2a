package function

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/types"
)

// A generic is a function with too many overloads to list: one is made from the types of each call.
type generic struct {
	name   string
	params []parameter
	build  func(name string, args []*types.Type, receiver *types.Type) (*Function, error)
}

// A parameter of a generic says which types it takes, and what to assume of an argument that has none.
type parameter struct {
	label    string // in the signature
	optional bool

	accepts  func(*types.Type) bool // nil accepts all
	requires string                 // what accepts wants, for the message

	fallback     *types.Type
	fromReceiver bool // fall back on the type wanted of the result
	sameAsFirst  bool
}

func anyType() parameter { return parameter{label: "any"} }

func anyTypeOrReceiver() parameter { return parameter{label: "any", fromReceiver: true} }

// fixed returns a parameter that takes what can be assigned to t.
func fixed(label string, t *types.Type) parameter {
	return parameter{
		label: label, fallback: t, requires: "an argument of type " + label,
		accepts: func(arg *types.Type) bool { return arg.TestAssignment(t).IsAssignable() },
	}
}

func optional(p parameter) parameter {
	p.optional, p.label = true, "["+p.label+"]"
	return p
}

func (p parameter) String() string { return p.label }

func genericsByName(all []generic) map[string]generic {
	m := map[string]generic{}
	for _, g := range all {
		m[g.name] = g
	}
	return m
}

// overOne returns a generic whose form follows from the type of its only argument.
func overOne(name string, p parameter, build func(name string, arg *types.Type) *Function) generic {
	return generic{name, []parameter{p}, func(name string, args []*types.Type, _ *types.Type) (*Function, error) {
		return build(name, args[0]), nil
	}}
}

func (g generic) String() string {
	return fmt.Sprintf("%s.%s(%s)", keyspace, g.name, strings.Join(stringsOf(g.params), ", "))
}

func (g generic) instantiate(call Call) (*Function, error) {
	if n := len(call.Args); n > len(g.params) || n < len(g.params) && !g.params[n].optional {
		return nil, cqlerr.Invalidf("Invalid number of arguments for function %s", g)
	}
	argTypes := make([]*types.Type, len(call.Args))
	for i, arg := range call.Args {
		p := g.params[i]
		t := p.infer(arg, call.Receiver, argTypes[0])
		if t == nil {
			return nil, cqlerr.Invalidf("Cannot infer type of argument %s in call to function %s: use type casts to disambiguate", arg, g)
		}
		if p.accepts != nil && !p.accepts(t) {
			return nil, cqlerr.Invalidf("Function %s.%s requires %s, but found argument %s of type %s", keyspace, g.name, p.requires, arg, t)
		}
		argTypes[i] = t
	}
	return g.build(g.name, argTypes, call.Receiver)
}

func (p parameter) infer(arg Argument, receiver, first *types.Type) *types.Type {
	if p.sameAsFirst {
		return first
	}
	if t := arg.Type(); t != nil {
		return t
	}
	if p.fromReceiver {
		return receiver
	}
	return p.fallback
}

func tokenFunction(partitionKey []*types.Type) (*Function, error) {
	if len(partitionKey) == 0 {
		return nil, cqlerr.Invalidf("No receiver keyspace has been specified for function %s.%s", keyspace, Token)
	}
	return scalar(Token, types.Bigint, partitionKey, func(args [][]byte) ([]byte, error) {
		if slices.ContainsFunc(args, func(v []byte) bool { return v == nil }) {
			return nil, nil
		}
		var key [64]byte
		return types.AppendBigint(nil, types.Token(types.AppendPartitionKey(key[:0], args...))), nil
	}).onRawValues(), nil
}
