package types

import (
	"encoding/hex"
	"fmt"
	"strings"
)

// OptionCustom is the protocol's option id for a type that is sent as its [Type.ClassName].
const OptionCustom uint16 = 0

// OptionID returns the type's id in the given version of the native protocol. It is OptionCustom for
// a vector, for duration before version 5, and for date, time, smallint and tinyint before version 4.
func (t *Type) OptionID(protocolVersion int) uint16 {
	since := 0
	switch t.Kind {
	case KindDuration:
		since = 5
	case KindDate, KindTime, KindSmallint, KindTinyint:
		since = 4
	default:
	}
	if protocolVersion < since {
		return OptionCustom
	}
	return kinds[t.Kind].option
}

// String returns the type as CQL spells it, such as "frozen<map<text, int>>".
func (t *Type) String() string {
	var name string
	switch {
	case t.IsNative():
		return t.Kind.String()
	case t.Kind == KindVector:
		return fmt.Sprintf("vector<%s, %d>", t.Elem, t.Dimension)
	case t.Kind == KindUser:
		name = QuoteIdentifier(t.Name)
	default:
		name = t.Kind.String() + "<" + join(t.Subtypes(), ", ", (*Type).String) + ">"
	}
	if t.Frozen {
		return "frozen<" + name + ">"
	}
	return name
}

func join[T any](items []T, separator string, format func(T) string) string {
	parts := make([]string, len(items))
	for i, item := range items {
		parts[i] = format(item)
	}
	return strings.Join(parts, separator)
}

const classPackage = "org.apache.cassandra.db.marshal."

// ClassName returns the type as Cassandra's Java classes spell it, such as
// "org.apache.cassandra.db.marshal.ListType(org.apache.cassandra.db.marshal.Int32Type)".
func (t *Type) ClassName() string { return t.className(false) }

// className leaves FrozenType unsaid where an enclosing type implies it.
func (t *Type) className(insideFrozen bool) string {
	name := classPackage + kinds[t.Kind].class
	inner := func(sub *Type) string { return sub.className(insideFrozen || t.Frozen) }
	switch {
	case t.IsNative():
		return name
	case t.Kind == KindVector:
		name += fmt.Sprintf("(%s , %d)", inner(t.Elem), t.Dimension)
	case t.Kind == KindUser:
		name += "(" + t.Keyspace + "," + hex.EncodeToString([]byte(t.Name))
		for i, field := range t.Fields {
			name += "," + hex.EncodeToString([]byte(t.FieldNames[i])) + ":" + inner(field)
		}
		name += ")"
	default:
		name += "(" + join(t.Subtypes(), ",", inner) + ")"
	}
	if t.Frozen && !insideFrozen && t.Kind != KindTuple {
		return classPackage + "FrozenType(" + name + ")"
	}
	return name
}

// NativeByClass returns the native type with the Java class name, with or without its package, or nil.
func NativeByClass(class string) *Type {
	class = strings.TrimPrefix(class, classPackage)
	if class == "LegacyTimeUUIDType" { // what some of Cassandra's functions return
		return TimeUUID
	}
	for _, t := range Natives() {
		if kinds[t.Kind].class == class {
			return t
		}
	}
	return nil
}
