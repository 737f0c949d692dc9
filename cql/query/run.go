package query

import (
	"context"
	"math"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/cql/expr"
	"github.com/mayfly-db/mayfly/cql/index"
	"github.com/mayfly-db/mayfly/cql/rows"
	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/cql/types"
	"github.com/mayfly-db/mayfly/cql/where"
	"github.com/mayfly-db/mayfly/internal/engine"
)

// MaxPageBytes is the size past which a page ends, whatever its page size.
const MaxPageBytes = 1 << 20

// valueOverhead is what a value adds to a page besides its bytes, so that a
// page of nulls ends too.
const valueOverhead = 4

const noLimit = math.MaxInt64

// step says where a scan goes after a row.
type step uint8

const (
	stop step = iota // also after an error
	nextRow
	nextPartition
)

// Runner runs plans. The zero Runner is ready for use.
type Runner struct {
	// LargeRows, if set, is shared with the store's other Runners.
	LargeRows rows.LargeRows

	run

	selection where.Selection
	cursor    rows.Cursor
	group     group
	progress  progress
	bounds    cell.Key

	lookup     index.Lookup
	conditions []index.Condition
}

// run is the part of a Runner that starts afresh with each page.
type run struct {
	ctx  context.Context
	plan *Plan
	env  *expr.Env
	req  *session.Request
	res  *session.Result

	limit, perPartitionLimit int64
	rowsLeft, bytesLeft      int // in this page
	rowsRead                 int

	// at is the position of the partition or partitions being read.
	at *position

	// visit takes each row that passes the filters.
	visit func(*Runner) (step, error)

	// oneByOne stops the scan after each row returned.
	oneByOne bool

	// misses counts the rows that the filters have turned down, since a scan of
	// tokens came to this one or last thought of skipping.
	misses int
	token  int64
}

// Run reads one page of a plan's rows into res.
func (r *Runner) Run(ctx context.Context, store *engine.Store, p *Plan, env *expr.Env, req *session.Request, res *session.Result) error {
	r.run = run{ctx: ctx, plan: p, env: env, req: req, res: res, rowsLeft: math.MaxInt, bytesLeft: MaxPageBytes, visit: (*Runner).offer}
	r.cursor.Budget = rows.Budget{Limit: store.MaxWriteSize(), Turns: r.LargeRows, Context: ctx}
	defer r.endTurn()
	if err := r.bind(req); err != nil {
		return err
	}
	res.Columns, res.Warnings = p.Columns, p.warnings
	if p.table.Source != nil {
		return r.readVirtual(ctx)
	}
	table := store.Table(engine.TableID(p.table.StorageID))
	if table == nil {
		return engine.ErrDropped
	}
	if p.indexed {
		return r.readIndexed(ctx, store, table)
	}
	reader, err := table.Read(ctx, env.Now())
	if err != nil {
		return err
	}
	defer reader.Close()
	defer r.report(reader)
	return r.read(reader)
}

// endTurn lets go of the memory that a large row took, for the next statement.
func (r *Runner) endTurn() {
	if r.cursor.EndTurn() {
		r.group = group{}
	}
}

func (r *Runner) bind(req *session.Request) (err error) {
	p := r.plan
	if r.limit, err = evalLimit(r.env, p.limit); err != nil {
		return err
	}
	if r.perPartitionLimit, err = evalLimit(r.env, p.perPartitionLimit); err != nil {
		return err
	}
	if err := r.selection.Bind(p.Where, r.env); err != nil {
		return err
	}
	if req.PageSize > 0 {
		r.rowsLeft = req.PageSize
	}
	if p.unpageable && req.PageSize > 0 && r.mayHaveRows() {
		return invalid("Cannot page queries with both ORDER BY and a IN restriction on the partition key; you must " +
			"either remove the ORDER BY or the IN and sort client side, or disable paging for this query")
	}
	positions := 1
	if p.mergeOn != nil {
		positions = len(r.selection.Partitions)
	}
	return r.progress.resume(req.PagingState, p.table, positions)
}

