package govalue

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/ebbdb/ebb/internal/types"
)

var errNullElement = errors.New("a collection or vector cannot hold null")

// parts converts the elements of a composite value, in the form that Type.Pack takes.
func (b *Binder) parts(t *types.Type, v reflect.Value) ([][]byte, error) {
	if t.Kind == types.KindMap {
		return b.entries(t, v)
	}
	values, err := split(t, v)
	if err != nil {
		return nil, err
	}
	parts := make([][]byte, len(values))
	for i, value := range values {
		if parts[i], err = b.value(partType(t, i), value); err == nil && parts[i] == nil && t.Elem != nil {
			err = errNullElement
		}
		if err != nil {
			return nil, inPart(t, i, err)
		}
	}
	return parts, nil
}

// split returns the Go value of each element or field.
func split(t *types.Type, v reflect.Value) ([]reflect.Value, error) {
	switch {
	case v.Kind() == reflect.Struct && t.Elem == nil:
		return structFields(t, v)
	case t.Kind == types.KindSet && isKeySet(v):
		return v.MapKeys(), nil
	case t.Kind == types.KindUser && v.Kind() == reflect.Map && v.Type().Key().Kind() == reflect.String:
		fields := make([]reflect.Value, len(t.Fields))
		for name, value := range v.Seq2() {
			i := t.FieldIndex(name.String())
			if i < 0 {
				return nil, fmt.Errorf("%s has no field %q", t, name)
			}
			fields[i] = value
		}
		return fields, nil
	case t.Kind == types.KindUser || !isSequence(v):
		return nil, mismatch(t, v)
	case t.Kind == types.KindTuple && v.Len() != len(t.Fields), t.Kind == types.KindVector && v.Len() != t.Dimension:
		return nil, fmt.Errorf("%s cannot be made of %d elements", t, v.Len())
	}
	elements := make([]reflect.Value, v.Len())
	for i := range elements {
		elements[i] = v.Index(i)
	}
	return elements, nil
}

// entries converts a Go map, or a sequence of pairs, to keys and values in turn.
func (b *Binder) entries(t *types.Type, v reflect.Value) ([][]byte, error) {
	if v.Kind() != reflect.Map && !isSequence(v) {
		return nil, mismatch(t, v)
	}
	parts, entry := make([][]byte, 0, 2*v.Len()), entryType(t)
	for key, value := range v.Seq2() {
		var k, e []byte
		var err error
		if v.Kind() != reflect.Map {
			var pair []byte
			pair, err = b.value(entry, value)
			k, e = entry.ElementAt(pair, 0), entry.ElementAt(pair, 1)
		} else if k, err = b.value(t.Key, key); err == nil {
			e, err = b.value(t.Elem, value)
		}
		if err == nil && (k == nil || e == nil) {
			err = errNullElement
		}
		if err != nil {
			return nil, fmt.Errorf("entry %v: %w", key, err)
		}
		parts = append(parts, k, e)
	}
	return parts, nil
}
