package selection

import (
	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/types"
)

// cutter takes a part out of a serialized value.
type cutter interface {
	// cut returns the part of a value that is not null, and whether there is anything in it.
	cut(ev *Evaluator, whole []byte) (part []byte, found bool)
}

// valueCut selects a part of another selector's value.
type valueCut struct {
	of     selector
	cutter cutter
}

func (v *valueCut) value(ev *Evaluator) ([]byte, error) {
	whole, err := v.of.value(ev)
	if whole == nil || err != nil {
		return nil, err
	}
	part, _ := v.cutter.cut(ev, whole)
	return part, nil
}

// storedCut selects a part of a frozen column, which has the TTL and timestamp of the whole.
type storedCut struct {
	valueCut
	whole stored
}

func (s *storedCut) cells(ev *Evaluator) []row.Cell {
	whole, _ := s.whole.value(ev) // nothing stored can fail
	if whole == nil {
		return nil
	}
	if _, found := s.cutter.cut(ev, whole); !found {
		return nil
	}
	return s.whole.cells(ev)
}

type fieldCutter struct {
	typ   *types.Type
	field int
}

func (f fieldCutter) cut(_ *Evaluator, whole []byte) ([]byte, bool) {
	value := f.typ.ElementAt(whole, f.field)
	return value, value != nil
}

type elementCutter struct {
	typ *types.Type
	key constant
}

func (e elementCutter) cut(ev *Evaluator, whole []byte) ([]byte, bool) {
	value := e.typ.Lookup(whole, ev.constants[e.key])
	return value, value != nil
}

// cut gives an empty slice of a frozen collection as an empty collection, and of any other as null.
func (r keyRange) cut(ev *Evaluator, whole []byte) ([]byte, bool) {
	from, to, order := ev.constants[r.from], ev.constants[r.to], r.typ.PathType()
	slice, count := types.AppendCount(ev.call.Arena.Buffer(), 0), 0
	for it := r.typ.Elements(whole); it.Next(); {
		key := it.Value()
		isEntry := r.typ.Kind == types.KindMap && it.Next()
		if to != nil && order.Compare(key, to) > 0 {
			break
		}
		if from != nil && order.Compare(key, from) < 0 {
			continue
		}
		count++
		if slice = types.AppendElement(slice, key); isEntry {
			slice = types.AppendElement(slice, it.Value())
		}
	}
	if count == 0 && !r.typ.Frozen {
		return nil, false
	}
	types.PutCount(slice, count)
	return ev.call.Arena.Keep(slice), count > 0
}
