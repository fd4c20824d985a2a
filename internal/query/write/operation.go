package write

import (
	"math"

	"github.com/ebbdb/ebb/internal/backend"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/function"
	"github.com/ebbdb/ebb/internal/query/layout"
	"github.com/ebbdb/ebb/internal/query/term"
	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/schema"
	"github.com/ebbdb/ebb/internal/types"
)

// operation is what a statement does to one column.
type operation struct {
	column *schema.Column
	// apply adds the cells. Its value is null for a deletion.
	apply func(w *rowWriter, op *operation, key backend.Value, value []byte) error
	reads bool

	value term.Term
	key   term.Term          // of c[key], or nil
	field int                // of c.field
	keys  *types.Type        // the set that removeKeys is given
	sum   *function.Function // for addToValue
}

// run binds an operation's terms and applies it. An unset value leaves the column as it is.
func (op *operation) run(w *rowWriter) (err error) {
	var key backend.Value
	if op.key != nil {
		if key, err = op.key.Bind(w.call); err != nil {
			return err
		}
	}
	value, err := op.value.Bind(w.call)
	w.leftUnset = w.leftUnset || value.Unset && op.column.Kind == schema.Regular
	if err != nil || value.Unset && op.key == nil {
		return err
	}
	before := len(w.cells)
	err = op.apply(w, op, key, value.Bytes)
	if value.Unset { // applied only to check the key
		w.cells = w.cells[:before]
	}
	return err
}

// setValue replaces a column. The old elements of a multi-cell one are deleted just before the new
// ones are written, so that the deletion spares them.
func (w *rowWriter) setValue(op *operation, key backend.Value, value []byte) error {
	if !op.column.Type.IsMultiCell() {
		w.set(op.column.ID, nil, value)
		return nil
	}
	if before := w.stamp.Timestamp - 1; before != row.NoTimestamp {
		w.deleteAt(op.column.ID, nil, before)
	}
	return w.addElements(op, key, value)
}

func (w *rowWriter) deleteColumn(op *operation, _ backend.Value, _ []byte) error {
	if op.column.Type == types.Counter {
		w.deleteAt(op.column.ID, nil, row.CounterDeleted)
	} else {
		w.set(op.column.ID, nil, nil)
	}
	return nil
}

func (w *rowWriter) addElements(op *operation, _ backend.Value, value []byte) error {
	w.cells, w.bytes = layout.AppendCells(w.cells, w.bytes, op.column, value, w.stamp, w.nextSequence(op.column))
	return nil
}

func (w *rowWriter) prependElements(op *operation, _ backend.Value, value []byte) error {
	w.cells, w.bytes = layout.AppendCells(w.cells, w.bytes, op.column, value, w.stamp, -w.nextSequence(op.column))
	return nil
}

// nextSequence places new elements in a list without reading it. It comes from the server's clock,
// which rises across restarts and when time stands still, whatever the write's own timestamp.
func (w *rowWriter) nextSequence(c *schema.Column) int64 {
	if c.Type.Kind != types.KindList {
		return 0
	}
	return w.call.UniqueMicros()
}

// setByKey writes an entry of a map, or deletes one or an element of a set.
func (w *rowWriter) setByKey(op *operation, key backend.Value, value []byte) error {
	what := "map key"
	if op.column.Type.Kind == types.KindSet {
		what = "set element"
	}
	switch {
	case key.Unset:
		return cqlerr.Invalidf("Invalid unset %s", what)
	case key.Bytes == nil:
		return cqlerr.Invalidf("Invalid null %s", what)
	case value == nil:
		w.deleteKey(op.column, key.Bytes)
	default:
		var cell row.Cell
		cell, w.bytes = layout.Element(w.bytes, op.column, key.Bytes, value, w.stamp)
		w.cells = append(w.cells, cell)
	}
	return nil
}

func (w *rowWriter) removeKeys(op *operation, _ backend.Value, value []byte) error {
	for it := op.keys.Elements(value); it.Next(); {
		w.deleteKey(op.column, it.Value())
	}
	return nil
}

func (w *rowWriter) deleteKey(c *schema.Column, key []byte) {
	w.set(c.ID, w.keep(layout.AppendPath(w.bytes, c.Type, key)), nil)
}

func (w *rowWriter) setField(op *operation, _ backend.Value, value []byte) error {
	w.set(op.column.ID, w.keep(layout.AppendFieldPath(w.bytes, op.field)), value)
	return nil
}

func (w *rowWriter) setByIndex(op *operation, index backend.Value, value []byte) error {
	if index.Unset {
		return cqlerr.Invalidf("Invalid unset value for list index")
	}
	return w.replaceElement(op.column, index.Bytes, value, "Attempted to set an element on a list which is null")
}

func (w *rowWriter) deleteByIndex(op *operation, index backend.Value, _ []byte) error {
	if index.Unset {
		return nil
	}
	return w.replaceElement(op.column, index.Bytes, nil, "Attempted to delete an element from a list which is null")
}

func (w *rowWriter) replaceElement(c *schema.Column, index, value []byte, ifNull string) error {
	if len(index) == 0 {
		return cqlerr.Invalidf("Invalid null value for list index")
	}
	elements, err := w.current(c)
	i := int(types.Int64(index))
	switch {
	case err != nil:
		return err
	case len(elements) == 0:
		return cqlerr.Invalidf("%s", ifNull)
	case i < 0 || i >= len(elements):
		return cqlerr.Invalidf("List index %d out of bound, list has size %d", i, len(elements))
	}
	w.set(c.ID, w.keep(append(w.bytes, elements[i].Path...)), value)
	return nil
}

// removeValues deletes every element of a list that has the very bytes of one of those given.
func (w *rowWriter) removeValues(op *operation, _ backend.Value, value []byte) error {
	unwanted := make(map[string]bool)
	for it := op.column.Type.Elements(value); it.Next(); {
		unwanted[string(it.Value())] = true
	}
	elements, err := w.current(op.column)
	for i := range elements {
		if unwanted[string(elements[i].Value)] {
			w.set(op.column.ID, w.keep(append(w.bytes, elements[i].Path...)), nil)
		}
	}
	return err
}

// addToValue adds to a number or extends a string. A null column stays null.
func (w *rowWriter) addToValue(op *operation, _ backend.Value, value []byte) error {
	cells, err := w.current(op.column)
	if err != nil || len(cells) == 0 {
		return err
	}
	if value == nil {
		return cqlerr.Invalidf("Invalid null value in addition to column %s", op.column)
	}
	sum, err := op.sum.Call(w.call, [][]byte{cells[0].Value, value})
	w.set(op.column.ID, nil, w.call.Arena.Copy(sum))
	return err
}

// increment writes the amount alone. addCounters adds what is stored.
func (w *rowWriter) increment(op *operation, _ backend.Value, amount []byte) error {
	if len(amount) == 0 {
		return cqlerr.Invalidf("Invalid null value for counter increment")
	}
	w.set(op.column.ID, nil, amount)
	return nil
}

func (w *rowWriter) decrement(op *operation, key backend.Value, amount []byte) error {
	switch n := types.Int64(amount); {
	case n == math.MinInt64:
		return cqlerr.Invalidf("The negation of %d overflows supported counter precision (signed 8 bytes integer)", n)
	case n != 0:
		amount = w.keep(types.AppendBigint(w.bytes, -n))
	}
	return w.increment(op, key, amount)
}
