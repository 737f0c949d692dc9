package csvcopy

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/ncruces/go-strftime"

	"github.com/mayfly-db/mayfly/cql/types"
)

// commonLayouts are tried first, for speed. Each also takes a fraction.
var commonLayouts = []string{"2006-01-02 15:04:05Z0700", time.RFC3339, time.DateTime, time.DateOnly}

func (o *options) parseTimestamp(text string) (time.Time, error) {
	// Go's parser would take a zone's name that it does not know for UTC.
	if o.timeFormat != "" && !strings.Contains(o.timeFormat, "%Z") {
		if instant, err := strftime.Parse(o.timeFormat, text); err == nil {
			return instant, nil
		}
	}
	if len(text) >= len(time.DateOnly) && text[4] == '-' {
		for _, layout := range commonLayouts {
			if instant, err := time.Parse(layout, text); err == nil {
				return instant, nil
			}
		}
	}
	if count, err := strconv.ParseInt(text, 10, 64); err == nil {
		return o.parseCount(text, count)
	}
	day, clock, err := o.splitDate(text)
	if err != nil {
		return time.Time{}, err
	}
	millis, err := types.ParseTimestamp(day + clock)
	if err != nil {
		return time.Time{}, errNoDate(text)
	}
	return time.UnixMilli(millis).UTC(), checkSeason(day+clock, millis)
}

// seasonalZones gives the offset that each abbreviation stands for. CQL takes one
// for a region instead, so that MST in July is an hour off for Arizona.
var seasonalZones = map[string]string{
	"EST": "-0500", "EDT": "-0400", "CST": "-0600", "CDT": "-0500", "MST": "-0700", "MDT": "-0600", "PST": "-0800", "PDT": "-0700",
	"WET": "+0000", "WEST": "+0100", "CET": "+0100", "CEST": "+0200", "EET": "+0200", "EEST": "+0300",
}

// checkSeason refuses a time that its zone's offset puts elsewhere than at millis.
func checkSeason(text string, millis int64) error {
	wall := strings.TrimRightFunc(text, unicode.IsLetter)
	zone := text[len(wall):]
	if offset, ok := seasonalZones[zone]; ok {
		if fixed, err := types.ParseTimestamp(strings.TrimSpace(wall) + offset); err == nil && fixed != millis {
			return fmt.Errorf("'%.40s' may be an hour off, as its region is not always on %s then: write an offset such as %s, or a zone such as America/Denver", text, zone, offset)
		}
	}
	return nil
}

// spells reports whether DATETIMEFORMAT reads a day out of digits.
func (o *options) spells(digits string) bool {
	if !strings.Contains(o.timeFormat, "%d") {
		return false
	}
	_, err := strftime.Parse(o.timeFormat, digits)
	return err == nil
}

// spellsDate reports whether digits, in one of the layouts, are a date near our time.
func spellsDate(digits string, layouts ...string) bool {
	return slices.ContainsFunc(layouts, func(layout string) bool {
		if len(layout) != len(digits) {
			return false
		}
		date, err := time.Parse(layout, digits)
		return err == nil && 1900 <= date.Year() && date.Year() < 2200
	})
}

func (o *options) parseDate(text string) ([]byte, error) {
	if count, err := strconv.ParseInt(text, 10, 64); err == nil && !o.spells(text) {
		if v, err := o.parseDays(text, count); !errors.Is(err, errNotDays) {
			return v, err
		}
	}
	if o.timeFormat == "" {
		if date, err := time.Parse(time.DateOnly, text); err == nil {
			return types.AppendDate(nil, date)
		}
	}
	instant, err := o.parseTimestamp(text)
	if doubt, ok := errors.AsType[farCount](err); ok { // cqlsh writes no milliseconds in a date
		return nil, doubt.error
	} else if err != nil {
		return nil, err
	}
	if hour, minute, second := instant.Clock(); hour+minute+second+instant.Nanosecond() != 0 {
		return nil, fmt.Errorf("'%.40s' has a time of day, which a date cannot keep", text)
	}
	return types.AppendDate(nil, instant)
}

