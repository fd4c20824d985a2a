package selection

import (
	"github.com/ebbdb/ebb/internal/cql"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/query/layout"
	"github.com/ebbdb/ebb/internal/query/term"
	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/types"
)

// A part of a multi-cell column is found among its cells, without assembling the whole. A part of
// anything else is cut out of the serialized value.

// asCells returns the selector as one of many cells, or nil if it is not.
func (c compiled) asCells() stored {
	if s, ok := c.selector.(stored); ok && c.typ.IsMultiCell() {
		return s
	}
	return nil
}

// cutFrom returns the selector of a part of a serialized value.
func (c *compiler) cutFrom(whole selector, cut cutter) selector {
	if s, ok := whole.(stored); ok {
		return &storedCut{valueCut{whole, cut}, s}
	}
	return c.constantIf(&valueCut{whole, cut}, whole)
}

func (c *compiler) field(of *expression, name string) (compiled, error) {
	var expected *types.Type
	if _, parenthesized := of.syntax.(*cql.SelectTuple); parenthesized {
		expected = of.operands[0].exactType()
	}
	whole, err := c.compile(of, expected)
	if err != nil {
		return compiled{}, err
	}
	if whole.typ.Kind != types.KindUser {
		return compiled{}, cqlerr.Invalidf("Invalid field selection: %s of type %s is not a user type", of, whole.typ)
	}
	field := whole.typ.FieldIndex(name)
	if field < 0 {
		return compiled{}, cqlerr.Invalidf("%s of type %s has no field %s", of, whole.typ, name)
	}
	typ := whole.typ.Fields[field]
	if cells := whole.asCells(); cells != nil {
		return compiled{&cellField{cells, layout.AppendFieldPath(nil, field)}, typ}, nil
	}
	return compiled{c.cutFrom(whole.selector, fieldCutter{whole.typ, field}), typ}, nil
}

func (c *compiler) element(of *expression, key cql.Term) (compiled, error) {
	whole, err := c.compile(of, nil)
	if err != nil {
		return compiled{}, err
	}
	if !whole.typ.IsCollection() {
		return compiled{}, cqlerr.Invalidf("Invalid element selection: %s is of type %s is not a collection", of, whole.typ)
	}
	receiver, err := c.keyReceiver("Element", of, whole.typ)
	if err != nil {
		return compiled{}, err
	}
	k, err := c.key(key, receiver, &bound{
		ifNull:  cqlerr.Invalidf("Invalid null value for element selection on %s", of),
		ifUnset: cqlerr.Invalidf("Invalid unset value for element selection on %s", of),
	})
	if err != nil {
		return compiled{}, err
	}
	if cells := whole.asCells(); cells != nil {
		return compiled{&cellElement{cellSlice{cells, keyRange{whole.typ, k, k}}}, whole.typ.Elem}, nil
	}
	return compiled{c.cutFrom(whole.selector, elementCutter{whole.typ, k}), whole.typ.Elem}, nil
}

func (c *compiler) slice(of *expression, from, to cql.Term) (compiled, error) {
	whole, err := c.compile(of, nil)
	if err != nil {
		return compiled{}, err
	}
	if !whole.typ.IsCollection() {
		return compiled{}, cqlerr.Invalidf("Invalid slice selection: %s of type %s is not a collection", of, whole.typ)
	}
	receiver, err := c.keyReceiver("Slice", of, whole.typ)
	if err != nil {
		return compiled{}, err
	}
	keys, ifNull := keyRange{typ: whole.typ}, cqlerr.Invalidf("Invalid null value for slice selection on %s", of)
	if keys.from, err = c.key(from, receiver, &bound{ifNull: ifNull}); err != nil {
		return compiled{}, err
	}
	if keys.to, err = c.key(to, receiver, &bound{ifNull: ifNull}); err != nil {
		return compiled{}, err
	}
	if cells := whole.asCells(); cells != nil {
		return compiled{&cellSlice{cells, keys}, whole.typ}, nil
	}
	return compiled{c.cutFrom(whole.selector, keys), whole.typ}, nil
}

func (c *compiler) keyReceiver(selection string, of *expression, collection *types.Type) (term.Receiver, error) {
	switch whole := c.receiver(of.String(), collection); collection.Kind {
	case types.KindMap:
		return whole.Key(), nil
	case types.KindSet:
		return whole.Value(), nil
	}
	return term.Receiver{}, cqlerr.Invalidf("%s selection is only allowed on sets and maps, but %s is a list", selection, of)
}

// key compiles the term in brackets into b. A nil term is an open end, and selects null.
func (c *compiler) key(syntax cql.Term, r term.Receiver, b *bound) (k constant, err error) {
	if syntax == nil {
		return c.addConstant(null{}), nil
	}
	b.term, err = c.Scope.Prepare(syntax, r)
	return c.addConstant(b), err
}

// keyRange is the keys of a map, or the elements of a set, between two inclusive ends. A null end is open.
type keyRange struct {
	typ      *types.Type
	from, to constant
}

// cellSlice selects a range of a multi-cell set or map. It is null if nothing is in the range.
type cellSlice struct {
	of stored
	keyRange
}

func (s *cellSlice) cells(ev *Evaluator) []row.Cell {
	cells := s.of.cells(ev)
	if from := ev.constants[s.from]; from != nil {
		start, _ := layout.Search(cells, layout.AppendPath(ev.call.Arena.Buffer(), s.typ, from))
		cells = cells[start:]
	}
	if to := ev.constants[s.to]; to != nil {
		end, found := layout.Search(cells, layout.AppendPath(ev.call.Arena.Buffer(), s.typ, to))
		if found {
			end++
		}
		cells = cells[:end]
	}
	return cells
}

func (s *cellSlice) value(ev *Evaluator) ([]byte, error) {
	cells, arena := s.cells(ev), &ev.call.Arena
	return arena.Keep(layout.Assemble(arena.Buffer(), s.typ, cells)), nil
}

// cellElement selects an element of a multi-cell set, or a value of such a map.
type cellElement struct{ cellSlice }

func (e *cellElement) value(ev *Evaluator) ([]byte, error) {
	switch cells, arena := e.cells(ev), &ev.call.Arena; {
	case len(cells) == 0:
		return nil, nil
	case e.typ.Kind == types.KindSet:
		return arena.Keep(layout.ElementKey(arena.Buffer(), e.typ, &cells[0])), nil
	default:
		return layout.ElementValue(e.typ, &cells[0]), nil
	}
}

// cellField selects a field of a multi-cell user type.
type cellField struct {
	of   stored
	path []byte
}

func (f *cellField) cells(ev *Evaluator) []row.Cell {
	cells := f.of.cells(ev)
	if i, found := layout.Search(cells, f.path); found {
		return cells[i : i+1]
	}
	return nil
}

func (f *cellField) value(ev *Evaluator) ([]byte, error) {
	if cells := f.cells(ev); len(cells) > 0 {
		return cells[0].Value, nil
	}
	return nil, nil
}
