package cql

import "fmt"

// Select is a SELECT statement.
type Select struct {
	Table             Name
	JSON, Distinct    bool
	Selectors         []Selector // empty for *
	Where             Where
	GroupBy           []Selectable
	OrderBy           []Ordering // as written: a column may come twice
	PerPartitionLimit Term       // nil, an integer *Constant or a *Marker
	Limit             Term       // likewise
	AllowFiltering    bool
}

// Ordering is an item of ORDER BY.
type Ordering struct {
	Column     string
	Descending bool
}

// Selector is an item of the SELECT clause.
type Selector struct {
	Selectable Selectable
	Alias      string // empty without AS
}

// Selectable is an expression of the SELECT or GROUP BY clause: a pointer to one of the types
// below whose names begin with Select. String prints it as Cassandra's messages do, except that
// a function has its keyspace only if one was written.
type Selectable interface {
	fmt.Stringer
	selectable()
}

// SelectColumn is a column or, as the key of a SelectMap, perhaps a field of a user type.
type SelectColumn struct {
	Name   string
	Quoted bool
}

// SelectTerm is a *Constant, *Null or *Marker.
type SelectTerm struct{ Term Term }

// MetadataKind says what a SelectMetadata asks of a cell.
type MetadataKind byte

// The kinds of metadata.
const (
	TTL MetadataKind = iota
	WriteTime
	MaxWriteTime
)

func (k MetadataKind) String() string { return [...]string{"ttl", "writetime", "maxwritetime"}[k] }

// SelectMetadata is TTL(x), WRITETIME(x) or MAXWRITETIME(x).
type SelectMetadata struct {
	Kind   MetadataKind
	Column string
	// Of is the *SelectColumn, perhaps inside selections of fields, elements and slices.
	Of Selectable
}

// SelectCall is a function call. Arithmetic calls the operator functions, as in a Call, and
// COUNT(*) calls system.count_rows with no arguments. COUNT(1) is an ordinary call of count.
type SelectCall struct {
	Function Name
	Args     []Selectable
}

// CountRowsFunction is the function that COUNT(*) stands for.
const CountRowsFunction = "count_rows"

// SelectCast is CAST(x AS type), to a native type.
type SelectCast struct {
	Of   Selectable
	Type *Type
}

// SelectField is x.field.
type SelectField struct {
	Of    Selectable
	Field string
}

// SelectElement is x[key].
type SelectElement struct {
	Of  Selectable
	Key Term
}

// SelectSlice is x[from..to]. One of the ends may be nil.
type SelectSlice struct {
	Of       Selectable
	From, To Term
}

// SelectTypeHint is (type) x.
type SelectTypeHint struct {
	Type *Type
	Of   Selectable
}

// SelectTuple is (a, b). With one element it may be just an expression in parentheses.
type SelectTuple struct{ Elements []Selectable }

// SelectList is [a, b]: a list or a vector.
type SelectList struct{ Elements []Selectable }

// SelectSet is {a, b}. It also stands for {}, which may be an empty map.
type SelectSet struct{ Elements []Selectable }

// SelectMap is {k: v}: a map or a user type.
type SelectMap struct{ Entries []SelectEntry }

// SelectEntry is a pair of a SelectMap.
type SelectEntry struct{ Key, Value Selectable }

func (*SelectColumn) selectable()   {}
func (*SelectTerm) selectable()     {}
func (*SelectMetadata) selectable() {}
func (*SelectCall) selectable()     {}
func (*SelectCast) selectable()     {}
func (*SelectField) selectable()    {}
func (*SelectElement) selectable()  {}
func (*SelectSlice) selectable()    {}
func (*SelectTypeHint) selectable() {}
func (*SelectTuple) selectable()    {}
func (*SelectList) selectable()     {}
func (*SelectSet) selectable()      {}
func (*SelectMap) selectable()      {}

func (s *SelectColumn) String() string   { return s.Name }
func (s *SelectTerm) String() string     { return s.Term.String() }
func (s *SelectMetadata) String() string { return fmt.Sprintf("%s(%s)", s.Kind, s.Of) }
func (s *SelectCast) String() string     { return fmt.Sprintf("cast(%s as %s)", s.Of, s.Type) }
func (s *SelectField) String() string    { return s.Of.String() + "." + s.Field }
func (s *SelectElement) String() string  { return fmt.Sprintf("%s[%s]", s.Of, s.Key) }
func (s *SelectTypeHint) String() string { return fmt.Sprintf("(%s)%s", s.Type, s.Of) }
func (s *SelectTuple) String() string    { return "(" + join(s.Elements) + ")" }
func (s *SelectList) String() string     { return "[" + join(s.Elements) + "]" }
func (s *SelectSet) String() string      { return "{" + join(s.Elements) + "}" }
func (s *SelectMap) String() string      { return "{" + join(s.Entries) + "}" }
func (e SelectEntry) String() string     { return e.Key.String() + ": " + e.Value.String() }

func (s *SelectSlice) String() string {
	var from, to string
	if s.From != nil {
		from = s.From.String()
	}
	if s.To != nil {
		to = s.To.String()
	}
	return fmt.Sprintf("%s[%s..%s]", s.Of, from, to)
}

func (s *SelectCall) String() string {
	name := s.Function.Name
	switch symbol := operatorSymbol(name); {
	case symbol != "" && len(s.Args) == 2:
		return fmt.Sprintf("%s %s %s", s.Args[0], symbol, s.Args[1])
	case name == NegateFunction && len(s.Args) == 1:
		return "-" + s.Args[0].String()
	case name == CountRowsFunction && len(s.Args) == 0:
		return "count"
	}
	return s.Function.String() + "(" + join(s.Args) + ")"
}

func operatorSymbol(function string) string {
	switch function {
	case AddFunction:
		return "+"
	case SubtractFunction:
		return "-"
	case MultiplyFunction:
		return "*"
	case DivideFunction:
		return "/"
	case ModuloFunction:
		return "%"
	}
	return ""
}
