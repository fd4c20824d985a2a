// Package types owns CQL's data types and their values: spelling, validation, order, key encoding,
// literals, JSON and tokens.
//
// A value is the []byte that Cassandra's native protocol carries. A nil slice is null; a slice of no
// bytes is the empty value, which most types allow and which sorts before all others. Unless a
// function says otherwise, it expects values that have passed [Type.Validate]; given others it
// returns nonsense but does not panic.
package types

import (
	"math"
	"strings"
)

// Kind is a type without its parameters.
type Kind uint8

// The kinds. Those before KindList are native: they take no parameters.
const (
	KindASCII Kind = iota + 1
	KindBigint
	KindBlob
	KindBoolean
	KindCounter
	KindDate
	KindDecimal
	KindDouble
	KindDuration
	KindFloat
	KindInet
	KindInt
	KindSmallint
	KindText
	KindTime
	KindTimestamp
	KindTimeUUID
	KindTinyint
	KindUUID
	KindVarint
	KindList
	KindSet
	KindMap
	KindTuple
	KindUser
	KindVector
)

// Type is a CQL type. It must not be changed once built. Each native type has one instance, so ==
// tells whether a type is a given native one; other types are compared with [Type.Equal].
type Type struct {
	Kind Kind

	Key  *Type // of a map
	Elem *Type // the elements of a list, set or vector; the values of a map

	Fields     []*Type  // of a tuple or user type
	FieldNames []string // of a user type
	Keyspace   string   // of a user type
	Name       string   // of a user type

	Dimension int // of a vector

	// Frozen is set on a collection or user type that is stored as one value, and on every tuple.
	Frozen bool
}

// The native types.
var (
	ASCII     = &Type{Kind: KindASCII}
	Bigint    = &Type{Kind: KindBigint}
	Blob      = &Type{Kind: KindBlob}
	Boolean   = &Type{Kind: KindBoolean}
	Counter   = &Type{Kind: KindCounter}
	Date      = &Type{Kind: KindDate}
	Decimal   = &Type{Kind: KindDecimal}
	Double    = &Type{Kind: KindDouble}
	Duration  = &Type{Kind: KindDuration}
	Float     = &Type{Kind: KindFloat}
	Inet      = &Type{Kind: KindInet}
	Int       = &Type{Kind: KindInt}
	Smallint  = &Type{Kind: KindSmallint}
	Text      = &Type{Kind: KindText}
	Time      = &Type{Kind: KindTime}
	Timestamp = &Type{Kind: KindTimestamp}
	TimeUUID  = &Type{Kind: KindTimeUUID}
	Tinyint   = &Type{Kind: KindTinyint}
	UUID      = &Type{Kind: KindUUID}
	Varint    = &Type{Kind: KindVarint}
)

// kinds holds what is fixed for each kind.
var kinds = [...]struct {
	name   string
	class  string // in Cassandra's package db.marshal
	option uint16 // in the native protocol
	size   int    // of every value but the empty one; 0 if it varies
}{
	KindASCII:     {"ascii", "AsciiType", 0x01, 0},
	KindBigint:    {"bigint", "LongType", 0x02, 8},
	KindBlob:      {"blob", "BytesType", 0x03, 0},
	KindBoolean:   {"boolean", "BooleanType", 0x04, 1},
	KindCounter:   {"counter", "CounterColumnType", 0x05, 8},
	KindDate:      {"date", "SimpleDateType", 0x11, 4},
	KindDecimal:   {"decimal", "DecimalType", 0x06, 0},
	KindDouble:    {"double", "DoubleType", 0x07, 8},
	KindDuration:  {"duration", "DurationType", 0x15, 0},
	KindFloat:     {"float", "FloatType", 0x08, 4},
	KindInet:      {"inet", "InetAddressType", 0x10, 0},
	KindInt:       {"int", "Int32Type", 0x09, 4},
	KindSmallint:  {"smallint", "ShortType", 0x13, 2},
	KindText:      {"text", "UTF8Type", 0x0D, 0},
	KindTime:      {"time", "TimeType", 0x12, 8},
	KindTimestamp: {"timestamp", "TimestampType", 0x0B, 8},
	KindTimeUUID:  {"timeuuid", "TimeUUIDType", 0x0F, 16},
	KindTinyint:   {"tinyint", "ByteType", 0x14, 1},
	KindUUID:      {"uuid", "UUIDType", 0x0C, 16},
	KindVarint:    {"varint", "IntegerType", 0x0E, 0},
	KindList:      {"list", "ListType", 0x20, 0},
	KindSet:       {"set", "SetType", 0x22, 0},
	KindMap:       {"map", "MapType", 0x21, 0},
	KindTuple:     {"tuple", "TupleType", 0x31, 0},
	KindUser:      {"user type", "UserType", 0x30, 0},
	KindVector:    {"vector", "VectorType", OptionCustom, 0},
}