// parseTime takes a number for nanoseconds, as CQL does, unless it is so small
// that it more likely spells hours and minutes, or counts in a larger unit.
func parseTime(text string) ([]byte, error) {
	if strings.Trim(text, "0123456789") == "" {
		if count, err := strconv.ParseInt(text, 10, 64); err == nil && count > 0 && count < int64(time.Second) {
			return nil, fmt.Errorf("the unit of the time %.40s is in doubt: write it with colons, as in 12:30:00", text)
		}
	}
	return types.Time.Parse(normalClock(text))
}

func errNoDate(text string) error {
	return fmt.Errorf("'%.40s' is not a date in a known form: give its form, as in DATETIMEFORMAT = '%%d/%%m/%%y %%H:%%M'", text)
}

var (
	// dateForm is an optional weekday, three parts, and the rest.
	dateForm = regexp.MustCompile(`^(?:(?i:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?([+-]?\d+|[A-Za-z]+)(?:st|nd|rd|th)?[-/., ]+(\d+|[A-Za-z]+)(?:st|nd|rd|th)?[-/., ]+(\d+)(?:(?:T|,? +)(\d.*)|(\D.*))?$`)
	// clockForm is an hour, minutes, optional seconds, AM or PM, and the rest.
	clockForm = regexp.MustCompile(`^(\d\d?)(:\d\d)(:\d\d(?:\.\d+)?)?(?:[ \x{202f}]?([AaPp])[Mm]\b)?(.*)$`)
)

// splitDate respells a date, and what follows it, for types.ParseTimestamp.
func (o *options) splitDate(text string) (date, clock string, err error) {
	match := dateForm.FindStringSubmatch(text)
	if match == nil {
		return "", "", errNoDate(text)
	}
	year, month, day := match[3], match[1], match[2]
	switch first, second := monthNumber(match[1]), monthNumber(match[2]); {
	case len(match[1]) >= 4 && !isWord(match[1]):
		year, month, day = match[1], match[2], match[3]
	case len(year) != 4:
		return "", "", errNoDate(text)
	case isWord(match[1]):
	case isWord(match[2]):
		month, day = day, month
	case strings.Contains(o.timeFormat, "%d") && strings.Contains(o.timeFormat, "%m"):
		if strings.Index(o.timeFormat, "%d") < strings.Index(o.timeFormat, "%m") {
			month, day = day, month
		}
	case first > 12:
		month, day = day, month
	case second <= 12 && first != second:
		return "", "", fmt.Errorf("'%.40s' may have the day or the month first: use DATETIMEFORMAT = '%%d/%%m/%%Y' or '%%m/%%d/%%Y'", text)
	}
	dayNumber, _ := strconv.Atoi(day) // 0, which no month has, if it is no number
	date = fmt.Sprintf("%s-%02d-%02d", year, monthNumber(month), dayNumber)
	// As a timestamp, February 30 would pass for the month's last day.
	if _, err := types.Date.Parse(date); err != nil {
		return "", "", fmt.Errorf("'%.40s' is not a day of the calendar", text)
	}
	if match[4] != "" {
		return date, " " + normalClock(match[4]), nil
	}
	return date, match[5], nil
}

func isWord(part string) bool { return part[0] >= 'A' }

// monthNumber reads digits or an English month, and returns 0 for anything else.
func monthNumber(part string) int {
	for month := time.January; month <= time.December; month++ {
		if len(part) >= 3 && strings.HasPrefix(strings.ToLower(month.String()), strings.ToLower(part)) {
			return int(month)
		}
	}
	n, _ := strconv.Atoi(part)
	return n
}

// normalClock gives a time of day its seconds and 24 hours.
func normalClock(text string) string {
	match := clockForm.FindStringSubmatch(text)
	if match == nil {
		return text
	}
	hour, _ := strconv.Atoi(match[1])
	if half := match[4]; half != "" {
		if hour > 12 {
			return text
		}
		if hour %= 12; strings.EqualFold(half, "p") {
			hour += 12
		}
	}
	if match[3] == "" && !strings.HasPrefix(match[5], ":") {
		match[3] = ":00"
	}
	return fmt.Sprintf("%02d%s%s%s", hour, match[2], match[3], match[5])
}
