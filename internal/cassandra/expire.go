package cassandra

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/cql/bulk"
	"github.com/mayfly-db/mayfly/cql/modify"
	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/cql/types"
)

// retiming runs EXPIRE or PERSIST: it reads cells, and writes each back a
// microsecond after its own write time. Any write or deletion that comes
// between the two is later than that, so it stands.
type retiming struct {
	*translation
	statement *cql.Expire
	deadline  *deadline // nil for PERSIST
	plan      atomic.Pointer[retimingPlan]
}

// retimingPlan is what depends on the schema.
type retimingPlan struct {
	schemaVersion string
	columns       []*schema.Column
	query         *session.Prepared
	writer        *Writer
	setElement    map[int]*session.Prepared // by column, for lists
}

var appliedColumns = []session.Column{{Name: "[applied]", Type: types.Boolean}}

func (t *translation) compileExpire(ctx context.Context, s *cql.Expire, persist bool) (err error) {
	r := &retiming{translation: t, statement: s}
	switch s.Table.Keyspace = cmp.Or(s.Table.Keyspace, t.keyspace); {
	case s.Table.Keyspace == "":
		return schema.ErrNoKeyspace
	case persist:
	case s.Using.Timestamp != nil || s.Using.TTL == nil && s.Using.Expiry == nil:
		return invalid("EXPIRE needs USING TTL with a period, or USING EXPIRY, and takes no timestamp")
	default:
		if r.deadline, err = t.compileDeadline(ctx, &s.Using); err != nil {
			return err
		}
	}
	t.columns, t.run = appliedColumns, r.run
	_, err = r.currentPlan(ctx)
	return err
}

// currentPlan follows the schema, or a column added later would not expire with
// the rest of its row.
func (r *retiming) currentPlan(ctx context.Context) (*retimingPlan, error) {
	local, err := r.session.readLocal(ctx)
	if p := r.plan.Load(); err != nil || p != nil && p.schemaVersion == local.schemaVersion {
		return p, err
	}
	table, err := ReadTable(ctx, r.session, r.statement.Table)
	if err != nil {
		return nil, err
	}
	p := &retimingPlan{schemaVersion: local.schemaVersion, setElement: map[int]*session.Prepared{}}
	if p.columns, err = r.chooseColumns(table); err != nil {
		return nil, err
	}
	if p.query, err = r.prepare(ctx, selectCells(table, p.columns, relationsCQL(r.statement.Where))); err != nil {
		return nil, err
	}
	if p.writer, err = r.session.NewWriter(ctx, table); err != nil {
		return nil, err
	}
	for _, column := range p.columns {
		if p.writer.isList(column.Index) {
			update := p.writer.update(column, types.QuoteName(column.Name)+"[?] = ?")
			if p.setElement[column.Index], err = r.prepare(ctx, update); err != nil {
				return nil, err
			}
		}
	}
	r.plan.Store(p)
	return p, nil
}

func (r *retiming) chooseColumns(table *schema.Table) (columns []*schema.Column, err error) {
	if table.IsCounter() {
		return nil, invalid("EXPIRE and PERSIST are not supported on counter tables: a counter has no TTL")
	}
	wholePartitions, err := checkRestrictions(table, r.statement.Where)
	switch {
	case err != nil:
		return nil, err
	case r.statement.Targets == nil && wholePartitions:
		return valueColumns(table), nil
	case r.statement.Targets == nil:
		return table.Regular, nil
	}
	for _, target := range r.statement.Targets {
		name, whole := target.(*cql.Column)
		if !whole {
			return nil, refuse("EXPIRE or PERSIST of an element or a field")
		}
		column, err := table.Column(name.Name)
		if err != nil {
			return nil, err
		}
		if column.IsKey() {
			return nil, invalid("PRIMARY KEY part %s has no deadline: name no columns for the whole row", column.Name)
		}
		columns = append(columns, column)
	}
	return columns, nil
}

