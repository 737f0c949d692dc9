package modify

import (
	"context"
	"slices"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/cql/expr"
	"github.com/mayfly-db/mayfly/cql/rows"
	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/cql/where"
	"github.com/mayfly-db/mayfly/internal/engine"
)

// Runner runs plans. The zero Runner is ready for use.
type Runner struct {
	// LargeRows, if set, is shared with the store's other Runners.
	LargeRows rows.LargeRows

	ctx   context.Context
	plan  *Plan
	env   *expr.Env
	write *engine.Write

	maxWriteSize int64

	// tables and selections have an entry for each statement.
	tables     []*engine.Table
	selections []where.Selection
	partitions []cell.Key // of all the statements

	writer   rows.Writer
	cursor   rows.Cursor
	premise  engine.Premise
	retimer  retimer
	counters map[counterID]counterTotal
	key      cell.Key
}

// Run applies a plan. If it has conditions, their verdict goes into res. The
// client's default timestamp may be nil. The caller waits for the receipt.
func (r *Runner) Run(ctx context.Context, store *engine.Store, p *Plan, env *expr.Env, clientTimestamp *int64, res *session.Result) (none engine.Receipt, err error) {
	r.ctx, r.plan, r.env, r.counters = ctx, p, env, nil
	if err := r.bind(store); err != nil {
		return none, err
	}
	if r.write, err = store.BeginWrite(ctx, r.partitions...); err != nil {
		return none, err
	}
	defer r.write.Close()
	env.SetNow(r.write.Now)
	r.maxWriteSize = store.MaxWriteSize()
	r.cursor.Budget = rows.Budget{Limit: r.maxWriteSize, Turns: r.LargeRows, Context: ctx}
	r.writer.Open(r.write, r.maxWriteSize)

	applied := true
	if p.verdict != nil {
		applied, err = r.judge(r.tables[0], res)
	}
	if applied && err == nil {
		timestamp := r.write.Timestamp
		if clientTimestamp != nil && !p.storeStamps {
			timestamp = *clientTimestamp
		}
		err = r.applyStatements(timestamp)
	}
	if err != nil {
		return none, err
	}
	if p.Columns != nil {
		res.Columns = p.Columns
		res.Append(appliedValues[r.retimer.applied])
	}
	return r.write.Submit()
}

var appliedValues = map[bool][]byte{false: {0}, true: {1}}

// enter gives the expressions of the i-th statement their inputs.
func (r *Runner) enter(i int) {
	if r.plan.members != nil {
		r.env.Values = r.plan.members[i].Values
	}
}

// bind finds the tables and the partitions to lock.
func (r *Runner) bind(store *engine.Store) error {
	count, size := len(r.plan.statements), where.Size{}
	r.tables, r.partitions = r.tables[:0], r.partitions[:0]
	r.selections = slices.Grow(r.selections[:0], count)[:count]
	for i, s := range r.plan.statements {
		r.enter(i)
		table := store.Table(engine.TableID(s.table.StorageID))
		if table == nil {
			return engine.ErrDropped
		}
		if s.json != nil {
			if err := s.json.bind(r.env); err != nil {
				return err
			}
		}
		if err := r.selections[i].Bind(s.where, r.env); err != nil {
			return err
		}
		size.Add(&r.selections[i])
		if err := size.Check(); err != nil {
			return err
		}
		r.tables, r.partitions = append(r.tables, table), append(r.partitions, r.selections[i].Partitions...)
	}
	if r.plan.retimes && count > 1 {
		return r.checkRetimedAlone()
	}
	return nil
}

func (r *Runner) applyStatements(timestamp int64) error {
	timestamp, err := r.plan.using.timestampOr(r.env, timestamp)
	if err != nil {
		return err
	}
	for i, s := range r.plan.statements {
		if r.enter(i); s.retiming != nil {
			err = r.retime(s, r.tables[i], &r.selections[i])
		} else if err = r.stamp(s, timestamp); err == nil {
			err = r.applyStatement(s, r.tables[i], &r.selections[i])
		}
		if err != nil {
			return err
		}
	}
	if err := r.writer.CheckSizes(r.ctx); err != nil {
		return err
	}
	return r.writeCounters()
}

