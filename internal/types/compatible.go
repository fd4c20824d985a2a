package types

import "slices"

// Equal reports whether two types are the same, frozenness included. Nil equals only nil.
func (t *Type) Equal(other *Type) bool {
	if t == other || t == nil || other == nil {
		return t == other
	}
	return t.Kind == other.Kind && t.Frozen == other.Frozen && t.Dimension == other.Dimension &&
		t.Keyspace == other.Keyspace && t.Name == other.Name && slices.Equal(t.FieldNames, other.FieldNames) &&
		t.Key.Equal(other.Key) && t.Elem.Equal(other.Elem) && slices.EqualFunc(t.Fields, other.Fields, (*Type).Equal)
}

// IsCompatibleWith reports whether values written as previous can be read as t and keep their order.
func (t *Type) IsCompatibleWith(previous *Type) bool {
	switch {
	case t.Kind == KindText:
		return previous.IsString()
	case t.Kind == KindBlob:
		return previous.IsString() || previous.Kind == KindBlob
	case t.hasFields():
		return t.extendsFields(previous, (*Type).IsCompatibleWith)
	case t.Kind == KindSet || t.IsCollection() && t.Frozen:
		return t.extendsCollection(previous, (*Type).IsCompatibleWith)
	case t.IsCollection():
		return t.extendsCollection(previous, (*Type).IsSerializationCompatibleWith)
	default:
		return t.Equal(previous)
	}
}

// IsValueCompatibleWith reports whether values written as previous can be read as t.
func (t *Type) IsValueCompatibleWith(previous *Type) bool {
	from := func(kinds ...Kind) bool { return previous.Kind == t.Kind || slices.Contains(kinds, previous.Kind) }
	switch t.Kind {
	case KindBlob:
		return true
	case KindBigint:
		return from(KindTimestamp)
	case KindTimestamp, KindTime:
		return from(KindBigint)
	case KindDate:
		return from(KindInt)
	case KindUUID:
		return from(KindTimeUUID)
	case KindVarint:
		return from(KindInt, KindBigint, KindTimestamp)
	case KindTuple:
		return t.extendsFields(previous, (*Type).IsValueCompatibleWith)
	case KindUser:
		return from() && t.Frozen == previous.Frozen && t.Keyspace == previous.Keyspace && t.IsCompatibleWith(previous)
	case KindList, KindMap:
		if t.Frozen {
			return t.extendsCollection(previous, (*Type).IsValueCompatibleWith)
		}
	default:
	}
	return t.IsCompatibleWith(previous)
}

// IsSerializationCompatibleWith reports whether a column dropped as previous can be added again as t.
func (t *Type) IsSerializationCompatibleWith(previous *Type) bool {
	switch {
	case !t.IsValueCompatibleWith(previous):
		return false
	case t.IsCollection():
		return t.Kind == KindSet || t.Elem.IsSerializationCompatibleWith(previous.Elem)
	default:
		return t.fixedSize() == previous.fixedSize() && t.IsMultiCell() == previous.IsMultiCell()
	}
}

// extendsFields reports whether t has a fitting field for each of previous.
func (t *Type) extendsFields(previous *Type, fits func(t, previous *Type) bool) bool {
	return previous.hasFields() && len(t.Fields) >= len(previous.Fields) &&
		slices.EqualFunc(t.Fields[:len(previous.Fields)], previous.Fields, fits)
}

// extendsCollection reports whether previous is a like collection whose elements fit. Map keys must keep their order.
func (t *Type) extendsCollection(previous *Type, fits func(t, previous *Type) bool) bool {
	return t.Kind == previous.Kind && t.Frozen == previous.Frozen &&
		(t.Key == nil || t.Key.IsCompatibleWith(previous.Key)) && fits(t.Elem, previous.Elem)
}

// Assignment says how well an expression fits a receiver. A better fit is greater.
type Assignment uint8

// The degrees of fit.
const (
	NotAssignable Assignment = iota
	WeaklyAssignable
	ExactMatch
)

// IsAssignable reports whether the expression fits at all.
func (a Assignment) IsAssignable() bool { return a != NotAssignable }

// TestAssignment says how well an expression of type t fits a receiver.
func (t *Type) TestAssignment(receiver *Type) Assignment {
	if t.Frozen {
		receiver = receiver.Freeze()
	}
	switch {
	case t.Equal(receiver):
		return ExactMatch
	case receiver.IsValueCompatibleWith(t):
		return WeaklyAssignable
	default:
		return NotAssignable
	}
}
