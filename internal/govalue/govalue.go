// Package govalue converts between Go's values and CQL's, for the embedded API, whose documentation
// lists the conversions.
//
// A value that does not fit is refused. That is why the Apache Go driver's conversions are not
// used: they wrap some integers around, and know nothing of a TTL.
package govalue

import (
	"fmt"
	"math/big"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/ebbdb/ebb/internal/types"
)

// Unset is the type of the value that leaves a bind marker without one.
type Unset byte

// maxPointers bounds a chain of pointers, which may be a cycle.
const maxPointers = 16

func is[T any](v reflect.Value) bool { return v.Type() == reflect.TypeFor[T]() }

// as returns v if it is a T, without the copy on the heap that Interface would make.
func as[T any](v reflect.Value) (value T, ok bool) {
	if !is[T](v) {
		return value, false
	}
	return reflect.TypeAssert[T](v)
}

func isBytes(v reflect.Value) bool {
	return v.Kind() == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8
}

func isByteArray(v reflect.Value) bool {
	return v.Kind() == reflect.Array && v.Type().Elem() == reflect.TypeFor[byte]()
}

func isSequence(v reflect.Value) bool { return v.Kind() == reflect.Slice || v.Kind() == reflect.Array }

// isKeySet reports whether v is a map[T]struct{}.
func isKeySet(v reflect.Value) bool {
	return v.Kind() == reflect.Map && v.Type().Elem().Kind() == reflect.Struct && v.Type().Elem().NumField() == 0
}

// hasTextForm reports whether a type converts to and from a string, for want of one Go type that
// everybody uses and that holds all of its values.
func hasTextForm(t *types.Type) bool {
	switch t.Kind {
	case types.KindDate, types.KindDecimal, types.KindDuration, types.KindInet, types.KindTime,
		types.KindTimeUUID, types.KindUUID, types.KindVarint:
		return true
	default:
		return false
	}
}

// integerBits returns the width of an integer type of fixed size, or 0.
func integerBits(t *types.Type) int {
	switch t.Kind {
	case types.KindTinyint:
		return 8
	case types.KindSmallint:
		return 16
	case types.KindInt:
		return 32
	case types.KindBigint, types.KindCounter:
		return 64
	default:
		return 0
	}
}

// narrow converts f if that keeps its value, or the digits that it is written with: 0.1 converts,
// and math.Pi does not.
func narrow(f float64) (float32, bool) {
	short := float32(f)
	if float64(short) == f {
		return short, true
	}
	var a, b [32]byte
	return short, string(strconv.AppendFloat(a[:0], f, 'e', -1, 64)) == string(strconv.AppendFloat(b[:0], float64(short), 'e', -1, 32))
}

// entryType views an entry of a map as a tuple.
func entryType(t *types.Type) *types.Type { return types.Tuple(t.Key, t.Elem) }

// structFields returns, for each field of a tuple or user type, its field in the struct v, or the
// zero Value if there is none. An exported field of v that has no counterpart is an error.
func structFields(t *types.Type, v reflect.Value) ([]reflect.Value, error) {
	if is[time.Time](v) || is[big.Int](v) {
		return nil, mismatch(t, v)
	}
	fields := make([]reflect.Value, len(t.Fields))
	position := 0
	for i := range v.NumField() {
		field := v.Type().Field(i)
		if !field.IsExported() || field.Tag.Get("cql") == "-" {
			continue
		}
		at := position
		if position++; t.Kind == types.KindUser {
			at = fieldIndex(t, field)
		}
		if at < 0 || at >= len(fields) || fields[at].IsValid() {
			return nil, fmt.Errorf("%s has no field for %s.%s", t, v.Type(), field.Name)
		}
		fields[at] = v.Field(i)
	}
	if position == 0 || t.Kind == types.KindTuple && position < len(fields) {
		return nil, fmt.Errorf("%s has %d fields, and %s exports %d", t, len(fields), v.Type(), position)
	}
	return fields, nil
}

func fieldIndex(t *types.Type, field reflect.StructField) int {
	if name := field.Tag.Get("cql"); name != "" {
		return t.FieldIndex(name)
	}
	for i, name := range t.FieldNames {
		if strings.EqualFold(name, field.Name) || strings.EqualFold(strings.ReplaceAll(name, "_", ""), field.Name) {
			return i
		}
	}
	return -1
}

// partType returns the type of the i-th element or field of a list, set, vector, tuple or user type.
func partType(t *types.Type, i int) *types.Type {
	if t.Elem != nil {
		return t.Elem
	}
	return t.Fields[i]
}

// inPart says where in a composite value an error arose.
func inPart(t *types.Type, i int, err error) error {
	if t.Kind == types.KindUser {
		return fmt.Errorf("field %s: %w", t.FieldNames[i], err)
	}
	return fmt.Errorf("element %d: %w", i, err)
}

func mismatch(t *types.Type, v reflect.Value) error {
	return fmt.Errorf("no conversion between Go's %s and CQL's %s", v.Type(), t)
}

func unfit(value, into any) error { return fmt.Errorf("%v does not fit in %v", value, into) }
