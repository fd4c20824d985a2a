package types

import (
	"slices"
	"strings"

	"github.com/ebbdb/ebb/internal/cqlerr"
)

// FromJSON returns the value that j stands for; nil for JSON's null. Every type takes a string: a
// native one holding its literal, any other one holding JSON.
func (t *Type) FromJSON(j JSON) ([]byte, error) {
	switch {
	case j.Kind == JSONNull:
		return nil, nil
	case t.Kind == KindBlob:
		return blobFromJSON(j)
	case t.Kind == KindVarint || t.Kind == KindDecimal:
		// A number with a fraction has been through a double, as in Cassandra.
		v, err := t.Parse(j.String())
		if err != nil || len(v) == 0 && t.Kind == KindVarint {
			return nil, cqlerr.Invalidf("Value '%s' is not a valid representation of a %s value", j, t)
		}
		return v, nil
	case !t.IsNative():
		return t.elementsFromJSON(j)
	case t.Kind == KindFloat && j.Kind == JSONFloat:
		return AppendFloat(nil, float32(j.float())), nil
	case j.Kind == JSONString || t.takesJSON(j):
		return t.Parse(j.String())
	default:
		return nil, t.unexpectedJSON(j)
	}
}

// takesJSON reports whether a native type takes j, which is not a string.
func (t *Type) takesJSON(j JSON) bool {
	switch t.Kind {
	case KindBoolean:
		return j.Kind == JSONBoolean
	case KindTinyint, KindSmallint, KindFloat, KindDouble:
		return j.Kind == JSONInteger || j.Kind == JSONFloat
	case KindInt:
		return j.fits(32)
	case KindBigint, KindCounter:
		return j.fits(64)
	case KindTimestamp:
		return j.fits(64) && !j.fits(32) // Cassandra wants a Long, and decodes a small number as an Integer.
	default:
		return false
	}
}

func (t *Type) unexpectedJSON(j JSON) error {
	return cqlerr.Invalidf("Expected %s, but got a %s: %s", expectedJSON[t.Kind], j.javaClass(), j)
}

var expectedJSON = [...]string{
	KindASCII:     "an ascii string",
	KindBigint:    "a bigint value",
	KindBoolean:   "a boolean value",
	KindCounter:   "a bigint value",
	KindDate:      "a string representation of a date value",
	KindDouble:    "a double value",
	KindDuration:  "a string representation of a duration",
	KindFloat:     "a float value",
	KindInet:      "a string representation of an inet value",
	KindInt:       "an int value",
	KindSmallint:  "a short value",
	KindText:      "a UTF-8 string",
	KindTime:      "a string representation of a time value",
	KindTimestamp: "a long or a datestring representation of a timestamp value",
	KindTimeUUID:  "a string representation of a timeuuid",
	KindTinyint:   "a byte value",
	KindUUID:      "a string representation of a uuid",
	KindList:      "a list",
	KindSet:       "a list (representing a set)",
	KindMap:       "a map",
	KindTuple:     "a list representation of a tuple",
	KindUser:      "a map",
	KindVector:    "a list",
}

func blobFromJSON(j JSON) ([]byte, error) {
	const invalid = "Value '%s' is not a valid blob representation: "
	digits, ok := strings.CutPrefix(j.Text, "0x")
	if j.Kind != JSONString {
		return nil, cqlerr.Invalidf(invalid+"expected a string, but got a %s", j, j.javaClass())
	}
	if !ok {
		return nil, cqlerr.Invalidf(invalid+"String representation of blob is missing 0x prefix: %s", j, j)
	}
	v, err := Blob.Parse(digits)
	if err != nil {
		return nil, cqlerr.Invalidf(invalid+"%s", j, err)
	}
	return v, nil
}

func (t *Type) elementsFromJSON(j JSON) ([]byte, error) {
	if j.Kind == JSONString {
		var err error
		if j, err = ParseJSON(j.Text); err != nil {
			return nil, cqlerr.Invalidf("Error decoding JSON string: %s", err)
		}
	}
	if t.Kind == KindUser && j.Kind == JSONObject {
		j = j.WithIdentifierKeys()
	}
	items, err := t.jsonItems(j)
	if err != nil {
		return nil, err
	}
	elements := make([][]byte, len(items))
	for i, item := range items {
		if item.Kind == JSONNull && !t.hasFields() {
			return nil, t.nullInJSON()
		}
		if elements[i], err = t.elementType(i).FromJSON(item); err != nil {
			return nil, err
		}
	}
	for _, key := range j.Keys {
		if t.Kind == KindUser && t.FieldIndex(key) < 0 {
			return nil, cqlerr.Invalidf("Unknown field '%s' in value of user defined type %s", key, t.Name)
		}
	}
	return t.Normalize(t.Pack([]byte{}, elements))
}

func (t *Type) nullInJSON() error {
	switch t.Kind {
	case KindMap:
		return cqlerr.Invalidf("Invalid null value in map")
	case KindSet:
		return cqlerr.Invalidf("Invalid null element in set")
	default:
		return cqlerr.Invalidf("Invalid null element in list")
	}
}

// jsonItems checks the shape of j and returns one item for each element that Pack takes.
func (t *Type) jsonItems(j JSON) ([]JSON, error) {
	shape := JSONArray
	if t.Kind == KindMap || t.Kind == KindUser {
		shape = JSONObject
	}
	switch {
	case j.Kind != shape:
		return nil, t.unexpectedJSON(j)
	case t.Kind == KindTuple && len(j.Items) > len(t.Fields):
		return nil, cqlerr.Invalidf("Tuple contains extra items (expected %d): %s", len(t.Fields), j)
	case t.Kind == KindTuple && len(j.Items) < len(t.Fields):
		return nil, cqlerr.Invalidf("Tuple is missing items (expected %d): %s", len(t.Fields), j)
	case t.Kind == KindVector && len(j.Items) != t.Dimension:
		return nil, cqlerr.Invalidf("List had incorrect size: expected %d but given %d; %s", t.Dimension, len(j.Items), j)
	case t.Kind == KindMap:
		items := make([]JSON, 0, 2*len(j.Keys))
		for i, key := range j.Keys {
			items = append(items, JSON{Kind: JSONString, Text: key}, j.Items[i])
		}
		return items, nil
	case t.Kind == KindUser:
		items := make([]JSON, len(t.Fields))
		for i, name := range t.FieldNames {
			if at := slices.Index(j.Keys, name); at >= 0 {
				items[i] = j.Items[at]
			}
		}
		return items, nil
	default:
		return j.Items, nil
	}
}
