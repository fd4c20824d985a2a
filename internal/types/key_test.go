package types

import (
	"bytes"
	"encoding/hex"
	"math"
	"math/big"
	"testing"

	"pgregory.net/rapid"
)

func TestKeysOrderAsValuesDo(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for range 20 {
			typ, descending := drawType(t, 2), rapid.Bool().Draw(t, "descending")
			checkKeyOrder(t, typ, drawValue(t, typ, true), drawValue(t, typ, true), descending)
		}
	})
}

func checkKeyOrder(t rapid.TB, typ *Type, a, b []byte, descending bool) {
	keyA, keyB := typ.AppendKey(nil, a, descending), typ.AppendKey(nil, b, descending)
	want := typ.Compare(a, b)
	if descending {
		want = -want
	}
	if got := bytes.Compare(keyA, keyB); got != want {
		t.Fatalf("%s: the keys of %x and %x compare as %d, want %d", typ, a, b, got, want)
	}
	if want != 0 && bytes.HasPrefix(keyA, keyB) || keyA[0] == 0x00 || keyA[0] == 0xFF {
		t.Fatalf("%s: key %x starts with a reserved byte or with key %x", typ, keyA, keyB)
	}
}

func TestKeysDecode(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for range 20 {
			typ, descending := drawType(t, 2), rapid.Bool().Draw(t, "descending")
			v := drawValue(t, typ, true)
			key := typ.AppendKey(nil, v, descending)
			out, rest, err := typ.DecodeKey([]byte("before"), append(key, "after"...), descending)
			got, _ := bytes.CutPrefix(out, []byte("before"))
			if err != nil || string(rest) != "after" || typ.Compare(got, v) != 0 || !typ.KeyLosesSpelling() && !bytes.Equal(got, v) {
				t.Fatalf("%s: %x decoded as %x with %q left, %v", typ, v, got, rest, err)
			}
			if _, err := typ.SkipKey(key[:len(key)-1], descending); err == nil {
				t.Fatalf("%s: key %x was accepted without its last byte", typ, key)
			}
		}
	})
}

// Keys are stored, so a change to any of these makes existing files unreadable.
func TestKeyFormatIsFrozen(t *testing.T) {
	for _, c := range []struct {
		typ       *Type
		json, key string
	}{
		{Int, `""`, "03"},
		{Int, `0`, "80"},
		{Bigint, `-1`, "7f"},
		{Bigint, `-300`, "7dfed4"},
		{Timestamp, `1700000000000`, "86018bcfe56800"},
		{Varint, `128`, "8180"},
		{Boolean, `true`, "8101"},
		{Float, `-1`, "7bc07fffff"},
		{Decimal, `"12.50"`, "8181020d3300"},
		{Date, `"1970-01-02"`, "0480000001"},
		{Text, `"a\u0000"`, "046100ff0001"},
		{TimeUUID, `"50554d6e-29bb-11e5-b345-feff819cdc9f"`, "11e529bb50554d6e33c57e7f011c5c1f"},
		{UUID, `"50554d6e-29bb-41e5-b345-feff819cdc9f"`, "1450554d6e29bb41e5b345feff819cdc9f"},
		{Map(Int, Int), `{"0": 1}`, "0480810101"},
		{Tuple(Int, Int, Int), `[null, 0, null]`, "04028001"},
	} {
		v := must(c.typ.FromJSON(must(ParseJSON(c.json))))
		if got := hex.EncodeToString(c.typ.AppendKey(nil, v, false)); got != c.key {
			t.Errorf("%s %s: key %s, want %s", c.typ, c.json, got, c.key)
		}
	}
}

func TestSpellingsOfOneValueShareAKey(t *testing.T) {
	pair := Tuple(Int, Int)
	one := AppendElement(nil, AppendInt(nil, 1))
	extreme := AppendDecimal(nil, big.NewInt(1000), math.MinInt32)
	for _, c := range []struct {
		typ  *Type
		a, b []byte
	}{
		{Decimal, must(Decimal.Parse("1.0")), must(Decimal.Parse("100e-2"))},
		{Decimal, extreme, AppendDecimal(nil, big.NewInt(10000), math.MinInt32+1)},
		{Varint, []byte{0xFF, 0xFF, 0x80}, []byte{0x80}},
		{Float, []byte{0xFF, 0xC0, 0, 1}, AppendFloat(nil, float32(math.NaN()))},
		{Boolean, []byte{1}, []byte{2}},
		{pair, one, AppendElement(one, nil)},
	} {
		key := c.typ.AppendKey(nil, c.a, false)
		decoded, _, err := c.typ.DecodeKey(nil, key, false)
		if err != nil || c.typ.Compare(decoded, c.b) != 0 || !bytes.Equal(key, c.typ.AppendKey(nil, c.b, false)) {
			t.Errorf("%s: %x and %x differ; decoded %x, %v", c.typ, c.a, c.b, decoded, err)
		}
	}
}

func hotValues() map[*Type][]byte {
	id := AppendMinTimeUUID(nil, 1700000000000)
	return map[*Type][]byte{
		Int: AppendInt(nil, 123456), Bigint: AppendBigint(nil, -1<<40), Timestamp: AppendBigint(nil, 1700000000000),
		UUID: id, TimeUUID: id, Text: []byte("session-0123456789"), Blob: id,
		Set(Int).Freeze(): Set(Int).Pack(nil, [][]byte{AppendInt(nil, 1), AppendInt(nil, 2)}),
	}
}

func TestHotPathsDoNotAllocate(t *testing.T) {
	key, out := make([]byte, 0, 64), make([]byte, 0, 64)
	for typ, v := range hotValues() {
		allocs := testing.AllocsPerRun(10, func() {
			key = typ.AppendKey(key[:0], must(typ.Normalize(v)), true)
			out, _, _ = typ.DecodeKey(out[:0], key, true)
			_ = typ.Compare(v, out) + int(Token(v))
		})
		if allocs > 0 {
			t.Errorf("%s: %v allocations", typ, allocs)
		}
	}
}

func BenchmarkKey(b *testing.B) {
	key, out := make([]byte, 0, 64), make([]byte, 0, 64)
	for typ, v := range hotValues() {
		b.Run("append/"+typ.String(), func(b *testing.B) {
			for b.Loop() {
				key = typ.AppendKey(key[:0], v, false)
			}
		})
		b.Run("decode/"+typ.String(), func(b *testing.B) {
			key = typ.AppendKey(key[:0], v, false)
			for b.Loop() {
				out, _, _ = typ.DecodeKey(out[:0], key, false)
			}
		})
	}
}
