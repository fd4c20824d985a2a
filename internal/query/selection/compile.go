package selection

import (
	"slices"

	"github.com/ebbdb/ebb/internal/cql"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/function"
	"github.com/ebbdb/ebb/internal/query/term"
	"github.com/ebbdb/ebb/internal/types"
)

// termName is the name of an anonymous bind marker in a SELECT clause.
const termName = "[selection]"

// compiler turns expressions into the selectors of one Selection.
type compiler struct {
	*Planner
	selection *Selection
	// perGroup is set where a value is wanted for each group, and so not inside an aggregate.
	perGroup bool
}

// compiled is a selector and the type of its values.
type compiled struct {
	selector selector
	typ      *types.Type
}

// compile gives e the expected type, which may be nil, unless it has one of its own.
func (c *compiler) compile(e *expression, expected *types.Type) (compiled, error) {
	if s, ok := e.syntax.(*cql.SelectTerm); ok {
		return c.term(e, s.Term, expected)
	}
	if c.perGroup && e.aggregate() == nil {
		return c.firstOfGroup(e, expected)
	}
	switch s := e.syntax.(type) {
	case *cql.SelectColumn:
		column, err := c.Table.LookupColumn(s.Name)
		if err != nil {
			return compiled{}, err
		}
		return compiled{wholeColumn{column}, column.Type}, nil
	case *cql.SelectCall:
		return c.call(e)
	case *cql.SelectCast:
		return c.cast(e, s.Type)
	case *cql.SelectTypeHint:
		return c.typeHint(e)
	case *cql.SelectMetadata:
		return c.metadata(e, s.Kind)
	case *cql.SelectField:
		return c.field(e.operands[0], s.Field)
	case *cql.SelectElement:
		return c.element(e.operands[0], s.Key)
	case *cql.SelectSlice:
		return c.slice(e.operands[0], s.From, s.To)
	default:
		return c.literal(e, expected)
	}
}

// perRow returns the compiler of what is evaluated for each row of a group.
func (c *compiler) perRow() *compiler { return &compiler{Planner: c.Planner, selection: c.selection} }

func (c *compiler) firstOfGroup(e *expression, expected *types.Type) (compiled, error) {
	of, err := c.perRow().compile(e, expected)
	if err != nil || isConstant(of.selector) {
		return of, err
	}
	return compiled{c.addFold(fold{argument: of.selector}), of.typ}, nil
}

func (c *compiler) addFold(f fold) folded {
	c.selection.folds = append(c.selection.folds, f)
	return folded(len(c.selection.folds) - 1)
}

func (c *compiler) addConstant(s selector) constant {
	c.selection.constants = append(c.selection.constants, s)
	return constant(len(c.selection.constants) - 1)
}

// constantIf makes s a constant if all its operands are, so that it has a value, or fails, even with no rows.
func (c *compiler) constantIf(s selector, operands ...selector) selector {
	if slices.ContainsFunc(operands, isVariable) {
		return s
	}
	return c.addConstant(s)
}

func (c *compiler) term(e *expression, syntax cql.Term, expected *types.Type) (compiled, error) {
	if expected == nil {
		return compiled{}, cannotInfer(e)
	}
	prepared, err := c.Scope.Prepare(syntax, c.receiver(termName, expected))
	if err != nil {
		return compiled{}, err
	}
	return compiled{c.addConstant(&bound{term: prepared, unset: []byte{}}), expected}, nil
}

func (p *Planner) receiver(name string, typ *types.Type) term.Receiver {
	return term.NewReceiver(p.Table.Keyspace, p.Table.Name, name, typ)
}

func cannotInfer(e *expression) error {
	return cqlerr.Invalidf("Cannot infer type for term %s in selection clause (try using a cast to force a type)", e)
}

func (c *compiler) call(e *expression) (compiled, error) {
	if e.marker != nil {
		return compiled{e.marker, e.marker.typ}, nil
	}
	f, inner := e.function, c
	if f.IsAggregate() {
		inner = c.perRow()
	}
	args := make([]selector, len(e.operands))
	for i, operand := range e.operands {
		arg, err := inner.compile(operand, f.Params[i])
		if err != nil {
			return compiled{}, err
		}
		args[i] = arg.selector
	}
	if f.IsAggregate() && len(args) > 0 && e.operands[0].aggregate() != nil {
		return compiled{}, cqlerr.Invalidf("aggregate functions cannot be used as arguments of aggregate functions")
	}
	return c.apply(f, args), nil
}

// apply returns the selector of a call. A pure function of constants is a constant.
func (c *compiler) apply(f *function.Function, args []selector) compiled {
	for _, arg := range args {
		if k, ok := arg.(constant); ok {
			if b, ok := c.selection.constants[k].(*bound); ok {
				b.ifUnset = cqlerr.Invalidf("Invalid unset value for argument in call to function %s", f.Name)
			}
		}
	}
	if !f.IsAggregate() && slices.ContainsFunc(args, isVariable) {
		c.selection.CallsFunctions = true
	}
	switch {
	case f.IsAggregate() && len(args) == 0:
		return compiled{c.addFold(fold{function: f}), f.Result}
	case f.IsAggregate():
		return compiled{c.addFold(fold{function: f, argument: args[0]}), f.Result}
	case f.Pure:
		return compiled{c.constantIf(&scalarCall{f, args}, args...), f.Result}
	}
	return compiled{&scalarCall{f, args}, f.Result}
}

func (c *compiler) cast(e *expression, to *cql.Type) (compiled, error) {
	operand := e.operands[0]
	of, err := c.compile(operand, nil)
	if err != nil {
		return compiled{}, err
	}
	if of.typ.Equal(e.target) {
		// Such a cast leaves no trace in the name of the result, unless its column is descending.
		if operand.column == nil || !operand.column.Descending {
			*e = *operand
		}
		return of, nil
	}
	// Cassandra has a cast to text, but none to its synonym.
	if to.Name.Name != "varchar" {
		e.function, err = c.resolveFunction(cql.Name{Keyspace: "system", Name: function.CastName(e.target)}, e.operands)
		if err != nil {
			return compiled{}, err
		}
	}
	if e.function == nil {
		return compiled{}, cqlerr.Invalidf("%s cannot be cast to %s", operand.root(), to)
	}
	return c.apply(e.function, []selector{of.selector}), nil
}

func (c *compiler) typeHint(e *expression) (compiled, error) {
	operand := e.operands[0]
	if err := c.checkKeys(operand, e.target); err != nil {
		return compiled{}, err
	}
	if !operand.TestAssignment(function.Receiver{Name: e.String(), Type: e.target}).IsAssignable() {
		return compiled{}, cqlerr.Invalidf("Cannot assign value %s to %[1]s of type %s", e, e.target)
	}
	of, err := c.compile(operand, e.target)
	return compiled{of.selector, e.target}, err
}
