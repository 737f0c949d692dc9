package expirylog

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/internal/engine"
	"github.com/mayfly-db/mayfly/internal/reader"
)

// update turns a write into changes to the schedule, by comparing what a read
// finds before the write with what it will find after. A read finds nothing that
// has expired, so no item that is due is ever touched.
type update struct {
	writer
	*logged
	change        *engine.Change
	policy        *cell.Policy
	before, after *reader.Reader

	// Deletions cancel their items one by one until the write is this large.
	limit int64

	// markers lists the rows whose marker may be the last of them to expire. They
	// count against limit.
	markers []cell.Key

	old, next items
	bound     cell.Key
}

var updates = sync.Pool{New: func() any { return new(update) }}

// deletionShare is the part of the largest write that cancelled items may fill.
const deletionShare = 4

func (t *logged) follow(change *engine.Change) (err error) {
	u := updates.Get().(*update)
	defer updates.Put(u)
	rules, policy := t.base.Rules()
	u.Write, u.logged, u.change, u.policy = change.Write, t, change, policy
	u.limit, u.markers = u.Size()+t.store.MaxWriteSize()/deletionShare, u.markers[:0]
	if u.before, u.after, err = change.Readers(); err != nil {
		return err
	}
	if t.adopting.Load() {
		if err := u.rescue(); err != nil {
			return err
		}
	}
	if rules.HasPending() {
		if err := u.followMarking(rules); err != nil {
			return err
		}
	}
	if err := change.Each(u.followRow, u.followDeletion); err != nil {
		return err
	}
	for _, row := range u.markers {
		if err := u.followMarker(row); err != nil {
			return err
		}
	}
	return nil
}

// rescue schedules what has expired under the write since the option was turned
// on, as the pass over existing rows may not have come here yet.
func (u *update) rescue() error {
	a, err := u.newAdopter(context.Background(), &u.writer, u.Now)
	if err != nil {
		return err
	}
	defer a.close()
	return u.eachRange(a.adopt)
}

// eachRange visits the keys of each row and span that the write has.
func (u *update) eachRange(visit func(lower, upper cell.Key) error) error {
	var last cell.Key
	return u.change.Each(func(key cell.Key, entry *cell.Row) error {
		row := entry.RowKey(key)
		if row.Equal(last) {
			return nil
		}
		last = slices.Clip(row)
		return visit(last, last.AppendEnd())
	}, func(span cell.Span) error {
		err := visit(span.Start, span.End)
		if err == nil && u.Size() > u.store.MaxWriteSize() {
			return &StartingError{u.logged}
		}
		return err
	})
}

// StartingError stops a deletion that covers more unscheduled expiries than one
// write can schedule. It has changed nothing, and can be made again after Wait.
type StartingError struct{ table *logged }

func (e *StartingError) Error() string {
	return "the expiry log of " + e.table.base.Name() + " is still starting"
}

// Wait returns when every row of the table is scheduled.
func (e *StartingError) Wait(ctx context.Context) error {
	if e.table.store.Drained() {
		return engine.ErrDrained
	}
	return e.table.finishStarting(ctx)
}

func (u *update) followRow(key cell.Key, entry *cell.Row) error {
	if entry.Deletion.Exists() {
		if err := u.followPrefix(append(u.bound[:0], key...), entry.Deletion); err != nil {
			return err
		}
	}
	for _, c := range entry.Cells {
		if c.Kind != cell.Cleared {
			continue
		}
		deletion := cell.Deletion{Scope: cell.RowScope, Timestamp: c.Timestamp}
		if err := u.followPrefix(append(u.bound[:0], key...).AppendColumn(c.Column), deletion); err != nil {
			return err
		}
	}
	old, err := u.before.Get(key)
	if err != nil {
		return err
	}
	next, err := u.after.Get(key)
	if err != nil {
		return err
	}
	u.replace(key, old, next)
	if entry.IsElement() || hasLoneMarker(next) {
		u.noteMarker(entry.RowKey(key))
	}
	if g := &entry.Generation; g.Number != 0 && g.Rules < u.policy.Version() {
		return nil // it is only marked, which followMarking has seen to
	}
	u.policy.ApplyRules(entry, u.Now)
	if slices.ContainsFunc(entry.Cells, u.isOverdue) {
		return u.followOverdue(key)
	}
	return nil
}

func (u *update) replace(key cell.Key, old, next *cell.Row) {
	u.old.derive(u.policy, key, old, u.Now)
	u.next.derive(u.policy, key, next, u.Now)
	for _, e := range u.old.list {
		if u.next.find(e.key) == nil {
			u.remove(u.schedule, e.key)
		}
	}
	for _, e := range u.next.list {
		if was := u.old.find(e.key); was == nil || !bytes.Equal(was.value, e.value) {
			u.set(u.schedule, e.key, e.value)
		}
	}
}

func (u *update) isOverdue(c cell.Cell) bool { return c.Kind == cell.Written && c.Expiry <= u.Now }

