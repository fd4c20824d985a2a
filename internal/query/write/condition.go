package write

import (
	"github.com/ebbdb/ebb/internal/backend"
	"github.com/ebbdb/ebb/internal/cql"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/query/layout"
	"github.com/ebbdb/ebb/internal/query/plan"
	"github.com/ebbdb/ebb/internal/query/term"
	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/schema"
	"github.com/ebbdb/ebb/internal/types"
)

// guard is an IF clause.
type guard struct {
	kind            guardKind
	regular, static []condition
}

type guardKind uint8

const (
	unconditional guardKind = iota
	ifExists
	ifNotExists
	ifColumns
)

// condition compares a column, or a part of one, with values.
type condition struct {
	column *schema.Column
	key    term.Term   // of c[key], or nil
	field  int         // of c.field, or -1
	typ    *types.Type // of what is compared

	operator cql.Operator
	operands term.List // one, unless the operator is IN
}

func (p planner) prepareGuard(exists bool, parsed []cql.Condition) error {
	switch {
	case exists:
		p.guard.kind = ifExists
	case len(parsed) > 0 && p.using.timestamp != nil:
		return conditionalTimestamp()
	case len(parsed) > 0:
		p.guard.kind = ifColumns
	}
	for _, item := range parsed {
		c, err := p.prepareCondition(item)
		switch {
		case err != nil:
			return err
		case c.column.IsPrimaryKey():
			return cqlerr.Invalidf("PRIMARY KEY column '%s' cannot have IF conditions", c.column)
		case c.column.Kind == schema.Static:
			p.guard.static = append(p.guard.static, c)
		default:
			p.guard.regular = append(p.guard.regular, c)
		}
	}
	return nil
}

func (p planner) prepareCondition(parsed cql.Condition) (c condition, err error) {
	c = condition{field: -1, operator: parsed.Operator}
	if c.column, err = p.table.Schema.LookupColumn(parsed.Column); err != nil {
		return c, err
	}
	r, err := p.prepareSubject(&c, parsed.Target)
	if err != nil {
		return c, err
	}
	c.typ = r.Type
	if err := checkOperator(c.operator, r); err != nil {
		return c, err
	}
	switch marker, _ := parsed.Value.(*cql.Marker); {
	case c.operator == cql.In && marker != nil:
		c.operands, err = p.scope.PrepareListMarker(marker, r)
	case c.operator == cql.In:
		c.operands, err = p.scope.PrepareList(parsed.Values, r)
	case c.operator == cql.Contains:
		c.operands, err = p.scope.PrepareList([]cql.Term{parsed.Value}, r.Value())
	case c.operator == cql.ContainsKey:
		c.operands, err = p.scope.PrepareList([]cql.Term{parsed.Value}, r.Key())
	default:
		c.operands, err = p.scope.PrepareList([]cql.Term{parsed.Value}, r)
	}
	return c, err
}

// prepareSubject plans the left side of a condition, and returns its receiver.
func (p planner) prepareSubject(c *condition, target cql.Target) (r term.Receiver, err error) {
	r = term.ColumnReceiver(p.table.Schema, c.column)
	switch {
	case r.Type == types.Counter:
		return r, cqlerr.Invalidf("Conditions on counters are not supported")
	case target.Key != nil && !r.Type.IsCollection():
		return r, cqlerr.Invalidf("Invalid element access syntax for non-collection column %s", r.Name)
	case target.Key != nil && r.Type.Kind == types.KindSet:
		return r, cqlerr.Invalidf("Invalid element access syntax for set column %s", r.Name)
	case target.Key != nil:
		c.key, err = p.scope.Prepare(target.Key, elementReceiver(r))
		return r.Value(), err
	case target.Field != "":
		if c.field = r.Type.FieldIndex(target.Field); c.field < 0 {
			return r, cqlerr.Invalidf("Unknown field %s for column %s", target.Field, r.Name)
		}
		return r.Field(c.field), nil
	}
	return r, nil
}

