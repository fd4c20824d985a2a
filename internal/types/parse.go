package types

import (
	"encoding/hex"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/ebbdb/ebb/internal/cqlerr"
)

// Parse returns the value of a native type that the text of a constant stands for: a string without
// its quotes, a number, a uuid, a boolean, a duration, or a blob's hex digits without "0x".
// Empty text gives the empty value where Cassandra allows it. Whether the kind of constant suits the
// type is the caller's check, and so is the timestamp 'now', which needs a clock.
func (t *Type) Parse(text string) ([]byte, error) {
	if text == "" && t.Kind != KindDate && t.Kind != KindTime && t.Kind != KindBoolean {
		return []byte{}, nil
	}
	switch t.Kind {
	case KindText:
		return []byte(text), nil
	case KindASCII:
		return parseASCII(text)
	case KindUUID, KindTimeUUID:
		return t.parseUUID(text)
	case KindDate:
		return parseDate(text)
	case KindTime:
		return parseTime(text)
	case KindTimestamp:
		return parseTimestamp(text)
	case KindDuration:
		return parseDuration(text)
	case KindList, KindSet, KindMap, KindTuple, KindUser, KindVector:
		return nil, cqlerr.Invalidf("Unable to make %s from '%s'", t, text)
	default:
	}
	v, ok := t.parseSimple(text)
	if !ok {
		return nil, cqlerr.Invalidf(unparsable[t.Kind], text)
	}
	return v, nil
}

// unparsable holds the message for each kind of text that can be wrong in only one way.
var unparsable = [...]string{
	KindBigint:   "Unable to make long from '%s'",
	KindBlob:     "cannot parse '%s' as hex bytes",
	KindBoolean:  "Unable to make boolean from '%s'",
	KindCounter:  "Unable to make long from '%s'",
	KindDecimal:  "unable to make BigDecimal from '%s'",
	KindDouble:   "Unable to make double from '%s'",
	KindFloat:    "Unable to make float from '%s'",
	KindInet:     "Unable to make inet address from '%s'",
	KindInt:      "Unable to make int from '%s'",
	KindSmallint: "Unable to make short from '%s'",
	KindTinyint:  "Unable to make byte from '%s'",
	KindVarint:   "unable to make int from '%s'",
}

func (t *Type) parseSimple(text string) ([]byte, bool) {
	switch t.Kind {
	case KindBlob:
		v, err := hex.DecodeString(text)
		return v, err == nil
	case KindBoolean:
		truth := strings.EqualFold(text, "true")
		return AppendBoolean(nil, truth), truth || text == "" || strings.EqualFold(text, "false")
	case KindFloat:
		f, ok := parseFloat(text, 32)
		return AppendFloat(nil, float32(f)), ok
	case KindDouble:
		f, ok := parseFloat(text, 64)
		return AppendDouble(nil, f), ok
	case KindVarint:
		return parseVarint(text)
	case KindDecimal:
		return parseDecimal(text)
	case KindInet:
		return parseInet(text)
	default:
		n, err := strconv.ParseInt(text, 10, 8*kinds[t.Kind].size)
		return t.AppendInteger(nil, n), err == nil
	}
}

func parseASCII(text string) ([]byte, error) {
	for _, r := range text {
		if r > 0x7F {
			return nil, cqlerr.Invalidf("Invalid ASCII character in string literal: "+
				"java.nio.charset.UnmappableCharacterException: Input length = %d", utf16.RuneLen(r))
		}
	}
	return []byte(text), nil
}

// isInteger reports whether text is digits after an optional minus.
func isInteger(text string) bool {
	digits := strings.TrimPrefix(text, "-")
	return digits != "" && strings.Trim(digits, "0123456789") == ""
}
