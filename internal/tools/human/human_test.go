package human

import (
	"strings"
	"testing"
)

func TestWording(t *testing.T) {
	for _, test := range [][2]string{
		{Count(999), "999"},
		{Count(-123456), "-123,456"},
		{Plural(1, "row"), "1 row"},
		{Plural(1234567, "row"), "1,234,567 rows"},
		{Span(0), "0 seconds"},
		{Span(Day), "1 day"},
		{Span(90 * Minute), "1.5 hours"},
		{Span(20 * Year), "20 years"},
		{Exact(7 * Day), "7d"},
		{Exact(90 * Minute), "90m"},
		{About(12e6), "12 million"},
		{About(145833.3), "145,833"},
		{Bytes(2.7e9), "2.7 GB"},
		{Bytes(999999), "1 MB"},
		{Safe("é \"\ufffd\x1b[2J\r\n\u009b\u202e\xff"), `é "` + "\ufffd" + `\x1b[2J\r\n\u009b\u202e\xff`},
		{SafeJSON("[\n\"é\u009b\U000e0041\"]"), "[\n" + `"é\u009b\udb40\udc41"]`},
		{Wrap("  ", strings.Repeat("x", 95)+" ab cd"), "  " + strings.Repeat("x", 95) + " ab\n  cd\n"},
	} {
		if got, want := test[0], test[1]; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
