package types

import (
	"bytes"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestFormatParsesBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for _, typ := range Natives() {
			v := drawValue(t, typ, false)
			if typ == Timestamp {
				v = AppendBigint(nil, rapid.Int64Range(-62135596800000, 253402300799999).Draw(t, "years 1 to 9999"))
			}
			if got, err := typ.Parse(typ.Format(v)); err != nil || !bytes.Equal(got, v) {
				t.Fatalf("%s: %x is written %q, which reads as %x, %v", typ, v, typ.Format(v), got, err)
			}
		}
	})
}

func TestJSONReadsBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for range 20 {
			typ := drawType(t, 2)
			// JSON has no NaN, and Cassandra drops digits of a decimal and the era of a timestamp.
			if typ.Contains(func(t *Type) bool { return t == Float || t == Double || t == Decimal || t == Timestamp }) {
				continue
			}
			v := drawValue(t, typ, false)
			text := string(typ.AppendJSON(nil, v))
			if got, err := typ.FromJSON(must(ParseJSON(text))); err != nil || !bytes.Equal(got, v) {
				t.Fatalf("%s: %x is written %s, which reads as %x, %v", typ, v, text, got, err)
			}
		}
	})
}

func TestMalformedJSONIsRefused(t *testing.T) {
	for _, text := range []string{"", "[1", "[1,]", "[1 2]", `{"a"}`, `{"a": 1,}`, `{1: 2}`, `{"a": 1]`, "'a'", "NaN", strings.Repeat("[", 1e5)} {
		if j, err := ParseJSON(text); err == nil {
			t.Errorf("%.20q was read as %s", text, j)
		}
	}
}

func TestNormalizeSortsAndKeepsTheLastValue(t *testing.T) {
	typ := Map(Text, Set(Text).Freeze())
	pack := func(count int, elements ...string) string {
		v := AppendCount(nil, count)
		for _, element := range elements {
			v = AppendElement(v, []byte(element))
		}
		return string(v)
	}
	v := must(typ.Normalize([]byte(pack(3, "b", pack(0), "a", pack(0), "b", pack(3, "y", "x'", "y")))))
	if got, want := typ.Literal(v), `{'a': {}, 'b': {'x''', 'y'}}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if got := typ.Lookup(v, []byte("b")); Count(got) != 2 || typ.Lookup(v, []byte("c")) != nil {
		t.Errorf("Lookup found %x under b, or something under c", got)
	}
}

func TestPartitionKeySplitsBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		parts := rapid.SliceOfN(edgyBytes(0, 300), 1, 4).Draw(t, "components")
		got := SplitPartitionKey(nil, AppendPartitionKey([]byte{}, parts...), len(parts))
		for i, part := range parts {
			if got[i] == nil || !bytes.Equal(got[i], part) {
				t.Fatalf("component %d is %x, want %x", i, got[i], part)
			}
		}
	})
}
