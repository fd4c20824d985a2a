package types

import (
	"encoding/hex"
	"math"
	"strings"
)

// AppendJSON appends v as to_json and SELECT JSON write it. The empty value of a type that has no
// use for it is "", and a number that JSON cannot write is null.
func (t *Type) AppendJSON(dst, v []byte) []byte {
	switch {
	case v == nil:
		return append(dst, "null"...)
	case t.Kind == KindBlob:
		return append(hex.AppendEncode(append(dst, `"0x`...), v), '"')
	case t.IsString():
		return appendJSONString(dst, v)
	case t.hasFields():
		return t.appendFieldsJSON(dst, v)
	case len(v) == 0:
		return append(dst, `""`...)
	}
	switch t.Kind {
	case KindFloat, KindDouble:
		if f := Float64(v); math.IsNaN(f) || math.IsInf(f, 0) {
			return append(dst, "null"...)
		}
		return append(dst, t.Format(v)...)
	case KindTinyint, KindSmallint, KindInt, KindBigint, KindCounter, KindVarint, KindDecimal, KindBoolean:
		return append(dst, t.Format(v)...)
	case KindTimestamp:
		return appendJSONString(dst, formatTimestamp(v, " "))
	case KindList, KindSet, KindVector:
		return append(t.appendElementsJSON(append(dst, '['), v), ']')
	case KindMap:
		return append(t.appendElementsJSON(append(dst, '{'), v), '}')
	default:
		return appendJSONString(dst, t.Format(v))
	}
}

func (t *Type) appendElementsJSON(dst, v []byte) []byte {
	for i, it := 0, t.Elements(v); it.Next(); i++ {
		dst = append(dst, t.separatorBefore(i)...)
		start := len(dst)
		dst = t.elementType(i).AppendJSON(dst, it.value)
		if isKey := t.Kind == KindMap && i%2 == 0; isKey && dst[start] != '"' {
			dst = appendJSONString(dst[:start], string(dst[start:]))
		}
	}
	return dst
}

func (t *Type) appendFieldsJSON(dst, v []byte) []byte {
	brackets := "[]"
	if t.Kind == KindUser {
		brackets = "{}"
	}
	dst = append(dst, brackets[0])
	it := t.Elements(v)
	for i, field := range t.Fields {
		dst = append(dst, t.separatorBefore(i)...)
		if t.Kind == KindUser {
			dst = append(AppendJSONName(dst, t.FieldNames[i]), ": "...)
		}
		dst = field.AppendJSON(dst, it.nextOrNull())
	}
	return append(dst, brackets[1])
}

// AppendJSONName appends the name of a column or field as the key of a JSON object. One that is not
// in lower case gets a second pair of quotes, so that [JSON.WithIdentifierKeys] reads it back.
func AppendJSONName(dst []byte, name string) []byte {
	if name != strings.ToLower(name) {
		name = `"` + name + `"`
	}
	return appendJSONString(dst, name)
}

// AppendJSONString appends s as a JSON string, quotes included.
func AppendJSONString(dst []byte, s string) []byte { return appendJSONString(dst, s) }

// appendJSONString escapes no more than JSON demands, unlike encoding/json and like Cassandra.
func appendJSONString[S string | []byte](dst []byte, s S) []byte {
	const special, escapes, digits = "\"\\\b\f\n\r\t", `"\bfnrt`, "0123456789ABCDEF"
	dst = append(dst, '"')
	for i := range len(s) {
		c := s[i]
		if c >= ' ' && c != '"' && c != '\\' {
			dst = append(dst, c)
		} else if at := strings.IndexByte(special, c); at >= 0 {
			dst = append(dst, '\\', escapes[at])
		} else {
			dst = append(dst, '\\', 'u', '0', '0', digits[c>>4], digits[c&0xF])
		}
	}
	return append(dst, '"')
}
