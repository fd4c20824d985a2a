// Package human words numbers, spans of time and stored text for people who read a terminal.
package human

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// Spans of time, in seconds. A year is 365 days, as in Cassandra's longest TTL.
const (
	Minute = 60
	Hour   = 60 * Minute
	Day    = 24 * Hour
	Year   = 365 * Day
)

// Count returns n with commas between its thousands.
func Count(n int64) string {
	s := strconv.FormatInt(n, 10)
	for i := len(s) - 3; i > 0 && s[i-1] != '-'; i -= 3 {
		s = s[:i] + "," + s[i:]
	}
	return s
}

// Plural returns a count and its noun, which must take a plain s: "1 row", "1,200 rows".
func Plural(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Count(n) + " " + noun
}

// Span returns seconds in the largest unit that fits, to one decimal: "30 minutes", "1.5 days".
func Span(seconds int64) string {
	size, unit := int64(1), "second"
	switch {
	case seconds >= Year:
		size, unit = Year, "year"
	case seconds >= Day:
		size, unit = Day, "day"
	case seconds >= Hour:
		size, unit = Hour, "hour"
	case seconds >= Minute:
		size, unit = Minute, "minute"
	}
	number := decimal(float64(seconds) / float64(size))
	if number != "1" {
		unit += "s"
	}
	return number + " " + unit
}

// About returns a large number to one decimal: "12 million". It gives smaller ones in full.
func About(n float64) string {
	switch {
	case n >= 1e12:
		return decimal(n/1e12) + " trillion"
	case n >= 1e9:
		return decimal(n/1e9) + " billion"
	case n >= 1e6:
		return decimal(n/1e6) + " million"
	}
	return Count(int64(n + 0.5))
}

// Bytes returns a size in decimal units: "150 MB", "2.7 GB".
func Bytes(n float64) string {
	units := []string{"B", "kB", "MB", "GB", "TB", "PB"}
	for n >= 999.95 && len(units) > 1 {
		n, units = n/1000, units[1:]
	}
	return decimal(n) + " " + units[0]
}

func decimal(n float64) string { return strings.TrimSuffix(strconv.FormatFloat(n, 'f', 1, 64), ".0") }

// Safe returns text as one line that cannot drive a terminal: control characters, invisible ones
// and bytes that are not UTF-8 become escapes.
func Safe(text string) string {
	var b strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		if unicode.IsPrint(r) && (r != utf8.RuneError || size > 1) {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(fmt.Sprintf("%+q", text[:size]), `"`))
		}
		text = text[size:]
	}
	return b.String()
}

// Wrap returns a safe paragraph in lines of about 100 columns, each indented and ended.
func Wrap(indent, text string) string {
	const width = 100
	var b strings.Builder
	column := 0
	for word := range strings.SplitSeq(Safe(text), " ") {
		n := utf8.RuneCountInString(word)
		if column > 0 && column+1+n <= width {
			b.WriteString(" " + word)
			column += 1 + n
			continue
		}
		if column > 0 {
			b.WriteByte('\n')
		}
		b.WriteString(indent + word)
		column = len(indent) + n
	}
	return b.String() + "\n"
}

// SafeJSON returns the same JSON with the characters escaped that Safe would, and that encoding/json
// leaves as they are. Outside strings there are none.
func SafeJSON(text string) string {
	var b strings.Builder
	for _, r := range text {
		if r == '\n' || unicode.IsPrint(r) {
			b.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&b, `\u%04x`, unit)
		}
	}
	return b.String()
}

// Exact returns seconds in the largest unit that loses none, as a flag takes them: "7d", "90m".
func Exact(seconds int64) string {
	switch {
	case seconds%Day == 0:
		return fmt.Sprint(seconds/Day, "d")
	case seconds%Hour == 0:
		return fmt.Sprint(seconds/Hour, "h")
	case seconds%Minute == 0:
		return fmt.Sprint(seconds/Minute, "m")
	}
	return fmt.Sprint(seconds, "s")
}
