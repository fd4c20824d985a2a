package restrict

import (
	"slices"

	"github.com/ebbdb/ebb/internal/backend"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/query/plan"
	"github.com/ebbdb/ebb/internal/query/term"
	"github.com/ebbdb/ebb/internal/types"
)

// tuple is the right side of a comparison: a value for each column on the left, be it only one.
type tuple struct {
	fields  []term.Term
	literal bool // the fields were in parentheses

	// whole is set in place of fields where one bind marker, for receiver, stands for them all.
	whole    term.Term
	receiver term.Receiver
}

// bind appends the values. A bound tuple may have fewer than its type.
func (t *tuple) bind(c *plan.Call, dst []backend.Value) ([]backend.Value, error) {
	if t.whole != nil {
		return t.bindWhole(c, dst)
	}
	for i, field := range t.fields {
		value, err := field.Bind(c)
		if err != nil {
			return dst, err
		}
		if value.Unset && t.literal {
			return dst, cqlerr.Invalidf("Invalid unset value for tuple field number %d", i)
		}
		dst = append(dst, value)
	}
	return dst, nil
}

func (t *tuple) bindWhole(c *plan.Call, dst []backend.Value) ([]backend.Value, error) {
	switch value, err := t.whole.Bind(c); {
	case err != nil:
		return dst, err
	case value.Unset:
		return dst, cqlerr.Invalidf("Invalid unset value for tuple %s", t.receiver.Name)
	case len(value.Bytes) == 0:
		return append(dst, backend.Value{}), nil
	default:
		return appendFields(dst, t.receiver.Type, value.Bytes), nil
	}
}

func appendFields(dst []backend.Value, t *types.Type, value []byte) []backend.Value {
	for it := t.Elements(value); it.Next(); {
		dst = append(dst, backend.Value{Bytes: it.Value()})
	}
	return dst
}

// padded fills values with nulls up to a length.
func padded(values []backend.Value, length int) []backend.Value {
	for len(values) < length {
		values = append(values, backend.Value{})
	}
	return values
}

// list is the right side of IN, other than tuples that are spelled out.
type list struct {
	values term.List
	tuples *types.Type // of each value, if the left side is a tuple
}

// bindChoices appends what = or IN allows: for each choice in turn, a value for each column.
func (x *restriction) bindChoices(c *plan.Call, dst []backend.Value) (_ []backend.Value, err error) {
	if x.list != nil {
		return x.bindList(c, dst)
	}
	for i := range x.tuples {
		end := len(dst) + len(x.columns)
		if dst, err = x.tuples[i].bind(c, dst); err != nil {
			return dst, err
		}
		dst = padded(dst, end)
	}
	return dst, nil
}

func (x *restriction) bindList(c *plan.Call, dst []backend.Value) ([]backend.Value, error) {
	start := len(dst)
	dst, state, err := x.list.values.BindAll(c, dst)
	switch {
	case err != nil:
		return dst, err
	case state == term.Null && x.isMultiColumn():
		return dst, cqlerr.Invalidf("Invalid null value for IN restriction")
	case state == term.Unset && x.isMultiColumn():
		return dst, cqlerr.Invalidf("Invalid unset value for in(%s)", names(x.columns, ","))
	case state == term.Null:
		return dst, cqlerr.Invalidf("Invalid null value for column %s", x.first())
	case state == term.Unset:
		return dst, cqlerr.Invalidf("Invalid unset value for column %s", x.first())
	case !x.isMultiColumn():
		return dst, nil
	}
	end := len(dst)
	for _, value := range dst[start:end] {
		dst = padded(appendFields(dst, x.list.tuples, value.Bytes), len(dst)+len(x.columns))
	}
	return slices.Delete(dst, start, end), nil
}

func isNull(v backend.Value) bool { return v.Bytes == nil && !v.Unset }

func isUnset(v backend.Value) bool { return v.Unset }

// checkChoices refuses a null or an unset value in a key.
func (x *restriction) checkChoices(values []backend.Value) error {
	switch null := slices.IndexFunc(values, isNull); {
	case null >= 0 && !x.isMultiColumn():
		return cqlerr.Invalidf("Invalid null value in condition for column %s", x.first())
	case null >= 0 && x.kind == equality:
		return cqlerr.Invalidf("Invalid null value for column %s", x.columns[null])
	case null >= 0:
		return cqlerr.Invalidf("Invalid null value in condition for columns: [%s]", names(x.columns, ", "))
	case slices.ContainsFunc(values, isUnset):
		return cqlerr.Invalidf("Invalid unset value for column %s", x.first())
	}
	return nil
}
