package restrict

import (
	"slices"

	"github.com/ebbdb/ebb/internal/cql"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/query/term"
	"github.com/ebbdb/ebb/internal/schema"
	"github.com/ebbdb/ebb/internal/types"
)

// preparer turns one relation into a restriction, and makes the checks that need no other.
type preparer struct {
	scope    *term.Scope
	table    *schema.Table
	relation cql.Relation
}

func (p preparer) prepare() (*restriction, error) {
	x := &restriction{left: p.relation.Kind}
	var err error
	switch p.relation.Kind {
	case cql.SingleColumn:
		err = p.singleColumn(x)
	case cql.MultiColumn:
		err = p.multiColumn(x)
	case cql.Token:
		err = p.token(x)
	}
	return x, err
}

func (p preparer) singleColumn(x *restriction) error {
	if p.relation.Operator == cql.Like && p.relation.Key != nil {
		return cqlerr.Invalidf("LIKE can't be used with collections.")
	}
	column, err := p.table.LookupColumn(p.relation.Column)
	if err != nil {
		return err
	}
	if err := p.checkOperator(column); err != nil {
		return err
	}
	x.columns = []*schema.Column{column}
	receiver := term.ColumnReceiver(p.table, column)
	switch operator := p.relation.Operator; {
	case operator == cql.Contains || operator == cql.ContainsKey || p.relation.Key != nil:
		return p.element(x, receiver)
	case operator != cql.In:
		return p.compareToValue(x, p.relation.Value, receiver)
	case len(p.relation.Values) == 1:
		return p.compareToValue(x, p.relation.Values[0], receiver)
	}
	x.kind, x.list = membership, &list{}
	if marker, ok := p.relation.Value.(*cql.Marker); ok {
		x.list.values, err = p.scope.PrepareListMarker(marker, receiver)
	} else {
		x.list.values, err = p.scope.PrepareList(p.relation.Values, receiver)
	}
	return err
}

// checkOperator refuses an operator that does not suit the column's type.
func (p preparer) checkOperator(column *schema.Column) error {
	switch t, operator := column.Type, p.relation.Operator; {
	case operator.IsSlice() && t.ReferencesDuration():
		return cqlerr.Invalidf("Slice restrictions are not supported on %s", types.DescribeDurations(t))
	case operator == cql.ContainsKey && t.Kind != types.KindMap:
		return cqlerr.Invalidf("Cannot use CONTAINS KEY on non-map column %s", column)
	case operator == cql.Contains && !t.IsCollection():
		return cqlerr.Invalidf("Cannot use CONTAINS on non-collection column %s", column)
	case p.relation.Key != nil:
		return p.checkEntry(column)
	case !t.IsMultiCell() || operator == cql.Contains || operator == cql.ContainsKey:
		return nil
	case t.Kind == types.KindUser:
		return cqlerr.Invalidf("Non-frozen UDT column '%s' (%s) cannot be restricted by any relation", column, t)
	default:
		return cqlerr.Invalidf("Collection column '%s' (%s) cannot be restricted by a '%s' relation", column, t, operator)
	}
}

func (p preparer) checkEntry(column *schema.Column) error {
	switch t := column.Type; {
	case t.Kind == types.KindList:
		return cqlerr.Invalidf("Indexes on list entries (%s[index] = value) are not currently supported.", column)
	case t.Kind != types.KindMap:
		return cqlerr.Invalidf("Column %s cannot be used as a map", column)
	case !t.IsMultiCell():
		return cqlerr.Invalidf("Map-entry equality predicates on frozen map column %s are not supported", column)
	case p.relation.Operator != cql.Equal:
		return cqlerr.Invalidf("Only EQ relations are supported on map entries")
	}
	return nil
}

func (p preparer) element(x *restriction, collection term.Receiver) (err error) {
	e := element{operator: p.relation.Operator}
	if p.relation.Key != nil {
		if e.key, err = p.scope.Prepare(p.relation.Key, collection.Key()); err != nil {
			return err
		}
	}
	receiver := collection.Value()
	if e.operator == cql.ContainsKey {
		receiver = collection.Key()
	}
	e.value, err = p.scope.Prepare(p.relation.Value, receiver)
	x.kind, x.elements = containment, []element{e}
	return err
}

func (p preparer) compareToValue(x *restriction, value cql.Term, receiver term.Receiver) error {
	prepared, err := p.scope.Prepare(value, receiver)
	x.compareTo(p.relation.Operator, tuple{fields: []term.Term{prepared}})
	return err
}

