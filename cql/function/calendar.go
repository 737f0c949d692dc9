package function

import (
	"time"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/types"
)

const (
	millisPerDay = 24 * 60 * 60 * 1000
	nanosPerDay  = int64(24 * time.Hour)
)

// addMonths stops at the end of a shorter month, where AddDate would run over.
func addMonths(t time.Time, months int) time.Time {
	moved := t.AddDate(0, months, 0)
	if moved.Day() != t.Day() {
		return moved.AddDate(0, 0, -moved.Day())
	}
	return moved
}

// addSpan adds a duration so many times over, in UTC, to the millisecond.
func addSpan(t time.Time, span types.Span, times int64) time.Time {
	return time.UnixMilli(addMonths(t, int(int64(span.Months)*times)).UnixMilli() + fixedMillis(span)*times).UTC()
}

// fixedMillis returns the length of a duration without its months.
func fixedMillis(span types.Span) int64 {
	return int64(span.Days)*millisPerDay + span.Nanos/int64(time.Millisecond)
}

// writerOf returns what writes an instant as a date or as a timestamp.
func writerOf(t *types.Type) func(time.Time) ([]byte, error) {
	if t == types.Date {
		return asDate
	}
	return asMillis
}

// spanFor decodes a duration, which may be no finer than the type it is used with.
func spanFor(t *types.Type, v []byte) (types.Span, error) {
	span, err := types.DecodeSpan(v)
	switch {
	case err != nil:
		return span, err
	case t == types.Date && span.Nanos != 0:
		return span, cqlerr.Invalid.Errorf("The duration must have a day precision. Was: %s", span)
	case span.Nanos%int64(time.Millisecond) != 0:
		return span, cqlerr.Invalid.Errorf("The duration must have a millisecond precision. Was: %s", span)
	}
	return span, nil
}

// shift adds a duration to a timestamp or a date, or with sign -1 subtracts it.
func shift(t *types.Type, sign int64) func(instant, duration []byte) ([]byte, error) {
	return func(instant, duration []byte) ([]byte, error) {
		span, err := spanFor(t, duration)
		if err != nil {
			return nil, err
		}
		return writerOf(t)(addSpan(t.Instant(instant), span, sign))
	}
}

func floorFunctions() []Function {
	functions := []Function{{
		Name: "floor", Args: []*types.Type{types.Time, types.Duration}, Returns: types.Time, Pure: true, call: floorTime,
	}}
	for _, from := range []*types.Type{types.Timestamp, types.TimeUUID, types.Date} {
		to := types.Timestamp
		if from == types.Date {
			to = from
		}
		for _, args := range [][]*types.Type{{from, types.Duration}, {from, types.Duration, to}} {
			functions = append(functions, Function{Name: "floor", Args: args, Returns: to, Pure: true, call: floorInstant(from, to)})
		}
	}
	return functions
}

var errFloorBackwards = cqlerr.Invalid.Errorf("Negative durations are not supported by the floor function")

// floorInstant rounds down to a whole number of durations after a start, which
// is 1970 unless it is given.
func floorInstant(from, to *types.Type) body {
	return func(_ Env, args [][]byte) ([]byte, error) {
		instant, start := from.Instant(args[0]), time.UnixMilli(0).UTC()
		if len(args) > 2 {
			start = to.Instant(args[2])
		}
		span, err := spanFor(to, args[1])
		switch {
		case to == types.Date && span.Nanos != 0:
			return nil, cqlerr.Invalid.Errorf("The floor on date values cannot be computed for the %s duration as precision is below 1 day", span)
		case err != nil:
			return nil, err
		case instant.Before(start):
			return nil, cqlerr.Invalid.Errorf("The floor function starting time is greater than the provided time")
		case span.Months < 0 || fixedMillis(span) < 0:
			return nil, errFloorBackwards
		case span == types.Span{}:
			return writerOf(to)(instant)
		}
		// Start from a count that cannot be too small: any n months in a row have
		// at least 30.436 n - 4 days.
		elapsed := instant.UnixMilli() - start.UnixMilli()
		if span.Months > 0 {
			elapsed += 4 * millisPerDay
		}
		times := elapsed / (int64(span.Months)*(30436*millisPerDay/1000) + fixedMillis(span))
		for times > 0 && addSpan(start, span, times).After(instant) {
			times--
		}
		return writerOf(to)(addSpan(start, span, times))
	}
}

func floorTime(_ Env, args [][]byte) ([]byte, error) {
	span, err := types.DecodeSpan(args[1])
	switch nanos := types.Int64(args[0]); {
	case err != nil:
		return nil, err
	case span.Months < 0 || span.Days < 0 || span.Nanos < 0:
		return nil, errFloorBackwards
	case span.Months != 0 || span.Days != 0 || span.Nanos > nanosPerDay:
		return nil, cqlerr.Invalid.Errorf("For time values, the floor can only be computed for durations smaller that a day")
	default:
		return types.AppendInt64(nil, nanos-nanos%max(span.Nanos, 1)), nil
	}
}
