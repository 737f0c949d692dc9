package csvcopy

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strings"
	"time"

	"github.com/mayfly-db/mayfly/cql/types"
)

// A number in a timestamp or a date counts from 1970, in a unit that the file
// does not state.
const (
	// Between these, only milliseconds give a likely year: from 1973 to 2286.
	leastPlainMillis, mostPlainMillis = 1e11, 1e13

	// cqlsh spells out the years 1 to 9999. It writes any other timestamp as
	// milliseconds, and any other date as days.
	firstSpelledDay, lastSpelledDay = -719_162, 2_932_896

	secondsPerDay = 24 * 60 * 60
	millisPerDay  = 1000 * secondsPerDay

	// cqlshUnit is the EPOCHUNIT for milliseconds in a timestamp and days in a date.
	cqlshUnit = "cqlsh"
)

var epochUnits = map[string]time.Duration{
	"s": time.Second, "ms": time.Millisecond, "us": time.Microsecond, "ns": time.Nanosecond, cqlshUnit: time.Millisecond,
}

// farCount is the doubt about a number that cqlsh may have written. Other values
// of its column can settle it.
type farCount struct {
	error
	spelling *regexp.Regexp // of the years that cqlsh spells out
}

var (
	cqlshTimestamp = regexp.MustCompile(`\d{4}-\d\d-\d\d \d\d:\d\d:\d\d\.\d+[+-]\d{4}`)
	cqlshDate      = regexp.MustCompile(`\d{4}-\d\d-\d\d`)
)

// unit returns the unit that the options name, or "".
func (o *options) unit() string {
	return cmp.Or(o.epochUnit, map[string]string{"%s": "s", "%Q": "ms"}[o.timeFormat])
}

func isSpelled(days int64) bool { return firstSpelledDay <= days && days <= lastSpelledDay }

// isLikely reports whether so many seconds from 1970 are a time that people record.
// The year around 1970 is left out, since every small number falls in it.
func isLikely(seconds int64) bool {
	const year = 365 * secondsPerDay
	return (seconds < -year || seconds > year) && -70*year < seconds && seconds < 230*year
}

func (o *options) parseCount(text string, count int64) (time.Time, error) {
	size, days := math.Abs(float64(count)), count/millisPerDay
	switch unit := o.unit(); {
	case isMarked(text):
	case unit == "s" && size >= leastPlainMillis:
		return time.Time{}, fmt.Errorf("the time %d is too large for seconds: EPOCHUNIT also takes 'ms', 'us' and 'ns'", count)
	case unit == "s":
		return time.Unix(count, 0).UTC(), nil
	case unit != "":
		perSecond := int64(time.Second / epochUnits[unit])
		return time.Unix(count/perSecond, count%perSecond*int64(epochUnits[unit])).UTC(), nil
	case spellsDate(text, "200601021504", "20060102150405"):
		return time.Time{}, fmt.Errorf("%s may be a date or milliseconds: use DATETIMEFORMAT = '%%Y%%m%%d%%H%%M', '%%Y%%m%%d%%H%%M%%S' or '%%Q'", text)
	case count != 0 && size < leastPlainMillis:
		return time.Time{}, fmt.Errorf("the unit of the time %d is in doubt: use DATETIMEFORMAT = '%%s' for seconds, '%%Q' for milliseconds, or '%%Y%%m%%d'", count)
	case size < mostPlainMillis, days == lastSpelledDay: // which stands for never
	case isLikely(count/1e6) || isLikely(count/1e9) || isSpelled(days):
		err := fmt.Errorf("the unit of the time %d is in doubt: use EPOCHUNIT = 'us' for microseconds, 'ns' for nanoseconds, or 'ms' for the year %d",
			count, time.UnixMilli(count).UTC().Year())
		if !isSpelled(days) || count < firstSpelledDay*millisPerDay {
			err = farCount{err, cqlshTimestamp}
		}
		return time.Time{}, err
	}
	return time.UnixMilli(count).UTC(), nil
}

// appendMarked appends milliseconds with a sign and a zero before them. cqlsh reads
// that as any number, and no other program writes it, so its unit is not in doubt.
func appendMarked(dst []byte, millis int64) []byte {
	digits := fmt.Sprintf("%+d", millis)
	return append(append(dst, digits[0], '0'), digits[1:]...)
}

func isMarked(count string) bool {
	return len(count) > len("+0yyyymmddhhmm") && (strings.HasPrefix(count, "+0") || strings.HasPrefix(count, "-0"))
}

// errNotDays says that a number in a date is a time, in the unit of timestamps.
var errNotDays = errors.New("the number does not count days")

// parseDays reads a date that is written as a number.
func (o *options) parseDays(text string, count int64) ([]byte, error) {
	if date, err := time.Parse("20060102", text); err == nil && o.epochUnit == "" && (date.Year() < 2200 || date.Year() == 9999) {
		return types.AppendDate(nil, date)
	}
	switch unit := o.unit(); {
	case count != int64(int32(count)), unit != "" && unit != cqlshUnit:
		return nil, errNotDays
	case unit == cqlshUnit:
	case spellsDate(fmt.Sprintf("%08d", count), "02012006", "01022006"):
		return nil, fmt.Errorf("%s may have the day or the month first: use DATETIMEFORMAT = '%%d%%m%%Y' or '%%m%%d%%Y'", text)
	case isSpelled(count):
		return nil, fmt.Errorf("%s may be a spreadsheet's serial number, which must be saved as a date: "+
			"otherwise use EPOCHUNIT = 'cqlsh' for days from 1970, or a form such as DATETIMEFORMAT = '%%y%%m%%d'", text)
	case isLikely(count) || count%secondsPerDay == 0 || count >= 1e7 || spellsDate(text[len(text)-4:], "2006"):
		err := fmt.Errorf("the unit of the date %d is in doubt: use EPOCHUNIT = 's' for seconds, or 'cqlsh' for days", count)
		// Many programs spell dates as cqlsh does, which is too little to outweigh seconds after 1973.
		if count < leastPlainMillis/1000 || count == math.MaxInt32 {
			err = farCount{err, cqlshDate}
		}
		return nil, err
	}
	return types.AppendDate(nil, time.Unix(count*secondsPerDay, 0).UTC())
}
