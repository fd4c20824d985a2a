package types

import (
	"unicode/utf8"

	"github.com/ebbdb/ebb/internal/cqlerr"
)

// Validate checks that v is a value of the type. Null is valid. The error is a cqlerr Invalid whose
// message is that of Cassandra's MarshalException, as are the errors of Normalize, Parse and FromJSON.
func (t *Type) Validate(v []byte) error {
	if v == nil {
		return nil
	}
	if size := kinds[t.Kind].size; size > 0 {
		if len(v) != size && (len(v) > 0 || !t.EmptyIsMeaningless()) {
			return cqlerr.Invalidf(wrongSize[t.Kind], len(v))
		}
		if t.Kind == KindTimeUUID && len(v) > 0 && uuidVersion(v) != 1 {
			// Cassandra names the first digit, not the version.
			return cqlerr.Invalidf("Invalid version for TimeUUID type: 0x%x", v[0]>>4)
		}
		return nil
	}
	switch t.Kind {
	case KindText:
		if !utf8.Valid(v) {
			return cqlerr.Invalidf("String didn't validate.")
		}
	case KindASCII:
		return validateASCII(v)
	case KindDecimal:
		if len(v) > 0 && len(v) < scaleSize {
			return cqlerr.Invalidf("Expected 0 or at least 4 bytes (%d)", len(v))
		}
	case KindInet:
		if len(v) != 0 && len(v) != 4 && len(v) != 16 {
			return cqlerr.Invalidf("Expected 4 or 16 byte inetaddress; got %s", Blob.Format(v))
		}
	case KindDuration:
		return validateDuration(v)
	case KindList, KindSet, KindMap:
		return t.validateCollection(v)
	case KindTuple, KindUser:
		return t.validateFields(v)
	case KindVector:
		return t.validateVector(v)
	default:
	}
	return nil
}

var wrongSize = [...]string{
	KindBigint:    "Expected 8 or 0 byte long (%d)",
	KindBoolean:   "Expected 1 or 0 byte value (%d)",
	KindCounter:   "Expected 8 or 0 byte long (%d)",
	KindDate:      "Expected 4 byte long for date (%d)",
	KindDouble:    "Expected 8 or 0 byte value for a double (%d)",
	KindFloat:     "Expected 4 or 0 byte value for a float (%d)",
	KindInt:       "Expected 4 or 0 byte int (%d)",
	KindSmallint:  "Expected 2 bytes for a smallint (%d)",
	KindTime:      "Expected 8 byte long for time (%d)",
	KindTimestamp: "Expected 8 or 0 byte long for date (%d)",
	KindTimeUUID:  "UUID should be 16 or 0 bytes (%d)",
	KindTinyint:   "Expected 1 byte for a tinyint (%d)",
	KindUUID:      "UUID should be 16 or 0 bytes (%d)",
}

func validateASCII(v []byte) error {
	for _, b := range v {
		if b >= utf8.RuneSelf {
			return cqlerr.Invalidf("Invalid byte for ascii: %d", int8(b))
		}
	}
	return nil
}

func (t *Type) validateCollection(v []byte) error {
	if Count(v) < 0 {
		return cqlerr.Invalidf("The data cannot be deserialized as a %s", t.Kind)
	}
	it := t.Elements(v)
	for i := 0; it.Next(); i++ {
		if it.value == nil {
			return cqlerr.Invalidf("Null value read when not allowed")
		}
		if err := t.elementType(i).Validate(it.value); err != nil {
			return err
		}
	}
	switch {
	case len(v) < lengthSize || it.left > 0:
		return cqlerr.Invalidf("Not enough bytes to read a %s", t.Kind)
	case len(it.rest) > 0:
		return cqlerr.Invalidf("Unexpected extraneous bytes after %s value", t.Kind)
	default:
		return nil
	}
}

func (t *Type) validateFields(v []byte) error {
	it, i := t.Elements(v), 0
	for ; it.Next(); i++ {
		err := t.Fields[i].Validate(it.value)
		if err != nil && t.Kind == KindUser {
			return cqlerr.Invalidf("Failure validating the %dth %s; %s", i, t.describeField(i), err)
		}
		if err != nil {
			return err
		}
	}
	switch {
	case len(it.rest) == 0:
		return nil
	case it.left == 0 && t.Kind == KindUser:
		return cqlerr.Invalidf("Invalid remaining data after end of UDT value")
	case it.left == 0:
		return cqlerr.Invalidf("Invalid remaining data after end of tuple value")
	case len(it.rest) < lengthSize:
		return cqlerr.Invalidf("Not enough bytes to read size of %dth %s", i, t.describeField(i))
	default:
		return cqlerr.Invalidf("Not enough bytes to read %dth %s", i, t.describeField(i))
	}
}

func (t *Type) describeField(i int) string {
	if t.Kind == KindUser {
		return "field " + t.FieldNames[i]
	}
	return "component"
}

func (t *Type) validateVector(v []byte) error {
	if len(v) == 0 {
		return cqlerr.Invalidf("Invalid empty vector value")
	}
	it := t.Elements(v)
	for it.Next() {
		if err := t.Elem.Validate(it.value); err != nil {
			return err
		}
	}
	switch {
	case it.left > 0:
		return cqlerr.Invalidf("Not enough bytes to read a %s", t)
	case len(it.rest) > 0:
		return cqlerr.Invalidf("Unexpected %d extraneous bytes after %s value", len(it.rest), t)
	default:
		return nil
	}
}

// Normalize validates a bound value and returns it with its sets and maps sorted and free of
// duplicates. It returns v itself, without allocating, if nothing has to change.
func (t *Type) Normalize(v []byte) ([]byte, error) {
	if err := t.Validate(v); err != nil {
		return nil, err
	}
	return t.normalize(v), nil
}

func (t *Type) normalize(v []byte) []byte {
	if t.isNormal(v) {
		return v
	}
	elements := t.Unpack(nil, v)
	for i, element := range elements {
		elements[i] = t.elementType(i).normalize(element)
	}
	return t.Pack(make([]byte, 0, len(v)), elements)
}

// isNormal reports whether every set and map in v is in strict order. Like Cassandra, it takes what
// is inside a tuple or user type as it comes.
func (t *Type) isNormal(v []byte) bool {
	if t.Elem == nil || !t.isSorted() && t.Elem.IsNative() {
		return true
	}
	var previous []byte
	for i, it := 0, t.Elements(v); it.Next(); i++ {
		elem := t.elementType(i)
		if !elem.isNormal(it.value) {
			return false
		}
		if t.isSorted() && i%t.entrySize() == 0 {
			if i > 0 && elem.Compare(previous, it.value) >= 0 {
				return false
			}
			previous = it.value
		}
	}
	return true
}
