package modify

import (
	"math"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/cql/expr"
	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/cql/types"
)

// using is a USING clause. A part that is absent is nil.
type using struct{ ttl, timestamp expr.Expr }

func compileUsing(c *expr.Compiler, written cql.Using) (u using, err error) {
	period, _ := written.TTL.(*cql.Constant)
	if written.KeepTTL || written.Expiry != nil || written.Jitter != nil || period != nil && period.Kind == types.DurationLiteral {
		return u, invalid("USING EXPIRY, JITTER, TTL KEEP and a TTL with a unit are not supported by Mayfly")
	}
	if u.timestamp, err = c.Term(written.Timestamp, expr.Receiver{Name: "[timestamp]", Type: types.BigInt}); err != nil {
		return u, err
	}
	u.ttl, err = c.Term(written.TTL, expr.Receiver{Name: "[ttl]", Type: types.Int})
	return u, err
}

// timestampOr returns the timestamp that the clause gives, or else fallback.
func (u *using) timestampOr(env *expr.Env, fallback int64) (int64, error) {
	if u.timestamp == nil || env.IsUnset(u.timestamp) {
		return fallback, nil
	}
	value, err := u.timestamp.Eval(env)
	switch {
	case err != nil:
		return 0, err
	case value == nil:
		return 0, invalid("Invalid null value of timestamp")
	case len(value) == 0:
		return 0, invalid("Invalid timestamp value: it is empty")
	}
	return types.Int64(value), nil
}

// checkTimestamp keeps room below each timestamp for a collection's deletion.
func checkTimestamp(timestamp int64) error {
	if timestamp == math.MinInt64 {
		return invalid("Out of bound timestamp, must be in [%d, %d]", math.MinInt64+1, math.MaxInt64)
	}
	return nil
}

// expiry returns when cells written to a table now will expire. A TTL of zero
// or null overrides the table's default; an unset one does not.
func (u *using) expiry(env *expr.Env, table *schema.Table) (cell.Instant, error) {
	seconds := int64(table.Options.DefaultTTL)
	if u.ttl != nil && !env.IsUnset(u.ttl) {
		value, err := u.ttl.Eval(env)
		if err != nil {
			return 0, err
		}
		seconds = types.Int64(value)
	}
	switch {
	case seconds == 0:
		return cell.Never, nil
	case seconds < 0:
		return 0, invalid("A TTL must be greater or equal to 0, but was %d", seconds)
	case seconds > schema.MaxTTL:
		return 0, invalid("ttl is too large. requested (%d) maximum (%d)", seconds, schema.MaxTTL)
	}
	return env.Now() + cell.Instant(seconds*1000), nil
}
