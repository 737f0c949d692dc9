package expirylog

import (
	"context"
	"encoding/binary"
	"slices"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/internal/engine"
)

// batch is one write of the logger. It removes items from the schedule, adds
// their entries to the log, and stores the last sequence number.
type batch struct {
	*logged
	round    *round
	writer   writer
	notes    notes
	recorder recorder
	sequence int64

	item  item
	group group
}

// group is the items of one row at one position.
type group struct {
	prefix   cell.Key
	spelling []byte
	expiries []expiry

	// The first few of the items that are done with, their count and newest stamp.
	keys   [pointRemovals]cell.Key
	count  int
	newest int64
}

// pointRemovals is how many items of a group are removed one by one.
const pointRemovals = 32

// expiry is the columns of a row that have one outcome.
type expiry struct {
	outcome
	columns []cell.ColumnID

	// own is set for what a write has itself expired. What it found expired, on
	// marking the row, is another entry even at the same instant.
	own bool
}

// run logs the start of a stretch. It returns where the rest begins, if any is left.
func (b *batch) run(ctx context.Context, s stretch) (rest cell.Key, err error) {
	r, err := b.schedule.Read(ctx, b.round.through)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	if r.Scan(s.from, s.to, false); !r.Next() {
		return nil, r.Err()
	}
	if err := b.item.decode(r.Key(), r.Row()); err != nil {
		return nil, err
	}
	if first, settled := b.round.judge(&b.item); settled {
		b.reach(first.at)
	}
	noteReader, err := b.schedule.Read(ctx, b.round.through)
	if err != nil {
		return nil, err
	}
	defer noteReader.Close()
	if err := b.notes.open(noteReader); err != nil {
		return nil, err
	}
	b.round.found = true
	return b.move(ctx, r)
}

// reach notes the first deadline of the batch. The lag falls only in the round's
// last queue, since a queue that is still to come may be as far behind as any.
func (b *batch) reach(deadline cell.Instant) {
	if since := cell.Instant(b.behindSince.Load()); since == 0 || deadline < since || len(b.round.stretches) == 1 {
		b.behindSince.Store(int64(deadline))
	}
}

func (b *batch) move(ctx context.Context, r *engine.Reader) (rest cell.Key, err error) {
	if b.writer.Write, err = b.store.BeginWrite(ctx); err != nil {
		return nil, err
	}
	defer b.writer.Close()
	if err := b.recorder.open(b.definition.Load(), b.store.Table(logID), b.writer.Write); err != nil {
		return nil, err
	}
	if rest, err = b.takeGroups(r); err != nil {
		return nil, err
	}
	b.writer.set(b.state(), sequenceKey, binary.BigEndian.AppendUint64(nil, uint64(b.sequence)))
	receipt, err := b.writer.Submit()
	if err != nil {
		return nil, err
	}
	b.Logger.sequence.Store(b.sequence)
	return rest, receipt.Wait()
}

func (b *batch) takeGroups(r *engine.Reader) (rest cell.Key, err error) {
	it, g := &b.item, &b.group
	for count, more := 0, true; more; count, more = count+1, r.Next() {
		if err := it.decode(r.Key(), r.Row()); err != nil {
			return nil, err
		}
		if prefix := it.key[:it.groupEnd]; !g.prefix.Equal(prefix) {
			if err := b.finishGroup(); err != nil {
				return nil, err
			}
			if count >= batchItems || b.writer.Size() >= b.store.MaxWriteSize()/batchShare {
				return slices.Clone(prefix), nil
			}
			g.prefix, g.spelling = append(g.prefix[:0], prefix...), append(g.spelling[:0], it.cells.Spelling...)
		}
		if err := b.take(it); err != nil {
			return nil, err
		}
	}
	if err := r.Err(); err != nil {
		return nil, err
	}
	return nil, b.finishGroup()
}

// take adds an item to the current group, unless it is not yet due.
func (b *batch) take(it *item) error {
	result, settled := b.round.judge(it)
	if !settled {
		return nil
	}
	if err := b.notes.cancel(it, result.at); err != nil {
		return err
	}
	if b.round.policy.DropColumns(&it.cells); b.round.awaitsMarking(it, result) {
		return nil
	}
	g := &b.group
	if g.count < len(g.keys) {
		g.keys[g.count] = append(g.keys[g.count][:0], it.key...)
	}
	g.count, g.newest = g.count+1, max(g.newest, it.stamp)
	own := queue(it.key.Token()) == overdueQueue && it.cells.Generation.Number >= it.stamp
	for _, c := range it.cells.Cells {
		g.add(result, own, c.Column)
	}
	return nil
}

// judge leaves in an item the cells that it is the one to log, and reports
// whether that is final. A cell has an item for its TTL and for each rule: the
// first deadline wins, and of two at one instant, the TTL.
func (r *round) judge(it *item) (result outcome, settled bool) {
	deadline, rule := r.policy.Deadline(&it.cells.Generation)
	switch q := queue(it.key.Token()); {
	case q == overdueQueue:
		return it.known, true
	case q == ttlQueue:
		result.at = cell.Instant(it.position())
		it.cells.Keep(func(*cell.Cell) bool { return result.at <= deadline })
		return result, true
	case deadline <= r.through:
		it.cells.Keep(func(c *cell.Cell) bool { return queue(rule) == q && c.Expiry > deadline })
		return outcome{deadline, rule}, true
	default:
		it.cells.Cells = it.cells.Cells[:0]
		return result, slices.ContainsFunc(it.cells.Generation.Anchors, func(a cell.Anchor) bool {
			return queue(a.Rule) == q && a.Until <= r.through
		})
	}
}

func (g *group) add(result outcome, own bool, column cell.ColumnID) {
	i := slices.IndexFunc(g.expiries, func(e expiry) bool { return e.outcome == result && e.own == own })
	if i < 0 {
		i, g.expiries = len(g.expiries), slices.Grow(g.expiries, 1)[:len(g.expiries)+1]
		g.expiries[i] = expiry{result, g.expiries[i].columns[:0], own}
	}
	if e := &g.expiries[i]; !slices.Contains(e.columns, column) {
		e.columns = append(e.columns, column)
	}
}

func (b *batch) finishGroup() error {
	g, w := &b.group, &b.writer
	for i := range g.expiries {
		b.sequence++
		if err := b.recorder.record(b.sequence, g.prefix[positionEnd:], g.spelling, &g.expiries[i]); err != nil {
			return err
		}
	}
	if g.count <= len(g.keys) {
		for _, key := range g.keys[:g.count] {
			w.remove(b.schedule, key)
		}
	} else {
		// The stamp spares the items of a later row under the same key.
		deletion := cell.Deletion{Scope: cell.RangeScope, Timestamp: g.newest, Date: w.Now}
		w.Delete(b.schedule, cell.Span{Start: g.prefix, End: g.prefix.AppendEnd(), Deletion: deletion})
	}
	g.expiries, g.count, g.newest = g.expiries[:0], 0, 0
	return nil
}
