package function

import (
	"slices"
	"strings"

	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/types"
)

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

// Call describes a call to be resolved.
type Call struct {
	Keyspace string // as written; empty if the name is unqualified
	Name     string // lower case unless it was quoted
	Args     []Argument

	Receiver     *types.Type   // the type wanted of the result; nil if any will do
	PartitionKey []*types.Type // of the statement's table, for token()
}

func (c Call) writtenName() string {
	if c.Keyspace == "" {
		return c.Name
	}
	return c.Keyspace + "." + c.Name
}

// The native functions by name: those with fixed signatures, and those made for each call.
var (
	overloads = byName(slices.Concat(
		timeFunctions(), floorFunctions(), blobFunctions(), castFunctions(),
		operators(), mathFunctions(), aggregates(),
	))
	generics = genericsByName(slices.Concat(extremes(), jsonFunctions(), collectionFunctions(), maskFunctions()))
)

func byName(functions []*Function) map[string][]*Function {
	m := map[string][]*Function{}
	for _, f := range functions {
		m[f.Name] = append(m[f.Name], f)
	}
	return m
}

// withLegacyNames adds to the functions their copies under the names from before Cassandra 5.0,
// which have no underscores.
func withLegacyNames(functions []*Function) []*Function {
	for _, f := range functions {
		if strings.Contains(f.Name, "_") {
			functions = append(functions, f.renamed(strings.ReplaceAll(f.Name, "_", "")))
		}
	}
	return functions
}

func (f *Function) renamed(name string) *Function {
	c := *f
	c.Name = name
	return &c
}

// Resolve picks the overload that a call means. It returns nil and no error if there is no function
// of that name, since the message for that depends on the place of the call.
func Resolve(call Call) (*Function, error) {
	if call.Keyspace != "" && call.Keyspace != keyspace {
		return nil, nil
	}
	candidates, err := candidatesFor(call)
	switch {
	case err != nil || len(candidates) == 0:
		return nil, err
	case len(candidates) > 1:
		return bestMatch(call, candidates)
	}
	if err := candidates[0].checkArguments(call.Args); err != nil {
		return nil, err
	}
	return candidates[0], nil
}

func candidatesFor(call Call) ([]*Function, error) {
	var f *Function
	var err error
	switch g, isGeneric := generics[call.Name]; {
	case isGeneric:
		f, err = g.instantiate(call)
	case call.Name == Token:
		f, err = tokenFunction(call.PartitionKey)
	case slices.Contains([]string{"similarity_cosine", "similarity_euclidean", "similarity_dot_product"}, call.Name):
		err = cqlerr.Invalidf("Function %s.%s is not supported: Ebb has no vector search", keyspace, call.Name)
	default:
		return overloads[call.Name], nil
	}
	if err != nil {
		return nil, err
	}
	f.generic = true
	return []*Function{f}, nil
}

func (f *Function) checkArguments(args []Argument) error {
	if len(args) != len(f.Params) {
		return cqlerr.Invalidf("Invalid number of arguments in call to function %s: %d required but %d provided",
			f.QualifiedName(), len(f.Params), len(args))
	}
	for i, arg := range args {
		if !arg.TestAssignment(f.Receiver(i)).IsAssignable() {
			return cqlerr.Invalidf("Type error: %s cannot be passed as argument %d of function %s of type %s",
				arg, i, f.QualifiedName(), f.Params[i])
		}
	}
	return nil
}

func bestMatch(call Call, candidates []*Function) (*Function, error) {
	var compatible []*Function
	fits := argumentFits{}
	for _, f := range candidates {
		if len(f.Params) != len(call.Args) || call.Receiver != nil && !f.Result.TestAssignment(call.Receiver).IsAssignable() {
			continue
		}
		switch fits.of(call.Args, f) {
		case types.ExactMatch:
			return f, nil
		case types.WeaklyAssignable:
			compatible = append(compatible, f)
		case types.NotAssignable:
		}
	}
	switch len(compatible) {
	case 0:
		return nil, noMatch(call, candidates)
	case 1:
		return compatible[0], nil
	default:
		return disambiguate(call, compatible)
	}
}

// argumentFits remembers how each argument fits each type. An operator has some ninety overloads over
// a dozen types, and testing an argument may resolve a call of its own.
type argumentFits map[parameterKey]types.Assignment

type parameterKey struct {
	position int
	typ      *types.Type
}

// of returns the worst fit of an argument to its parameter.
func (m argumentFits) of(args []Argument, f *Function) types.Assignment {
	worst := types.ExactMatch
	for i := 0; i < len(args) && worst.IsAssignable(); i++ {
		key := parameterKey{i, f.Params[i]}
		fit, ok := m[key]
		if !ok {
			fit = args[i].TestAssignment(f.Receiver(i))
			m[key] = fit
		}
		worst = min(worst, fit)
	}
	return worst
}

// binaryOperator returns the symbol of a call that is an operation on two arguments, or 0.
func (c Call) binaryOperator() byte {
	if len(c.Args) != 2 {
		return 0
	}
	return OperatorSymbol(c.Name)
}

func noMatch(call Call, candidates []*Function) error {
	if symbol := call.binaryOperator(); symbol != 0 {
		return cqlerr.Invalidf("the '%c' operation is not supported between %s and %s", symbol, call.Args[0], call.Args[1])
	}
	return cqlerr.Invalidf("Invalid call to function %s, none of its type signatures match (known type signatures: %s)",
		call.writtenName(), strings.Join(stringsOf(candidates), ", "))
}

// disambiguate settles an operation without bind markers by the type of its receiver, and refuses anything else.
func disambiguate(call Call, compatible []*Function) (*Function, error) {
	symbol := call.binaryOperator()
	switch {
	case call.Name == Negate:
		return nil, cqlerr.Invalidf("Ambiguous negation: use type casts to disambiguate")
	case symbol == 0:
		return nil, cqlerr.Invalidf("Ambiguous call to function %s (can be matched by following signatures: %s): "+
			"use type casts to disambiguate", call.writtenName(), strings.Join(stringsOf(compatible), ", "))
	}
	if !slices.ContainsFunc(call.Args, isMarker) {
		for _, f := range compatible {
			if f.Params[0].Equal(call.Receiver) && f.Params[1].Equal(call.Receiver) {
				return f, nil
			}
		}
	}
	return nil, cqlerr.Invalidf("Ambiguous '%c' operation with args %s and %s: use type hint to disambiguate, example '(int) ?'",
		symbol, call.Args[0], call.Args[1])
}

// isMarker reports whether the argument is a bare bind marker, which is written "?" whatever its name.
func isMarker(arg Argument) bool { return arg.String() == "?" }
