package term

import (
	"slices"

	"github.com/ebbdb/ebb/internal/backend"
	"github.com/ebbdb/ebb/internal/cql"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/query/plan"
	"github.com/ebbdb/ebb/internal/types"
)

// literal is a collection, vector, tuple or user type that is spelled out.
type literal struct {
	typ      *types.Type
	elements Terms // of a map, keys and values in turn
}

func (t *literal) Bind(c *plan.Call) (backend.Value, error) {
	defer pop(c, len(c.Stack))
	elements, unset, err := t.elements.push(c)
	if err == nil {
		err = t.check(elements, unset)
	}
	if err != nil {
		return backend.Value{}, err
	}
	return backend.Value{Bytes: c.Arena.Keep(t.typ.Pack(c.Arena.Buffer(), elements))}, nil
}

// check refuses the nulls and the unset elements that the type cannot hold.
func (t *literal) check(elements [][]byte, unset int) error {
	switch typ := t.typ; {
	case typ.IsCollection():
		if slices.ContainsFunc(elements, func(v []byte) bool { return v == nil }) {
			return cqlerr.Invalidf("null is not supported inside collections")
		}
	case typ.Kind == types.KindVector:
		if slices.ContainsFunc(elements, func(v []byte) bool { return v == nil || len(v) == 0 && typ.Elem.EmptyIsMeaningless() }) {
			return cqlerr.Invalidf("null is not supported inside vectors")
		}
	case unset < 0 || typ.IsMultiCell():
	case typ.Kind == types.KindTuple:
		return cqlerr.Invalidf("Invalid unset value for tuple field number %d", unset)
	default:
		return cqlerr.Invalidf("Invalid unset value for field '%s' of user defined type %s", typ.FieldNames[unset], typ.Name)
	}
	return nil
}

// prepareLiteral prepares elements that have been tested against their receivers.
func (s *Scope) prepareLiteral(elements []cql.Term, r Receiver, receiver func(int) Receiver) (Term, error) {
	markers := s.markers
	terms, err := s.prepareEach(elements, receiver)
	switch {
	case err != nil:
		return nil, err
	case r.Type.IsCollection() && s.markers > markers:
		return nil, cqlerr.Invalidf("Invalid %s literal for %s: bind variables are not supported inside collection literals", r.Type.Kind, r.Name)
	case terms.areConstant():
		return fold(&literal{r.Type, terms})
	}
	return &literal{r.Type, terms}, nil
}

// prepareElements prepares a list, set, map or vector. The elements of a map are its keys and values in turn.
func (s *Scope) prepareElements(elements []cql.Term, r Receiver) (Term, error) {
	receivers, roles := []Receiver{r.Value()}, []string{"value"}
	if r.Type.Kind == types.KindMap {
		receivers, roles = []Receiver{r.Key(), r.Value()}, []string{"key", "value"}
	}
	receiver := func(i int) Receiver { return receivers[i%len(receivers)] }
	for i, element := range elements {
		if err := checkBrackets(element, receiver(i).Type); err != nil {
			return nil, err
		}
		if !s.Test(element, receiver(i)).IsAssignable() {
			return nil, cqlerr.Invalidf("Invalid %s literal for %s: %s %s is not of type %s",
				r.Type.Kind, r.Name, roles[i%len(roles)], element, receiver(i).Type)
		}
	}
	return s.prepareLiteral(elements, r, receiver)
}

// checkBrackets refuses [...] for any type but the two that are written so.
func checkBrackets(t cql.Term, typ *types.Type) error {
	if _, ok := t.(*cql.ListLiteral); ok && typ.Kind != types.KindList && typ.Kind != types.KindVector {
		return cqlerr.Invalidf("Unexpected receiver type '%s'; only list and vector are expected", typ)
	}
	return nil
}

func wrongLiteral(kind string, r Receiver) error {
	return cqlerr.Invalidf("Invalid %s literal for %s of type %s", kind, r.Name, r.Type)
}