// compareTo makes x an inequality or, for any other operator, an equality.
func (x *restriction) compareTo(operator cql.Operator, t tuple) {
	switch operator {
	case cql.Greater, cql.GreaterOrEqual:
		x.kind, x.lower = inequality, &bound{operator, t}
	case cql.Less, cql.LessOrEqual:
		x.kind, x.upper = inequality, &bound{operator, t}
	default:
		x.kind, x.tuples = equality, []tuple{t}
	}
}

func (p preparer) multiColumn(x *restriction) (err error) {
	if x.columns, err = p.clusteringColumns(); err != nil {
		return err
	}
	values := p.relation.Values
	if marker, ok := p.relation.Value.(*cql.Marker); ok && p.relation.Operator == cql.In {
		receiver := p.tupleReceiver(x.columns)
		x.kind, x.list = membership, &list{tuples: receiver.Type}
		x.list.values, err = p.scope.PrepareListMarker(marker, receiver.As(names(x.columns, ","), receiver.Type))
		return err
	} else if p.relation.Operator != cql.In {
		values = []cql.Term{p.relation.Value}
	}
	tuples := make([]tuple, len(values))
	for i, value := range values {
		if tuples[i], err = p.tuple(value, x.columns); err != nil {
			return err
		}
	}
	if len(tuples) == 1 {
		x.compareTo(p.relation.Operator, tuples[0])
	} else {
		x.kind, x.tuples = membership, tuples
	}
	return nil
}

func (p preparer) clusteringColumns() ([]*schema.Column, error) {
	var columns []*schema.Column
	for i, name := range p.relation.Columns {
		column, err := p.table.LookupColumn(name)
		switch {
		case err != nil:
			return nil, err
		case column.Kind != schema.Clustering:
			return nil, cqlerr.Invalidf("Multi-column relations can only be applied to clustering columns but was applied to: %s", column)
		case slices.Contains(columns, column):
			return nil, cqlerr.Invalidf("Column \"%s\" appeared twice in a relation: %s", column, p.relation)
		case i > 0 && column.Position != columns[i-1].Position+1:
			return nil, cqlerr.Invalidf("Clustering columns must appear in the PRIMARY KEY order in multi-column relations: %s", p.relation)
		}
		columns = append(columns, column)
	}
	return columns, nil
}

func (p preparer) tupleReceiver(columns []*schema.Column) term.Receiver {
	fields := make([]*types.Type, len(columns))
	for i, column := range columns {
		fields[i] = column.Type
	}
	return term.NewReceiver(p.table.Keyspace, p.table.Name, "("+names(columns, ",")+")", types.Tuple(fields...))
}

func (p preparer) tuple(value cql.Term, columns []*schema.Column) (t tuple, err error) {
	literal, ok := value.(*cql.TupleLiteral)
	if !ok {
		t.receiver = p.tupleReceiver(columns)
		t.whole, err = p.scope.Prepare(value, t.receiver)
		return t, err
	}
	if len(literal.Elements) != len(columns) {
		return t, cqlerr.Invalidf("Expected %d elements in value tuple, but got %d: %s", len(columns), len(literal.Elements), literal)
	}
	t.fields, t.literal = make([]term.Term, len(columns)), true
	for i, column := range columns {
		if t.fields[i], err = p.scope.Prepare(literal.Elements[i], term.ColumnReceiver(p.table, column)); err != nil {
			break
		}
	}
	return t, err
}

func (p preparer) token(x *restriction) error {
	for _, name := range p.relation.Columns {
		column, err := p.table.LookupColumn(name)
		if err != nil {
			return err
		}
		x.columns = append(x.columns, column)
	}
	if err := checkTokenColumns(x, p.table.PartitionKey); err != nil {
		return err
	}
	return p.compareToValue(x, p.relation.Value, term.NewReceiver(p.table.Keyspace, p.table.Name, tokenName, types.Bigint))
}

// tokenName is the name of a bind marker that token() is compared with.
const tokenName = "partition key token"

func checkTokenColumns(x *restriction, key []*schema.Column) error {
	distinct := map[*schema.Column]bool{}
	for _, column := range x.columns {
		distinct[column] = true
	}
	switch {
	case slices.Equal(x.columns, key):
		return nil
	case len(restrictionSet{x}.missing(key)) > 0:
		return cqlerr.Invalidf("The token() function must be applied to all partition key components or none of them")
	case len(distinct) < len(x.columns):
		return cqlerr.Invalidf("The token() function contains duplicate partition key components")
	case len(x.columns) > len(key):
		return cqlerr.Invalidf("The token() function must contains only partition key components")
	}
	return cqlerr.Invalidf("The token function arguments must be in the partition key order: %s", names(key, ", "))
}
