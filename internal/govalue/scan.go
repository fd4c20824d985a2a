package govalue

import (
	"bytes"
	"encoding"
	"errors"
	"fmt"
	"math/big"
	"net/netip"
	"reflect"
	"strings"
	"time"

	"github.com/ebbdb/ebb/internal/backend"
	"github.com/ebbdb/ebb/internal/types"
)

// Scan stores a column's value where dest points. What it stores shares no memory with value.
func Scan(column *backend.Column, value []byte, dest any) error {
	pointer := reflect.ValueOf(dest)
	if pointer.Kind() != reflect.Pointer || pointer.IsNil() {
		return fmt.Errorf("the destination, of type %T, must be a pointer that is not nil", dest)
	}
	t := column.Type
	v, err := allocate(t, value, pointer.Elem())
	switch {
	case !v.IsValid():
		return err
	case t == types.Int && is[time.Duration](v) && calls(column, "ttl", "system.row_ttl", "row_ttl"):
		v.SetInt(types.Int64(value) * int64(time.Second))
		return nil
	case t == types.Bigint && is[time.Time](v) && calls(column, "writetime", "maxwritetime", "system.row_writetime", "row_writetime"):
		return set(v, time.UnixMicro(types.Int64(value)).UTC())
	}
	return scanInto(t, value, v)
}

// calls reports whether a column is, by its name, the result of one of the functions.
func calls(column *backend.Column, functions ...string) bool {
	for _, function := range functions {
		if rest, ok := strings.CutPrefix(column.Name, function); ok && strings.HasPrefix(rest, "(") {
			return true
		}
	}
	return false
}

func set[T any](v reflect.Value, value T) error {
	pointer, _ := reflect.TypeAssert[*T](v.Addr())
	*pointer = value
	return nil
}

// allocate returns where to store a value: v, or if that is a pointer, a new variable behind it.
// For null it clears v and returns the zero Value.
func allocate(t *types.Type, value []byte, v reflect.Value) (reflect.Value, error) {
	if value == nil || len(value) == 0 && !t.IsString() && t != types.Blob {
		v.SetZero()
		return reflect.Value{}, nil
	}
	for range maxPointers {
		if v.Kind() != reflect.Pointer {
			return v, nil
		}
		v.Set(reflect.New(v.Type().Elem()))
		v = v.Elem()
	}
	return reflect.Value{}, errors.New("too many pointers to pointers")
}

func scan(t *types.Type, value []byte, v reflect.Value) error {
	v, err := allocate(t, value, v)
	if !v.IsValid() {
		return err
	}
	return scanInto(t, value, v)
}

// scanInto stores a value that is not null in v, which is not a pointer.
func scanInto(t *types.Type, value []byte, v reflect.Value) error {
	switch {
	case v.Kind() == reflect.Interface && v.NumMethod() == 0:
		natural := reflect.New(naturalType(t)).Elem()
		if err := scan(t, value, natural); err != nil {
			return err
		}
		v.Set(natural)
		return nil
	case t.IsNative():
		return scanNative(t, value, v)
	}
	return scanComposite(t, value, v)
}

func scanNative(t *types.Type, value []byte, v reflect.Value) error {
	isUUID := t == types.UUID || t == types.TimeUUID
	switch {
	case v.Kind() == reflect.String && (t.IsString() || t == types.Blob):
		v.SetString(string(value))
	case isBytes(v) && (t.IsString() || t == types.Blob):
		v.SetBytes(bytes.Clone(value))
	case isByteArray(v) && (t == types.Blob || isUUID):
		if v.Len() != len(value) {
			return fmt.Errorf("%d bytes cannot fill a %s", len(value), v.Type())
		}
		copy(v.Bytes(), value)
	case v.Kind() == reflect.Bool && t == types.Boolean:
		v.SetBool(types.Bool(value))
	case is[time.Duration](v):
		return scanDuration(t, value, v)
	case is[time.Time](v) && (t == types.Timestamp || t == types.Date):
		return set(v, time.UnixMilli(t.Millis(value)).UTC())
	case (v.CanInt() || v.CanUint() || is[big.Int](v)) && (integerBits(t) > 0 || t == types.Varint || t == types.Timestamp):
		return scanInteger(value, v)
	case v.CanFloat() && (t == types.Float || t == types.Double):
		f := types.Float64(value)
		if v.Kind() == reflect.Float32 {
			if _, ok := narrow(f); !ok {
				return unfit(f, v.Type())
			}
		}
		v.SetFloat(f)
	case hasTextForm(t) && !is[time.Time](v):
		return scanText(t, value, v)
	default:
		return mismatch(t, v)
	}
	return nil
}

