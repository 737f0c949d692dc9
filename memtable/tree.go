package memtable

import "github.com/mayfly-db/mayfly/cell"

// tree is the writer's side of a copy-on-write B+ tree.
//
// A node of the current epoch is changed in place, and an older one is copied
// first. The epoch moves on only when a write finds a snapshot still open, so
// reads that end before the next write cost it nothing.
type tree struct {
	root  *node
	arena arena
	size  int64

	epoch     uint64
	snapshots int // open, and taken in this epoch

	// Where the last locate ended.
	path  path
	found bool
}

// locate finds key's place, for the set or remove that must come next, and
// returns the value that is there.
func (t *tree) locate(key cell.Key) (value []byte, found bool) {
	if t.snapshots > 0 {
		t.epoch, t.snapshots = t.epoch+1, 0
	}
	t.path.depth, t.found = 0, false
	prefix := prefixOf(key)
	for link := &t.root; *link != nil; {
		n := t.own(link)
		index, found := n.search(&t.arena, key, prefix)
		t.path.push(n, index)
		if n.children != nil {
			link = &n.children[index]
		} else if t.found = found; found {
			return t.arena.value(n.slots[index].entry), true
		} else {
			break
		}
	}
	return nil, false
}

// own returns the node at link, copied if a snapshot may share it.
func (t *tree) own(link **node) *node {
	if shared := *link; shared.epoch != t.epoch {
		copied := *shared
		copied.epoch = t.epoch
		if shared.children != nil {
			copied.children = new(*shared.children)
		}
		*link = &copied
	}
	return *link
}

// set stores an entry at the located place, and returns the tree's copy of key.
func (t *tree) set(key cell.Key, value []byte, lifetime cell.Lifetime) cell.Key {
	entry, allocated := t.arena.add(key, value)
	t.size += int64(allocated)
	s := slot{prefixOf(key), entry, reach{lifetime.Newest, lifetime.LiveUntil}}
	if t.root == nil {
		t.root = t.newNode(false)
		t.path.push(t.root, 0)
	}
	if leaf := t.path.levels[t.path.depth-1]; t.found {
		leaf.node.slots[leaf.index] = s
		t.summarize(t.path.depth - 1)
	} else {
		t.insert(s)
	}
	return t.arena.key(entry)
}

// insert adds s to the located leaf, and splits the nodes that are full.
func (t *tree) insert(s slot) {
	added := s.reach
	var child *node
	for level := t.path.depth - 1; ; level-- {
		n, index := t.path.levels[level].node, t.path.levels[level].index
		if child != nil {
			n.slots[index].reach = n.children[index].summary().reach
			index++
		}
		if n.count < fanout {
			n.insert(index, s, child)
			for _, above := range t.path.levels[:level] {
				above.node.slots[above.index].extend(added)
			}
			return
		}
		right := t.newNode(child != nil)
		if n.moveTail(fanout/2+1, right); index <= n.count {
			n.insert(index, s, child)
		} else {
			right.insert(index-n.count, s, child)
		}
		s, child = right.summary(), right
		if level == 0 {
			t.root = t.newNode(true)
			t.root.insert(0, n.summary(), n)
			t.root.insert(1, s, child)
			return
		}
	}
}

// remove deletes the located entry. Only spans are ever removed, so nodes are
// not rebalanced, just dropped when empty.
func (t *tree) remove() {
	for level := t.path.depth - 1; level >= 0; level-- {
		at := t.path.levels[level]
		if at.node.remove(at.index); at.node.count > 0 {
			t.summarize(level)
			return
		}
	}
	t.root = nil
}

// summarize recomputes the reach of the slots on the path above a level.
func (t *tree) summarize(level int) {
	for ; level > 0; level-- {
		parent := t.path.levels[level-1]
		parent.node.slots[parent.index].reach = t.path.levels[level].node.summary().reach
	}
}

func (t *tree) newNode(inner bool) *node {
	n := &node{epoch: t.epoch}
	t.size += nodeSize
	if inner {
		n.children = new([fanout]*node)
		t.size += childrenSize
	}
	return n
}
