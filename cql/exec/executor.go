// Package exec runs statements against a store in this process.
//
// An [Executor] is the local [session.Session]. It turns text into a plan, or
// finds the plan in a cache; binds the request's values; and runs the plan with
// scratch memory from a pool. Packages query, modify, ddl and admin do the work.
//
// An Executor is safe for concurrent use. Close it to release the store.
package exec

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/cql/access"
	"github.com/mayfly-db/mayfly/cql/admin"
	"github.com/mayfly-db/mayfly/cql/ddl"
	"github.com/mayfly-db/mayfly/cql/expr"
	"github.com/mayfly-db/mayfly/cql/function"
	"github.com/mayfly-db/mayfly/cql/modify"
	"github.com/mayfly-db/mayfly/cql/query"
	"github.com/mayfly-db/mayfly/cql/rows"
	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/cql/system"
	"github.com/mayfly-db/mayfly/internal/engine"
)

// Executor runs statements against the store that it owns.
type Executor struct {
	store     *engine.Store
	registry  *ddl.Registry
	roles     *access.Manager
	traces    *system.Traces
	testClock bool
	closed    atomic.Bool

	timeUUIDs  function.TimeUUIDs
	parser     parser
	shapes     shapeCache
	executions sync.Pool
}

var _ session.Session = (*Executor)(nil)

// execution is one run of a statement, and the memory that the next reuses.
type execution struct {
	*Executor
	req *session.Request
	res *session.Result

	// receipt is that of the statement's write, if it has one.
	receipt engine.Receipt

	shape  cql.Shape
	env    expr.Env
	reads  query.Runner
	writes modify.Runner
}

// Open opens a store.
func Open(options engine.Options) (*Executor, error) {
	store, err := engine.Open(options)
	if err != nil {
		return nil, err
	}
	traces := &system.Traces{IsSuperuser: access.IsSuperuser}
	registry, err := ddl.Open(store, append(system.Keyspaces(), traces.Keyspace(), admin.Keyspace(store))...)
	if err != nil {
		return nil, errors.Join(err, store.Close())
	}
	x := &Executor{store: store, registry: registry, roles: access.NewManager(registry), traces: traces, testClock: store.Clock().Test}
	x.parser = newParser(store.Options().MemoryLimit)
	largeRows := rows.NewLargeRows()
	x.executions.New = func() any {
		return &execution{
			Executor: x, env: expr.Env{Clock: store, TimeUUIDs: &x.timeUUIDs, MaxBytes: int(store.MaxWriteSize())},
			reads: query.Runner{LargeRows: largeRows}, writes: modify.Runner{LargeRows: largeRows},
		}
	}
	return x, nil
}

// Store returns the engine under x.
func (x *Executor) Store() *engine.Store { return x.store }

// Close closes the store.
func (x *Executor) Close() error {
	x.closed.Store(true)
	return x.store.Close()
}

// Prepare checks a statement and describes it.
func (x *Executor) Prepare(ctx context.Context, req *session.Request) (*session.Prepared, error) {
	if err := x.admit(ctx); err != nil {
		return nil, classify(err)
	}
	if err := access.Admit(x.registry.Catalog(), req.Role); err != nil {
		return nil, err
	}
	if req.Trace {
		return x.prepareTraced(ctx, req)
	}
	return x.prepare(ctx, req.CQL, req.Keyspace)
}

// Execute runs a statement, and puts one page of its answer in res.
func (x *Executor) Execute(ctx context.Context, req *session.Request, res *session.Result) error {
	receipt, err := x.Submit(ctx, req, res)
	if err != nil {
		return err
	}
	if err := receipt.Wait(); err != nil {
		res.Reset()
		return classify(err)
	}
	return nil
}

// Submit is Execute without the wait for the disk. The caller must not report
// res before the receipt's Wait has succeeded.
func (x *Executor) Submit(ctx context.Context, req *session.Request, res *session.Result) (engine.Receipt, error) {
	res.Reset()
	e := x.executions.Get().(*execution)
	e.req, e.res, e.receipt = req, res, engine.Receipt{}
	var err error
	if req.Trace {
		err = e.executeTraced(ctx)
	} else {
		err = e.execute(ctx)
	}
	receipt := e.receipt
	e.env.Reset()
	x.executions.Put(e)
	if err != nil {
		res.Reset()
		return engine.Receipt{}, classify(err)
	}
	return receipt, nil
}

func (x *Executor) admit(ctx context.Context) error {
	if x.closed.Load() {
		return engine.ErrClosed
	}
	return ctx.Err()
}

func (e *execution) execute(ctx context.Context) error {
	if err := e.admit(ctx); err != nil {
		return err
	}
	if e.req.Batch != nil {
		return e.executeBatch(ctx, e.req.Batch)
	}
	p, err := e.bind(ctx, e.req)
	if err != nil {
		return err
	}
	if trace := e.res.Trace; trace != nil {
		trace.Notef("Planned the statement and bound its values")
	}
	return p.run(ctx, e)
}

// bind finds the plan of a request's statement, and adds its inputs to e's.
func (e *execution) bind(ctx context.Context, req *session.Request) (p *plan, err error) {
	if req.Prepared != nil {
		p, err = e.planPrepared(req.Prepared)
	} else {
		p, err = e.planText(ctx, req.CQL, req.Keyspace)
	}
	if err != nil {
		return nil, err
	}
	if err := p.guard.Check(e.req.Role); err != nil {
		return nil, err
	}
	return p, p.inputs.Bind(&e.env, req, e.shape.Constants)
}
