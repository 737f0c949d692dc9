package modify

import (
	"math"
	"time"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/cql/expr"
	"github.com/mayfly-db/mayfly/cql/rows"
	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/cql/types"
)

// using is a USING clause. A part that is absent is nil.
type using struct {
	timestamp, expiry expr.Expr
	ttl, jitter       *expr.Lifespan
	keepTTL           bool

	// spelledDate says that expiry is text, which nobody can have meant as seconds.
	spelledDate bool
}

func compileUsing(c *expr.Compiler, written cql.Using) (u using, err error) {
	switch {
	case written.Expiry != nil && (written.TTL != nil || written.KeepTTL):
		return u, invalid("USING takes a TTL or an EXPIRY, not both")
	case written.Jitter != nil && written.KeepTTL:
		return u, invalid("JITTER cannot be added to TTL KEEP, which leaves deadlines as they are")
	}
	literal, isLiteral := written.Expiry.(*cql.Constant)
	u.keepTTL, u.spelledDate = written.KeepTTL, isLiteral && literal.Kind == types.StringLiteral
	if u.timestamp, err = c.Term(written.Timestamp, expr.Receiver{Name: "[timestamp]", Type: types.BigInt}); err != nil {
		return u, err
	}
	if u.expiry, err = c.Term(written.Expiry, expr.Receiver{Name: "[expiry]", Type: types.Timestamp}); err != nil {
		return u, err
	}
	if u.ttl, err = c.Lifespan(written.TTL, expr.TTLName); err != nil {
		return u, err
	}
	u.jitter, err = c.Lifespan(written.Jitter, expr.JitterName)
	return u, err
}

// mentionsDeadline reports whether the clause has more than a timestamp.
func (u *using) mentionsDeadline() bool { return u.givesDeadline() || u.jitter != nil || u.keepTTL }

func (u *using) givesDeadline() bool { return u.ttl != nil || u.expiry != nil }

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

// deadline returns when cells written now will expire. A TTL of zero, and a null
// TTL or EXPIRY, override the default TTL, in seconds; unset ones do not.
func (u *using) deadline(env *expr.Env, defaultTTL int32) (d rows.Deadline, err error) {
	ttl := int64(defaultTTL) * millisPerSecond
	if u.ttl != nil && !env.IsUnset(u.ttl.Expr) {
		if ttl, err = evalLifespan(env, u.ttl, "TTL", "ttl"); err != nil {
			return d, err
		}
	}
	if d.At = cell.Never; ttl > 0 {
		d.At = env.Now() + cell.Instant(ttl)
	}
	if u.expiry != nil && !env.IsUnset(u.expiry) {
		if d.At, err = u.evalExpiry(env); err != nil {
			return d, err
		}
	}
	if u.jitter != nil && !env.IsUnset(u.jitter.Expr) {
		jitter, err := evalLifespan(env, u.jitter, "JITTER", "jitter")
		return rows.Deadline{At: d.At, Jitter: cell.Instant(jitter), Seed: env.Now()}, err
	}
	return d, nil
}

const (
	millisPerSecond = 1000
	maxTTLMillis    = schema.MaxTTL * millisPerSecond
)

// evalLifespan returns milliseconds. Cassandra's two refusals spell the name differently.
func evalLifespan(env *expr.Env, l *expr.Lifespan, upper, lower string) (int64, error) {
	millis, err := l.Millis(env)
	switch {
	case err != nil:
		return 0, err
	case millis < 0:
		return 0, invalid("A %s must be greater or equal to 0, but was %d", upper, millis/millisPerSecond)
	case millis > maxTTLMillis:
		return 0, invalid("%s is too large. requested (%d) maximum (%d)", lower, (millis+millisPerSecond-1)/millisPerSecond, schema.MaxTTL)
	}
	return millis, nil
}

// Read as milliseconds, any present-day count of seconds falls before this.
var earliestNumber = cell.InstantOf(time.Date(1973, time.January, 1, 0, 0, 0, 0, time.UTC))

func (u *using) evalExpiry(env *expr.Env) (cell.Instant, error) {
	value, err := u.expiry.Eval(env)
	if err != nil {
		return 0, err
	}
	return ExpiryOf(value, u.spelledDate, env.Now())
}

// ExpiryOf returns the deadline that the value of USING EXPIRY gives.
func ExpiryOf(value []byte, spelledDate bool, now cell.Instant) (cell.Instant, error) {
	switch at := cell.Instant(types.Int64(value)); {
	case value == nil:
		return cell.Never, nil
	case len(value) == 0:
		return 0, invalid("Invalid EXPIRY value: it is empty")
	case at < earliestNumber && !spelledDate:
		return 0, invalid("EXPIRY %d is before 1973: an instant is in milliseconds, so multiply seconds by 1000", at)
	case at > now+maxTTLMillis:
		return 0, invalid("EXPIRY %s is too far away: the maximum TTL is %d seconds (20 years)", types.Timestamp.CQL(value), schema.MaxTTL)
	default:
		return at, nil
	}
}
