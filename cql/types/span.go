package types

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
)

// Span is a value of type duration. Its parts are kept apart because months
// and days vary in length. They never differ in sign.
type Span struct {
	Months, Days int32
	Nanos        int64
}

// The parts of a Span, as indexes.
const (
	spanMonths = iota
	spanDays
	spanNanos
)

type spanUnit struct {
	symbol, name string
	part         int
	size         int64
}

// spanUnits lists the units from the largest down, the order they are written in.
var spanUnits = []spanUnit{
	{"y", "years", spanMonths, 12},
	{"mo", "months", spanMonths, 1},
	{"w", "weeks", spanDays, 7},
	{"d", "days", spanDays, 1},
	{"h", "hours", spanNanos, int64(time.Hour)},
	{"m", "minutes", spanNanos, int64(time.Minute)},
	{"s", "seconds", spanNanos, int64(time.Second)},
	{"ms", "milliseconds", spanNanos, int64(time.Millisecond)},
	{"us", "microseconds", spanNanos, int64(time.Microsecond)},
	{"ns", "nanoseconds", spanNanos, 1},
}

// spanForms are the spellings of a duration. A group is named for its unit.
var spanForms = []*regexp.Regexp{
	regexp.MustCompile(`(?i)^(?:(?P<y>\d+)y)?(?:(?P<mo>\d+)mo)?(?:(?P<w>\d+)w)?(?:(?P<d>\d+)d)?(?:(?P<h>\d+)h)?` +
		`(?:(?P<m>\d+)m)?(?:(?P<s>\d+)s)?(?:(?P<ms>\d+)ms)?(?:(?P<us>\d+)[uµ]s)?(?:(?P<ns>\d+)ns)?$`),
	regexp.MustCompile(`^P(?:(?P<y>\d+)Y)?(?:(?P<mo>\d+)M)?(?:(?P<d>\d+)D)?` +
		`(?:T(?:(?P<h>\d+)H)?(?:(?P<m>\d+)M)?(?:(?P<s>\d+)S)?)?$`),
	regexp.MustCompile(`^P(?P<w>\d+)W$`),
	regexp.MustCompile(`^P(?P<y>\d{4})-(?P<mo>\d\d)-(?P<d>\d\d)T(?P<h>\d\d):(?P<m>\d\d):(?P<s>\d\d)$`),
}

// ParseSpan parses a duration such as 1h30m, -2d, P1DT12H, P3W or
// P0001-02-03T04:05:06.
func ParseSpan(text string) (Span, error) {
	magnitude, negative := strings.CutPrefix(text, "-")
	for _, form := range spanForms {
		match := form.FindStringSubmatch(magnitude)
		if match == nil || magnitude == "" {
			continue
		}
		parts, err := sumSpanUnits(form, match)
		s := Span{int32(parts[spanMonths]), int32(parts[spanDays]), parts[spanNanos]}
		if negative {
			s = Span{-s.Months, -s.Days, -s.Nanos}
		}
		return s, err
	}
	return Span{}, errNotASpan(text)
}

var spanSymbol = regexp.MustCompile(`\d(mo|ms|us|ns|[ywdhms])`)

func errNotASpan(text string) error {
	previous := -1
	for _, match := range spanSymbol.FindAllStringSubmatch(strings.ToLower(strings.ReplaceAll(text, "µ", "u")), len(spanUnits)+1) {
		i := slices.IndexFunc(spanUnits, func(unit spanUnit) bool { return unit.symbol == match[1] })
		switch {
		case strings.Contains(text, "P"): // in ISO 8601, M is two units
		case i == previous:
			return cqlerr.Invalid.Errorf("Invalid duration. The %s are specified multiple times", spanUnits[i].name)
		case i < previous:
			return cqlerr.Invalid.Errorf("Invalid duration. The %s should be after %s", spanUnits[previous].name, spanUnits[i].name)
		}
		previous = i
	}
	return cqlerr.Invalid.Errorf("Unable to convert '%s' to a duration: write it as in 1h30m", excerpt(text))
}

func sumSpanUnits(form *regexp.Regexp, match []string) (parts [3]int64, err error) {
	limits := [...]int64{math.MaxInt32, math.MaxInt32, math.MaxInt64}
	for _, unit := range spanUnits {
		group := form.SubexpIndex(unit.symbol)
		if group < 0 || match[group] == "" {
			continue
		}
		count, err := strconv.ParseInt(match[group], 10, 64)
		if err != nil || count > (limits[unit.part]-parts[unit.part])/unit.size {
			return [3]int64{}, cqlerr.Invalid.Errorf("Invalid duration. The total number of %s must be less or equal to %d",
				[...]string{"months", "days", "nanoseconds"}[unit.part], limits[unit.part])
		}
		parts[unit.part] += count * unit.size
	}
	return parts, nil
}

// DecodeSpan decodes and checks a serialized duration.
func DecodeSpan(v []byte) (Span, error) {
	var parts [3]int64
	rest := v
	for i := range parts {
		zigzag, after, ok := readVint(rest)
		if !ok {
			return Span{}, cqlerr.Invalid.Errorf("Expected at least 3 bytes for a duration (%d)", len(v))
		}
		parts[i], rest = int64(zigzag>>1)^-int64(zigzag&1), after
	}
	s := Span{int32(parts[spanMonths]), int32(parts[spanDays]), parts[spanNanos]}
	switch {
	case int64(s.Months) != parts[spanMonths]:
		return Span{}, cqlerr.Invalid.Errorf("The duration months must be a 32 bits integer but was: %d", parts[spanMonths])
	case int64(s.Days) != parts[spanDays]:
		return Span{}, cqlerr.Invalid.Errorf("The duration days must be a 32 bits integer but was: %d", parts[spanDays])
	case s.negative() && (s.Months > 0 || s.Days > 0 || s.Nanos > 0):
		return Span{}, cqlerr.Invalid.Errorf("The duration months, days and nanoseconds must be all of the same sign (%d, %d, %d)",
			s.Months, s.Days, s.Nanos)
	}
	return s, nil
}

// Append appends the serialization of s.
func (s Span) Append(dst []byte) []byte {
	for _, part := range s.parts() {
		dst = appendVint(dst, uint64(part<<1^part>>63))
	}
	return dst
}

// String returns s as a CQL constant, such as 1h30m.
func (s Span) String() string {
	if s == (Span{}) {
		return "0s"
	}
	var text []byte
	if s.negative() {
		text = append(text, '-')
	}
	parts := s.parts()
	for _, unit := range spanUnits {
		count := parts[unit.part] / unit.size
		if count == 0 || unit.symbol == "w" {
			continue
		}
		text = append(strconv.AppendInt(text, max(count, -count), 10), unit.symbol...)
		parts[unit.part] %= unit.size
	}
	return string(text)
}

func (s Span) parts() [3]int64 { return [3]int64{int64(s.Months), int64(s.Days), s.Nanos} }

func (s Span) negative() bool { return s.Months < 0 || s.Days < 0 || s.Nanos < 0 }
