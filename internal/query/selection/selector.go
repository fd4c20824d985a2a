package selection

import (
	"github.com/ebbdb/ebb/internal/function"
	"github.com/ebbdb/ebb/internal/query/term"
	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/schema"
)

// selector is a compiled expression. It is immutable.
type selector interface {
	// value returns what the expression yields for the evaluator's row or group; nil is null. The
	// bytes may belong to the row or to the call's arena.
	value(ev *Evaluator) ([]byte, error)
}

// stored is a selector of a column, or of a part of one.
type stored interface {
	selector
	// cells returns the live cells that hold what is selected.
	cells(ev *Evaluator) []row.Cell
}

// wholeColumn selects a column.
type wholeColumn struct{ column *schema.Column }

func (w wholeColumn) value(ev *Evaluator) ([]byte, error) {
	if ev.row == nil {
		return nil, nil
	}
	arena := &ev.call.Arena
	return arena.Keep(ev.row.Value(arena.Buffer(), w.column)), nil
}

func (w wholeColumn) cells(ev *Evaluator) []row.Cell {
	if ev.row == nil {
		return nil
	}
	return ev.row.ColumnCells(w.column)
}

// null selects null.
type null struct{}

func (null) value(*Evaluator) ([]byte, error) { return nil, nil }

// constant selects the value of one of Selection.constants.
type constant int

func (k constant) value(ev *Evaluator) ([]byte, error) { return ev.constants[k], nil }

// bound selects the value of a term.
type bound struct {
	term term.Term
	// ifNull and ifUnset refuse such values, unless they are nil.
	ifNull, ifUnset error
	// unset is what an unset value stands for.
	unset []byte
}

func (b *bound) value(ev *Evaluator) ([]byte, error) {
	value, err := b.term.Bind(ev.call)
	switch {
	case err != nil:
		return nil, err
	case value.Unset:
		return b.unset, b.ifUnset
	case value.Bytes == nil:
		return nil, b.ifNull
	}
	return value.Bytes, nil
}

// scalarCall selects the result of a function that is no aggregate.
type scalarCall struct {
	function *function.Function
	args     []selector
}

func (s *scalarCall) value(ev *Evaluator) ([]byte, error) {
	args, err := ev.values(s.args)
	if err != nil {
		return nil, err
	}
	return s.function.Call(ev.call, args)
}

// fold makes one value of the rows of a group.
type fold struct {
	// function is an aggregate, or nil to take the value of the first row.
	function *function.Function
	// argument is nil for count(*).
	argument selector
}

// folded selects the outcome of one of Selection.folds.
type folded int

func (f folded) value(ev *Evaluator) ([]byte, error) {
	state := &ev.folds[f]
	if state.aggregate != nil {
		return state.aggregate.Result()
	}
	return state.first, nil
}