// checkRestrictions holds a WHERE clause to the rules of a write, which are
// stricter than those of the query that it goes into.
func checkRestrictions(table *schema.Table, where []cql.Relation) (wholePartitions bool, err error) {
	given := map[string]bool{}
	for _, relation := range where {
		if name, ok := relation.Left.(*cql.Column); ok {
			column, err := table.Column(name.Name)
			if err != nil {
				return false, err
			}
			if !column.IsKey() {
				return false, invalid("Non PRIMARY KEY columns found in where clause: %s", column.Name)
			}
			given[column.Name] = relation.Op == cql.Equal || relation.Op == cql.In
		}
	}
	if i := slices.IndexFunc(table.PartitionKey, func(c *schema.Column) bool { return !given[c.Name] }); i >= 0 {
		return false, invalid("Some partition key parts are missing: %s", table.PartitionKey[i].Name)
	}
	return len(where) == len(table.PartitionKey), nil
}

func (r *retiming) run(ctx context.Context, _ *session.Request, args arguments, res *session.Result) error {
	p, err := r.currentPlan(ctx)
	if err != nil {
		return err
	}
	started, applied := time.Now(), []byte{0}
	if _, err := r.newDeadline(ctx, args, cell.InstantOf(started)); err != nil {
		return err
	}
	err = newReader(r.session, p.writer.table, p.columns, args.request(p.query)).each(ctx, func(row *bulk.Row) error {
		now := cell.InstantOf(time.Now())
		deadline, err := r.newDeadline(ctx, args, now)
		if err != nil {
			return err
		}
		cells := r.retime(row.Cells, deadline, started)
		if len(cells) > 0 {
			applied[0] = 1
		}
		return p.write(ctx, row.Key, cells, now)
	})
	res.Reset()
	res.Columns = appliedColumns
	res.Append(applied)
	return err
}

func (r *retiming) newDeadline(ctx context.Context, args arguments, now cell.Instant) (cell.Instant, error) {
	if r.deadline == nil {
		return cell.Never, nil
	}
	at, _, err := r.deadline.at(ctx, args, now)
	if err == nil && at == cell.Never {
		err = invalid("EXPIRE needs a deadline: PERSIST removes one, and DELETE removes the data")
	}
	return at, err
}

// retime returns the cells that change, as they are to be.
func (r *retiming) retime(cells []bulk.Cell, deadline cell.Instant, started time.Time) (changed []bulk.Cell) {
	for _, c := range cells {
		allowed := modify.Allows(r.statement.If, c.Expiry, deadline)
		if isMarker(c) && len(cells) == 1 {
			// Nothing tells of its write time, or of a deadline to compare.
			c.Timestamp, allowed = started.UnixMicro(), r.statement.If == "" || r.deadline == nil
		}
		if allowed && (!isMarker(c) || r.statement.Targets == nil) {
			c.Stamp = bulk.Stamp{Timestamp: c.Timestamp + 1, Expiry: deadline}
			changed = append(changed, c)
		}
	}
	return changed
}

// write sets a list's elements in place. Were the list written anew, two EXPIREs
// at once would double it.
func (p *retimingPlan) write(ctx context.Context, key [][]byte, cells []bulk.Cell, now cell.Instant) error {
	var inPlace []session.BatchStatement
	cells = slices.DeleteFunc(cells, func(c bulk.Cell) bool {
		set := p.setElement[c.Column]
		if set != nil {
			index := c.Path[len(c.Path)-4:] // as bulk.ListPath made it
			inPlace = append(inPlace, session.BatchStatement{Prepared: set, Values: slices.Concat(stampValues(c.Stamp, now), bind(index, c.Value), bind(key...))})
		}
		return set != nil
	})
	statements, err := p.writer.statements(key, cells, now)
	if err != nil {
		return err
	}
	return p.writer.send(ctx, append(statements, inPlace...))
}