func evalLimit(env *expr.Env, e expr.Expr) (int64, error) {
	if e == nil || env.IsUnset(e) {
		return noLimit, nil
	}
	value, err := e.Eval(env)
	switch {
	case err != nil:
		return 0, err
	case value == nil:
		return 0, invalid("Invalid null value of limit")
	case types.Int64(value) <= 0:
		return 0, invalid("LIMIT must be strictly positive")
	}
	return types.Int64(value), nil
}

func (r *Runner) readIndexed(ctx context.Context, store *engine.Store, table *engine.Table) (err error) {
	if r.conditions, err = r.selection.Conditions(r.conditions[:0], r.env); err != nil {
		return err
	}
	defer r.lookup.Close()
	if err := r.lookup.Open(ctx, store, r.env.Now(), table, r.conditions); err != nil {
		return err
	}
	defer r.report(r.lookup.Readers()...)
	return r.read(&r.lookup)
}

func (r *Runner) readVirtual(ctx context.Context) error {
	key, err := r.plan.Where.Fixed(r.env)
	if err != nil {
		return err
	}
	source, err := rows.Virtual(ctx, schema.Scan{Catalog: r.plan.catalog, Table: r.plan.table, Role: r.req.Role, Key: key})
	if err != nil {
		return err
	}
	return r.read(source)
}

func (r *Runner) read(source rows.Source) error {
	if r.progress.returned >= r.limit {
		return nil
	}
	r.cursor.Open(r.plan.projection, source)
	r.plan.needs.Request(r.env, &r.cursor)
	r.env.Row = &r.cursor.Row
	scan := (*Runner).scanTokens
	if r.plan.mergeOn != nil {
		scan = (*Runner).mergePartitions
	} else if r.plan.Where.NamesPartitions() {
		scan = (*Runner).scanPartitions
	}
	next, err := scan(r)
	switch {
	case err != nil:
		return err
	case next != stop:
		return r.finishGroups()
	case r.progress.returned < r.limit:
		r.res.PagingState = r.progress.encode(r.plan.table)
	}
	return nil
}

// consider passes the current row on if the query wants it.
func (r *Runner) consider() (step, error) {
	if !r.plan.staticRows && !r.cursor.Row.HasRegular() {
		return nextRow, nil
	}
	r.rowsRead++
	switch matches, err := r.selection.Matches(r.env); {
	case err != nil:
		return stop, err
	case !matches:
		r.misses++
		return nextRow, nil
	case r.plan.distinct && r.at.last.SamePartition(r.cursor.Row.Key):
		return nextPartition, nil
	}
	return r.visit(r)
}

// offer returns the current row, or adds it to a group.
func (r *Runner) offer() (step, error) {
	if r.plan.groups != nil {
		return r.gather()
	}
	key := r.cursor.Row.Key
	if !r.at.admit(key, r.perPartitionLimit) {
		return nextPartition, nil
	}
	next, err := r.emit()
	// A plain scan needs its position only once, where the page ends.
	if next == stop || r.plan.distinct || r.perPartitionLimit != noLimit {
		r.at.moveTo(key)
	}
	return next, err
}

// emit adds a row to the page.
func (r *Runner) emit() (step, error) {
	for _, selector := range r.plan.selectors {
		value, err := selector.Eval(r.env)
		if err != nil {
			return stop, err
		}
		// No page can split a row, so the last one runs over.
		if r.bytesLeft -= len(value) + valueOverhead; int64(-r.bytesLeft) > r.cursor.Limit {
			return stop, rows.TooLarge(r.cursor.Limit)
		}
		r.res.Append(value)
	}
	r.progress.returned++
	if r.rowsLeft--; r.pageEnded() || r.oneByOne {
		return stop, nil
	}
	return nextRow, nil
}

func (r *Runner) pageEnded() bool {
	return r.rowsLeft <= 0 || r.bytesLeft <= 0 || r.progress.returned >= r.limit
}

// mayHaveRows reports whether Cassandra would start the read at all.
func (r *Runner) mayHaveRows() bool {
	p := r.plan
	readsStatic := p.Where.NamesRows() && p.readsStatic
	return p.groups != nil || len(r.selection.Partitions) > 0 && (len(r.selection.Ranges) > 0 || readsStatic)
}
