package script

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"math/big"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/ebbdb/ebb/internal/types"
)

// Encode returns the bytes that a script's bound value stands for; nil for null.
func Encode(t *types.Type, value json.RawMessage) ([]byte, error) {
	decoder := json.NewDecoder(bytes.NewReader(value))
	decoder.UseNumber()
	var v any
	if err := decoder.Decode(&v); err != nil {
		return nil, err
	}
	return encode(t, v)
}

func encode(t *types.Type, value any) ([]byte, error) {
	switch v := value.(type) {
	case nil:
		return nil, nil
	case map[string]any:
		if digits, ok := v["hex"].(string); ok && len(v) == 1 {
			return hex.DecodeString(digits)
		}
		var pairs []any
		for _, key := range slices.Sorted(maps.Keys(v)) {
			pairs = append(pairs, []any{key, v[key]})
		}
		return encodeComposite(t, pairs)
	case []any:
		return encodeComposite(t, v)
	case string:
		return encodeNative(t.Kind, v, true)
	default:
		return encodeNative(t.Kind, fmt.Sprint(v), false)
	}
}

func encodeComposite(t *types.Type, items []any) ([]byte, error) {
	out := []byte{}
	if t.IsCollection() {
		out = binary.BigEndian.AppendUint32(out, uint32(len(items)))
	}
	for i, item := range items {
		itemType := t.Elem
		switch {
		case t.Kind == types.KindMap:
			itemType = types.Tuple(t.Key, t.Elem)
		case i < len(t.Fields):
			itemType = t.Fields[i]
		case itemType == nil:
			return nil, fmt.Errorf("%v is no %s", items, typeName(t))
		}
		element, err := encode(itemType, item)
		switch {
		case err != nil:
			return nil, err
		case t.Kind == types.KindVector && sizeInVector(itemType) == 0:
			out = appendVint(out, len(element))
		case t.Kind == types.KindVector || t.Kind == types.KindMap:
		case element == nil:
			out = binary.BigEndian.AppendUint32(out, math.MaxUint32)
		default:
			out = binary.BigEndian.AppendUint32(out, uint32(len(element)))
		}
		out = append(out, element...)
	}
	return out, nil
}

func appendVint(out []byte, n int) []byte {
	extra := 0
	for n >= 1<<(7*(extra+1)) {
		extra++
	}
	vint := binary.BigEndian.AppendUint64(nil, uint64(n))[7-extra:]
	vint[0] |= ^byte(0xff >> extra)
	return append(out, vint...)
}

func encodeNative(kind types.Kind, text string, quoted bool) ([]byte, error) {
	switch {
	case (kind == types.KindText || kind == types.KindASCII) && quoted:
		return append([]byte{}, text...), nil
	case kind == types.KindBlob:
		return hex.DecodeString(strings.TrimPrefix(text, "0x"))
	case kind == types.KindBoolean:
		truth, err := strconv.ParseBool(text)
		if truth {
			return []byte{1}, err
		}
		return []byte{0}, err
	case kind == types.KindFloat || kind == types.KindDouble:
		return encodeFloat(kind, text)
	case kind == types.KindDecimal:
		return encodeDecimal(text)
	case kind == types.KindUUID || kind == types.KindTimeUUID:
		id, err := uuid.Parse(text)
		return id[:], err
	case kind == types.KindInet:
		address, err := netip.ParseAddr(text)
		return address.AsSlice(), err
	case kind == types.KindDate && quoted:
		t, err := time.Parse(time.DateOnly, text)
		return binary.BigEndian.AppendUint32(nil, uint32(t.Unix()/86400+1<<31)), err
	case kind == types.KindTime && quoted:
		t, err := time.Parse(time.DateTime, "1970-01-01 "+text)
		return binary.BigEndian.AppendUint64(nil, uint64(t.UnixNano())), err
	}
	n, ok := new(big.Int).SetString(text, 10)
	switch size := fixedSize(kind); {
	case ok && !quoted && kind == types.KindVarint:
		return twosComplement(n), nil
	case ok && !quoted && size > 0:
		return binary.BigEndian.AppendUint64(nil, uint64(n.Int64()))[8-size:], nil
	default:
		return nil, fmt.Errorf("%q is no %s", text, kind)
	}
}

func encodeFloat(kind types.Kind, text string) ([]byte, error) {
	f, err := strconv.ParseFloat(text, 64)
	if math.IsNaN(f) {
		f = math.Float64frombits(0x7ff8 << 48) // Go's own NaN is not Java's or Python's
	}
	if kind == types.KindFloat {
		return binary.BigEndian.AppendUint32(nil, math.Float32bits(float32(f))), err
	}
	return binary.BigEndian.AppendUint64(nil, math.Float64bits(f)), err
}

func encodeDecimal(text string) ([]byte, error) {
	mantissa, exponent, scientific := strings.Cut(strings.ToUpper(text), "E")
	whole, fraction, _ := strings.Cut(mantissa, ".")
	unscaled, ok := new(big.Int).SetString(whole+fraction, 10)
	power, err := strconv.Atoi(exponent)
	if !ok || scientific && err != nil {
		return nil, fmt.Errorf("%q is no decimal", text)
	}
	return append(binary.BigEndian.AppendUint32(nil, uint32(len(fraction)-power)), twosComplement(unscaled)...), nil
}

// twosComplement returns n in the fewest bytes.
func twosComplement(n *big.Int) []byte {
	if n.Sign() >= 0 {
		return n.FillBytes(make([]byte, n.BitLen()/8+1))
	}
	out := twosComplement(new(big.Int).Not(n))
	for i := range out {
		out[i] = ^out[i]
	}
	return out
}
