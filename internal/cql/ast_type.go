package cql

import "strconv"

// TypeKind says what a Type is.
type TypeKind byte

// The kinds of type.
const (
	NativeType TypeKind = iota // Name.Name is its keyword in lower case; varchar stays varchar
	ListType                   // Args: the element
	SetType                    // Args: the element
	MapType                    // Args: the key and the value
	TupleType                  // Args: the elements
	VectorType                 // Args: the element; and Dimension
	UserType                   // Name
	CustomType                 // Name.Name is a Java class, written as a string
)

// Type is a type as written.
type Type struct {
	Kind      TypeKind
	Name      Name
	Args      []*Type
	Dimension int
	// Frozen says that this very type was inside frozen<>; it is not passed down to Args. The
	// parser refuses it on a native or custom type.
	Frozen bool
}

// String prints the type as Cassandra's messages do.
func (t *Type) String() string {
	var s string
	switch t.Kind {
	case ListType:
		s = "list<" + join(t.Args) + ">"
	case SetType:
		s = "set<" + join(t.Args) + ">"
	case MapType:
		s = "map<" + join(t.Args) + ">"
	case TupleType:
		return "tuple<" + join(t.Args) + ">"
	case VectorType:
		return "vector<" + join(t.Args) + ", " + strconv.Itoa(t.Dimension) + ">"
	case CustomType:
		return "'" + t.Name.Name + "'"
	case NativeType, UserType:
		s = t.Name.String()
	}
	if t.Frozen {
		return "frozen<" + s + ">"
	}
	return s
}
