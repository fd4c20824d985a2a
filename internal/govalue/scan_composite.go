package govalue

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/ebbdb/ebb/internal/types"
)

func scanComposite(t *types.Type, value []byte, v reflect.Value) error {
	parts := t.Unpack(nil, value)
	for len(parts) < len(t.Fields) { // as in a value written before ALTER TYPE added a field
		parts = append(parts, nil)
	}
	switch {
	case v.Kind() == reflect.Struct && t.Elem == nil:
		return scanStruct(t, parts, v)
	case v.Kind() == reflect.Map:
		return scanMap(t, parts, v)
	case !isSequence(v) || t.Kind == types.KindUser:
		return mismatch(t, v)
	case t.Kind == types.KindMap:
		entry := entryType(t)
		entries := make([][]byte, 0, len(parts)/2)
		for pair := range slices.Chunk(parts, 2) {
			entries = append(entries, entry.Pack(nil, pair))
		}
		return scanSequence(types.List(entry), entries, v)
	}
	return scanSequence(t, parts, v)
}

func scanStruct(t *types.Type, parts [][]byte, v reflect.Value) error {
	fields, err := structFields(t, v)
	if err != nil {
		return err
	}
	for i, field := range fields {
		if !field.IsValid() {
			continue
		}
		if err := scan(t.Fields[i], parts[i], field); err != nil {
			return inPart(t, i, err)
		}
	}
	return nil
}

func scanSequence(t *types.Type, parts [][]byte, v reflect.Value) error {
	if v.Kind() == reflect.Slice {
		v.Set(reflect.MakeSlice(v.Type(), len(parts), len(parts)))
	} else if v.Len() != len(parts) {
		return fmt.Errorf("%d elements cannot fill a %s", len(parts), v.Type())
	}
	for i, part := range parts {
		if err := scan(partType(t, i), part, v.Index(i)); err != nil {
			return inPart(t, i, err)
		}
	}
	return nil
}

// scanMap fills a Go map with the entries of a map, the elements of a set or the fields of a user type.
func scanMap(t *types.Type, parts [][]byte, v reflect.Value) error {
	var entry func(i int, key, value reflect.Value) error
	size := len(parts)
	switch {
	case t.Kind == types.KindMap:
		size /= 2
		entry = func(i int, key, value reflect.Value) error {
			if err := scan(t.Key, parts[2*i], key); err != nil {
				return err
			}
			return scan(t.Elem, parts[2*i+1], value)
		}
	case t.Kind == types.KindSet && isKeySet(v):
		entry = func(i int, key, _ reflect.Value) error { return scan(t.Elem, parts[i], key) }
	case t.Kind == types.KindUser && v.Type().Key().Kind() == reflect.String:
		entry = func(i int, key, value reflect.Value) error {
			key.SetString(t.FieldNames[i])
			return scan(t.Fields[i], parts[i], value)
		}
	default:
		return mismatch(t, v)
	}

	v.Set(reflect.MakeMapWithSize(v.Type(), size))
	for i := range size {
		key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		if err := entry(i, key, value); err != nil {
			return inPart(t, i, err)
		}
		if !key.Comparable() {
			return fmt.Errorf("%v cannot be the key of a Go map: use a slice", key)
		}
		if v.SetMapIndex(key, value); v.Len() <= i {
			return fmt.Errorf("two keys are both %v in a %s: use a slice", key, v.Type())
		}
	}
	return nil
}
