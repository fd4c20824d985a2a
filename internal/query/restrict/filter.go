package restrict

import (
	"slices"

	"github.com/ebbdb/ebb/internal/backend"
	"github.com/ebbdb/ebb/internal/cql"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/query/layout"
	"github.com/ebbdb/ebb/internal/query/plan"
	"github.com/ebbdb/ebb/internal/row"
	"github.com/ebbdb/ebb/internal/schema"
	"github.com/ebbdb/ebb/internal/types"
)

// Filter holds the comparisons that a row must pass, beyond lying in a slice. A nil Filter passes
// every row. It is for one goroutine.
type Filter struct {
	table       *schema.Table
	indexes     indexSet
	expressions []Expression
	choices     [][]byte // of every IN
	room        [512]byte
}

// Expression is one comparison of a column with a bound value.
type Expression struct {
	Column   *schema.Column
	Operator cql.Operator
	// Key is not nil for map[Key] = Value. Value has been through the Index's Analyzer.
	Key, Value []byte
	// Index can look up the rows that may pass. It may be nil.
	Index *schema.Index

	analyzer Analyzer
	choices  [][]byte // of IN, sorted
	path     []byte   // of the cell that decides, if one alone does
}

// Filter binds the comparisons that rows must pass. It returns nil if there are none.
func (r *Restrictions) Filter(c *plan.Call, s *Scratch) (*Filter, error) {
	if len(r.filtered) == 0 {
		return nil, nil //nolint:nilnil // A nil Filter is a valid one.
	}
	f := &s.filter
	f.table, f.indexes, f.expressions, f.choices = r.table, r.indexes, f.expressions[:0], f.choices[:0]
	for _, x := range r.filtered {
		var err error
		switch x.kind {
		case equality:
			err = s.filterEquality(c, x)
		case membership:
			err = s.filterMembership(c, x)
		case inequality:
			err = s.filterInequality(c, x)
		case containment:
			err = f.addElements(c, x)
		}
		if err != nil {
			return nil, err
		}
	}
	return f, nil
}

func (s *Scratch) filterEquality(c *plan.Call, x *restriction) (err error) {
	s.values, err = x.bindChoices(c, s.values[:0])
	for i := 0; i < len(s.values) && err == nil; i++ {
		err = s.filter.add(c, Expression{Column: x.columns[i], Operator: cql.Equal}, s.values[i])
	}
	return err
}

func (s *Scratch) filterMembership(c *plan.Call, x *restriction) (err error) {
	if len(x.columns) > 1 {
		return cqlerr.Invalidf("Multicolumn IN filters are not supported")
	}
	if s.values, err = x.bindChoices(c, s.values[:0]); err != nil {
		return err
	}
	f, start := &s.filter, len(s.filter.choices)
	for _, value := range s.values {
		if value.Bytes != nil {
			f.choices = append(f.choices, value.Bytes)
		}
	}
	choices := f.choices[start:]
	slices.SortFunc(choices, x.first().Type.Compare)
	f.expressions = append(f.expressions, Expression{Column: x.first(), Operator: cql.In, choices: choices})
	return nil
}

func (s *Scratch) filterInequality(c *plan.Call, x *restriction) (err error) {
	if x.isMultiColumn() {
		return cqlerr.Invalidf("Multi-column slice restrictions cannot be used for filtering.")
	}
	for _, b := range [...]*bound{x.lower, x.upper} {
		if b == nil {
			continue
		}
		if s.values, err = b.tuple.bind(c, s.values[:0]); err != nil {
			return err
		}
		if err := s.filter.add(c, Expression{Column: x.first(), Operator: b.operator}, s.values[0]); err != nil {
			return err
		}
	}
	return nil
}

