package write

import (
	"fmt"

	"github.com/ebbdb/ebb/internal/cql"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/function"
	"github.com/ebbdb/ebb/internal/query/term"
	"github.com/ebbdb/ebb/internal/schema"
	"github.com/ebbdb/ebb/internal/types"
)

// prepareAssignment chooses the operation that an item of a SET clause means for a column's type.
func (p planner) prepareAssignment(c *schema.Column, a cql.Assignment) (op operation, err error) {
	op = operation{column: c}
	r := term.ColumnReceiver(p.table.Schema, c)
	switch a.Kind {
	case cql.SetValue:
		op.apply = (*rowWriter).setValue
		if op.value, err = p.scope.Prepare(a.Value, r); err == nil && c.Type == types.Counter {
			err = cqlerr.Invalidf("Cannot set the value of counter column %s (counters can only be incremented/decremented, not set)", c)
		}
	case cql.SetElement:
		err = p.prepareSetElement(&op, r, a)
	case cql.SetField:
		err = p.prepareSetField(&op, r, a)
	case cql.Prepend:
		err = p.preparePrepend(&op, r, a)
	case cql.Add, cql.Subtract:
		if c.Type.IsCollection() {
			err = p.prepareCollectionChange(&op, r, a)
		} else {
			err = p.prepareArithmetic(&op, r, a)
		}
	}
	return op, err
}

// invalidOperation refuses an assignment to a kind of column.
func invalidOperation(a cql.Assignment, kind string) error {
	var text string
	switch a.Kind {
	case cql.SetElement:
		text = fmt.Sprintf("%s[%s] = %s", a.Column, a.Key, a.Value)
	case cql.SetField:
		text = fmt.Sprintf("%s.%s = %s", a.Column, a.Field, a.Value)
	case cql.Add:
		text = fmt.Sprintf("%s = %[1]s + %s", a.Column, a.Value)
	case cql.Subtract:
		text = fmt.Sprintf("%s = %[1]s - %s", a.Column, a.Value)
	default:
		text = fmt.Sprintf("%s = %s - %[1]s", a.Column, a.Value) // Cassandra prints a prepend with a minus
	}
	return cqlerr.Invalidf("Invalid operation (%s) for %s %s", text, kind, a.Column)
}

func (p planner) prepareSetElement(op *operation, r term.Receiver, a cql.Assignment) (err error) {
	switch {
	case !r.Type.IsCollection():
		return invalidOperation(a, "non collection column")
	case r.Type.Frozen:
		return invalidOperation(a, "frozen collection column")
	case r.Type.Kind == types.KindSet:
		return invalidOperation(a, "set column")
	case r.Type.Kind == types.KindList:
		op.apply, op.reads = (*rowWriter).setByIndex, true
	default:
		op.apply = (*rowWriter).setByKey
	}
	if op.key, err = p.scope.Prepare(a.Key, elementReceiver(r)); err != nil {
		return err
	}
	op.value, err = p.scope.Prepare(a.Value, r.Value())
	return err
}

// elementReceiver returns the receiver of the key in c[key].
func elementReceiver(collection term.Receiver) term.Receiver {
	switch collection.Type.Kind {
	case types.KindList:
		return collection.Index()
	case types.KindSet:
		return collection.Value()
	default:
		return collection.Key()
	}
}

func (p planner) prepareSetField(op *operation, r term.Receiver, a cql.Assignment) (err error) {
	switch {
	case r.Type.Kind != types.KindUser:
		return invalidOperation(a, "non-UDT column")
	case r.Type.Frozen:
		return invalidOperation(a, "frozen UDT column")
	}
	if op.field, err = findField(op.column, a.Field); err != nil {
		return err
	}
	op.apply = (*rowWriter).setField
	op.value, err = p.scope.Prepare(a.Value, r.Field(op.field))
	return err
}

func findField(c *schema.Column, name string) (int, error) {
	field := c.Type.FieldIndex(name)
	if field < 0 {
		return 0, cqlerr.Invalidf("UDT column %s does not have a field named %s", c, name)
	}
	return field, nil
}