func scanInteger(value []byte, v reflect.Value) error {
	if len(value) <= 8 && v.CanInt() && !v.OverflowInt(types.Int64(value)) {
		v.SetInt(types.Int64(value))
		return nil
	}
	switch n := types.BigInt(value); {
	case is[big.Int](v):
		return set(v, *n)
	case v.CanInt() && n.IsInt64() && !v.OverflowInt(n.Int64()):
		v.SetInt(n.Int64())
	case v.CanUint() && n.IsUint64() && !v.OverflowUint(n.Uint64()):
		v.SetUint(n.Uint64())
	default:
		return unfit(n, v.Type())
	}
	return nil
}

func scanDuration(t *types.Type, value []byte, v reflect.Value) error {
	switch t {
	case types.Time:
		v.SetInt(types.Int64(value))
	case types.Duration:
		period := types.ReadDuration(value)
		if period.Months != 0 || period.Days != 0 {
			return fmt.Errorf("%w, as days and months vary in length: use a string", unfit(period, v.Type()))
		}
		v.SetInt(period.Nanos)
	default:
		return mismatch(t, v)
	}
	return nil
}

func scanText(t *types.Type, value []byte, v reflect.Value) error {
	text := t.Format(value)
	if addr, ok := netip.AddrFromSlice(value); ok && t == types.Inet {
		text = addr.String()
	}
	if v.Kind() == reflect.String {
		v.SetString(text)
		return nil
	}
	if unmarshaler, ok := reflect.TypeAssert[encoding.TextUnmarshaler](v.Addr()); ok {
		return unmarshaler.UnmarshalText([]byte(text))
	}
	return mismatch(t, v)
}

// naturalType returns the Go type that a value of t takes in an interface.
func naturalType(t *types.Type) reflect.Type {
	switch t.Kind {
	case types.KindBlob:
		return reflect.TypeFor[[]byte]()
	case types.KindBoolean:
		return reflect.TypeFor[bool]()
	case types.KindTinyint:
		return reflect.TypeFor[int8]()
	case types.KindSmallint:
		return reflect.TypeFor[int16]()
	case types.KindInt:
		return reflect.TypeFor[int32]()
	case types.KindBigint, types.KindCounter:
		return reflect.TypeFor[int64]()
	case types.KindVarint:
		return reflect.TypeFor[*big.Int]()
	case types.KindFloat:
		return reflect.TypeFor[float32]()
	case types.KindDouble:
		return reflect.TypeFor[float64]()
	case types.KindTimestamp, types.KindDate:
		return reflect.TypeFor[time.Time]()
	case types.KindTime:
		return reflect.TypeFor[time.Duration]()
	case types.KindInet:
		return reflect.TypeFor[netip.Addr]()
	case types.KindList, types.KindSet, types.KindVector:
		return reflect.SliceOf(naturalType(t.Elem))
	case types.KindMap:
		if key := naturalType(t.Key); key.Comparable() && key.Kind() != reflect.Pointer {
			return reflect.MapOf(key, naturalType(t.Elem))
		}
		return reflect.TypeFor[[][]any]()
	case types.KindTuple:
		return reflect.TypeFor[[]any]()
	case types.KindUser:
		return reflect.TypeFor[map[string]any]()
	default:
		return reflect.TypeFor[string]()
	}
}
