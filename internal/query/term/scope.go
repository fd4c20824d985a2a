package term

import (
	"fmt"
	"strings"

	"github.com/ebbdb/ebb/internal/backend"
	"github.com/ebbdb/ebb/internal/cql"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/query/plan"
	"github.com/ebbdb/ebb/internal/schema"
	"github.com/ebbdb/ebb/internal/types"
)

// Scope prepares the terms of one statement, and collects their bind markers.
type Scope struct {
	env       *plan.Env
	keyspace  string
	variables *[]Receiver // by marker index; shared among the statements of a batch
	markers   int         // how many this scope has prepared
	resolved  map[callSite]resolution
}

// NewScope returns the scope of a statement on a table in the keyspace.
func NewScope(env *plan.Env, keyspace string) *Scope {
	return &Scope{env: env, keyspace: keyspace, variables: new([]Receiver)}
}

// In returns the scope of another statement of the same batch.
func (s *Scope) In(keyspace string) *Scope {
	return &Scope{env: s.env, keyspace: keyspace, variables: s.variables}
}

// Signature describes the markers prepared so far. The table is the statement's, or nil if it has
// none or several.
func (s *Scope) Signature(t *schema.Table) *backend.Signature {
	signature := &backend.Signature{Variables: make([]backend.Column, len(*s.variables))}
	for i, r := range *s.variables {
		signature.Variables[i] = r.Column
	}
	if t != nil {
		signature.PartitionKey = s.partitionKeyVariables(t)
	}
	return signature
}

func (s *Scope) partitionKeyVariables(t *schema.Table) []uint16 {
	indexes := make([]uint16, len(t.PartitionKey))
	for position, c := range t.PartitionKey {
		found := false
		for i, r := range *s.variables {
			if r.column == c {
				indexes[position], found = uint16(i), true
			}
		}
		if !found {
			return nil
		}
	}
	return indexes
}

// Prepare checks that a term can be assigned to the receiver. What it returns is a Constant if its
// value is known already.
func (s *Scope) Prepare(t cql.Term, r Receiver) (Term, error) {
	switch t := t.(type) {
	case prepared:
		return t.value, nil
	case *cql.Constant:
		if r.Type == types.Timestamp && strings.EqualFold(t.Text, "now") {
			return s.prepareCall(&cql.Call{Function: cql.Name{Name: "current_timestamp"}}, r)
		}
		return prepareConstant(t, r)
	case *cql.Null:
		if r.Type == types.Counter {
			return nil, cqlerr.Invalidf("Invalid null value for counter increment/decrement")
		}
		return Constant{}, nil
	case *cql.Marker:
		return s.prepareMarker(t, r), nil
	case *cql.ListLiteral:
		return s.prepareBrackets(t, r)
	case *cql.SetLiteral:
		return s.prepareSet(t, r)
	case *cql.MapLiteral:
		return s.prepareMap(t, r)
	case *cql.TupleLiteral:
		return s.prepareTuple(t, r)
	case *cql.UserTypeLiteral:
		return s.prepareUserType(t, r)
	case *cql.Call:
		return s.prepareCall(t, r)
	case *cql.TypeHint:
		return s.prepareHint(t, r)
	}
	return nil, fmt.Errorf("unknown kind of term %T", t)
}

// Spelled returns syntax that prepares to a given term, for values that a statement implies.
func Spelled(value Term) cql.Term { return prepared{&cql.Marker{}, value} }

type prepared struct {
	cql.Term
	value Term
}

func (s *Scope) prepareHint(t *cql.TypeHint, r Receiver) (Term, error) {
	hinted, err := s.env.Catalog.Type(s.keyspace, t.Type)
	if err != nil {
		return nil, err
	}
	if err := checkBrackets(t.Term, hinted); err != nil {
		return nil, err
	}
	if !s.Test(t.Term, r.As(r.Name, hinted)).IsAssignable() {
		return nil, cqlerr.Invalidf("Cannot cast value %s to type %s", t.Term, t.Type)
	}
	if !s.Test(t, r).IsAssignable() {
		return nil, cqlerr.Invalidf("Cannot assign value %s to %s of type %s", t, r.Name, r.Type)
	}
	return s.Prepare(t.Term, r)
}

// marker is the value bound to a variable.
type marker struct {
	index int
	typ   *types.Type
}

func (s *Scope) prepareMarker(m *cql.Marker, r Receiver) *marker {
	if missing := m.Index + 1 - len(*s.variables); missing > 0 {
		*s.variables = append(*s.variables, make([]Receiver, missing)...)
	}
	if m.Name != "" {
		r.Name = m.Name
	}
	(*s.variables)[m.Index] = r
	s.markers++
	return &marker{index: m.Index, typ: r.Type}
}

func (m *marker) Bind(c *plan.Call) (v backend.Value, err error) {
	if v = c.Values[m.index]; v.Unset {
		return backend.Value{Unset: true}, nil
	}
	v.Bytes, err = m.typ.Normalize(v.Bytes)
	return v, err
}
