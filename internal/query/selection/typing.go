package selection

import (
	"slices"

	"github.com/ebbdb/ebb/internal/cql"
	"github.com/ebbdb/ebb/internal/function"
	"github.com/ebbdb/ebb/internal/types"
)

// exactType returns the type that e has wherever it stands, or nil if that depends on its receiver.
func (e *expression) exactType() *types.Type {
	switch {
	case e.column != nil:
		return e.column.Type
	case e.target != nil:
		return e.target
	case e.marker != nil:
		return e.marker.typ
	case e.function != nil:
		return e.function.Result
	}
	switch s := e.syntax.(type) {
	case *cql.SelectMetadata:
		// As in Cassandra, the column decides: to a function, ttl(m[1]) is a list and not a number.
		return metadataType(s.Kind, e.root().column.Type)
	case *cql.SelectField:
		if of := e.operands[0].exactType(); of != nil && of.Kind == types.KindUser && of.FieldIndex(s.Field) >= 0 {
			return of.Fields[of.FieldIndex(s.Field)]
		}
	case *cql.SelectElement:
		if of := e.operands[0].exactType(); of != nil && of.IsCollection() {
			return of.Elem
		}
	case *cql.SelectSlice:
		if of := e.operands[0].exactType(); of != nil && of.IsCollection() {
			return of
		}
	default:
		return e.literalType((*expression).exactType, firstKnown)
	}
	return nil
}

// Type returns the type that e has or suggests by itself, or nil.
func (e *expression) Type() *types.Type {
	switch e.syntax.(type) {
	case *cql.SelectTerm:
		return e.term.Type()
	case *cql.SelectTuple, *cql.SelectList, *cql.SelectSet:
		return e.literalType((*expression).Type, widest)
	}
	return e.exactType()
}

// literalType infers the type of a tuple, list or set from those of its elements.
func (e *expression) literalType(typeOf func(*expression) *types.Type, choose func([]*types.Type) *types.Type) *types.Type {
	var known []*types.Type
	for _, operand := range e.operands {
		if typ := typeOf(operand); typ != nil {
			known = append(known, typ)
		}
	}
	switch e.syntax.(type) {
	case *cql.SelectTuple:
		// A single element may be no more than an expression in parentheses.
		if len(known) == len(e.operands) && len(known) > 1 {
			return types.Tuple(known...)
		}
	case *cql.SelectList:
		if element := choose(known); element != nil {
			return types.List(element).Freeze()
		}
	case *cql.SelectSet:
		if element := choose(known); element != nil {
			return types.Set(element).Freeze()
		}
	}
	return nil
}

func firstKnown(known []*types.Type) *types.Type {
	if len(known) == 0 {
		return nil
	}
	return known[0]
}

// widest returns the first of the types to which all of them can be assigned, or nil.
func widest(known []*types.Type) *types.Type {
	var distinct []*types.Type
	for _, typ := range known {
		if !slices.ContainsFunc(distinct, typ.Equal) {
			distinct = append(distinct, typ)
		}
	}
	for _, candidate := range distinct {
		if !slices.ContainsFunc(distinct, func(t *types.Type) bool { return !t.TestAssignment(candidate).IsAssignable() }) {
			return candidate
		}
	}
	return nil
}

// root returns the innermost operand of a chain of selections, such as m in ttl(m['a'].f).
func (e *expression) root() *expression {
	for len(e.operands) > 0 {
		e = e.operands[0]
	}
	return e
}

// TestAssignment says how well e fits the receiver.
func (e *expression) TestAssignment(r function.Receiver) types.Assignment {
	switch e.syntax.(type) {
	case *cql.SelectTerm:
		return e.term.TestAssignment(r)
	case *cql.SelectTypeHint:
		return testHint(e.target, r.Type)
	case *cql.SelectTuple, *cql.SelectList, *cql.SelectSet, *cql.SelectMap:
		return e.testLiteral(r)
	}
	if typ := e.exactType(); typ != nil {
		return typ.TestAssignment(r.Type)
	}
	return types.NotAssignable
}

func testHint(hint, receiver *types.Type) types.Assignment {
	switch {
	case receiver.Equal(hint):
		return types.ExactMatch
	case receiver.IsValueCompatibleWith(hint):
		return types.WeaklyAssignable
	}
	return types.NotAssignable
}

func (e *expression) testLiteral(r function.Receiver) types.Assignment {
	if e.isParenthesized(r.Type) {
		return e.operands[0].TestAssignment(r)
	}
	parts, err := e.parts(r.Type)
	if err != nil {
		return types.NotAssignable
	}
	fit := types.ExactMatch
	if len(parts) == 0 || r.Type.Kind == types.KindTuple || r.Type.Kind == types.KindUser {
		fit = types.WeaklyAssignable
	}
	for _, part := range parts {
		if part.expression != nil {
			fit = min(fit, part.expression.TestAssignment(function.Receiver{Name: r.Name, Type: part.typ}))
		}
	}
	return fit
}

// isParenthesized reports whether e is (x) and, as a value of the type, no tuple.
func (e *expression) isParenthesized(typ *types.Type) bool {
	_, tuple := e.syntax.(*cql.SelectTuple)
	return tuple && len(e.operands) == 1 && typ.Kind != types.KindTuple
}
