package types

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // A literal must mean the same instant on a machine without zone files.

	"github.com/ebbdb/ebb/internal/cqlerr"
)

// Both patterns capture year, month, day, hour, minute, second, fraction and zone.
var (
	dateTimePattern = regexp.MustCompile(`^(\d{1,9})-(\d{1,9})-(\d{1,9})[T ](\d{1,9}):(\d{1,9})(?::(\d{1,9})(?:\.(\d{0,9}))?)?(.*)$`)
	dateOnlyPattern = regexp.MustCompile(`^` + isoDate + `()()()()(.*)$`)
)

func parseTimestamp(text string) ([]byte, error) {
	if isInteger(text) {
		millis, err := strconv.ParseInt(text, 10, 64)
		if err != nil {
			return nil, cqlerr.Invalidf("Unable to make long (for date) from: '%s'", text)
		}
		return AppendBigint(nil, millis), nil
	}
	t, ok := parseDateTime(text)
	if !ok || !fitsTimestamp(t) {
		return nil, cqlerr.Invalidf("Unable to parse a date/time from '%s'", text)
	}
	return AppendBigint(nil, t.UnixMilli()), nil
}

func fitsTimestamp(t time.Time) bool {
	return !t.Before(time.UnixMilli(math.MinInt64)) && !t.After(time.UnixMilli(math.MaxInt64))
}

// parseDateTime is as lenient as Java: February 31 is the last of the month, and 24:00 the next midnight.
func parseDateTime(text string) (time.Time, bool) {
	m := dateTimePattern.FindStringSubmatch(text)
	if m == nil || atoi(m[1]) == 0 {
		if m = dateOnlyPattern.FindStringSubmatch(text); m == nil {
			return time.Time{}, false
		}
	}
	year, month, day := atoi(m[1]), time.Month(atoi(m[2])), atoi(m[3])
	hour, minute, second, nanos := atoi(m[4]), atoi(m[5]), atoi(m[6]), fractionNanos(m[7])
	nanos -= nanos % int(time.Millisecond)
	validDate := month >= time.January && month <= time.December && day >= 1 && day <= 31
	validTime := hour < 24 && minute < 60 && second < 60 || hour == 24 && minute+second+nanos == 0
	zone := parseZone(m[8])
	if !validDate || !validTime || zone == nil {
		return time.Time{}, false
	}
	return inZone(time.Date(year, month, min(day, DaysIn(year, month)), hour, minute, second, nanos, time.UTC), zone), true
}

// inZone returns the instant at which the zone's clocks show wall. A time that a change of offset
// skips or repeats is read with the offset before the change.
func inZone(wall time.Time, zone *time.Location) time.Time {
	offsetAt := func(t time.Time) time.Duration {
		_, seconds := t.In(zone).Zone()
		return time.Duration(seconds) * time.Second
	}
	before, after := offsetAt(wall.AddDate(0, 0, -1)), offsetAt(wall.AddDate(0, 0, 1))
	if offsetAt(wall.Add(-before)) != before && offsetAt(wall.Add(-after)) == after {
		return wall.Add(-after)
	}
	return wall.Add(-before)
}

var (
	offsetPatterns = [...]*regexp.Regexp{
		regexp.MustCompile(`^ ?([+-])(\d\d)(?::?(\d\d))?()$`),
		regexp.MustCompile(`^ (?:UTC|UT|GMT)?([+-])(\d\d):(\d\d)(?::(\d\d))?$`),
	}
	regionPattern = regexp.MustCompile(`^ [A-Z][\w+/-]*$`)
)

// parseZone reads what follows the time: nothing, an offset, or a space and a zone's name. It returns nil for anything else.
func parseZone(text string) *time.Location {
	if text == "" || text == "Z" || text == " Z" || text == " UT" {
		return time.UTC
	}
	for _, pattern := range offsetPatterns {
		m := pattern.FindStringSubmatch(text)
		if m == nil {
			continue
		}
		seconds := (atoi(m[2])*60+atoi(m[3]))*60 + atoi(m[4])
		if seconds > 18*60*60 || atoi(m[3]) > 59 || atoi(m[4]) > 59 {
			return nil
		}
		return time.FixedZone("", atoi(m[1]+"1")*seconds)
	}
	name := strings.TrimPrefix(text, " ")
	if !regionPattern.MatchString(text) || name == "Local" {
		return nil
	}
	zone, err := time.LoadLocation(regionOf(name))
	if err != nil {
		return nil
	}
	return zone
}

// regionOf returns the region that Java takes a common abbreviation for. It then follows that
// region's summer time, whichever of the two abbreviations was written. Those that Java
// misreads, such as BST for Bougainville and IST for Iceland, are better refused.
func regionOf(name string) string {
	switch name {
	case "PST", "PDT":
		return "America/Los_Angeles"
	case "MST", "MDT":
		return "America/Denver"
	case "CST", "CDT":
		return "America/Chicago"
	case "EST", "EDT":
		return "America/New_York"
	case "CET", "CEST":
		return "Europe/Paris"
	case "EET", "EEST":
		return "Europe/Bucharest"
	case "AKST", "AKDT":
		return "America/Anchorage"
	case "MSK":
		return "Europe/Moscow"
	case "KST":
		return "Asia/Seoul"
	case "NZST", "NZDT":
		return "Pacific/Auckland"
	case "JST":
		return "Asia/Tokyo"
	case "AEST", "AEDT":
		return "Australia/Sydney"
	default:
		return name
	}
}

// formatTimestamp puts the separator between date and time. As in Cassandra, a year before 1 is
// written as its number in its era, with no sign.
func formatTimestamp(v []byte, separator string) string {
	t := time.UnixMilli(Int64(v)).UTC()
	return formatYear(max(t.Year(), 1-t.Year())) + t.Format("-01-02") + separator + t.Format("15:04:05.000Z")
}
