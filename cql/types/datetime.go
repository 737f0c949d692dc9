package types

import (
	"encoding/binary"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // A statement means the same on a machine with no zone files.

	"github.com/mayfly-db/mayfly/cql/cqlerr"
)

const (
	day           = 24 * time.Hour
	secondsPerDay = int64(day / time.Second)

	// epochDate is 1970-01-01 in the unsigned day count that a date holds.
	epochDate = 1 << 31
)

const datePattern = `(\d{4}|[+-]\d{4,9})-(\d\d)-(\d\d)`

var (
	integerForm   = regexp.MustCompile(`^-?\d+$`)
	dateForm      = regexp.MustCompile(`^` + datePattern + `$`)
	timestampForm = regexp.MustCompile(`^` + datePattern + `(?:[T ](\d\d?):(\d\d)(?::(\d\d)(?:\.(\d{0,9}))?)?)?(.*)$`)
	offsetForm    = regexp.MustCompile(`^(?: (?:UTC|GMT|UT)?)?([+-])(\d\d)(?::?([0-5]\d))?$`)
	timeForm      = regexp.MustCompile(`^(\d{1,2}):(\d{1,2}):(\d{1,2})(?:\.(\d{1,9}))?$`)
)

// zoneAbbreviations maps the usual abbreviations to zones. As in Java, one names
// a zone and not an offset: PST in July is daylight time.
var zoneAbbreviations = map[string]string{
	"Z": "UTC", "UT": "UTC",
	"EST": "America/New_York", "EDT": "America/New_York",
	"CST": "America/Chicago", "CDT": "America/Chicago",
	"MST": "America/Denver", "MDT": "America/Denver",
	"PST": "America/Los_Angeles", "PDT": "America/Los_Angeles",
	"CEST": "CET", "EEST": "EET", "WEST": "WET",
	"JST": "Asia/Tokyo",
}

// ParseTimestamp returns the milliseconds since 1970 that text names: as a
// count, or as a date with an optional time and zone. With no zone it is UTC.
func ParseTimestamp(text string) (int64, error) {
	if integerForm.MatchString(text) {
		millis, err := strconv.ParseInt(text, 10, 64)
		if err != nil {
			return 0, cqlerr.Invalid.Errorf("Unable to make long (for date) from: '%s'", excerpt(text))
		}
		return millis, nil
	}
	if match := timestampForm.FindStringSubmatch(text); match != nil {
		date, dateOK := clampedDate(match[1:4])
		clock, clockOK := timeOfDay(match[4:8])
		zone := parseZone(match[8])
		if dateOK && (clockOK || clock == day) && zone != nil {
			wall := date.Add(clock)
			instant := time.Date(wall.Year(), wall.Month(), wall.Day(), wall.Hour(), wall.Minute(), wall.Second(), wall.Nanosecond(), zone)
			if millis, ok := unixMillis(instant); ok {
				return millis, nil
			}
		}
	}
	hint := "write it as in '2030-01-22 23:00:00+0000'"
	if strings.EqualFold(text, "now") {
		hint = "'now' is not supported, use currentTimestamp()"
	}
	return 0, cqlerr.Invalid.Errorf("Unable to parse a date/time from '%s': %s", excerpt(text), hint)
}

func unixMillis(t time.Time) (millis int64, ok bool) {
	millis = t.UnixMilli()
	return millis, time.UnixMilli(millis).Unix() == t.Unix()
}

// parseZone returns nil if text is not a zone.
func parseZone(text string) *time.Location {
	if text == "" || text == "Z" {
		return time.UTC
	}
	if match := offsetForm.FindStringSubmatch(text); match != nil {
		seconds := number(match[1]+match[2])*3600 + number(match[1]+match[3])*60
		if max(seconds, -seconds) > 18*3600 {
			return nil
		}
		return time.FixedZone("", seconds)
	}
	name, spaced := strings.CutPrefix(text, " ")
	if !spaced || name == "" || name == "Local" {
		return nil
	}
	if full, ok := zoneAbbreviations[name]; ok {
		name = full
	}
	zone, _ := time.LoadLocation(name)
	return zone
}

// number converts digits that a pattern has matched; none is 0.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

// civilDate converts a year, month and day to midnight UTC.
func civilDate(fields []string) (_ time.Time, ok bool) {
	month, dayOfMonth := time.Month(number(fields[1])), number(fields[2])
	date := time.Date(number(fields[0]), month, dayOfMonth, 0, 0, 0, 0, time.UTC)
	return date, date.Month() == month && date.Day() == dayOfMonth
}