// String returns the kind's keyword.
func (k Kind) String() string { return kinds[k].name }

// Natives returns the native types in alphabetical order.
func Natives() []*Type {
	return []*Type{
		ASCII, Bigint, Blob, Boolean, Counter, Date, Decimal, Double, Duration, Float,
		Inet, Int, Smallint, Text, Time, Timestamp, TimeUUID, Tinyint, UUID, Varint,
	}
}

// Native returns the native type with the name, in any case, or nil. Varchar is Text.
func Native(name string) *Type {
	if strings.EqualFold(name, "varchar") {
		return Text
	}
	for _, t := range Natives() {
		if strings.EqualFold(name, t.Kind.String()) {
			return t
		}
	}
	return nil
}

// List returns the unfrozen type list<elem>.
func List(elem *Type) *Type { return &Type{Kind: KindList, Elem: elem} }

// Set returns the unfrozen type set<elem>.
func Set(elem *Type) *Type { return &Type{Kind: KindSet, Elem: elem} }

// Map returns the unfrozen type map<key, value>.
func Map(key, value *Type) *Type { return &Type{Kind: KindMap, Key: key, Elem: value} }

// Tuple returns the type tuple<fields...>. A tuple and all that it holds are always frozen.
func Tuple(fields ...*Type) *Type {
	return &Type{Kind: KindTuple, Fields: freezeAll(fields), Frozen: true}
}

// User returns an unfrozen user type. It keeps the slices, which must have one length.
func User(keyspace, name string, fieldNames []string, fields []*Type) *Type {
	return &Type{Kind: KindUser, Keyspace: keyspace, Name: name, FieldNames: fieldNames, Fields: fields}
}

// Vector returns the type vector<elem, dimension>. The dimension must be positive.
func Vector(elem *Type, dimension int) *Type {
	return &Type{Kind: KindVector, Elem: elem.Freeze(), Dimension: dimension}
}

// IsNative reports whether the type takes no parameters.
func (t *Type) IsNative() bool { return t.Kind < KindList }

// IsCollection reports whether the type is a list, set or map, frozen or not.
func (t *Type) IsCollection() bool { return t.Kind >= KindList && t.Kind <= KindMap }

// IsMultiCell reports whether each element or field is stored as a cell of its own, as in an
// unfrozen collection or user type.
func (t *Type) IsMultiCell() bool { return !t.Frozen && (t.IsCollection() || t.Kind == KindUser) }

// IsString reports whether the type is text or ascii.
func (t *Type) IsString() bool { return t.Kind == KindText || t.Kind == KindASCII }

// IsNumber reports whether the type takes part in arithmetic. Counter does.
func (t *Type) IsNumber() bool {
	switch t.Kind {
	case KindTinyint, KindSmallint, KindInt, KindBigint, KindCounter, KindVarint, KindFloat, KindDouble, KindDecimal:
		return true
	default:
		return false
	}
}

// Freeze returns the type as it is when stored as one value. A collection's elements freeze with it.
func (t *Type) Freeze() *Type {
	if !t.IsMultiCell() {
		return t
	}
	frozen := *t
	if t.IsCollection() {
		frozen = *t.mapSubtypes((*Type).Freeze)
	}
	frozen.Frozen = true
	return &frozen
}

// Unfreeze returns a collection or user type with its outermost level unfrozen, and any other type as it is.
func (t *Type) Unfreeze() *Type {
	if !t.Frozen || t.Kind == KindTuple {
		return t
	}
	unfrozen := *t
	unfrozen.Frozen = false
	return &unfrozen
}

func freezeAll(ts []*Type) []*Type {
	frozen := make([]*Type, len(ts))
	for i, t := range ts {
		frozen[i] = t.Freeze()
	}
	return frozen
}

