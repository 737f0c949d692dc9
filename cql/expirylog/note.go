package expirylog

import (
	"context"
	"encoding/binary"
	"slices"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/internal/engine"
)

// note is a deletion that left its items in the schedule, because no one write
// could cancel them all. They are cancelled as they fall due.
type note struct {
	cell.Span

	// through is the last deadline that it cancels. Under a rule that can move,
	// and so it is Never.
	through cell.Instant

	stamp int64 // of its write
}

func notesOf(dst, partition cell.Key) cell.Key { return append(noteQueue.start(dst), partition...) }

func (n *note) encode(stamp int64) (key cell.Key, value []byte) {
	spanKey := n.AppendKey(nil)
	value = binary.AppendUvarint(binary.AppendUvarint(nil, uint64(n.through)), uint64(len(spanKey)))
	value = n.Append(append(value, spanKey...))
	// One write may leave several.
	return append(binary.AppendVarint(append(notesOf(nil, n.Start.Partition()), ordinary), stamp), value...), value
}

func (n *note) decode(stored *cell.Row) error {
	value := stored.Cells[0].Value
	through, throughWidth := binary.Uvarint(value)
	size, sizeWidth := binary.Uvarint(value[max(throughWidth, 0):])
	if throughWidth <= 0 || sizeWidth <= 0 || size > uint64(len(value)-throughWidth-sizeWidth) {
		return errBadItem
	}
	n.through, n.stamp, value = cell.Instant(through), stored.Cells[0].Timestamp, value[throughWidth+sizeWidth:]
	return n.Decode(value[:size], value[size:])
}

// notes reads those of one snapshot.
type notes struct {
	*engine.Reader
	exist bool
	bound cell.Key
}

func (n *notes) open(r *engine.Reader) error {
	r.Scan(noteQueue.start(nil), noteQueue.end(), false)
	n.Reader, n.exist = r, r.Next()
	return r.Err()
}

// cancel removes from an item the cells that were deleted before their deadline.
func (n *notes) cancel(it *item, deadline cell.Instant) error {
	if !n.exist {
		return nil
	}
	n.bound = notesOf(n.bound[:0], it.row().Partition()).AppendEnd()
	for n.Scan(n.bound[:len(n.bound)-1], n.bound, false); n.Next(); {
		var deleted note
		if err := deleted.decode(n.Row()); err != nil {
			return err
		}
		if it.stamp < deleted.stamp && deleted.Date < deadline && deleted.Contains(it.entryKey()) {
			it.cells.Cover(deleted.Deletion)
		}
	}
	return n.Err()
}

// forgetNotes removes some of the notes that have nothing left to cancel.
func (t *logged) forgetNotes(ctx context.Context, w *writer, through cell.Instant) error {
	r, err := t.schedule.Read(ctx, w.Now)
	if err != nil {
		return err
	}
	defer r.Close()
	for r.Scan(noteQueue.start(nil), noteQueue.end(), false); w.Size() < t.store.MaxWriteSize()/deletionShare && r.Next(); {
		var n note
		if err := n.decode(r.Row()); err != nil {
			return err
		}
		if n.through <= through {
			w.remove(t.schedule, r.Key())
		}
	}
	return r.Err()
}

// entryKey returns the key of the table's entry that it stands for.
func (it *item) entryKey() cell.Key {
	key := it.key[positionEnd:]
	if queue(it.key.Token()) > ttlQueue {
		var generation [binary.MaxVarintLen64]byte
		key = key[:len(key)-1-binary.PutVarint(generation[:], it.cells.Generation.Number)]
	}
	return slices.Clip(key)
}