func (p planner) preparePrepend(op *operation, r term.Receiver, a cql.Assignment) (err error) {
	switch op.value, err = p.scope.Prepare(a.Value, r); {
	case err != nil:
		return err
	case r.Type.Kind != types.KindList:
		return invalidOperation(a, "non list column")
	case r.Type.Frozen:
		return invalidOperation(a, "frozen list column")
	}
	op.apply = (*rowWriter).prependElements
	return nil
}

func (p planner) prepareCollectionChange(op *operation, r term.Receiver, a cql.Assignment) (err error) {
	ofMap := "Value for a map addition has to be a map, but was: '%s'"
	switch {
	case r.Type.Frozen:
		return invalidOperation(a, "frozen collection column")
	case a.Kind == cql.Add:
		op.apply = (*rowWriter).addElements
	case r.Type.Kind == types.KindList:
		op.apply, op.reads = (*rowWriter).removeValues, true
	default:
		op.apply, op.keys = (*rowWriter).removeKeys, r.Type
		if r.Type.Kind == types.KindMap {
			op.keys = types.Set(r.Type.Key).Freeze()
			r = r.As(r.Name, op.keys)
			ofMap = "Value for a map substraction has to be a set, but was: '%s'"
		}
	}
	if op.value, err = p.scope.Prepare(a.Value, r); err != nil && op.column.Type.Kind == types.KindMap {
		return cqlerr.Invalidf(ofMap, a.Value)
	}
	return err
}

// prepareArithmetic plans c = c + v and c = c - v. Only a counter, or a conditional statement, which
// reads the row anyway, can do that.
func (p planner) prepareArithmetic(op *operation, r term.Receiver, a cql.Assignment) (err error) {
	switch typ := r.Type; {
	case typ == types.Counter && a.Kind == cql.Add:
		op.apply = (*rowWriter).increment
	case typ == types.Counter:
		op.apply = (*rowWriter).decrement
	case a.Kind == cql.Add && (typ.Kind == types.KindTuple || typ.Kind == types.KindUser):
		return invalidOperation(a, "tuple column")
	case a.Kind == cql.Subtract || !p.isConditional():
		return invalidOperation(a, "non counter column")
	case !typ.IsNumber() && !typ.IsString():
		return invalidOperation(a, "non-numeric and non-text type")
	default:
		op.apply, op.reads = (*rowWriter).addToValue, true
		args := []function.Argument{typedArgument{typ}, typedArgument{typ}}
		if op.sum, err = function.Resolve(function.Call{Name: function.Add, Args: args, Receiver: typ}); err != nil {
			return err
		}
	}
	op.value, err = p.scope.Prepare(a.Value, r)
	return err
}

// typedArgument is any value of a type.
type typedArgument struct{ typ *types.Type }

func (a typedArgument) Type() *types.Type { return a.typ }

func (a typedArgument) String() string { return a.typ.String() }

func (a typedArgument) TestAssignment(r function.Receiver) types.Assignment {
	return a.typ.TestAssignment(r.Type)
}

// prepareDeletion chooses the operation that an item of DELETE means for a column's type.
func (p planner) prepareDeletion(c *schema.Column, target cql.Target) (op operation, err error) {
	op = operation{column: c, apply: (*rowWriter).deleteColumn, value: term.Constant{}}
	switch typ := c.Type; {
	case target.Key != nil && !typ.IsCollection():
		err = cqlerr.Invalidf("Invalid deletion operation for non collection column %s", c)
	case target.Key != nil && typ.Frozen:
		err = cqlerr.Invalidf("Invalid deletion operation for frozen collection column %s", c)
	case target.Key != nil:
		op.apply = (*rowWriter).setByKey
		if typ.Kind == types.KindList {
			op.apply, op.reads = (*rowWriter).deleteByIndex, true
		}
		op.key, err = p.scope.Prepare(target.Key, elementReceiver(term.ColumnReceiver(p.table.Schema, c)))
	case target.Field != "" && typ.Kind != types.KindUser:
		err = cqlerr.Invalidf("Invalid field deletion operation for non-UDT column %s", c)
	case target.Field != "" && typ.Frozen:
		err = cqlerr.Invalidf("Frozen UDT column %s does not support field deletions", c)
	case target.Field != "":
		op.apply = (*rowWriter).setField
		op.field, err = findField(c, target.Field)
	}
	return op, err
}
