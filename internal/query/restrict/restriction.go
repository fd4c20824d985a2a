package restrict

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ebbdb/ebb/internal/cql"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/query/term"
	"github.com/ebbdb/ebb/internal/schema"
)

type restrictionKind uint8

const (
	equality    restrictionKind = iota // =
	membership                         // IN
	inequality                         // <, <=, >, >=
	containment                        // CONTAINS, CONTAINS KEY, map[key] =
)

// restriction is all that a clause says about one column, one tuple of columns, or the token.
type restriction struct {
	kind    restrictionKind
	left    cql.RelationKind
	columns []*schema.Column

	tuples       []tuple   // equality has one; a membership of tuples, those spelled out
	list         *list     // any other membership
	lower, upper *bound    // inequality; nil where open
	elements     []element // containment
}

// bound is one end of an inequality. It may cover fewer columns than the other end.
type bound struct {
	operator cql.Operator
	tuple    tuple
}

func (b *bound) inclusive() bool {
	return b.operator == cql.LessOrEqual || b.operator == cql.GreaterOrEqual
}

// element asks a collection for an element or key, or with cql.Equal for an entry.
type element struct {
	operator   cql.Operator
	key, value term.Term
}

func (x *restriction) first() *schema.Column { return x.columns[0] }

func (x *restriction) isMultiColumn() bool { return x.left == cql.MultiColumn }

func (x *restriction) enumerates() bool { return x.kind == equality || x.kind == membership }

// merge adds a second relation on the same columns.
func (x *restriction) merge(other *restriction) error {
	noun, shared := "Column", names(x.sharedColumns(other), " ,")
	if x.left == cql.Token {
		noun, shared = "Columns", names(x.columns, ", ")
	}
	switch {
	case x.kind == equality:
		return cqlerr.Invalidf("%s cannot be restricted by more than one relation if it includes an Equal", shared)
	case x.kind == membership:
		return cqlerr.Invalidf("%s cannot be restricted by more than one relation if it includes a IN", shared)
	case x.kind == containment && other.kind != containment:
		return cqlerr.Invalidf("Collection column %s can only be restricted by CONTAINS, CONTAINS KEY, or map-entry equality", shared)
	case x.kind == containment:
		x.elements = append(x.elements, other.elements...)
		return nil
	case other.kind != inequality:
		return cqlerr.Invalidf("%s \"%s\" cannot be restricted by both an equality and an inequality relation", noun, shared)
	}
	return x.mergeBounds(other, shared)
}

func (x *restriction) mergeBounds(other *restriction, shared string) error {
	switch {
	case x.first() != other.first():
		return cqlerr.Invalidf("Column \"%s\" cannot be restricted by two inequalities not starting with the same column",
			x.sharedColumns(other)[0])
	case x.lower != nil && other.lower != nil:
		return cqlerr.Invalidf("More than one restriction was found for the start bound on %s", shared)
	case x.upper != nil && other.upper != nil:
		return cqlerr.Invalidf("More than one restriction was found for the end bound on %s", shared)
	}
	x.lower, x.upper = cmp.Or(x.lower, other.lower), cmp.Or(x.upper, other.upper)
	if other.isMultiColumn() {
		x.left = cql.MultiColumn
	}
	if len(other.columns) > len(x.columns) {
		x.columns = other.columns
	}
	return nil
}

func (x *restriction) sharedColumns(other *restriction) []*schema.Column {
	return slices.DeleteFunc(slices.Clone(x.columns), func(c *schema.Column) bool { return !slices.Contains(other.columns, c) })
}

// restrictionSet holds restrictions on distinct columns, by position in the key and then by name.
type restrictionSet []*restriction

func (s *restrictionSet) add(next *restriction) error {
	for _, column := range next.columns {
		if x := s.on(column); x != nil {
			if err := x.merge(next); err != nil {
				return err
			}
			return s.refuseOverlap(x)
		}
	}
	at, _ := slices.BinarySearchFunc(*s, next.first(), func(x *restriction, c *schema.Column) int {
		return cmp.Or(cmp.Compare(x.first().Position, c.Position), strings.Compare(x.first().Name, c.Name))
	})
	*s = slices.Insert(*s, at, next)
	return nil
}

// refuseOverlap checks a restriction that a merge may have widened over the columns of another.
func (s restrictionSet) refuseOverlap(widened *restriction) error {
	for _, x := range s {
		if x != widened && slices.Contains(widened.columns, x.first()) {
			return x.merge(widened)
		}
	}
	return nil
}

// on returns the restriction on a column, or nil.
func (s restrictionSet) on(column *schema.Column) *restriction {
	for _, x := range s {
		if slices.Contains(x.columns, column) {
			return x
		}
	}
	return nil
}

func (s restrictionSet) has(kind restrictionKind) bool {
	return slices.ContainsFunc(s, func(x *restriction) bool { return x.kind == kind })
}

func (s restrictionSet) columns() []*schema.Column {
	var columns []*schema.Column
	for _, x := range s {
		columns = append(columns, x.columns...)
	}
	return columns
}

// missing returns the columns of a key that are not restricted.
func (s restrictionSet) missing(key []*schema.Column) []*schema.Column {
	return slices.DeleteFunc(slices.Clone(key), func(c *schema.Column) bool { return s.on(c) != nil })
}

// enumerates reports that the set, which is on the columns of key, lists the values of them all.
func (s restrictionSet) enumerates(key []*schema.Column) bool {
	width := 0
	for _, x := range s {
		if !x.enumerates() {
			return false
		}
		width += len(x.columns)
	}
	return width == len(key)
}

// splitClustering returns the clustering restrictions that slices can express: = and IN on the
// leading columns, and an inequality on the next. leftOver reports that there are others.
func (s restrictionSet) splitClustering() (prefix restrictionSet, slice *restriction, leftOver bool) {
	position := 0
	for i, x := range s {
		switch {
		case x.kind == containment || x.first().Position != position:
			return s[:i], nil, true
		case x.kind == inequality:
			return s[:i], x, i+1 < len(s)
		}
		position += len(x.columns)
	}
	return s, nil, false
}

func names(columns []*schema.Column, separator string) string {
	all := make([]string, len(columns))
	for i, column := range columns {
		all[i] = column.Name
	}
	return strings.Join(all, separator)
}