func checkOperator(operator cql.Operator, r term.Receiver) error {
	const unordered = "Slice conditions are not supported on %s containing durations"
	switch typ := r.Type; {
	case operator == cql.ContainsKey && typ.Kind != types.KindMap:
		return cqlerr.Invalidf("Cannot use CONTAINS KEY on non-map column %s", r.Name)
	case operator == cql.Contains && !typ.IsCollection():
		return cqlerr.Invalidf("Cannot use CONTAINS on non-collection column %s", r.Name)
	case !operator.IsSlice() || !typ.ReferencesDuration():
		return nil
	case typ.IsCollection():
		return cqlerr.Invalidf(unordered, "collections")
	case typ.Kind == types.KindTuple:
		return cqlerr.Invalidf(unordered, "tuples")
	case typ.Kind == types.KindUser:
		return cqlerr.Invalidf(unordered, "UDTs")
	}
	return cqlerr.Invalidf("Slice conditions ( %s ) are not supported on durations", operator)
}

// holds tests the condition on the live cells of a row, which are none if it is absent.
func (c *condition) holds(call *plan.Call, cells []row.Cell) (bool, error) {
	defer call.Arena.Release(call.Arena.Mark())
	operands, state, err := c.operands.BindAll(call, nil)
	switch {
	case err != nil:
		return false, err
	case state == term.Null:
		return false, cqlerr.Invalidf("Invalid null list in IN condition")
	case state == term.Unset, c.operator != cql.In && operands[0].Unset:
		return false, unsetInCondition()
	}
	subject, err := c.subject(call, cells)
	if err != nil {
		return false, err
	}
	for _, operand := range operands {
		if holds, err := c.compare(subject, operand); holds || err != nil {
			return holds, err
		}
	}
	return false, nil
}

func unsetInCondition() error { return cqlerr.Invalidf("Invalid 'unset' value in condition") }

// subject returns the value of the left side.
func (c *condition) subject(call *plan.Call, cells []row.Cell) ([]byte, error) {
	typ := c.column.Type
	value := call.Arena.Keep(layout.Assemble(call.Arena.Buffer(), typ, row.Column(cells, c.column.ID)))
	if c.field >= 0 {
		return typ.ElementAt(value, c.field), nil
	}
	if c.key == nil {
		return value, nil
	}
	key, err := c.key.Bind(call)
	switch {
	case err != nil:
		return nil, err
	case key.Unset:
		return nil, unsetInCondition()
	case key.Bytes == nil:
		return nil, cqlerr.Invalidf("Invalid null value for %s element access", typ.Kind)
	case typ.Kind == types.KindMap:
		return typ.Lookup(value, key.Bytes), nil
	case value == nil && typ.Frozen:
		return nil, nil
	}
	i := int(types.Int64(key.Bytes))
	if i < 0 {
		return nil, cqlerr.Invalidf("Invalid negative list index %d", i)
	}
	return typ.ElementAt(value, i), nil
}

func (c *condition) compare(subject []byte, bound backend.Value) (bool, error) {
	operand, equality := bound.Bytes, c.operator == cql.Equal || c.operator == cql.In
	searches := c.operator == cql.Contains || c.operator == cql.ContainsKey
	// A multi-cell collection without elements is null, so an empty operand stands for null.
	empty := !searches && c.typ.IsCollection() && c.typ.IsMultiCell() && types.Count(operand) == 0
	switch {
	case bound.Unset:
		return false, nil
	case (operand == nil || empty) && (equality || c.operator == cql.NotEqual):
		return (subject == nil) == equality, nil
	case operand == nil:
		return false, cqlerr.Invalidf(`Invalid comparison with null for operator "%s"`, c.operator)
	case empty:
		return false, cqlerr.Invalidf(`Invalid comparison with an empty %s for operator "%s"`, c.typ.Kind, c.operator)
	case subject == nil:
		return c.operator == cql.NotEqual, nil
	case c.operator == cql.Contains && c.typ.Kind == types.KindMap:
		return hasValue(c.typ, subject, operand), nil
	case searches:
		return c.typ.Lookup(subject, operand) != nil, nil
	}
	return satisfies(c.typ.Compare(subject, operand), c.operator), nil
}

func hasValue(mapType *types.Type, entries, wanted []byte) bool {
	it := mapType.Elements(entries)
	for _, value, ok := it.NextEntry(); ok; _, value, ok = it.NextEntry() {
		if mapType.Elem.Compare(value, wanted) == 0 {
			return true
		}
	}
	return false
}

func satisfies(order int, operator cql.Operator) bool {
	switch operator {
	case cql.Less:
		return order < 0
	case cql.LessOrEqual:
		return order <= 0
	case cql.Greater:
		return order > 0
	case cql.GreaterOrEqual:
		return order >= 0
	case cql.NotEqual:
		return order != 0
	default:
		return order == 0
	}
}
