package types

import (
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/ebbdb/ebb/internal/cqlerr"
)

// Period is the value of a duration. Its parts do not convert into each other, and all have one sign.
type Period struct {
	Months, Days, Nanos int64
}

// ReadDuration reads a duration. Null and empty read as zero.
func ReadDuration(v []byte) Period {
	p, _ := readDuration(v)
	return p
}

func readDuration(v []byte) (p Period, ok bool) {
	p.Months, v, _ = readVint(v)
	p.Days, v, _ = readVint(v)
	p.Nanos, _, ok = readVint(v)
	return p, ok
}

// AppendDuration appends a duration.
func AppendDuration(dst []byte, p Period) []byte {
	return appendVint(appendVint(appendVint(dst, p.Months), p.Days), p.Nanos)
}

// IsNegative reports whether the period points backward.
func (p Period) IsNegative() bool { return p.Months < 0 || p.Days < 0 || p.Nanos < 0 }

// Negate returns the period in the other direction.
func (p Period) Negate() Period { return Period{-p.Months, -p.Days, -p.Nanos} }

func validateDuration(v []byte) error {
	switch p, ok := readDuration(v); {
	case len(v) < 3:
		return cqlerr.Invalidf("Expected at least 3 bytes for a duration (%d)", len(v))
	case !ok:
		return cqlerr.Invalidf("Not enough bytes to read a duration")
	case p.Months != int64(int32(p.Months)):
		return cqlerr.Invalidf("The duration months must be a 32 bits integer but was: %d", p.Months)
	case p.Days != int64(int32(p.Days)):
		return cqlerr.Invalidf("The duration days must be a 32 bits integer but was: %d", p.Days)
	case p.IsNegative() && max(p.Months, p.Days, p.Nanos) > 0:
		return cqlerr.Invalidf("The duration months, days and nanoseconds must be all of the same sign (%d, %d, %d)",
			p.Months, p.Days, p.Nanos)
	default:
		return nil
	}
}

// A durationUnit is a multiple of one of a period's three parts.
type durationUnit struct {
	symbol, name string
	part         string
	size         int64
}

// durationUnits is in the order in which a literal must give them.
var durationUnits = [...]durationUnit{
	{"y", "years", "months", 12},
	{"mo", "months", "months", 1},
	{"w", "weeks", "days", 7},
	{"d", "days", "days", 1},
	{"h", "hours", "nanoseconds", int64(time.Hour)},
	{"m", "minutes", "nanoseconds", int64(time.Minute)},
	{"s", "seconds", "nanoseconds", int64(time.Second)},
	{"ms", "milliseconds", "nanoseconds", int64(time.Millisecond)},
	{"us", "microseconds", "nanoseconds", int64(time.Microsecond)},
	{"ns", "nanoseconds", "nanoseconds", 1},
}

// part returns the part of the period that a unit counts toward, and its greatest value.
func (p *Period) part(unit durationUnit) (part *int64, limit int64) {
	switch unit.part {
	case "months":
		return &p.Months, math.MaxInt32
	case "days":
		return &p.Days, math.MaxInt32
	default:
		return &p.Nanos, math.MaxInt64
	}
}

// String returns the period as a CQL literal, or nothing if it is zero.
func (p Period) String() string {
	var s []byte
	if p.IsNegative() {
		s, p = append(s, '-'), p.Negate()
	}
	for _, unit := range durationUnits {
		if part, _ := p.part(unit); *part >= unit.size && unit.symbol != "w" {
			s = append(strconv.AppendInt(s, *part/unit.size, 10), unit.symbol...)
			*part %= unit.size
		}
	}
	return string(s)
}

// The ISO 8601 forms capture the amounts of the first seven durationUnits.
var (
	isoDurationPatterns = [...]*regexp.Regexp{
		regexp.MustCompile(`^P(?:(\d+)Y)?(?:(\d+)M)?()(?:(\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?(?:(\d+)S)?)?$`),
		regexp.MustCompile(`^P()()(\d+)W$`),
		regexp.MustCompile(`^P(\d{4})-(\d\d)-()(\d\d)T(\d\d):(\d\d):(\d\d)$`),
	}
	durationTermPattern = regexp.MustCompile(`^(\d+)((?i:mo|ms|us|ns|[ywdhms])|µ[sS])`)
)

type durationError struct{ error }

func (e durationError) Unwrap() error { return e.error }

// IsDurationError reports whether err is about the text of a duration. Cassandra relays such an error
// as it is, where it would reword any other from Parse or FromJSON.
func IsDurationError(err error) bool { return errors.As(err, new(durationError)) }

func parseDuration(text string) ([]byte, error) {
	source, negative := strings.CutPrefix(text, "-")
	var b periodBuilder
	ok := b.readISO(source) || b.readTerms(source)
	switch {
	case b.err != nil:
		return nil, durationError{b.err}
	case !ok:
		return nil, durationError{cqlerr.Invalidf("Unable to convert '%s' to a duration", source)}
	case negative:
		return AppendDuration(nil, b.period.Negate()), nil
	default:
		return AppendDuration(nil, b.period), nil
	}
}

// periodBuilder sums the terms of a literal and keeps the first error.
type periodBuilder struct {
	period Period
	next   int // the first unit that may still come
	err    error
}

func (b *periodBuilder) readISO(source string) bool {
	for _, pattern := range isoDurationPatterns {
		if m := pattern.FindStringSubmatch(source); m != nil {
			for unit, amount := range m[1:] {
				if amount != "" && b.err == nil {
					b.err = b.add(amount, unit)
				}
			}
			return true
		}
	}
	return false
}

func (b *periodBuilder) readTerms(source string) bool {
	for b.err == nil {
		m := durationTermPattern.FindStringSubmatch(source)
		if m == nil {
			break
		}
		symbol := strings.Replace(m[2], "µ", "u", 1)
		for i, unit := range durationUnits {
			if strings.EqualFold(unit.symbol, symbol) {
				b.err = b.add(m[1], i)
			}
		}
		if source = source[len(m[0]):]; source == "" {
			return true
		}
	}
	return false
}

func (b *periodBuilder) add(digits string, index int) error {
	unit := durationUnits[index]
	part, limit := b.period.part(unit)
	amount, err := strconv.ParseInt(digits, 10, 64)
	switch {
	case index == b.next-1:
		return cqlerr.Invalidf("Invalid duration. The %s are specified multiple times", unit.name)
	case index < b.next:
		return cqlerr.Invalidf("Invalid duration. The %s should be after %s", durationUnits[b.next-1].name, unit.name)
	case err != nil || amount > (limit-*part)/unit.size:
		// Cassandra names this limit for nanoseconds too.
		return cqlerr.Invalidf("Invalid duration. The total number of %s must be less or equal to %d", unit.part, math.MaxInt32)
	}
	*part += amount * unit.size
	b.next = index + 1
	return nil
}
