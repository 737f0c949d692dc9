package csvcopy

import (
	"context"
	"fmt"
	"time"

	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/internal/cassandra"
)

const firstPause, longestPause = 250 * time.Millisecond, 10 * time.Second

// execute sends a request up to so many times, while it fails for want of a
// server or of replicas. Running it twice must do no harm.
func (j *job) execute(ctx context.Context, req *session.Request, res *session.Result, attempts int) error {
	for attempt, pause := 1, firstPause; ; attempt, pause = attempt+1, min(2*pause, longestPause) {
		err := j.Session.Execute(ctx, req, res)
		if !cassandra.IsTransient(ctx, err) || attempts <= 1 {
			return err
		}
		if attempt == attempts {
			return fmt.Errorf("%w (after MAXATTEMPTS = %d)", err, attempts)
		}
		j.say("Attempt %d of %d failed, so will try again: %v", attempt, attempts, err)
		if err := sleep(ctx, pause); err != nil {
			return err
		}
	}
}

func sleep(ctx context.Context, period time.Duration) error {
	select {
	case <-time.After(period):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
