package expirylog

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/internal/engine"
)

// queue is a partition of a schedule. The key of an item in it is
//
//	position | row key | column and path, of an element | version, outside ttlQueue
//	└───── group ──────┘
//
// An item stands for one stored entry of the table, so a write to one element of
// a large collection changes few. A group becomes one entry of the log.
type queue int64

const (
	// noteQueue has the deletions that were too large to cancel their items.
	noteQueue queue = iota - 2
	// overdueQueue has what was past its deadline when written, by the write's stamp.
	overdueQueue
	// ttlQueue has cells by their expiry. Each later queue has the rows under the
	// rule of that ID, by anchor, which no change to the rule moves.
	ttlQueue
)

// ordinary starts a part of a key that could otherwise start with 0xFF.
const ordinary = 1

func (q queue) start(dst cell.Key) cell.Key {
	return dst.AppendPartition(int64(q), []byte{0}).AppendRegular()
}

func (q queue) end() cell.Key { return q.start(nil).AppendEnd() }

func (q queue) at(dst cell.Key, position int64) cell.Key {
	return binary.BigEndian.AppendUint64(append(q.start(dst), ordinary), uint64(position)^1<<63)
}

var positionEnd = len(ttlQueue.at(nil, 0))

// outcome is when cells expired, and by which rule: 0 if by their TTL.
type outcome struct {
	at   cell.Instant
	rule cell.RuleID
}

// item is an entry of a schedule.
type item struct {
	key      cell.Key
	groupEnd int
	stamp    int64

	// known is the outcome in overdueQueue.
	known outcome

	// cells is the part of the table's entry that the item is about, without values.
	cells cell.Row
}

var errBadItem = fmt.Errorf("malformed item in an expiry log's schedule: %w", cell.ErrCorrupt)

func (it *item) decode(key cell.Key, stored *cell.Row) error {
	value := stored.Cells[0].Value
	var header [3]int64
	for i := range header {
		var width int
		if header[i], width = binary.Varint(value); width <= 0 {
			return errBadItem
		}
		value = value[width:]
	}
	it.key, it.stamp = key, stored.Cells[0].Timestamp
	it.groupEnd, it.known = positionEnd+int(header[0]), outcome{cell.Instant(header[1]), cell.RuleID(header[2])}
	if it.groupEnd <= positionEnd || it.groupEnd > len(key) {
		return errBadItem
	}
	return it.cells.Decode(value)
}

func (it *item) position() int64 {
	return int64(binary.BigEndian.Uint64(it.key[positionEnd-8:]) ^ 1<<63)
}

func (it *item) row() cell.Key { return it.key[positionEnd:it.groupEnd] }

// encoded is an item as it is written.
type encoded struct {
	key   cell.Key
	value []byte

	// due is when the item falls due as things stand.
	due cell.Instant
}

// items is what a schedule has for one entry of its table.
type items struct {
	list  []encoded
	arena []byte
	cells cell.Row
}

func (s *items) reset() { s.list, s.arena = s.list[:0], s.arena[:0] }

func (s *items) find(key cell.Key) *encoded {
	if i := slices.IndexFunc(s.list, func(e encoded) bool { return e.key.Equal(key) }); i >= 0 {
		return &s.list[i]
	}
	return nil
}

// derive sets s to the items of the cells under a key that are live at now,
// which may be nil.
func (s *items) derive(policy *cell.Policy, key cell.Key, live *cell.Row, now cell.Instant) {
	if s.reset(); live == nil {
		return
	}
	for i := range live.Cells {
		expiry := live.Cells[i].Expiry
		sharesExpiry := func(c cell.Cell) bool { return c.Expiry == expiry }
		if expiry != cell.Never && !slices.ContainsFunc(live.Cells[:i], sharesExpiry) && s.choose(live, sharesExpiry) {
			s.add(ttlQueue, int64(expiry), key, outcome{}, expiry)
		}
	}
	for _, anchor := range live.Generation.Anchors {
		if anchor.At != cell.Never && anchor.Until > now {
			deadline, _ := policy.Deadline(&live.Generation)
			s.choose(live, func(cell.Cell) bool { return true })
			s.add(queue(anchor.Rule), int64(anchor.At), key, outcome{}, deadline)
		}
	}
}

// choose sets s.cells to some of an entry's, and reports whether there are any.
// The end of a row marker shows only if the row ends with it.
func (s *items) choose(entry *cell.Row, wanted func(cell.Cell) bool) bool {
	s.cells.Copy(entry)
	s.cells.Deletion = cell.Deletion{}
	s.cells.Keep(func(c *cell.Cell) bool {
		c.Value = nil
		return wanted(*c) && (c.Column != cell.Marker || !slices.ContainsFunc(entry.Cells, func(other cell.Cell) bool {
			return !wanted(other) && other.LiveUntil() > c.Expiry
		}))
	})
	return len(s.cells.Cells) > 0
}

// add appends the item that has s.cells.
func (s *items) add(q queue, position int64, key cell.Key, known outcome, due cell.Instant) {
	start := len(s.arena)
	// A row that has expired and the one that follows it may have one position.
	switch s.arena = append(q.at(s.arena, position), key...); {
	case q > ttlQueue:
		s.arena = binary.AppendVarint(append(s.arena, ordinary), s.cells.Generation.Number)
	case q == overdueQueue:
		s.arena = binary.AppendVarint(append(s.arena, ordinary), int64(known.at))
	}
	middle := len(s.arena)
	for _, n := range [...]int64{int64(len(s.cells.RowKey(key))), int64(known.at), int64(known.rule)} {
		s.arena = binary.AppendVarint(s.arena, n)
	}
	s.arena = s.cells.Append(s.arena)
	s.list = append(s.list, encoded{s.arena[start:middle:middle], s.arena[middle:], due})
}

// valueColumn is the one column of the hidden tables.
const valueColumn cell.ColumnID = 1

// writer puts single values in the hidden tables, under the store's stamp.
type writer struct {
	*engine.Write
	row cell.Row
}

func (w *writer) set(table *engine.Table, key cell.Key, value []byte) {
	w.row.Cells = append(w.row.Cells[:0], cell.New(valueColumn, value, w.Timestamp, w.Now, cell.Never))
	w.Put(table, key, &w.row)
}

func (w *writer) remove(table *engine.Table, key cell.Key) {
	w.row.Cells = append(w.row.Cells[:0], cell.Tombstone(valueColumn, w.Timestamp, w.Now))
	w.Put(table, key, &w.row)
}
