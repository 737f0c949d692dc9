package modify

import (
	"math"
	"slices"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/cql/rows"
	"github.com/mayfly-db/mayfly/cql/types"
	"github.com/mayfly-db/mayfly/cql/where"
	"github.com/mayfly-db/mayfly/internal/engine"
)

// partShare is the part of the largest write that the rows of one step of an
// EXPIRE may fill. Indexes and the expiry log need the rest.
const partShare = 16

// retimer runs an EXPIRE or a PERSIST: it writes live cells again, with another
// deadline. It goes by stored entries, so it holds no row whole.
type retimer struct {
	*Runner
	*retiming
	table    *engine.Table
	reader   *engine.Reader
	deadline rows.Deadline
	applied  bool

	// size counts the rows changed since the write last started afresh, which it
	// does at limit. They count whole, as a rule has them stored whole.
	size, limit int64

	row     cell.Key // the current one
	expiry  cell.Instant
	rowSize int64 // of row, and not yet in size
	changed bool  // some cell of row

	entry       cell.Row
	from, bound cell.Key
}

// retime runs one statement, and notes whether it changed any deadline.
func (r *Runner) retime(s *statement, table *engine.Table, selection *where.Selection) (err error) {
	t := &r.retimer
	t.Runner, t.retiming, t.table, t.applied = r, s.retiming, table, false
	t.row, t.size, t.limit = t.row[:0], 0, r.maxWriteSize/partShare
	if r.plan.isBatch {
		t.limit = math.MaxInt64 / 2 // a batch is all or nothing
	}
	if t.deadline, err = s.using.deadline(r.env, 0); err != nil {
		return err
	}
	if t.deadline.At == cell.Never && s.using.givesDeadline() {
		return invalid("EXPIRE needs a deadline, not 0, null or unset: PERSIST removes a deadline, and DELETE the data")
	}
	if t.reader, err = table.Read(r.ctx, r.write.Now); err != nil {
		return err
	}
	defer t.close()
	for _, partition := range selection.Partitions {
		if err := t.partition(s.where, partition, selection.Ranges); err != nil {
			return err
		}
	}
	return nil
}

func (t *retimer) close() {
	if t.reader != nil {
		t.reader.Close()
	}
	t.reader = nil
	t.entry.Forget()
}

func (t *retimer) partition(clause *where.Clause, partition cell.Key, ranges []where.Range) error {
	if t.targets == nil && !clause.RestrictsClustering() {
		return t.prefix(append(t.bound[:0], partition...))
	}
	t.key = append(t.key[:0], partition...).AppendStatic()
	if err := t.namedIn(t.key, true); err != nil {
		return err
	}
	if t.targets != nil && !slices.ContainsFunc(t.targets, func(t target) bool { return !t.isStatic() }) {
		return nil
	}
	for i := range ranges {
		var lower, upper cell.Key
		var err error
		if t.key, lower, upper = ranges[i].AppendBounds(t.key[:0], partition); t.targets != nil && clause.NamesRows() {
			err = t.namedIn(lower, false)
		} else {
			err = t.scan(lower, upper)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// namedIn deals with the targets in one row, and reads nothing else of it.
func (t *retimer) namedIn(row cell.Key, static bool) error {
	for i, scanned := 0, false; i < len(t.targets); i++ {
		var err error
		switch target := &t.targets[i]; {
		case target.isStatic() != static:
		case target.column.Type.IsMultiCell():
			err = t.elements(row, target)
		case !scanned:
			t.bound, scanned = append(t.bound[:0], row...).AppendNext(), true
			err = t.scan(row, t.bound)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *retimer) elements(row cell.Key, target *target) error {
	prefix := append(t.bound[:0], row...).AppendColumn(target.column.ID)
	if target.field >= 0 {
		return t.prefix(rows.AppendFieldPath(prefix, target.field))
	}
	if target.key == nil {
		return t.prefix(prefix)
	}
	key, err := (&operation{key: target.key}).evalKey(t.env, "element of "+target.column.Name)
	if err != nil {
		return err
	}
	if target.column.Type.Kind != types.KindList {
		return t.prefix(target.column.Type.Elems[0].AppendKey(prefix, key, false))
	}
	t.reader.Scan(prefix, prefix.AppendEnd(), false)
	for index := types.Int64(key); index >= 0 && t.reader.Next(); index-- {
		if index == 0 {
			return t.prefix(append(prefix[:0], t.reader.Key()...))
		}
	}
	return t.reader.Err()
}

// prefix deals with the entries whose keys start with a key in t.bound's memory.
func (t *retimer) prefix(prefix cell.Key) error {
	t.bound = prefix.AppendEnd()
	return t.scan(prefix, t.bound)
}

func (t *retimer) scan(lower, upper cell.Key) error {
	for t.reader.Scan(lower, upper, false); t.reader.Next(); {
		key, entry := t.reader.Key(), t.reader.Row()
		row := entry.RowKey(key)
		starts := !row.Equal(t.row)
		// Only a row that is itself too large is split.
		if starts && t.size >= t.limit || t.write.Size() >= 2*t.limit {
			if err := t.nextPart(key, upper); err != nil {
				return err
			}
			continue
		}
		if starts {
			t.row, t.expiry, t.rowSize, t.changed = append(t.row[:0], row...), t.deadline.For(row), 0, false
		}
		if err := t.rewrite(key, entry); err != nil {
			return err
		}
		if t.rowSize += int64(len(key) + entry.Size()); t.changed {
			t.size, t.rowSize = t.size+t.rowSize, 0
		}
	}
	return t.reader.Err()
}

// nextPart applies what has been changed, and scans on from a key. Time has
// passed, so it reads afresh: what has expired meanwhile must stay so.
func (t *retimer) nextPart(from, upper cell.Key) (err error) {
	t.from, t.size = append(t.from[:0], from...), 0
	t.close()
	if err := t.write.Continue(t.ctx); err != nil {
		return err
	}
	if t.reader, err = t.table.Read(t.ctx, t.write.Now); err == nil {
		t.reader.Scan(t.from, upper, false)
	}
	return err
}

func (t *retimer) rewrite(key cell.Key, stored *cell.Row) error {
	t.entry = cell.Row{Cells: t.entry.Cells[:0], PathLen: stored.PathLen, Spelling: stored.Spelling}
	for i := range stored.Cells {
		c := &stored.Cells[i]
		if !t.concerns(c.Column) || !Allows(t.condition, c.Expiry, t.expiry) {
			continue
		}
		if t.expiry > c.Expiry && !t.write.Renew(t.table, c.Expiry) {
			continue
		}
		if c.Timestamp == math.MaxInt64 {
			return invalid("%s cannot come after a cell written at the greatest timestamp, %d", t.verb, c.Timestamp)
		}
		timestamp := max(t.write.Timestamp, c.Timestamp+1)
		t.entry.Cells = append(t.entry.Cells, cell.New(c.Column, c.Value, timestamp, t.write.Now, max(t.expiry, t.write.Now)))
		t.changed, t.applied = true, true
	}
	t.write.Put(t.table, key, &t.entry)
	return nil
}

func (t *retimer) concerns(column cell.ColumnID) bool {
	return t.targets == nil || slices.ContainsFunc(t.targets, func(t target) bool { return t.column.ID == column })
}
