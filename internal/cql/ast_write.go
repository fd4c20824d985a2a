package cql

// Using is a USING clause. Each term is nil, an integer *Constant or a *Marker.
type Using struct {
	Timestamp, TTL Term
}

// Insert is an INSERT statement. The parser does not check that Columns and Values match.
type Insert struct {
	Table   Name
	Columns []string
	Values  []Term
	// JSON is nil, or else a string *Constant or a *Marker in place of Columns and Values.
	JSON         Term
	DefaultUnset bool
	IfNotExists  bool
	Using        Using
}

// Update is an UPDATE statement.
type Update struct {
	Table       Name
	Using       Using
	Assignments []Assignment
	Where       Where
	IfExists    bool
	Conditions  []Condition
}

// Target is a column or a part of one: c, c[key] or c.field.
type Target struct {
	Column string
	Key    Term   // nil unless c[key]
	Field  string // empty unless c.field
}

// AssignmentKind is the form of an assignment.
type AssignmentKind byte

// The forms of assignment.
const (
	SetValue   AssignmentKind = iota // c = v
	SetElement                       // c[key] = v
	SetField                         // c.field = v
	Add                              // c = c + v, c += v, and c = c -1 with the value -1
	Subtract                         // c = c - v, c -= v
	Prepend                          // c = v + c
)

// Assignment is an item of a SET clause. The parser refuses a SetValue beside any other
// assignment to its column.
type Assignment struct {
	Target
	Kind  AssignmentKind
	Value Term
}

// Condition is one comparison of an IF clause. Value and Values are as in a Relation.
type Condition struct {
	Target
	Operator Operator
	Value    Term
	Values   []Term
}

// Delete is a DELETE statement.
type Delete struct {
	Table      Name
	Targets    []Target // empty: whole rows
	Using      Using    // never a TTL
	Where      Where
	IfExists   bool
	Conditions []Condition
}

// BatchKind is the kind of a batch, numbered as in the protocol.
type BatchKind byte

// The kinds of batch.
const (
	LoggedBatch BatchKind = iota
	UnloggedBatch
	CounterBatch
)

// Batch is BEGIN BATCH ... APPLY BATCH. Its markers are numbered across all its statements.
type Batch struct {
	Kind       BatchKind
	Using      Using
	Statements []Statement // *Insert, *Update and *Delete
}
