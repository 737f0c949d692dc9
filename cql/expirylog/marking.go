package expirylog

import (
	"context"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/internal/engine"
	"github.com/mayfly-db/mayfly/internal/ruled"
)

// Until an entry is marked for a new rule, its items cannot tell whether that rule
// ended it before they fell due. So the logger passes them by, and the write that
// marks or deletes the entry replaces them with what really happened.

// awaitsMarking reports whether a rule that an item knows nothing of may have come
// before its outcome.
func (r *round) awaitsMarking(it *item, result outcome) bool {
	if !r.rules.HasPending() || queue(it.key.Token()) == overdueQueue {
		return false
	}
	since, lacks := r.rules.LackedSince(it.entryKey(), &it.cells)
	return lacks && result.at > since
}

// marking is a write's view of the table as it was when the oldest pending rule came.
type marking struct {
	*update
	rules          *ruled.Set
	rows, elements *engine.Reader
}

func (u *update) followMarking(rules *ruled.Set) (err error) {
	m := marking{update: u, rules: rules}
	for _, r := range []**engine.Reader{&m.rows, &m.elements} {
		if *r, err = u.base.ReadUnscreened(context.Background(), rules.Pending[0].Created); err != nil {
			return err
		}
		defer (*r).Close()
	}
	return u.eachRange(func(lower, upper cell.Key) error {
		for m.rows.Scan(lower, upper, false); m.rows.Next(); {
			if err := m.followEntry(m.rows.Key(), m.rows.Row()); err != nil {
				return err
			}
		}
		return m.rows.Err()
	})
}

func (m *marking) followEntry(key cell.Key, entry *cell.Row) error {
	since, lacks := m.rules.LackedSince(key, entry)
	if known, _ := m.policy.Deadline(&entry.Generation); !lacks || known <= since {
		return nil
	}
	deadline, rule, err := m.rows.Deadline()
	entry.Keep(func(c *cell.Cell) bool { return c.Live(since) })
	if err != nil || deadline > m.Now && !slices.ContainsFunc(entry.Cells, m.isOverdue) {
		return err
	}
	left, err := m.leftUnmarked(key)
	taken := func(c cell.Cell) bool { return left == nil || left.Find(c.Column) == nil }
	if err != nil || !slices.ContainsFunc(entry.Cells, taken) {
		return err
	}
	m.old.derive(m.policy, key, entry, since)
	for _, e := range m.old.list {
		if e.due <= m.Now || queue(e.key.Token()) != ttlQueue {
			m.remove(m.schedule, e.key)
		}
	}
	return m.settle(key, entry, outcome{deadline, rule}, taken)
}

// leftUnmarked returns the cells under a key that a later write is still to mark.
func (m *marking) leftUnmarked(key cell.Key) (*cell.Row, error) {
	m.bound = append(m.bound[:0], key...).AppendNext()
	if m.after.ScanStored(key, m.bound); m.after.Next() && m.rules.Lacks(key, m.after.Row()) {
		return m.after.Row(), nil
	}
	return nil, m.after.Err()
}

// settle schedules the taken cells of an entry that have expired, by their TTLs or
// at the end of their row.
func (m *marking) settle(key cell.Key, entry *cell.Row, end outcome, taken func(cell.Cell) bool) (err error) {
	outcomeOf := func(c cell.Cell) outcome {
		if c.Expiry <= end.at {
			return outcome{at: c.Expiry}
		}
		return end
	}
	for i, c := range entry.Cells {
		result := outcomeOf(c)
		shares := func(c cell.Cell) bool { return outcomeOf(c) == result }
		if result.at > m.Now || slices.ContainsFunc(entry.Cells[:i], shares) {
			continue
		}
		if i == 0 && result.rule == 0 && hasLoneMarker(entry) {
			outlived, failure := outlives(&m.elements.Reader, key, c.Expiry)
			if err = errors.Join(err, failure); outlived {
				continue
			}
		}
		suffix := binary.AppendUvarint([]byte{ordinary}, uint64(result.rule))
		m.addOverdue(key, entry, result, suffix, func(c cell.Cell) bool { return shares(c) && taken(c) })
	}
	return err
}