// clampedDate is civilDate, except that a day up to 31 that the month lacks
// becomes its last. Cassandra reads timestamps so, though not dates.
func clampedDate(fields []string) (_ time.Time, ok bool) {
	date, ok := civilDate(fields)
	if month, dayOfMonth := number(fields[1]), number(fields[2]); !ok && 1 <= month && month <= 12 && 29 <= dayOfMonth && dayOfMonth <= 31 {
		return date.AddDate(0, 0, -date.Day()), true
	}
	return date, ok
}

// timeOfDay converts an hour, minute, second and fraction.
func timeOfDay(fields []string) (_ time.Duration, ok bool) {
	hour, minute, second := number(fields[0]), number(fields[1]), number(fields[2])
	nanos := number((fields[3] + "000000000")[:9])
	sinceMidnight := time.Duration(hour*3600+minute*60+second)*time.Second + time.Duration(nanos)
	return sinceMidnight, hour < 24 && minute < 60 && second < 60
}

func appendParsedDate(dst []byte, text string) ([]byte, error) {
	if integerForm.MatchString(text) {
		days, err := strconv.ParseUint(text, 10, 32)
		if err != nil {
			return nil, cqlerr.Invalid.Errorf("Unable to make unsigned int (for date) from: '%s'", excerpt(text))
		}
		return binary.BigEndian.AppendUint32(dst, uint32(days)), nil
	}
	if match := dateForm.FindStringSubmatch(text); match != nil {
		if date, ok := civilDate(match[1:]); ok {
			return AppendDate(dst, date)
		}
	}
	return nil, cqlerr.Invalid.Errorf("Unable to coerce '%s' to a formatted date (long): write it as in '2030-01-22'", excerpt(text))
}

// AppendDate appends the date that t has in its own zone.
func AppendDate(dst []byte, t time.Time) ([]byte, error) {
	year, month, dayOfMonth := t.Date()
	days := time.Date(year, month, dayOfMonth, 0, 0, 0, 0, time.UTC).Unix()/secondsPerDay + epochDate
	if days < 0 || days > math.MaxUint32 {
		return nil, cqlerr.Invalid.Errorf("Input date %s is out of range: dates run from -5877641-06-23 to +5881580-07-11",
			formatInstant(t, time.DateOnly))
	}
	return binary.BigEndian.AppendUint32(dst, uint32(days)), nil
}

func appendParsedTime(dst []byte, text string) ([]byte, error) {
	if nanos, err := strconv.ParseInt(text, 10, 64); err == nil {
		return appendTimeOfDay(dst, time.Duration(nanos))
	}
	if match := timeForm.FindStringSubmatch(strings.TrimSpace(text)); match != nil {
		if sinceMidnight, ok := timeOfDay(match[1:]); ok {
			return appendTimeOfDay(dst, sinceMidnight)
		}
	}
	return nil, cqlerr.Invalid.Errorf("(TimeType) Unable to coerce '%s' to a formatted time (long): write it as in '23:59:59.999'", excerpt(text))
}

func appendTimeOfDay(dst []byte, sinceMidnight time.Duration) ([]byte, error) {
	if sinceMidnight < 0 || sinceMidnight >= day {
		return nil, cqlerr.Invalid.Errorf("Unable to make long (for time) from: '%d': a time is the nanoseconds since midnight", sinceMidnight)
	}
	return AppendInt64(dst, int64(sinceMidnight)), nil
}

// Instant returns the UTC time in a non-empty timestamp, date or timeuuid.
func (t *Type) Instant(v []byte) time.Time {
	switch t.Kind {
	case KindDate:
		return time.Unix((int64(binary.BigEndian.Uint32(v))-epochDate)*secondsPerDay, 0).UTC()
	case KindTimeUUID:
		return time.UnixMilli(int64(uuidTicks(v)/TicksPerMilli) - gregorianMillis).UTC()
	}
	return time.UnixMilli(Int64(v)).UTC()
}

// formatInstant signs a year past 9999, as ISO 8601 does and the parsers expect.
func formatInstant(t time.Time, layout string) string {
	if t.Year() > 9999 {
		return "+" + t.Format(layout)
	}
	return t.Format(layout)
}
