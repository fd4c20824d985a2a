package govalue

import (
	"encoding"
	"errors"
	"fmt"
	"math"
	"math/big"
	"reflect"
	"time"

	"github.com/ebbdb/ebb/internal/backend"
	"github.com/ebbdb/ebb/internal/types"
)

// Binder converts Go values for bind markers. The zero value is usable.
type Binder struct{ buffer []byte }

// Reset ends the life of the values that Bind has returned, to use their memory again.
func (b *Binder) Reset() { b.buffer = b.buffer[:0] }

// Size returns how many bytes b holds on to.
func (b *Binder) Size() int { return cap(b.buffer) }

// Bind converts arg for a marker. The result shares no memory with arg.
func (b *Binder) Bind(marker *backend.Column, arg any) (backend.Value, error) {
	v, err := indirect(reflect.ValueOf(arg))
	switch {
	case !v.IsValid():
		return backend.Value{}, err
	case is[Unset](v):
		return backend.Value{Unset: true}, nil
	case marker.Name == "[ttl]" && is[time.Duration](v):
		// Rounding would turn half a second into 0, which means for ever.
		ttl := time.Duration(v.Int())
		if ttl%time.Second != 0 {
			return backend.Value{}, fmt.Errorf("a TTL is in whole seconds, and %v is not", ttl)
		}
		v = reflect.ValueOf(int64(ttl / time.Second))
	case marker.Name == "[timestamp]" && is[time.Time](v):
		at, _ := as[time.Time](v)
		if !time.UnixMicro(at.UnixMicro()).Equal(at.Truncate(time.Microsecond)) {
			return backend.Value{}, unfit(at, "a write's timestamp")
		}
		v = reflect.ValueOf(at.UnixMicro())
	}
	bytes, err := b.value(marker.Type, v)
	return backend.Value{Bytes: bytes}, err
}

// indirect follows pointers and interfaces. It returns the zero Value for any kind of nil.
func indirect(v reflect.Value) (reflect.Value, error) {
	for range maxPointers {
		switch v.Kind() {
		case reflect.Pointer, reflect.Interface:
			v = v.Elem()
			continue
		case reflect.Slice, reflect.Map:
			if v.IsNil() {
				return reflect.Value{}, nil
			}
		default:
		}
		return v, nil
	}
	return reflect.Value{}, errors.New("too many pointers to pointers")
}

// value converts v, and returns nil for null. Values made earlier stay valid if the buffer moves.
func (b *Binder) value(t *types.Type, v reflect.Value) ([]byte, error) {
	v, err := indirect(v)
	if !v.IsValid() {
		return nil, err
	}
	if is[Unset](v) {
		return nil, errors.New("only a whole value can be unset")
	}
	var parts [][]byte
	if !t.IsNative() {
		if parts, err = b.parts(t, v); err != nil {
			return nil, err
		}
	}
	if b.buffer == nil {
		b.buffer = make([]byte, 0, 256) // so that an empty value is not nil
	}
	var grown []byte
	if !t.IsNative() {
		grown = t.Pack(b.buffer, parts)
	} else if grown, err = appendNative(b.buffer, t, v); err != nil {
		return nil, err
	}
	value := grown[len(b.buffer):len(grown):len(grown)]
	b.buffer = grown
	return value, nil
}

func appendNative(dst []byte, t *types.Type, v reflect.Value) ([]byte, error) {
	isUUID := t == types.UUID || t == types.TimeUUID
	switch {
	case v.Kind() == reflect.String && (t.IsString() || t == types.Blob):
		return append(dst, v.String()...), nil
	case isBytes(v) && (t.IsString() || t == types.Blob):
		return append(dst, v.Bytes()...), nil
	case isByteArray(v) && (t == types.Blob || isUUID && v.Len() == 16):
		for i := range v.Len() {
			dst = append(dst, byte(v.Index(i).Uint()))
		}
		return dst, nil
	case v.Kind() == reflect.Bool && t == types.Boolean:
		return types.AppendBoolean(dst, v.Bool()), nil
	case is[time.Duration](v):
		return appendDuration(dst, t, v)
	case is[time.Time](v):
		return appendTime(dst, t, v)
	case v.CanInt():
		return appendInteger(dst, t, v, v.Int())
	case v.CanUint() && v.Uint() <= math.MaxInt64:
		return appendInteger(dst, t, v, int64(v.Uint()))
	case v.CanUint():
		return appendBig(dst, t, v, new(big.Int).SetUint64(v.Uint()))
	case is[big.Int](v):
		n, _ := as[big.Int](v)
		if n.IsInt64() {
			return appendInteger(dst, t, v, n.Int64())
		}
		return appendBig(dst, t, v, &n)
	case v.CanFloat():
		return appendFloat(dst, t, v, v.Float())
	case hasTextForm(t):
		return appendText(dst, t, v)
	}
	return nil, mismatch(t, v)
}

