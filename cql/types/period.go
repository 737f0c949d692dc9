package types

import (
	"math"
	"time"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
)

// Period returns the length of s, which must be fixed and not negative.
func (s Span) Period() (time.Duration, error) {
	if s.Months != 0 {
		return 0, cqlerr.Invalid.Errorf("A period of time cannot be in months or years, which vary in length: give %s in days", s)
	}
	return sumPeriod(int64(s.Days), 24*time.Hour, time.Duration(s.Nanos))
}

// PeriodSpan is the inverse of [Span.Period].
func PeriodSpan(period time.Duration) Span {
	const day = 24 * time.Hour
	return Span{Days: int32(period / day), Nanos: int64(period % day)}
}

// SecondsPeriod is [Span.Period] for a number of seconds.
func SecondsPeriod(seconds int64) (time.Duration, error) { return sumPeriod(seconds, time.Second, 0) }

func sumPeriod(count int64, unit, rest time.Duration) (time.Duration, error) {
	switch {
	case count < 0 || rest < 0:
		return 0, cqlerr.Invalid.Errorf("A period of time cannot be negative")
	case count > int64((math.MaxInt64-rest)/unit):
		return 0, cqlerr.Invalid.Errorf("A period of time cannot be longer than 292 years")
	}
	return time.Duration(count)*unit + rest, nil
}
