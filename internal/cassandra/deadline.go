package cassandra

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/cql/modify"
	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/cql/types"
)

// deadline is the part of a USING clause that says when cells expire.
type deadline struct {
	ttl, jitter, expiry *term
	spelledDate         bool
}

// term gives a value for a run of its statement. A nil term is unset.
type term struct {
	valueType *types.Type
	value     func(context.Context, arguments) (session.Value, error)
}

func (t *term) eval(ctx context.Context, args arguments) (session.Value, error) {
	if t == nil {
		return session.Value{Unset: true}, nil
	}
	return t.value(ctx, args)
}

func isStandard(using *cql.Using) bool {
	return using.Expiry == nil && using.Jitter == nil && !using.KeepTTL && periodType(using.TTL) == types.Int
}

func periodType(e cql.Expr) *types.Type {
	constant, isConstant := e.(*cql.Constant)
	if _, isHint := e.(*cql.Hint); isHint || isConstant && constant.Kind == types.DurationLiteral {
		return types.Duration
	}
	return types.Int
}

func (t *translation) compileDeadline(ctx context.Context, using *cql.Using) (d *deadline, err error) {
	switch {
	case using.KeepTTL:
		return nil, refuse("TTL KEEP")
	case using.TTL != nil && using.Expiry != nil:
		return nil, invalid("USING takes a TTL or an EXPIRY, not both")
	case using.TTL == nil && using.Expiry == nil:
		return nil, refuse("JITTER on a table's default TTL")
	}
	literal, isLiteral := using.Expiry.(*cql.Constant)
	d = &deadline{spelledDate: isLiteral && literal.Kind == types.StringLiteral}
	if d.ttl, err = t.compileTerm(ctx, using.TTL, periodType(using.TTL)); err != nil {
		return nil, err
	}
	if d.jitter, err = t.compileTerm(ctx, using.Jitter, periodType(using.Jitter)); err != nil {
		return nil, err
	}
	d.expiry, err = t.compileTerm(ctx, using.Expiry, types.Timestamp)
	return d, err
}

func (t *translation) compileTerm(ctx context.Context, e cql.Expr, valueType *types.Type) (*term, error) {
	switch e := e.(type) {
	case nil:
		return nil, nil
	case *cql.Constant:
		value, err := valueType.FromLiteral(e.Literal, "USING")
		return &term{valueType, func(context.Context, arguments) (session.Value, error) { return session.Value{Bytes: value}, nil }}, err
	case *cql.Marker:
		t.parameters[e.Index].Type = valueType
		return &term{valueType, func(_ context.Context, args arguments) (session.Value, error) { return args[e.Name], nil }}, nil
	case *cql.Hint:
		if e.Type.String() == valueType.String() {
			return t.compileTerm(ctx, e.Value, valueType)
		}
	}
	// The cluster works out anything else.
	query, err := t.prepare(ctx, "SELECT ("+valueType.String()+") ("+e.String()+") FROM system.local")
	return &term{valueType, func(ctx context.Context, args arguments) (session.Value, error) {
		var res session.Result
		if err := t.session.Execute(onOneNode(ctx), new(args.request(query)), &res); err != nil {
			return session.Value{}, err
		}
		return session.Value{Bytes: res.Row(0)[0]}, nil
	}}, err
}

// seconds returns a TTL or a jitter, and whether there is one.
func (t *term) seconds(ctx context.Context, args arguments, name string) (seconds int64, set bool, err error) {
	value, err := t.eval(ctx, args)
	if err != nil || value.Unset || len(value.Bytes) == 0 {
		return 0, !value.Unset, err
	}
	if seconds = types.Int64(value.Bytes[:min(len(value.Bytes), 4)]); t.valueType == types.Duration {
		span, _ := types.DecodeSpan(value.Bytes) // it has been validated
		period, err := span.Period()
		if err != nil {
			return 0, true, err
		}
		if seconds = int64(period / time.Second); period%time.Second != 0 {
			return 0, true, refuse("A " + name + " with a fraction of a second")
		}
	}
	if seconds < 0 || seconds > schema.MaxTTL {
		return 0, true, invalid("A %s must be greater or equal to 0 and at most %d, but was %d", name, schema.MaxTTL, seconds)
	}
	return seconds, true, nil
}

// at returns the deadline, with one draw of its jitter, and whether there is one.
func (d *deadline) at(ctx context.Context, args arguments, now cell.Instant) (at cell.Instant, set bool, err error) {
	ttl, set, err := d.ttl.seconds(ctx, args, "TTL")
	if err != nil {
		return 0, false, err
	}
	if at = cell.Never; ttl > 0 {
		at = now - now%1000 + cell.Instant(ttl*1000)
	}
	expiry, err := d.expiry.eval(ctx, args)
	if err == nil && !expiry.Unset {
		at, err = modify.ExpiryOf(expiry.Bytes, d.spelledDate, now)
		set = true
	}
	if err != nil {
		return 0, false, err
	}
	jitter, _, err := d.jitter.seconds(ctx, args, "JITTER")
	if at != cell.Never {
		at += cell.Instant(rand.Int64N(jitter+1) * 1000)
	}
	return at, set, err
}

// ttlValue returns what to bind to USING TTL.
func (d *deadline) ttlValue(ctx context.Context, args arguments) (session.Value, error) {
	now := cell.InstantOf(time.Now())
	at, set, err := d.at(ctx, args, now)
	if err != nil || !set {
		return session.Value{Unset: true}, err
	}
	return session.Value{Bytes: types.AppendInt32(nil, ttlUntil(at, now))}, nil
}
