package types

import (
	"encoding/hex"
	"strconv"
	"strings"
)

// Format returns v as Cassandra writes it in messages (AbstractType.getString): unquoted, blobs and
// collections as bare hex, and the fields of a tuple between colons.
func (t *Type) Format(v []byte) string {
	if v == nil {
		return "null"
	}
	if size := kinds[t.Kind].size; len(v) == 0 || size > 0 && len(v) != size {
		return hex.EncodeToString(v)
	}
	switch t.Kind {
	case KindText, KindASCII:
		return string(v)
	case KindTinyint, KindSmallint, KindInt, KindBigint, KindCounter:
		return strconv.FormatInt(Int64(v), 10)
	case KindVarint:
		return BigInt(v).String()
	case KindDecimal:
		return formatDecimal(v)
	case KindFloat, KindDouble:
		return formatFloat(Float64(v), 8*len(v))
	case KindBoolean:
		return strconv.FormatBool(Bool(v))
	case KindUUID, KindTimeUUID:
		return formatUUID(v)
	case KindInet:
		return formatInet(v)
	case KindDate:
		return formatDate(v)
	case KindTime:
		return formatTime(v)
	case KindTimestamp:
		return formatTimestamp(v, "T")
	case KindDuration:
		return ReadDuration(v).String()
	case KindTuple, KindUser:
		return t.formatFields(v)
	default:
		return hex.EncodeToString(v)
	}
}

func (t *Type) formatFields(v []byte) string {
	escape := strings.NewReplacer(":", `\:`, "@", `\@`)
	var parts []string
	for i, field := range t.Unpack(nil, v) {
		if field == nil {
			parts = append(parts, "@")
		} else {
			parts = append(parts, escape.Replace(t.Fields[i].Format(field)))
		}
	}
	return strings.Join(parts, ":")
}

// Literal returns v as a CQL literal. An empty value that has none is written as null.
func (t *Type) Literal(v []byte) string {
	if v == nil || len(v) == 0 && !t.IsString() && t.Kind != KindBlob {
		return "null"
	}
	switch t.Kind {
	case KindText, KindASCII, KindInet, KindDate, KindTime, KindTimestamp:
		return "'" + strings.ReplaceAll(t.Format(v), "'", "''") + "'"
	case KindBlob:
		return "0x" + t.Format(v)
	case KindList, KindVector:
		return "[" + t.elementLiterals(v) + "]"
	case KindSet, KindMap, KindUser:
		return "{" + t.elementLiterals(v) + "}"
	case KindTuple:
		return "(" + t.elementLiterals(v) + ")"
	default:
		return t.Format(v)
	}
}

func (t *Type) elementLiterals(v []byte) string {
	var s strings.Builder
	for i, it := 0, t.Elements(v); it.Next(); i++ {
		s.WriteString(t.separatorBefore(i))
		if t.Kind == KindUser {
			s.WriteString(QuoteIdentifier(t.FieldNames[i]) + ": ")
		}
		s.WriteString(t.elementType(i).Literal(it.value))
	}
	return s.String()
}

// separatorBefore returns what precedes the i-th element in a literal and in JSON.
func (t *Type) separatorBefore(i int) string {
	switch {
	case i == 0:
		return ""
	case t.Kind == KindMap && i%2 == 1:
		return ": "
	default:
		return ", "
	}
}
