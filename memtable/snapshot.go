package memtable

import (
	"sync"

	"github.com/mayfly-db/mayfly/cell"
)

// Snapshot is a memtable as it was at one moment. It is a [cell.Source], safe
// for concurrent use until it is released.
type Snapshot struct {
	root    *node
	arena   arena
	summary cell.Summary
	epoch   uint64
}

// Snapshot overwrites s with m's present state, in constant time.
func (m *Memtable) Snapshot(s *Snapshot) {
	*s = Snapshot{root: m.tree.root, arena: m.tree.arena, summary: m.summary, epoch: m.tree.epoch}
	m.tree.snapshots++
}

// Release ends the use of one of m's snapshots. Not releasing one is safe, and
// costs later writes some copying.
func (m *Memtable) Release(s *Snapshot) {
	if s.epoch == m.tree.epoch {
		m.tree.snapshots--
	}
	*s = Snapshot{}
}

// Summary implements [cell.Source].
func (s *Snapshot) Summary() *cell.Summary { return &s.summary }

// MayContain implements [cell.Source].
func (s *Snapshot) MayContain(cell.Key) bool { return s.root != nil }

var iterators = sync.Pool{New: func() any { return new(iterator) }}

// Iterate implements [cell.Source].
func (s *Snapshot) Iterate(selection cell.Selection) cell.Iterator {
	it := iterators.Get().(*iterator)
	it.snapshot, it.selection = s, selection
	it.selection.Filter = s.summary.Narrow(selection.Filter)
	return it
}

type iterator struct {
	snapshot  *Snapshot
	selection cell.Selection
	path      path
	entry     address
	key       cell.Key
	skipped   int
}

func (it *iterator) SeekGE(key cell.Key) bool {
	it.descend(key)
	return it.move(0, +1)
}

func (it *iterator) SeekLT(key cell.Key) bool {
	it.descend(key)
	return it.move(-1, -1)
}

func (it *iterator) Next() bool { return it.move(+1, +1) }
func (it *iterator) Prev() bool { return it.move(-1, -1) }

func (it *iterator) Key() cell.Key { return it.key }
func (it *iterator) Value() []byte { return it.snapshot.arena.value(it.entry) }
func (it *iterator) Skipped() int  { return it.skipped }
func (it *iterator) Err() error    { return nil }

func (it *iterator) Close() {
	*it = iterator{}
	iterators.Put(it)
}

// descend sets the path to where key is or would be.
func (it *iterator) descend(key cell.Key) {
	it.path.depth = 0
	prefix := prefixOf(key)
	for n := it.snapshot.root; n != nil; {
		index, _ := n.search(&it.snapshot.arena, key, prefix)
		it.path.push(n, index)
		if n.children == nil {
			return
		}
		n = n.children[index]
	}
}

// move adds offset to the position, then goes on in direction to the first
// entry that the filter lets through.
func (it *iterator) move(offset, direction int) bool {
	for it.path.depth > 0 {
		at := &it.path.levels[it.path.depth-1]
		at.index += offset
		offset = direction
		if at.index < 0 || at.index >= at.node.count {
			it.path.depth--
			continue
		}
		s := &at.node.slots[at.index]
		switch {
		case it.selection.Filter.Skips(s.newest, s.liveUntil):
			it.skipped++
		case at.node.children == nil:
			it.entry, it.key = s.entry, it.snapshot.arena.key(s.entry)
			if direction > 0 {
				return it.key.Before(it.selection.Upper)
			}
			return !it.key.Before(it.selection.Lower)
		case direction > 0:
			it.path.push(at.node.children[at.index], -1)
		default:
			child := at.node.children[at.index]
			it.path.push(child, child.count)
		}
	}
	return false
}
