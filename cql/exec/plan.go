package exec

import (
	"cmp"
	"context"
	"errors"

	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/cql/access"
	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/ddl"
	"github.com/mayfly-db/mayfly/cql/expirylog"
	"github.com/mayfly-db/mayfly/cql/expr"
	"github.com/mayfly-db/mayfly/cql/modify"
	"github.com/mayfly-db/mayfly/cql/query"
	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/cql/session"
)

// plan is a statement that has been checked against a catalog. It is immutable.
type plan struct {
	catalog  *schema.Catalog
	keyspace string
	guard    *access.Guard

	inputs       expr.Inputs
	columns      []session.Column
	partitionKey []int
	qualified    bool

	run   func(context.Context, *execution) error
	write *modify.Plan // what run runs, if the statement is a write
}

// compile plans a statement. With useSlots, the plan serves its whole shape.
func compile(catalog *schema.Catalog, keyspace string, parsed *cql.Parsed, useSlots bool) (*plan, error) {
	p := &plan{catalog: catalog, keyspace: keyspace, guard: access.NewGuard(catalog, parsed.Statement, keyspace)}
	c := expr.NewCompiler(catalog, keyspace, len(parsed.Markers), useSlots)
	if err := p.compile(c, parsed.Statement); err != nil {
		return nil, err
	}
	p.inputs = c.Inputs
	for _, marker := range p.inputs.Markers {
		if marker.Type == nil {
			return nil, cqlerr.Invalid.Errorf("Bind variables are not supported in this statement")
		}
	}
	return p, cmp.Or(checkDescription(p.inputs.Markers), checkDescription(p.columns))
}

// checkDescription bounds what a client is told of columns, each of which repeats
// its name and its whole type.
func checkDescription(columns []session.Column) error {
	room := schema.MaxSize
	for _, column := range columns {
		if room -= len(column.Name) + column.Type.SpelledSize(room); room < 0 {
			return cqlerr.Invalid.Errorf("The names and types of the statement's columns or markers take more than the limit of %d bytes", schema.MaxSize)
		}
	}
	return nil
}

func (p *plan) compile(c *expr.Compiler, statement cql.Statement) error {
	switch s := statement.(type) {
	case *cql.Select:
		return p.compileSelect(c, s)
	case *cql.Insert, *cql.Update, *cql.Delete, *cql.Expire, *cql.Persist, *cql.Batch:
		return p.compileWrite(c, s)
	case *cql.CreateExpiry, *cql.ChangeExpiry:
		return p.compileRuleChange(c, s)
	case *cql.AdvanceClock:
		return p.compileAdvanceClock(c, s)
	case *cql.CallProcedure:
		return p.compileCall(c, s)
	case *cql.Use:
		p.run = func(_ context.Context, e *execution) error { return p.use(e, s) }
	case *cql.Truncate:
		p.run = func(ctx context.Context, e *execution) error { return p.truncate(ctx, e, s) }
	case *cql.Describe:
		p.columns = ddl.DescribeColumns(p.catalog, s, p.keyspace)
		p.run = func(ctx context.Context, e *execution) error { return p.describe(ctx, e, s) }
	default:
		if access.Handles(s) {
			p.compileAccess(s)
			break
		}
		p.run = func(ctx context.Context, e *execution) error { return p.changeSchema(ctx, e, s) }
	}
	return nil
}

func (p *plan) compileSelect(c *expr.Compiler, s *cql.Select) error {
	read, err := query.Compile(c, s)
	if err != nil {
		return err
	}
	p.columns, p.partitionKey = read.Columns, read.Where.PartitionKeyMarkers(&c.Inputs)
	p.qualified = !c.UsedKeyspace
	readsLog := c.Table == expirylog.Table
	p.run = func(ctx context.Context, e *execution) error {
		err := e.reads.Run(ctx, e.store, read, &e.env, e.req, e.res)
		if readsLog {
			// A crash would give the numbers of entries that are not yet durable to others.
			e.receipt = e.store.Synced()
		}
		return err
	}
	return nil
}

func (p *plan) compileWrite(c *expr.Compiler, s cql.Statement) error {
	write, err := modify.Compile(c, s)
	if err != nil {
		return err
	}
	if clause := write.Where(); clause != nil {
		p.partitionKey = clause.PartitionKeyMarkers(&c.Inputs)
	}
	p.write, p.columns, p.qualified = write, write.Columns, !c.UsedKeyspace
	p.run = func(ctx context.Context, e *execution) error { return e.runWrite(ctx, write) }
	return nil
}

func (e *execution) runWrite(ctx context.Context, write *modify.Plan) error {
	var clientTimestamp *int64
	// A client's clock knows nothing of a test clock.
	if e.req.HasTimestamp && !e.testClock {
		clientTimestamp = &e.req.Timestamp
	}
	for {
		var err error
		e.receipt, err = e.writes.Run(ctx, e.store, write, &e.env, clientTimestamp, e.res)
		starting, ok := errors.AsType[*expirylog.StartingError](err)
		if !ok {
			return err
		}
		if err := starting.Wait(ctx); err != nil {
			return err
		}
		*e.res = session.Result{Trace: e.res.Trace} // without the first try's verdict
	}
}