// followOverdue schedules the cells under a key that the write itself expires:
// by a deadline in the past, or by giving their row one under a rule.
func (u *update) followOverdue(key cell.Key) error {
	outlived, err := outlives(u.after, key, u.Now+1)
	if err != nil {
		return err
	}
	u.bound = append(u.bound[:0], key...).AppendNext()
	u.before.ScanStored(key, u.bound)
	u.after.ScanStored(key, u.bound)
	if existed := u.before.Next(); u.after.Next() {
		entry, known := u.after.Row(), outcome{at: u.Now}
		if deadline, rule := u.policy.Deadline(&entry.Generation); deadline <= u.Now {
			known = outcome{deadline, rule}
		}
		u.addOverdue(key, entry, known, nil, func(c cell.Cell) bool {
			return u.isOverdue(c) && (c.Column != cell.Marker || !outlived) && (!existed || !wasDead(u.before.Row(), &c, u.Now))
		})
	}
	return errors.Join(u.before.Err(), u.after.Err())
}

// addOverdue schedules the wanted cells of an entry. The suffix sets its item apart
// from the write's others for that entry and instant.
func (u *update) addOverdue(key cell.Key, entry *cell.Row, known outcome, suffix []byte, wanted func(cell.Cell) bool) {
	if u.next.reset(); !u.next.choose(entry, wanted) {
		return
	}
	u.next.add(overdueQueue, u.Timestamp, key, known, u.Now)
	u.set(u.schedule, append(u.next.list[0].key, suffix...), u.next.list[0].value)
}

// wasDead reports whether c only repeats a cell that had expired, as a new
// generation of its row does.
func wasDead(before *cell.Row, c *cell.Cell, now cell.Instant) bool {
	was := before.Find(c.Column)
	return was != nil && was.Timestamp == c.Timestamp && !was.Live(now)
}

func (u *update) followPrefix(prefix cell.Key, deletion cell.Deletion) error {
	u.bound = prefix.AppendEnd()
	return u.followDeletion(cell.Span{Start: prefix, End: u.bound, Deletion: deletion})
}

func (u *update) followDeletion(span cell.Span) error {
	u.before.Scan(span.Start, span.End, false)
	u.after.Scan(span.Start, span.End, false)
	survives := u.after.Next()
	for u.before.Next() {
		if u.Size() > u.limit {
			return u.noteRest(span)
		}
		key := u.before.Key()
		for survives && u.after.Key().Before(key) {
			survives = u.after.Next()
		}
		var next *cell.Row
		if survives && u.after.Key().Equal(key) {
			next = u.after.Row()
		}
		u.replace(key, u.before.Row(), next)
		if hasLoneMarker(next) {
			u.noteMarker(key)
		}
	}
	return errors.Join(u.before.Err(), u.after.Err())
}

// noteRest leaves a note in place of cancelling the rest of a deletion's items.
func (u *update) noteRest(span cell.Span) error {
	n := note{Span: span}
	for more := true; more && n.through != cell.Never; more = u.before.Next() {
		entry := u.before.Row()
		if len(entry.Generation.Anchors) > 0 {
			n.through = cell.Never
		}
		for _, c := range entry.Cells {
			if c.Expiry != cell.Never {
				n.through = max(n.through, c.Expiry)
			}
		}
	}
	if n.Date = u.Now; n.through != 0 {
		key, value := n.encode(u.Timestamp)
		u.set(u.schedule, key, value)
	}
	return u.before.Err()
}

// hasLoneMarker reports whether the row marker outlives the entry's other cells,
// and then expires.
func hasLoneMarker(entry *cell.Row) bool {
	if entry == nil || entry.Cells[0].Column != cell.Marker || entry.Cells[0].Expiry == cell.Never {
		return false
	}
	return !slices.ContainsFunc(entry.Cells[1:], func(c cell.Cell) bool { return c.Expiry >= entry.Cells[0].Expiry })
}

func (u *update) noteMarker(row cell.Key) {
	if last := len(u.markers) - 1; u.hasElements.Load() && (last < 0 || !u.markers[last].Equal(row)) {
		u.markers, u.limit = append(u.markers, slices.Clone(row)), u.limit-int64(2*len(row))
	}
}

// followMarker keeps the item of a lone marker only if no element outlives it.
// A removal wins over whatever else the write does to the item.
func (u *update) followMarker(row cell.Key) error {
	entry, err := u.after.Get(row)
	if !hasLoneMarker(entry) {
		return err
	}
	expiry := entry.Cells[0].Expiry
	u.next.derive(u.policy, row, entry, u.Now)
	marker := u.next.list[0]
	if outlived, err := outlives(u.after, row, expiry); err != nil || outlived {
		u.remove(u.schedule, marker.key)
		return err
	}
	u.set(u.schedule, marker.key, marker.value)
	return nil
}

// outlives reports whether an element of a row lasts until an instant. Under the
// key of an element there are none.
func outlives(r *reader.Reader, row cell.Key, instant cell.Instant) (bool, error) {
	row = slices.Clip(row)
	for r.Scan(row.AppendNext(), row.AppendEnd(), false); r.Next(); {
		if r.Row().Cells[0].Expiry >= instant {
			return true, nil
		}
	}
	return false, r.Err()
}