func (s *Scope) prepareBrackets(t *cql.ListLiteral, r Receiver) (Term, error) {
	if err := checkBrackets(t, r.Type); err != nil {
		return nil, err
	}
	if r.Type.Kind == types.KindVector && len(t.Elements) != r.Type.Dimension {
		return nil, cqlerr.Invalidf("Invalid vector literal for %s of type %s; expected %d elements, but given %d",
			r.Name, r.Type, r.Type.Dimension, len(t.Elements))
	}
	return s.prepareElements(t.Elements, r)
}

func (s *Scope) prepareSet(t *cql.SetLiteral, r Receiver) (Term, error) {
	if emptyMap := r.Type.Kind == types.KindMap && len(t.Elements) == 0; r.Type.Kind != types.KindSet && !emptyMap {
		return nil, wrongLiteral("set", r)
	}
	return s.prepareElements(t.Elements, r)
}

func (s *Scope) prepareMap(t *cql.MapLiteral, r Receiver) (Term, error) {
	if r.Type.Kind != types.KindMap {
		return nil, wrongLiteral("map", r)
	}
	elements := make([]cql.Term, 0, 2*len(t.Entries))
	for _, entry := range t.Entries {
		elements = append(elements, entry.Key, entry.Value)
	}
	return s.prepareElements(elements, r)
}

// isParenthesized reports whether what parsed as a tuple is just a term in parentheses.
func isParenthesized(t *cql.TupleLiteral, r Receiver) bool {
	return len(t.Elements) == 1 && r.Type.Fields == nil
}

func (s *Scope) prepareTuple(t *cql.TupleLiteral, r Receiver) (Term, error) {
	if isParenthesized(t, r) {
		return s.Prepare(t.Elements[0], r)
	}
	if err := s.checkTuple(t, r); err != nil {
		return nil, err
	}
	return s.prepareLiteral(t.Elements, r, r.Field)
}

// checkTuple lets a tuple stand for a user type too, as Cassandra does.
func (s *Scope) checkTuple(t *cql.TupleLiteral, r Receiver) error {
	if r.Type.Fields == nil {
		return wrongLiteral("tuple type", r)
	}
	for i, element := range t.Elements {
		if i == len(r.Type.Fields) {
			return cqlerr.Invalidf("Invalid tuple literal for %s: too many elements. Type %s expects %d but got %d",
				r.Name, r.Type, len(r.Type.Fields), len(t.Elements))
		}
		if err := checkBrackets(element, r.Type.Fields[i]); err != nil {
			return err
		}
		if !s.Test(element, r.Field(i)).IsAssignable() {
			return cqlerr.Invalidf("Invalid tuple literal for %s: component %d is not of type %s", r.Name, i, r.Type.Fields[i])
		}
	}
	return nil
}

func (s *Scope) prepareUserType(t *cql.UserTypeLiteral, r Receiver) (Term, error) {
	if err := s.checkUserType(t, r); err != nil {
		return nil, err
	}
	prepared, err := s.prepareLiteral(declaredFields(t, r.Type), r, r.Field)
	if err != nil {
		return nil, err
	}
	for _, field := range t.Fields {
		if r.Type.FieldIndex(field.Name) < 0 {
			return nil, cqlerr.Invalidf("Unknown field '%s' in value of user defined type %s", field.Name, r.Type.Name)
		}
	}
	return prepared, nil
}

func (s *Scope) checkUserType(t *cql.UserTypeLiteral, r Receiver) error {
	if r.Type.Kind != types.KindUser {
		return wrongLiteral("user type", r)
	}
	for i, value := range declaredFields(t, r.Type) {
		if err := checkBrackets(value, r.Type.Fields[i]); err != nil {
			return err
		}
		if !s.Test(value, r.Field(i)).IsAssignable() {
			return cqlerr.Invalidf("Invalid user type literal for %s: field %s is not of type %s", r.Name, r.Type.FieldNames[i], r.Type.Fields[i])
		}
	}
	return nil
}

// declaredFields returns a term for each field of the type: null where the literal has none.
func declaredFields(t *cql.UserTypeLiteral, typ *types.Type) []cql.Term {
	values := slices.Repeat([]cql.Term{&cql.Null{}}, len(typ.Fields))
	for _, field := range t.Fields {
		if i := typ.FieldIndex(field.Name); i >= 0 {
			values[i] = field.Value
		}
	}
	return values
}
