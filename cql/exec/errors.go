package exec

import (
	"context"
	"errors"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/internal/clock"
	"github.com/mayfly-db/mayfly/internal/engine"
	"github.com/mayfly-db/mayfly/internal/ruled"
)

// classified is an error from below CQL that has been given a class. Both the
// class and the cause are visible to errors.Is and errors.As.
type classified struct {
	class *cqlerr.Error
	cause error
}

func (e *classified) Error() string   { return e.class.Message }
func (e *classified) Unwrap() []error { return []error{e.class, e.cause} }

// requestFaults are the errors of lower layers that the request is to blame for.
var requestFaults = []error{
	engine.ErrDropped, engine.ErrTooLarge, engine.ErrNoSnapshot, engine.ErrSnapshotTag,
	ruled.ErrLastTimestamp, clock.ErrRealTime, clock.ErrTestClock, clock.ErrRange,
}

// classify gives an error one of Cassandra's classes, if it has none. That of
// a context stays as it is, for its owner to recognize.
func classify(err error) error {
	if errors.As(err, new(*cqlerr.Error)) || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	class := &cqlerr.Error{Code: cqlerr.Server, Message: err.Error()}
	for _, fault := range requestFaults {
		if errors.Is(err, fault) {
			class.Code = cqlerr.Invalid
		}
	}
	return &classified{class, err}
}
