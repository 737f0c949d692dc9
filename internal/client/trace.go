package client

import (
	"context"
	"errors"
	"time"

	"github.com/google/uuid"

	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/cql/types"
	"github.com/mayfly-db/mayfly/internal/protocol"
)

// Cassandra writes a trace after it has answered, so it is asked a few times.
const (
	traceAttempts = 20
	tracePause    = 100 * time.Millisecond
)

// takeExtras copies what an answer carries besides its body. Of a trace, that is
// only the ID.
func takeExtras(answer *protocol.Frame, res *session.Result) {
	res.Warnings = answer.Warnings
	if len(answer.TraceID) > 0 {
		res.Trace = &session.Trace{ID: uuid.UUID(answer.TraceID)}
	}
}

// completeTrace reads the rest of res.Trace from system_traces. The statement
// has run by now, so a failure is only a warning.
func (s *Session) completeTrace(ctx context.Context, res *session.Result) {
	// Cassandra keeps two copies of a trace, so one node has no quorum for it.
	ctx, trace := WithConsistency(ctx, protocol.One), res.Trace
	err := s.awaitTrace(ctx, trace)
	if err == nil {
		err = s.readTrace(ctx, trace, "activity, source_elapsed FROM system_traces.events", func(activity string, elapsed time.Duration) {
			trace.Events = append(trace.Events, session.TraceEvent{Activity: activity, Elapsed: elapsed})
		})
	}
	if err != nil {
		res.Trace, res.Warnings = nil, append(res.Warnings, "Trace "+trace.ID.String()+" could not be read: "+err.Error())
	}
}

func (s *Session) awaitTrace(ctx context.Context, trace *session.Trace) error {
	for range traceAttempts {
		err := s.readTrace(ctx, trace, "request, duration FROM system_traces.sessions", func(request string, duration time.Duration) {
			trace.Request, trace.Duration = request, duration
		})
		if err != nil || trace.Request != "" {
			return err
		}
		select {
		case <-time.After(tracePause):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return errors.New("it is not in system_traces")
}

// readTrace selects a text and a number of microseconds, and shows visit the
// rows that have both.
func (s *Session) readTrace(ctx context.Context, trace *session.Trace, selection string, visit func(string, time.Duration)) error {
	req := session.Request{CQL: "SELECT " + selection + " WHERE session_id = ?", Values: []session.Value{{Bytes: trace.ID[:]}}}
	return session.EachPage(ctx, s, req, func(page *session.Result) error {
		for i := range page.Len() {
			if row := page.Row(i); len(row) == 2 && row[0] != nil && len(row[1]) == types.Int.Width() {
				visit(string(row[0]), time.Duration(types.Int64(row[1]))*time.Microsecond)
			}
		}
		return nil
	})
}
