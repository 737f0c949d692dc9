package memtable

import (
	"encoding/binary"
	"math"
	"unsafe"

	"github.com/mayfly-db/mayfly/cell"
)

const (
	fanout = 31 // makes a node just fit a 1 KiB allocation

	// maxDepth is out of reach: a new level takes 15 times the insertions of
	// the one before.
	maxDepth = 12

	nodeSize     = int64(unsafe.Sizeof(node{}))
	childrenSize = int64(unsafe.Sizeof([fanout]*node{}))
)

// node is a leaf if it has no children. It is never empty.
type node struct {
	children *[fanout]*node
	epoch    uint64
	count    int
	slots    [fanout]slot
}

// slot is an entry in a leaf. In an inner node it stands for a child: its key
// is at or below the child's keys and above its left sibling's. The key of an
// inner node's first slot is never consulted.
type slot struct {
	prefix uint64 // the key's first bytes, which settle most comparisons
	entry  address
	reach
}

// reach is what a cell.Filter asks of everything beneath a slot.
type reach struct {
	newest    int64
	liveUntil cell.Instant
}

func (r *reach) extend(other reach) {
	r.newest, r.liveUntil = max(r.newest, other.newest), max(r.liveUntil, other.liveUntil)
}

func prefixOf(key cell.Key) uint64 {
	if len(key) >= 8 {
		return binary.BigEndian.Uint64(key)
	}
	var padded [8]byte
	copy(padded[:], key)
	return binary.BigEndian.Uint64(padded[:])
}

// search returns, in a leaf, the first slot at or after key; in an inner node,
// the child in which key belongs.
func (n *node) search(a *arena, key cell.Key, prefix uint64) (index int, found bool) {
	first := 0
	if n.children != nil {
		first = 1
	}
	low, high := first, n.count
	for low < high {
		middle := int(uint(low+high) >> 1)
		s := &n.slots[middle]
		before := s.prefix < prefix
		if s.prefix == prefix {
			order := a.key(s.entry).Compare(key)
			if order == 0 {
				return middle, true
			}
			before = order < 0
		}
		if before {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low - first, false
}

// summary returns the slot that stands for n in its parent.
func (n *node) summary() slot {
	s := slot{prefix: n.slots[0].prefix, entry: n.slots[0].entry, reach: reach{newest: math.MinInt64}}
	for i := range n.slots[:n.count] {
		s.extend(n.slots[i].reach)
	}
	return s
}

func (n *node) insert(index int, s slot, child *node) {
	copy(n.slots[index+1:n.count+1], n.slots[index:n.count])
	n.slots[index] = s
	if n.children != nil {
		copy(n.children[index+1:n.count+1], n.children[index:n.count])
		n.children[index] = child
	}
	n.count++
}

func (n *node) remove(index int) {
	copy(n.slots[index:], n.slots[index+1:n.count])
	if n.children != nil {
		copy(n.children[index:], n.children[index+1:n.count])
	}
	n.count--
}

// moveTail moves the slots from index on to the empty node right.
func (n *node) moveTail(index int, right *node) {
	right.count = copy(right.slots[:], n.slots[index:n.count])
	if n.children != nil {
		copy(right.children[:], n.children[index:n.count])
		clear(n.children[index:])
	}
	n.count = index
}

// path is a position in a tree, from the root down.
type path struct {
	depth  int // the number of levels in use
	levels [maxDepth]struct {
		node  *node
		index int
	}
}

func (p *path) push(n *node, index int) {
	p.levels[p.depth].node, p.levels[p.depth].index = n, index
	p.depth++
}
