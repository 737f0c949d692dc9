package exec

import (
	"context"
	"strconv"
	"time"

	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/cql/system"
	"github.com/mayfly-db/mayfly/internal/engine"
)

// executeTraced is execute for a request that asks for a trace. It waits for the
// disk itself, so that the trace shows that too.
func (e *execution) executeTraced(ctx context.Context) error {
	trace, started := session.BeginTrace(requestKind(e.req)), e.store.Now().Time()
	e.res.Trace = trace
	if err := e.execute(ctx); err != nil {
		return err
	}
	if receipt := e.receipt; receipt != (engine.Receipt{}) {
		trace.Notef("Added to the commit log and the memtable")
		e.receipt = engine.Receipt{}
		if err := receipt.Wait(); err != nil {
			return err
		}
		if !e.store.Options().PeriodicSync {
			trace.Notef("Synced the commit log")
		}
	}
	e.res.Trace = trace
	e.endTrace(ctx, trace, e.req, started)
	return nil
}

func (x *Executor) prepareTraced(ctx context.Context, req *session.Request) (*session.Prepared, error) {
	trace, started := session.BeginTrace("Preparing CQL3 query"), x.store.Now().Time()
	prepared, err := x.prepare(ctx, req.CQL, req.Keyspace)
	if err != nil {
		return nil, err
	}
	trace.Notef("Planned the statement")
	prepared.Trace = trace
	x.endTrace(ctx, trace, req, started)
	return prepared, nil
}

func (x *Executor) endTrace(ctx context.Context, trace *session.Trace, req *session.Request, started time.Time) {
	trace.End()
	x.traces.Add(&system.Traced{
		Trace: trace, Role: req.Role, Started: started, Endpoint: system.Endpoint(ctx), Parameters: traceParameters(req),
	})
}

// requestKind gives Cassandra's words.
func requestKind(req *session.Request) string {
	switch {
	case req.Batch != nil:
		return "Execute batch of CQL3 queries"
	case req.Prepared != nil:
		return "Execute CQL3 prepared query"
	default:
		return "Execute CQL3 query"
	}
}

func traceParameters(req *session.Request) map[string]string {
	parameters := map[string]string{"page_size": strconv.Itoa(req.PageSize)}
	// A prepared statement never has a password.
	if req.Batch == nil && !cql.HasPassword(req.CQL) {
		parameters["query"] = req.Excerpt()
	}
	return parameters
}
