package selection

import (
	"fmt"
	"strings"

	"github.com/ebbdb/ebb/internal/cql"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/function"
	"github.com/ebbdb/ebb/internal/schema"
	"github.com/ebbdb/ebb/internal/types"
)

// expression is a cql.Selectable with its names resolved. It is a function.Argument.
type expression struct {
	syntax cql.Selectable
	// operands are the expressions directly inside. For a map they are keys and values in turn.
	operands []*expression

	column   *schema.Column     // SelectColumn; nil for the name of a field in a SelectMap
	term     function.Argument  // SelectTerm
	function *function.Function // SelectCall, and SelectCast once compiled, unless it changes nothing
	marker   *rowMarker         // SelectCall, in place of function
	target   *types.Type        // SelectCast and SelectTypeHint
}

func (p *Planner) resolve(syntax cql.Selectable) (e *expression, err error) {
	e = &expression{syntax: syntax}
	switch s := syntax.(type) {
	case *cql.SelectColumn:
		e.column, err = p.Table.LookupColumn(s.Name)
	case *cql.SelectTerm:
		e.term = p.Scope.Argument(s.Term, p.receiver(termName, nil))
	case *cql.SelectCall:
		err = p.resolveCall(e, s)
	case *cql.SelectCast:
		err = p.resolveTyped(e, s.Of, s.Type)
	case *cql.SelectTypeHint:
		e.syntax = &cql.SelectTypeHint{Type: p.qualify(s.Type), Of: s.Of}
		err = p.resolveTyped(e, s.Of, s.Type)
	case *cql.SelectMap:
		err = p.resolveEntries(e, s.Entries)
	case *cql.SelectMetadata:
		err = p.resolveOperands(e, s.Of)
	case *cql.SelectField:
		err = p.resolveOperands(e, s.Of)
	case *cql.SelectElement:
		err = p.resolveOperands(e, s.Of)
	case *cql.SelectSlice:
		err = p.resolveOperands(e, s.Of)
	case *cql.SelectTuple:
		err = p.resolveOperands(e, s.Elements...)
	case *cql.SelectList:
		err = p.resolveOperands(e, s.Elements...)
	case *cql.SelectSet:
		err = p.resolveOperands(e, s.Elements...)
	}
	return e, err
}

func (p *Planner) resolveOperands(e *expression, operands ...cql.Selectable) error {
	for _, syntax := range operands {
		operand, err := p.resolve(syntax)
		if err != nil {
			return err
		}
		e.operands = append(e.operands, operand)
	}
	return nil
}

func (p *Planner) resolveTyped(e *expression, operand cql.Selectable, spelled *cql.Type) error {
	if err := p.resolveOperands(e, operand); err != nil {
		return err
	}
	typ, err := p.Catalog.Type(p.Table.Keyspace, spelled)
	if err != nil {
		return err
	}
	e.target = typ.Freeze()
	return nil
}

// qualify returns the type with a keyspace on each user type, as it is in the name of a result.
func (p *Planner) qualify(spelled *cql.Type) *cql.Type {
	qualified := *spelled
	if qualified.Kind == cql.UserType && qualified.Name.Keyspace == "" {
		qualified.Name.Keyspace = p.Table.Keyspace
	}
	qualified.Args = nil
	for _, arg := range spelled.Args {
		qualified.Args = append(qualified.Args, p.qualify(arg))
	}
	return &qualified
}

// resolveEntries leaves a key that is a bare name unresolved: whether it is a column or a field
// depends on the type that the whole is given.
func (p *Planner) resolveEntries(e *expression, entries []cql.SelectEntry) error {
	for _, entry := range entries {
		if name, ok := entry.Key.(*cql.SelectColumn); ok {
			e.operands = append(e.operands, &expression{syntax: name, column: p.Table.Column(name.Name)})
		} else if err := p.resolveOperands(e, entry.Key); err != nil {
			return err
		}
		if err := p.resolveOperands(e, entry.Value); err != nil {
			return err
		}
	}
	return nil
}

func (p *Planner) resolveCall(e *expression, call *cql.SelectCall) (err error) {
	if found, err := p.markerCall(e, call); found {
		return err
	}
	name, args := call.Function, call.Args
	if countsRows(call) {
		name, args = cql.Name{Name: function.CountRows}, nil
	}
	if err := p.resolveOperands(e, args...); err != nil {
		return err
	}
	if e.function, err = p.resolveFunction(name, e.operands); err == nil && e.function == nil {
		return cqlerr.Invalidf("Unknown function '%s'", call.Function)
	}
	return err
}

// countsRows reports whether the call is the count of a constant, which stands for count(*).
func countsRows(call *cql.SelectCall) bool {
	if name := call.Function; name.Name != "count" || name.Keyspace != "" && name.Keyspace != "system" || len(call.Args) != 1 {
		return false
	}
	arg, ok := call.Args[0].(*cql.SelectTerm)
	if ok {
		_, ok = arg.Term.(*cql.Constant)
	}
	return ok
}

func (p *Planner) resolveFunction(name cql.Name, operands []*expression) (*function.Function, error) {
	call := function.Call{Keyspace: name.Keyspace, Name: name.Name}
	for _, operand := range operands {
		call.Args = append(call.Args, operand)
	}
	for _, c := range p.Table.PartitionKey {
		call.PartitionKey = append(call.PartitionKey, c.Type)
	}
	return function.Resolve(call)
}

// all yields e and every expression inside it.
func (e *expression) all(yield func(*expression) bool) { e.walk(yield) }

func (e *expression) walk(yield func(*expression) bool) bool {
	if !yield(e) {
		return false
	}
	for _, operand := range e.operands {
		if !operand.walk(yield) {
			return false
		}
	}
	return true
}

// aggregate returns the first aggregate function that e is or holds a call of, or nil.
func (e *expression) aggregate() *function.Function {
	for inner := range e.all {
		if inner.function != nil && inner.function.IsAggregate() {
			return inner.function
		}
	}
	return nil
}

// String returns the expression as Cassandra writes it in messages and as the name of a column.
func (e *expression) String() string {
	texts := make([]string, len(e.operands))
	for i, operand := range e.operands {
		texts[i] = operand.String()
	}
	if e.function != nil {
		return e.function.ColumnName(texts)
	}
	switch s := e.syntax.(type) {
	case *cql.SelectCast:
		return fmt.Sprintf("cast(%s as %s)", texts[0], e.target)
	case *cql.SelectTypeHint:
		return fmt.Sprintf("(%s)%s", s.Type, texts[0])
	case *cql.SelectField:
		return texts[0] + "." + s.Field
	case *cql.SelectElement:
		return (&cql.SelectElement{Of: &cql.SelectColumn{Name: texts[0]}, Key: s.Key}).String()
	case *cql.SelectSlice:
		return (&cql.SelectSlice{Of: &cql.SelectColumn{Name: texts[0]}, From: s.From, To: s.To}).String()
	case *cql.SelectTuple:
		return "(" + strings.Join(texts, ", ") + ")"
	case *cql.SelectList:
		return "[" + strings.Join(texts, ", ") + "]"
	case *cql.SelectSet:
		return "{" + strings.Join(texts, ", ") + "}"
	case *cql.SelectMap:
		entries := make([]string, len(s.Entries))
		for i := range entries {
			entries[i] = texts[2*i] + ": " + texts[2*i+1]
		}
		return "{" + strings.Join(entries, ", ") + "}"
	}
	return e.syntax.String()
}
