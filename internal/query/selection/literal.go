package selection

import (
	"github.com/ebbdb/ebb/internal/cql"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/types"
)

// part is an element of a literal, and the type that its place gives it.
type part struct {
	expression *expression // nil for a field that is left out
	typ        *types.Type
}

// parts lays a tuple, list, set or map of expressions out as a value of the type, in the order of
// types.Type.Pack.
func (e *expression) parts(typ *types.Type) ([]part, error) {
	var fits bool
	switch e.syntax.(type) {
	case *cql.SelectTuple:
		fits = typ.Kind == types.KindTuple && len(e.operands) <= len(typ.Fields)
	case *cql.SelectList:
		fits = typ.Kind == types.KindList || typ.Kind == types.KindVector
	case *cql.SelectSet:
		fits = typ.Kind == types.KindSet || typ.Kind == types.KindMap && len(e.operands) == 0
	case *cql.SelectMap:
		if typ.Kind == types.KindUser {
			return e.fields(typ)
		}
		fits = typ.Kind == types.KindMap
	}
	if !fits {
		return nil, cqlerr.Invalidf("Cannot assign value %s to type %s", e, typ)
	}
	parts := make([]part, len(e.operands))
	for i, operand := range e.operands {
		switch {
		case typ.Kind == types.KindTuple:
			parts[i] = part{operand, typ.Fields[i]}
		case typ.Kind == types.KindMap && i%2 == 0:
			parts[i] = part{operand, typ.Key}
		default:
			parts[i] = part{operand, typ.Elem}
		}
	}
	return parts, nil
}

func (e *expression) fields(typ *types.Type) ([]part, error) {
	parts := make([]part, len(typ.Fields))
	for i := 0; i < len(e.operands); i += 2 {
		name, ok := e.operands[i].syntax.(*cql.SelectColumn)
		if !ok {
			return nil, cqlerr.Invalidf("%s is not a valid field identifier of type %s ", e.operands[i], typ.Name)
		}
		field := typ.FieldIndex(name.Name)
		if field < 0 {
			return nil, cqlerr.Invalidf("Unknown field '%s' in value of user defined type %s", name, typ.Name)
		}
		parts[field] = part{e.operands[i+1], typ.Fields[field]}
	}
	return parts, nil
}

// checkKeys refuses a map literal whose keys are not the fields of a user type or, for any other
// type, name a column that does not exist.
func (c *compiler) checkKeys(e *expression, typ *types.Type) error {
	literal, ok := e.syntax.(*cql.SelectMap)
	if !ok {
		return nil
	}
	if typ.Kind == types.KindUser {
		_, err := e.fields(typ)
		return err
	}
	for _, entry := range literal.Entries {
		if name, ok := entry.Key.(*cql.SelectColumn); ok {
			if _, err := c.Table.LookupColumn(name.Name); err != nil {
				return err
			}
		}
	}
	return nil
}

// literal compiles a tuple, list, set or map of expressions.
func (c *compiler) literal(e *expression, expected *types.Type) (compiled, error) {
	typ := e.exactType()
	if typ == nil || expected != nil && expected.Kind == types.KindVector {
		typ = expected
	}
	if typ == nil {
		return compiled{}, cannotInfer(e)
	}
	if e.isParenthesized(typ) {
		return c.compile(e.operands[0], typ)
	}
	if err := checkLiteralType(typ, len(e.operands)); err != nil {
		return compiled{}, err
	}
	parts, err := e.parts(typ)
	if err != nil {
		return compiled{}, err
	}
	packed := &pack{typ: typ, elements: make([]selector, len(parts))}
	for i, part := range parts {
		if packed.elements[i], err = c.part(e, part); err != nil {
			return compiled{}, err
		}
	}
	return compiled{c.constantIf(packed, packed.elements...), typ}, nil
}

func (c *compiler) part(literal *expression, p part) (selector, error) {
	if p.expression == nil {
		return c.addConstant(null{}), nil
	}
	element, err := c.compile(p.expression, p.typ)
	if err != nil {
		return nil, err
	}
	// Cassandra packs whatever it is given, and so sends values that no client can decode.
	if !p.typ.Freeze().IsValueCompatibleWith(element.typ.Freeze()) {
		return nil, cqlerr.Invalidf("Invalid literal %s: %s is not of type %s", literal, p.expression, p.typ)
	}
	return element.selector, nil
}

func checkLiteralType(typ *types.Type, elements int) error {
	switch {
	case typ.Kind == types.KindSet && typ.Elem == types.Duration:
		return cqlerr.Invalidf("Durations are not allowed inside sets: %s", typ)
	case typ.Kind == types.KindMap && typ.Key == types.Duration:
		return cqlerr.Invalidf("Durations are not allowed as map keys: %s", typ)
	case typ.Kind == types.KindVector && typ.Dimension != elements:
		return cqlerr.Invalidf("Unable to create a vector selector of type %s from %d elements", typ, elements)
	}
	return nil
}

// pack selects a collection, tuple, user type or vector that is made of other selectors' values.
type pack struct {
	typ      *types.Type
	elements []selector
}

func (p *pack) value(ev *Evaluator) ([]byte, error) {
	elements, err := ev.values(p.elements)
	if err != nil {
		return nil, err
	}
	if p.typ.Kind == types.KindVector {
		for _, element := range elements {
			if element == nil {
				return nil, cqlerr.Invalidf("null is not supported inside vectors")
			}
		}
	}
	arena := &ev.call.Arena
	return arena.Keep(p.typ.Pack(arena.Buffer(), elements)), nil
}
