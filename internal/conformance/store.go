package conformance

import (
	"context"
	"fmt"
	"time"

	"github.com/mayfly-db/mayfly/cql/session"
)

// Mayfly returns the target that is a Mayfly store on a test clock.
func Mayfly(store session.Session) Target {
	run := func(ctx context.Context, format string, args ...any) error {
		return store.Execute(ctx, &session.Request{CQL: fmt.Sprintf(format, args...)}, new(session.Result))
	}
	return Target{
		Session: store,
		Wait: func(ctx context.Context, length time.Duration) error {
			return run(ctx, "ADVANCE CLOCK %dms", length.Milliseconds())
		},
		Maintain: func(ctx context.Context, command, keyspace string) error {
			return run(ctx, "CALL %s(tables = ['%s'])", command, keyspace)
		},
	}
}
