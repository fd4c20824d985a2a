package term

import (
	"github.com/ebbdb/ebb/internal/backend"
	"github.com/ebbdb/ebb/internal/cql"
	"github.com/ebbdb/ebb/internal/query/plan"
	"github.com/ebbdb/ebb/internal/types"
)

// Terms is a List that is spelled out.
type Terms []Term

// PrepareList prepares IN (a, b). The receiver is that of an element.
func (s *Scope) PrepareList(elements []cql.Term, r Receiver) (List, error) {
	return s.prepareEach(elements, func(int) Receiver { return r })
}

func (s *Scope) prepareEach(elements []cql.Term, receiver func(int) Receiver) (Terms, error) {
	terms := make(Terms, len(elements))
	for i, element := range elements {
		var err error
		if terms[i], err = s.Prepare(element, receiver(i)); err != nil {
			return nil, err
		}
	}
	return terms, nil
}

// BindAll implements List.
func (terms Terms) BindAll(c *plan.Call, dst []backend.Value) ([]backend.Value, State, error) {
	for _, t := range terms {
		v, err := t.Bind(c)
		if err != nil {
			return dst, Present, err
		}
		dst = append(dst, v)
	}
	return dst, Present, nil
}

// listMarker is a List that is bound as a whole.
type listMarker struct{ list *marker }

// PrepareListMarker prepares IN ?. The receiver is that of an element.
func (s *Scope) PrepareListMarker(m *cql.Marker, r Receiver) (List, error) {
	return listMarker{s.prepareMarker(m, r.As("in("+r.Name+")", types.List(r.Type).Freeze()))}, nil
}

func (m listMarker) BindAll(c *plan.Call, dst []backend.Value) ([]backend.Value, State, error) {
	v, err := m.list.Bind(c)
	if err != nil {
		if values, ok := m.bindWithNulls(c.Values[m.list.index].Bytes, dst); ok {
			return values, Present, nil
		}
	}
	switch {
	case err != nil:
		return dst, Present, err
	case v.Unset:
		return dst, Unset, nil
	case v.Bytes == nil:
		return dst, Null, nil
	}
	for it := m.list.typ.Elements(v.Bytes); it.Next(); {
		dst = append(dst, backend.Value{Bytes: it.Value()})
	}
	return dst, Present, nil
}

// bindWithNulls takes a list that is valid but for null elements, which only that of IN may have.
func (m listMarker) bindWithNulls(list []byte, dst []backend.Value) ([]backend.Value, bool) {
	again := types.AppendCount(nil, types.Count(list))
	count := 0
	for it := m.list.typ.Elements(list); it.Next(); count++ {
		value, err := m.list.typ.Elem.Normalize(it.Value())
		if err != nil {
			return nil, false
		}
		again, dst = types.AppendElement(again, it.Value()), append(dst, backend.Value{Bytes: value})
	}
	return dst, count == types.Count(list) && len(again) == len(list)
}