func (r *Runner) stamp(s *statement, timestamp int64) (err error) {
	stamp := &r.writer.Stamp
	stamp.Now = r.write.Now
	if stamp.Timestamp, err = s.using.timestampOr(r.env, timestamp); err != nil {
		return err
	}
	if r.writer.Deadline, err = s.using.deadline(r.env, s.table.Options.DefaultTTL); err != nil {
		return err
	}
	return checkTimestamp(stamp.Timestamp)
}

func (r *Runner) applyStatement(s *statement, table *engine.Table, selection *where.Selection) error {
	if s.rangeOfColumns && len(selection.Partitions) > 0 && len(selection.Ranges) > 0 {
		return invalid("Range deletions are not supported for specific columns")
	}
	if s.reads != nil {
		reader, err := table.Read(r.ctx, r.write.Now)
		if err != nil {
			return err
		}
		defer reader.Close()
		defer r.cursor.EndTurn()
		r.cursor.Open(s.reads, reader)
	}
	if s.using.keepTTL {
		// The cursor's row is borrowed from its reader, so this needs another.
		reader, err := table.Read(r.ctx, r.write.Now)
		if err != nil {
			return err
		}
		defer reader.Close()
		r.writer.Keep(reader)
		defer r.writer.Keep(nil)
	}
	apply := (*Runner).changeRows
	if s.deletesRows {
		apply = (*Runner).deleteRows
		// As in Cassandra, what a conditional batch writes outlives its deletion
		// of a partition or a range, though not that of one row among others.
		if r.plan.verdict != nil && (!s.where.NamesRows() || len(s.table.Clustering) == 0) {
			r.writer.Stamp.Timestamp--
		}
	}
	for _, partition := range selection.Partitions {
		if err := apply(r, s, table, partition, selection.Ranges); err != nil {
			return err
		}
	}
	return nil
}

func (r *Runner) deleteRows(s *statement, table *engine.Table, partition cell.Key, ranges []where.Range) error {
	if !s.where.RestrictsClustering() && !s.where.NamesRows() {
		r.key = append(r.key[:0], partition...).AppendEnd()
		r.write.Delete(table, cell.Span{Start: partition, End: r.key, Deletion: r.writer.Deletion(cell.PartitionScope)})
		return nil
	}
	for i := range ranges {
		span := cell.Span{Deletion: r.writer.Deletion(cell.RangeScope)}
		r.key, span.Start, span.End = ranges[i].AppendBounds(r.key[:0], partition)
		if !s.where.NamesRows() {
			r.write.Delete(table, span)
			continue
		}
		r.writer.Begin(table, span.Start, nil)
		r.writer.DeleteRow()
		if err := r.writer.End(); err != nil {
			return err
		}
	}
	return nil
}

func (r *Runner) changeRows(s *statement, table *engine.Table, partition cell.Key, ranges []where.Range) error {
	if s.reads != nil {
		if err := r.cursor.Enter(partition); err != nil {
			return err
		}
	}
	// As in Cassandra, static columns change once for each row named.
	for i := range ranges {
		if s.static != nil {
			r.key = append(r.key[:0], partition...).AppendStatic()
			r.writer.Begin(table, r.key, nil)
			if err := r.applyAll(s.static); err != nil {
				return err
			}
		}
		if s.regular != nil || s.marksRow {
			if err := r.changeRow(s, table, partition, &ranges[i]); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *Runner) changeRow(s *statement, table *engine.Table, partition cell.Key, row *where.Range) error {
	r.key = row.AppendStart(r.key[:0], partition)
	if s.reads != nil {
		if _, err := r.cursor.Get(r.key); err != nil {
			return err
		}
	}
	if r.writer.Begin(table, r.key, row.Spelling); s.marksRow {
		r.writer.Mark()
	}
	return r.applyAll(s.regular)
}