func (f *Filter) addElements(c *plan.Call, x *restriction) error {
	for _, element := range x.elements {
		e := Expression{Column: x.first(), Operator: element.operator}
		if element.key != nil {
			key, err := element.key.Bind(c)
			if err == nil {
				err = checkOperand(key, "map key", e.Column)
			}
			if err != nil {
				return err
			}
			e.Key = key.Bytes
		}
		value, err := element.value.Bind(c)
		if err == nil {
			err = f.add(c, e, value)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (f *Filter) add(c *plan.Call, e Expression, value backend.Value) error {
	what := "value"
	if e.Key != nil {
		what = "map value"
	}
	if err := checkOperand(value, what, e.Column); err != nil {
		return err
	}
	if e.Index = f.indexes.find(e.Column, e.Operator); e.Index != nil {
		if !e.Index.IsSAI() && len(value.Bytes) > maxKeySize {
			return cqlerr.Invalidf("Index expression values may not be larger than 64K")
		}
		e.analyzer = AnalyzerOf(e.Index)
	}
	e.Value = e.analyzer.Apply(value.Bytes)
	switch t := e.Column.Type; {
	case e.Key != nil:
		e.path = c.Arena.Keep(layout.AppendPath(c.Arena.Buffer(), t, e.Key))
	case t.IsMultiCell() && e.asksForKey() && e.analyzer == 0:
		e.path = c.Arena.Keep(layout.AppendPath(c.Arena.Buffer(), t, e.Value))
	}
	f.expressions = append(f.expressions, e)
	return nil
}

func checkOperand(value backend.Value, what string, column *schema.Column) error {
	switch {
	case value.Unset:
		return cqlerr.Invalidf("Unsupported unset %s for column %s", what, column)
	case value.Bytes == nil:
		return cqlerr.Invalidf("Unsupported null %s for column %s", what, column)
	}
	return nil
}

// Expressions returns the comparisons, which the caller must not change.
func (f *Filter) Expressions() []Expression {
	if f == nil {
		return nil
	}
	return f.expressions
}

// NeedsStatic reports whether MatchPartition looks at the static row.
func (f *Filter) NeedsStatic() bool {
	return slices.ContainsFunc(f.Expressions(), func(e Expression) bool { return e.Column.Kind == schema.Static })
}

// MatchPartition checks the partition key and the static row's live cells, if any. The key is the
// partition's prefix or any key that starts with it.
func (f *Filter) MatchPartition(key row.Key, static []row.Cell) bool {
	return f == nil || f.match(&layout.Row{Table: f.table, Key: key, Static: static}, schema.PartitionKey, schema.Static)
}

// MatchRow checks the clustering columns and the live cells of a row that is not static.
func (f *Filter) MatchRow(key row.Key, cells []row.Cell) bool {
	return f == nil || f.match(&layout.Row{Table: f.table, Key: key, Cells: cells}, schema.Clustering, schema.Regular)
}

func (f *Filter) match(r *layout.Row, keyKind, cellKind schema.ColumnKind) bool {
	for i := range f.expressions {
		switch e := &f.expressions[i]; {
		case e.Column.Kind != keyKind && e.Column.Kind != cellKind:
		case e.Column.Type.IsMultiCell():
			if !e.matchCells(f.room[:0], r.ColumnCells(e.Column)) {
				return false
			}
		case !e.matchValue(r.Value(f.room[:0], e.Column)):
			return false
		}
	}
	return true
}

// asksForKey reports that the expression is about a map's keys or a set's elements.
func (e *Expression) asksForKey() bool {
	return e.Operator == cql.ContainsKey || e.Column.Type.Kind == types.KindSet
}

func (e *Expression) equals(t *types.Type, value []byte) bool {
	return t.Compare(e.analyzer.Apply(value), e.Value) == 0
}

// unindexed reports whether the expression's index passes over a value. A storage-attached one takes
// an empty int, or the like, for null.
func (e *Expression) unindexed(t *types.Type, value []byte) bool {
	return len(value) == 0 && e.Index != nil && e.Index.IsSAI() && t.EmptyIsMeaningless()
}

func (e *Expression) matchCells(buf []byte, cells []row.Cell) bool {
	t := e.Column.Type
	if e.asksForKey() && e.unindexed(t.PathType(), e.Value) || !e.asksForKey() && e.Key == nil && e.unindexed(t.Elem, e.Value) {
		return false
	}
	if e.path != nil {
		cell := layout.Find(cells, e.path)
		return cell != nil && (e.Key == nil || e.equals(t.Elem, layout.ElementValue(t, cell)))
	}
	for i := range cells {
		if e.asksForKey() && e.equals(t.PathType(), layout.ElementKey(buf, t, &cells[i])) ||
			!e.asksForKey() && e.equals(t.Elem, layout.ElementValue(t, &cells[i])) {
			return true
		}
	}
	return false
}

func (e *Expression) matchValue(value []byte) bool {
	if value == nil || e.unindexed(e.Column.Type, value) {
		return false
	}
	switch t := e.Column.Type; e.Operator {
	case cql.Equal:
		return e.equals(t, value)
	case cql.Less:
		return t.Compare(value, e.Value) < 0
	case cql.LessOrEqual:
		return t.Compare(value, e.Value) <= 0
	case cql.Greater:
		return t.Compare(value, e.Value) > 0
	case cql.GreaterOrEqual:
		return t.Compare(value, e.Value) >= 0
	case cql.In:
		_, found := slices.BinarySearchFunc(e.choices, value, t.Compare)
		return found
	default:
		return e.frozenContains(value)
	}
}

func (e *Expression) frozenContains(collection []byte) bool {
	t := e.Column.Type
	if t.Kind != types.KindMap || e.Operator == cql.ContainsKey {
		return t.Lookup(collection, e.Value) != nil
	}
	for it := t.Elements(collection); ; {
		if _, value, ok := it.NextEntry(); !ok || e.equals(t.Elem, value) {
			return ok
		}
	}
}
