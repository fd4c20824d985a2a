package script

import (
	"encoding/hex"
	"encoding/json"
	"testing"

	"github.com/ebbdb/ebb/internal/types"
)

func TestCaseIsWrittenAsItIsRead(t *testing.T) {
	const text = `== all directives
@bind [1, "UNSET", {"hex": "00"}]
@page 2
@pause 3
@timestamp -4
@consistency SERIAL
@types
SELECT v FROM t
> ["v"]
> [1]
@wait 5
@flush
@queue
@bind []
DELETE FROM t
@batch LOGGED
> error 0x2000: no
`
	cases, err := Parse("# A comment\n\n" + text)
	if err != nil || len(cases) != 1 || cases[0].String() != text {
		t.Errorf("got %v, %v", cases, err)
	}
	if _, err := Parse("== a\n@nope"); err == nil {
		t.Error("an unknown directive was accepted")
	}
}

func TestMatches(t *testing.T) {
	for _, c := range []struct {
		want, got string
		match     bool
	}{
		{"[1]", "[1]", true},
		{"[1]", "[2]", false},
		{"error 0x2000: a", "error 0x2000: b", true},
		{"error 0x2000: a", "error 0x2200: a", false},
		{"error 0x2200: a", "error 0x2200: b", false},
		{"error 0x2200: known signatures: f, g", "error 0x2200: known signatures: g, f", true},
		{"error 0x2200: known signatures: f, g", "error 0x2200: other signatures: f, g", false},
	} {
		if (Step{Want: []string{c.want}}).Matches([]string{c.got}) != c.match {
			t.Errorf("%q against %q: want %v", c.got, c.want, c.match)
		}
	}
}

func TestNotation(t *testing.T) {
	for _, c := range []struct {
		typ       *types.Type
		hex, text string
	}{
		{types.Varint, "ff7f", "-129"},
		{types.Varint, "0080", "128"},
		{types.Decimal, "0000000701", `"1E-7"`},
		{types.Decimal, "00000002f1", `"-0.15"`},
		{types.Float, "3fc00000", "1.5"},
		{types.Double, "4341c37937e08000", "1e+16"},
		{types.Date, "7fffffff", `"1969-12-31"`},
		{types.Time, "0000000000000001", `"00:00:00.000000001"`},
		{types.Text, "0a01c3a9", `"\n\u0001é"`},
		{types.Int, "00", `{"hex": "00"}`},
		{types.Map(types.Text, types.Boolean), "0000000100000001610000000101", `[["a", true]]`},
		{types.Tuple(types.Tinyint, types.Blob), "0000000180ffffffff", "[-128, null]"},
		{types.Vector(types.Text, 2), "016100", `["a", ""]`},
	} {
		v, _ := hex.DecodeString(c.hex)
		if got := Decode(c.typ, v); got != c.text {
			t.Errorf("%s decodes as %s, want %s", c.hex, got, c.text)
		}
		if got, err := Encode(c.typ, json.RawMessage(c.text)); err != nil || hex.EncodeToString(got) != c.hex {
			t.Errorf("%s encodes as %x, %v, want %s", c.text, got, err, c.hex)
		}
	}
}