func appendInteger(dst []byte, t *types.Type, v reflect.Value, n int64) ([]byte, error) {
	bits := integerBits(t)
	switch {
	case bits > 0 && n<<(64-bits)>>(64-bits) != n:
		return nil, unfit(n, t)
	case bits > 0:
		return t.AppendInteger(dst, n), nil
	case t == types.Timestamp:
		return types.AppendBigint(dst, n), nil
	case t == types.Float || t == types.Double:
		f, accuracy := new(big.Float).SetInt64(n).Float64()
		if accuracy != big.Exact || t == types.Float && float64(float32(f)) != f {
			return nil, unfit(n, t)
		}
		return appendFloat(dst, t, v, f)
	}
	return appendBig(dst, t, v, big.NewInt(n))
}

func appendBig(dst []byte, t *types.Type, v reflect.Value, n *big.Int) ([]byte, error) {
	switch {
	case t == types.Varint:
		return types.AppendVarint(dst, n), nil
	case t == types.Decimal:
		return types.AppendDecimal(dst, n, 0), nil
	case t.IsNumber():
		return nil, unfit(n, t)
	}
	return nil, mismatch(t, v)
}

func appendFloat(dst []byte, t *types.Type, v reflect.Value, f float64) ([]byte, error) {
	switch t {
	case types.Double:
		return types.AppendDouble(dst, f), nil
	case types.Float:
		if short, ok := narrow(f); ok {
			return types.AppendFloat(dst, short), nil
		}
		return nil, fmt.Errorf("%w: convert it to float32 to round it", unfit(f, t))
	}
	return nil, mismatch(t, v)
}

func appendDuration(dst []byte, t *types.Type, v reflect.Value) ([]byte, error) {
	switch d := time.Duration(v.Int()); {
	case t == types.Duration:
		return types.AppendDuration(dst, types.Period{Nanos: int64(d)}), nil
	case t == types.Time && (d < 0 || d >= 24*time.Hour):
		return nil, unfit(d, "a time of day")
	case t == types.Time:
		return types.AppendBigint(dst, int64(d)), nil
	case t == types.Int:
		return nil, fmt.Errorf("%w, except in USING TTL ?", mismatch(t, v))
	}
	return nil, mismatch(t, v)
}

func appendTime(dst []byte, t *types.Type, v reflect.Value) ([]byte, error) {
	at, _ := as[time.Time](v)
	switch t {
	case types.Timestamp:
		if !time.UnixMilli(at.UnixMilli()).Equal(at.Truncate(time.Millisecond)) {
			return nil, unfit(at, t)
		}
		return types.AppendBigint(dst, at.UnixMilli()), nil
	case types.Date:
		if hour, minute, second := at.Clock(); hour+minute+second+at.Nanosecond() != 0 {
			return nil, fmt.Errorf("%w: it is not at midnight", unfit(at, t))
		}
		_, offset := at.Zone()
		days := (at.Unix() + int64(offset)) / (types.MillisPerDay / 1000)
		if days != int64(int32(days)) {
			return nil, unfit(at, t)
		}
		return types.AppendDate(dst, days*types.MillisPerDay), nil
	}
	return nil, mismatch(t, v)
}

func appendText(dst []byte, t *types.Type, v reflect.Value) ([]byte, error) {
	text, err := textOf(t, v)
	if err != nil {
		return nil, err
	}
	if text == "" {
		return nil, fmt.Errorf("an empty %s is no %s: use nil for null", v.Type(), t)
	}
	value, err := t.Parse(text)
	return append(dst, value...), err
}

func textOf(t *types.Type, v reflect.Value) (string, error) {
	if v.Kind() == reflect.String {
		return v.String(), nil
	}
	pointer := reflect.New(v.Type()) // which has the methods of both kinds of receiver
	pointer.Elem().Set(v)
	marshaler, ok := reflect.TypeAssert[encoding.TextMarshaler](pointer)
	if !ok {
		return "", mismatch(t, v)
	}
	text, err := marshaler.MarshalText()
	return string(text), err
}
