package term

import (
	"slices"

	"github.com/ebbdb/ebb/internal/cql"
	"github.com/ebbdb/ebb/internal/types"
)

// Test says how well a term fits a receiver. A term that fits may still fail to prepare.
func (s *Scope) Test(t cql.Term, r Receiver) types.Assignment {
	switch t := t.(type) {
	case *cql.Constant:
		return testConstant(t, r.Type)
	case *cql.Null:
		return weakIf(r.Type != types.Counter)
	case *cql.ListLiteral:
		if r.Type.Kind != types.KindList && (r.Type.Kind != types.KindVector || r.Type.Dimension != len(t.Elements)) {
			return types.NotAssignable
		}
		return s.testAll(t.Elements, r.Value())
	case *cql.SetLiteral:
		if r.Type.Kind != types.KindSet {
			return weakIf(r.Type.Kind == types.KindMap && len(t.Elements) == 0)
		}
		return s.testAll(t.Elements, r.Value())
	case *cql.MapLiteral:
		if r.Type.Kind != types.KindMap {
			return types.NotAssignable
		}
		keys, values := splitEntries(t)
		return min(s.testAll(keys, r.Key()), s.testAll(values, r.Value()))
	case *cql.TupleLiteral:
		if isParenthesized(t, r) {
			return s.Test(t.Elements[0], r)
		}
		return weakIf(s.checkTuple(t, r) == nil)
	case *cql.UserTypeLiteral:
		return weakIf(s.checkUserType(t, r) == nil)
	case *cql.Call:
		return s.testCall(t, r)
	case *cql.TypeHint:
		if hinted := s.exactType(t, r); hinted != nil {
			return testType(hinted, r.Type)
		}
	}
	return types.WeaklyAssignable
}

func (s *Scope) testAll(terms []cql.Term, r Receiver) types.Assignment {
	if len(terms) == 0 {
		return types.WeaklyAssignable
	}
	fit := types.ExactMatch
	for _, t := range terms {
		fit = min(fit, s.Test(t, r))
	}
	return fit
}

func testType(t, receiver *types.Type) types.Assignment {
	if receiver.Equal(t) {
		return types.ExactMatch
	}
	return weakIf(receiver.IsValueCompatibleWith(t))
}

func weakIf(fits bool) types.Assignment {
	if fits {
		return types.WeaklyAssignable
	}
	return types.NotAssignable
}

func splitEntries(m *cql.MapLiteral) (keys, values []cql.Term) {
	for _, entry := range m.Entries {
		keys, values = append(keys, entry.Key), append(values, entry.Value)
	}
	return keys, values
}

// exactType returns the type that a term has whatever receives it, or nil. The receiver names only
// the table.
func (s *Scope) exactType(t cql.Term, r Receiver) *types.Type {
	switch t := t.(type) {
	case *cql.TypeHint:
		hinted, _ := s.env.Catalog.Type(s.keyspace, t.Type) // Prepare reports an unknown type
		return hinted
	case *cql.Call:
		if f, _ := s.resolve(t, r.As(r.Name, nil)); f != nil {
			return f.Result
		}
	case *cql.TupleLiteral:
		fields := make([]*types.Type, len(t.Elements))
		for i, element := range t.Elements {
			if fields[i] = s.exactType(element, r); fields[i] == nil {
				return nil
			}
		}
		return types.Tuple(fields...)
	}
	return nil
}

// suggestedType returns the type that a term has or suggests by itself, or nil.
func (s *Scope) suggestedType(t cql.Term, r Receiver) *types.Type {
	switch t := t.(type) {
	case *cql.Constant:
		return preferredType(t)
	case *cql.SetLiteral:
		if elem := s.commonType(t.Elements, r); elem != nil {
			return types.Set(elem).Freeze()
		}
	case *cql.MapLiteral:
		keys, values := splitEntries(t)
		if key, value := s.commonType(keys, r), s.commonType(values, r); key != nil && value != nil {
			return types.Map(key, value).Freeze()
		}
	}
	return s.exactType(t, r)
}

// commonType returns the one of the terms' suggested types that takes all the others, or nil.
func (s *Scope) commonType(terms []cql.Term, r Receiver) *types.Type {
	var suggested []*types.Type
	for _, t := range terms {
		if typ := s.suggestedType(t, r); typ != nil && !slices.ContainsFunc(suggested, typ.Equal) {
			suggested = append(suggested, typ)
		}
	}
	for _, candidate := range suggested {
		if !slices.ContainsFunc(suggested, func(t *types.Type) bool { return !t.TestAssignment(candidate).IsAssignable() }) {
			return candidate
		}
	}
	return nil
}
