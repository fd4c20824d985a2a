package selection

import (
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/function"
	"github.com/ebbdb/ebb/internal/query/layout"
	"github.com/ebbdb/ebb/internal/query/plan"
)

// MaxRowBytes is the size of the largest row of a result. A clause that names one large column
// many times could otherwise ask for any amount of memory.
const MaxRowBytes = 128 << 20

// Evaluator runs a Selection for one call at a time. The zero value is ready for Begin, and one
// that is reused keeps its buffers. Its methods take bytes from the call's arena, which the caller
// may release after each, Begin excepted.
type Evaluator struct {
	selection *Selection
	call      *plan.Call
	// row is nil once a group is over, and for the group of no rows.
	row *layout.Row

	constants [][]byte
	// stack holds the arguments of the calls and literals under way.
	stack [][]byte

	folds   []foldState
	inGroup bool
	// firsts backs the foldState.first of the current group.
	firsts []byte
}

// foldState is the progress of a fold through the current group.
type foldState struct {
	aggregate function.Aggregate
	first     []byte
}

// Begin binds the selection's terms.
func (ev *Evaluator) Begin(s *Selection, c *plan.Call) error {
	ev.selection, ev.call = s, c
	for _, k := range s.constants {
		value, err := k.value(ev)
		if err != nil {
			return err
		}
		ev.constants = append(ev.constants, value)
	}
	for _, f := range s.folds {
		var state foldState
		if f.function != nil {
			state.aggregate = f.function.NewAggregate()
		}
		ev.folds = append(ev.folds, state)
	}
	return nil
}

// End lets go of the call.
func (ev *Evaluator) End() {
	clear(ev.constants)
	clear(ev.stack[:cap(ev.stack)])
	clear(ev.folds)
	ev.selection, ev.call, ev.row, ev.inGroup, ev.firsts = nil, nil, nil, false, nil
	ev.constants, ev.stack, ev.folds = ev.constants[:0], ev.stack[:0], ev.folds[:0]
}

// Value returns the first selected value of a row. The selection must not be grouped.
func (ev *Evaluator) Value(r *layout.Row) ([]byte, error) {
	ev.row = r
	return ev.selection.outputs[0].selector.value(ev)
}

// WriteRow adds what is selected of a row to the call's result. The selection must not be grouped.
func (ev *Evaluator) WriteRow(r *layout.Row) error {
	ev.row = r
	result := ev.call.Result
	result.RowCount++
	if ev.selection.json {
		return ev.writeJSON()
	}
	start := len(result.Rows)
	for i := range ev.selection.outputs {
		value, err := ev.selection.outputs[i].selector.value(ev)
		if err != nil {
			return err
		}
		if len(result.Rows)-start+len(value) > MaxRowBytes {
			return rowTooLarge()
		}
		result.AppendValue(value)
	}
	return nil
}

func rowTooLarge() error {
	return cqlerr.Invalidf("A row of the result is larger than the limit of %d MiB; select less of it", MaxRowBytes>>20)
}

func (ev *Evaluator) writeJSON() error {
	mark := len(ev.stack)
	for _, out := range ev.selection.outputs {
		if err := ev.push(out.selector); err != nil {
			return err
		}
	}
	object := append(ev.call.Arena.Buffer(), '{')
	for i, value := range ev.pop(mark) {
		if len(object)+len(value) > MaxRowBytes {
			return rowTooLarge()
		}
		if i > 0 {
			object = append(object, ", "...)
		}
		out := &ev.selection.outputs[i]
		if object = append(object, out.jsonKey...); value == nil {
			object = append(object, "null"...)
		} else {
			object = out.typ.AppendJSON(object, value)
		}
	}
	ev.call.Result.AppendValue(ev.call.Arena.Keep(append(object, '}')))
	return nil
}

// Add takes the next row of the current group.
func (ev *Evaluator) Add(r *layout.Row) error {
	ev.row = r
	if !ev.inGroup {
		if err := ev.beginGroup(); err != nil {
			return err
		}
	}
	for i, f := range ev.selection.folds {
		if f.function == nil {
			continue
		}
		var value []byte
		if f.argument != nil {
			var err error
			if value, err = f.argument.value(ev); err != nil {
				return err
			}
		}
		ev.folds[i].aggregate.Add(value)
	}
	return nil
}

// WriteGroup adds what is selected of the current group, which may have no rows, to the call's
// result. The next Add begins another.
func (ev *Evaluator) WriteGroup() error {
	if ev.row = nil; !ev.inGroup {
		if err := ev.beginGroup(); err != nil {
			return err
		}
	}
	ev.inGroup = false
	return ev.WriteRow(nil)
}

// beginGroup resets the aggregates, and keeps a copy of all else that is selected of the row.
func (ev *Evaluator) beginGroup() error {
	ev.inGroup, ev.firsts = true, ev.firsts[:0]
	for i, f := range ev.selection.folds {
		state := &ev.folds[i]
		if f.function != nil {
			state.aggregate.Reset()
			continue
		}
		value, err := f.argument.value(ev)
		if err != nil {
			return err
		}
		if state.first = value; len(value) > 0 {
			ev.firsts = append(ev.firsts, value...)
			state.first = ev.firsts[len(ev.firsts)-len(value):]
		}
	}
	return nil
}

// values returns the value of each selector, in a slice that lasts until the next is evaluated.
func (ev *Evaluator) values(selectors []selector) ([][]byte, error) {
	mark := len(ev.stack)
	for _, s := range selectors {
		if err := ev.push(s); err != nil {
			return nil, err
		}
	}
	return ev.pop(mark), nil
}

func (ev *Evaluator) push(s selector) error {
	value, err := s.value(ev)
	ev.stack = append(ev.stack, value)
	return err
}

func (ev *Evaluator) pop(mark int) [][]byte {
	values := ev.stack[mark:]
	ev.stack = ev.stack[:mark]
	return values
}
