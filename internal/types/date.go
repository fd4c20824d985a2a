package types

import (
	"encoding/binary"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/ebbdb/ebb/internal/cqlerr"
)

// MillisPerDay is the length of every day: CQL has no leap seconds.
const MillisPerDay = 24 * 60 * 60 * 1000

// epochDate is 1970-01-01 as a date, which counts days in an unsigned integer.
const epochDate = 1 << 31

// AppendDate appends the date of an instant in milliseconds since 1970. As in Cassandra, the
// division rounds toward 1970, so that an earlier instant a second or more past midnight gives the day after.
func AppendDate(dst []byte, millis int64) []byte {
	seconds := millis / 1000
	if millis%1000 < 0 {
		seconds--
	}
	return binary.BigEndian.AppendUint32(dst, uint32(seconds/(MillisPerDay/1000)+epochDate))
}

// Millis returns the instant of a timestamp, date or timeuuid in milliseconds since 1970.
func (t *Type) Millis(v []byte) int64 {
	switch t.Kind {
	case KindDate:
		return (int64(uint32(Int64(v))) - epochDate) * MillisPerDay
	case KindTimeUUID:
		return TimeUUIDMillis(v)
	default:
		return Int64(v)
	}
}

// DaysIn returns the length of a month.
func DaysIn(year int, month time.Month) int {
	return time.Date(year, month+1, 0, 0, 0, 0, 0, time.UTC).Day()
}

// isoDate is year, month and day in ISO 8601, where a year of over four digits needs a sign.
const isoDate = `(\d{4}|-\d{4,9}|\+\d{5,9})-(\d\d)-(\d\d)`

var datePattern = regexp.MustCompile(`^` + isoDate + `$`)

func parseDate(text string) ([]byte, error) {
	if isInteger(text) {
		days, err := strconv.ParseInt(text, 10, 64)
		if err != nil || days < 0 || days > math.MaxUint32 {
			return nil, cqlerr.Invalidf("Unable to make unsigned int (for date) from: '%s'", text)
		}
		return AppendInt(nil, int32(days)), nil
	}
	var year, month, day int
	if m := datePattern.FindStringSubmatch(text); m != nil {
		year, month, day = atoi(m[1]), atoi(m[2]), atoi(m[3])
	}
	midnight := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	switch days := midnight.Unix() / (MillisPerDay / 1000); {
	case int(midnight.Month()) != month || !fitsTimestamp(midnight):
		return nil, cqlerr.Invalidf("Unable to coerce '%s' to a formatted date (long)", text)
	case days < math.MinInt32:
		return nil, cqlerr.Invalidf("Input date %s is less than min supported date -5877641-06-23T00:00Z", text)
	case days > math.MaxInt32:
		return nil, cqlerr.Invalidf("Input date %s is greater than max supported date +5881580-07-11T00:00Z", text)
	default:
		return AppendDate(nil, midnight.UnixMilli()), nil
	}
}

// atoi reads the digits that a pattern has matched. An absent group reads as 0.
func atoi(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

func formatDate(v []byte) string {
	t := time.UnixMilli(Date.Millis(v)).UTC()
	return formatYear(t.Year()) + t.Format("-01-02")
}

func formatYear(year int) string {
	if year < 0 || year > 9999 {
		return fmt.Sprintf("%+05d", year)
	}
	return fmt.Sprintf("%04d", year)
}

var timePattern = regexp.MustCompile(`^\+?(\d{1,9}):\+?(\d{1,9}):\+?(\d{1,9})(?:\.(\d{1,9}))?$`)

func parseTime(text string) ([]byte, error) {
	if isInteger(text) {
		nanos, err := strconv.ParseInt(text, 10, 64)
		if err != nil || nanos < 0 || nanos >= int64(24*time.Hour) {
			return nil, cqlerr.Invalidf("Unable to make long (for time) from: '%s'", text)
		}
		return AppendBigint(nil, nanos), nil
	}
	m := timePattern.FindStringSubmatch(trimControl(text))
	if m == nil || atoi(m[1]) > 23 || atoi(m[2]) > 59 || atoi(m[3]) > 59 {
		return nil, cqlerr.Invalidf("(TimeType) Unable to coerce '%s' to a formatted time (long)", text)
	}
	seconds := (atoi(m[1])*60+atoi(m[2]))*60 + atoi(m[3])
	return AppendBigint(nil, int64(seconds)*int64(time.Second)+int64(fractionNanos(m[4]))), nil
}

// fractionNanos reads up to nine digits after a point.
func fractionNanos(digits string) int { return atoi(digits + strings.Repeat("0", 9-len(digits))) }

func formatTime(v []byte) string { return time.Unix(0, Int64(v)).UTC().Format("15:04:05.000000000") }