// mapSubtypes returns a copy of t with f applied to the types directly inside it.
func (t *Type) mapSubtypes(f func(*Type) *Type) *Type {
	c := *t
	if t.Key != nil {
		c.Key = f(t.Key)
	}
	if t.Elem != nil {
		c.Elem = f(t.Elem)
	}
	if t.Fields != nil {
		c.Fields = make([]*Type, len(t.Fields))
		for i, field := range t.Fields {
			c.Fields[i] = f(field)
		}
	}
	return &c
}

// Subtypes returns the types directly inside t. The caller must not change the slice.
func (t *Type) Subtypes() []*Type {
	switch {
	case t.Key != nil:
		return []*Type{t.Key, t.Elem}
	case t.Elem != nil:
		return []*Type{t.Elem}
	default:
		return t.Fields
	}
}

// Contains reports whether match holds for t or for a type at any depth inside it.
func (t *Type) Contains(match func(*Type) bool) bool {
	if match(t) {
		return true
	}
	for _, sub := range t.Subtypes() {
		if sub.Contains(match) {
			return true
		}
	}
	return false
}

// ReferencesDuration reports whether the type is or holds a duration, which has no order.
func (t *Type) ReferencesDuration() bool {
	return t.Contains(func(t *Type) bool { return t.Kind == KindDuration })
}

// ReferencesUserType reports whether the type is or holds the named user type.
func (t *Type) ReferencesUserType(name string) bool {
	return t.Contains(func(t *Type) bool { return t.Kind == KindUser && t.Name == name })
}

// WithUserType returns the type with every use of the user type of that name replaced by updated,
// frozen where the use was.
func (t *Type) WithUserType(updated *Type) *Type {
	switch {
	case !t.ReferencesUserType(updated.Name):
		return t
	case t.Kind != KindUser || t.Name != updated.Name:
		return t.mapSubtypes(func(sub *Type) *Type { return sub.WithUserType(updated) })
	case t.Frozen:
		return updated.Freeze()
	default:
		return updated.Unfreeze()
	}
}

// FieldIndex returns the position of a user type's field, or -1.
func (t *Type) FieldIndex(name string) int {
	for i, field := range t.FieldNames {
		if field == name {
			return i
		}
	}
	return -1
}

// PathType returns the type of the paths that tell apart the cells of a multi-cell column: timeuuid
// for a list, the element of a set, the key of a map, and smallint (the field's position) for a user type.
func (t *Type) PathType() *Type {
	switch t.Kind {
	case KindList:
		return TimeUUID
	case KindSet:
		return t.Elem
	case KindMap:
		return t.Key
	default:
		return Smallint
	}
}

// EmptyIsMeaningless reports whether functions read the empty value as null, as they do for int but not for text.
func (t *Type) EmptyIsMeaningless() bool {
	switch t.Kind {
	case KindBigint, KindBoolean, KindCounter, KindDecimal, KindDouble, KindFloat, KindInet, KindInt,
		KindTimestamp, KindTimeUUID, KindUUID, KindVarint:
		return true
	default:
		return false
	}
}

// elementType returns the type of the i-th element that [Type.Elements] yields.
func (t *Type) elementType(i int) *Type {
	switch {
	case t.hasFields():
		return t.Fields[i]
	case t.Kind == KindMap && i%2 == 0:
		return t.Key
	default:
		return t.Elem
	}
}

func (t *Type) hasFields() bool { return t.Kind == KindTuple || t.Kind == KindUser }

// fixedSize returns the size of a type whose values Cassandra writes without a length, and 0 for
// the others, among which are tinyint, smallint, date and time.
func (t *Type) fixedSize() int {
	switch t.Kind {
	case KindBigint, KindBoolean, KindDouble, KindFloat, KindInt, KindTimestamp, KindTimeUUID, KindUUID:
		return kinds[t.Kind].size
	case KindVector:
		return min(t.Elem.fixedSize()*t.Dimension, math.MaxInt32)
	default:
		return 0
	}
}

// DescribeDurations names a type that holds durations, as Cassandra does when it refuses to order one.
func DescribeDurations(t *Type) string {
	switch {
	case t.IsCollection():
		return "collections containing durations"
	case t.Kind == KindTuple:
		return "tuples containing durations"
	case t.Kind == KindUser:
		return "UDTs containing durations"
	}
	return "duration columns"
}
