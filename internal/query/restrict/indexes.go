package restrict

import (
	"slices"

	"github.com/ebbdb/ebb/internal/cql"
	"github.com/ebbdb/ebb/internal/schema"
	"github.com/ebbdb/ebb/internal/types"
)

// ServesRanges reports whether an index can look up <, <=, > and >=.
func ServesRanges(index *schema.Index) bool {
	t := index.Column.Type
	return index.IsSAI() && t.IsNative() && !t.IsString() && t.Kind != types.KindBoolean && t.Kind != types.KindUUID
}

// serves reports whether an index can look up an operator on a column. On an unfrozen map,
// cql.Equal stands for map[key] = value.
func serves(index *schema.Index, column *schema.Column, operator cql.Operator) bool {
	switch {
	case index.Column.ID != column.ID:
		return false
	case index.Target == schema.TargetValues:
		return operator == cql.Contains
	case index.Target == schema.TargetKeys:
		return operator == cql.ContainsKey
	}
	return operator == cql.Equal || operator.IsSlice() && ServesRanges(index)
}

type indexSet []*schema.Index

// find returns an index that can look up an operator on a column, or nil. Like Cassandra, it
// prefers a legacy index.
func (s indexSet) find(column *schema.Column, operator cql.Operator) *schema.Index {
	var found *schema.Index
	for _, index := range s {
		if serves(index, column, operator) && (found == nil || found.IsSAI()) {
			found = index
		}
	}
	return found
}

// serveColumn reports whether an index can look up some of what x says about one of its columns.
func (s indexSet) serveColumn(x *restriction, column *schema.Column) bool {
	switch x.kind {
	case equality:
		return s.find(column, cql.Equal) != nil
	case inequality:
		return s.find(column, cql.Less) != nil
	default:
		return slices.ContainsFunc(x.elements, func(e element) bool { return s.find(column, e.operator) != nil })
	}
}

func (s indexSet) serve(x *restriction) bool {
	return slices.ContainsFunc(x.columns, func(column *schema.Column) bool { return s.serveColumn(x, column) })
}

func (s indexSet) serveAny(set restrictionSet) bool { return slices.ContainsFunc(set, s.serve) }

// settle reports whether Cassandra would answer the restrictions from indexes with no filtering.
// It can use one legacy index for one value, or all storage-attached indexes together.
func (s indexSet) settle(set restrictionSet) bool {
	var attached indexSet
	for _, index := range s {
		if index.IsSAI() {
			attached = append(attached, index)
		} else if len(set[0].elements) <= 1 && (indexSet{index}).serveEveryColumn(set) {
			return true
		}
	}
	return attached.serveEveryColumn(set)
}

func (s indexSet) serveEveryColumn(set restrictionSet) bool {
	for _, x := range set {
		for _, column := range x.columns {
			if !s.serveColumn(x, column) {
				return false
			}
		}
	}
	return true
}
