package types

import "testing"

func fuzzTypes() []*Type {
	user := User("ks", "u", []string{"a", "b"}, []*Type{Decimal, List(Text).Freeze()})
	return append(Natives(), List(Int), Set(Varint), Map(Text, user.Freeze()), user, Tuple(UUID, Blob), Vector(Float, 2), Vector(Text, 2))
}

// FuzzValue checks that no bytes cause a panic, and that those which validate keep the promises about keys.
func FuzzValue(f *testing.F) {
	all := fuzzTypes()
	for i := range all {
		f.Add(uint8(i), []byte{0, 0, 0, 1, 0, 0, 0, 0}, []byte{0x80, 0, 0, 1})
	}
	f.Fuzz(func(t *testing.T, pick uint8, a, b []byte) {
		typ := all[int(pick)%len(all)]
		_, _, _ = typ.Literal(a), typ.AppendJSON(nil, a), typ.AppendKey(nil, a, true)
		if typ.Compare(a, a) != 0 || typ.Compare(a, b) != -typ.Compare(b, a) {
			t.Fatalf("%s: no consistent order for %x and %x", typ, a, b)
		}
		a, errA := typ.Normalize(a)
		b, errB := typ.Normalize(b)
		if errA == nil && errB == nil {
			checkKeyOrder(t, typ, a, b, false)
		}
	})
}

func FuzzDecodeKey(f *testing.F) {
	all := fuzzTypes()
	for i := range all {
		f.Add(uint8(i), []byte{keyValue, 0x81, 0x81, 2, 13, 0, keyEnd}, false)
	}
	f.Fuzz(func(t *testing.T, pick uint8, key []byte, descending bool) {
		typ := all[int(pick)%len(all)]
		if _, rest, err := typ.DecodeKey(nil, key, descending); err == nil && len(rest) >= len(key) {
			t.Fatalf("%s: decoding %x consumed nothing", typ, key)
		}
	})
}

func FuzzText(f *testing.F) {
	all := fuzzTypes()
	for i, text := range []string{"1", "-1.5e3", "2024-01-02 03:04:05.6+01", "1h30m", "P1W", "::1", `{"a": {"b": ["c"]}}`, "[1, 2]"} {
		f.Add(uint8(i), text)
	}
	f.Fuzz(func(t *testing.T, pick uint8, text string) {
		typ := all[int(pick)%len(all)]
		v, err := typ.FromJSON(JSON{Kind: JSONString, Text: text})
		if err == nil && len(v) > 0 && typ != Text && typ.Validate(v) != nil {
			t.Fatalf("%s: %q gave the invalid value %x", typ, text, v)
		}
	})
}
