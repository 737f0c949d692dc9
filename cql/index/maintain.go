package index

import (
	"slices"
	"sync"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/internal/engine"
	"github.com/mayfly-db/mayfly/internal/reader"
)

// stored is an index with its tables.
type stored struct {
	*Index
	store         *engine.Store
	base, entries *engine.Table
}

func open(store *engine.Store, x *Index) stored {
	return stored{x, store, store.Table(engine.TableID(x.table.StorageID)), store.Table(engine.TableID(x.StorageID))}
}

const followerName = "indexes"

// Attach makes every later write to table keep its indexes, and no others, up
// to date. The store must have all their tables.
func Attach(store *engine.Store, table *schema.Table) {
	base := store.Table(engine.TableID(table.StorageID))
	if len(table.Indexes) == 0 {
		base.Follow(followerName, nil)
		return
	}
	var indexes []stored
	follower := new(engine.Follower)
	for i := range table.Indexes {
		x := open(store, New(table, &table.Indexes[i]))
		indexes, follower.Tables = append(indexes, x), append(follower.Tables, x.entries)
	}
	follower.Update = func(change *engine.Change) error {
		u := updates.Get().(*update)
		defer updates.Put(u)
		return u.run(indexes, change)
	}
	base.Follow(followerName, follower)
}

// writer adds entries and their tombstones to a write.
type writer struct {
	write *engine.Write
	row   cell.Row
}

func (w *writer) set(table *engine.Table, e *entry) {
	w.put(table, e.key, cell.New(entryColumn, e.place, w.write.Timestamp, w.write.Now, e.expiry), e.generation)
}

func (w *writer) remove(table *engine.Table, key cell.Key) {
	w.put(table, key, cell.Tombstone(entryColumn, w.write.Timestamp, w.write.Now), cell.Generation{})
}

func (w *writer) put(table *engine.Table, key cell.Key, c cell.Cell, generation cell.Generation) {
	w.row.Cells, w.row.Generation = append(w.row.Cells[:0], c), generation
	if table.Policy().Rules != nil {
		w.row.Generation.Number = w.write.Timestamp
	}
	w.write.Put(table, key, &w.row)
}

// replace turns one entry into another, and returns about how many bytes that took.
func (w *writer) replace(table *engine.Table, old, next *entry) (size int) {
	const overhead = 32
	same := old.key.Equal(next.key)
	if old.exists() && !same {
		w.remove(table, old.key)
		size += len(old.key) + overhead
	}
	if next.exists() && (!same || old.expiry != next.expiry || !slices.Equal(old.generation.Anchors, next.generation.Anchors)) {
		w.set(table, next)
		size += len(next.key) + overhead
	}
	return size
}

// update is the one place where a write becomes changes to entries. It compares
// what a read finds before the write with what it will find after.
type update struct {
	writer
	indexes []stored
	change  *engine.Change

	// room is how many more bytes deletions may add to the write. The entries
	// of the partitions in overflow did not fit.
	room     int64
	overflow map[string]bool

	old, next entry
	bound     cell.Key
}

var updates = sync.Pool{New: func() any { return new(update) }}

// deletionShare is the part of the largest write that deletions' entries may fill.
const deletionShare = 4

func (u *update) run(indexes []stored, change *engine.Change) error {
	u.indexes, u.change, u.write, u.overflow = indexes, change, change.Write, nil
	u.room = indexes[0].store.MaxWriteSize() / deletionShare
	return change.Each(u.followRow, func(span cell.Span) error { return u.followDeletion(span.Start, span.End) })
}

func (u *update) followRow(key cell.Key, row *cell.Row) error {
	if row.Deletion.Exists() {
		if err := u.followPrefix(append(u.bound[:0], key...)); err != nil {
			return err
		}
	}
	for i := range row.Cells {
		column := row.Cells[i].Column
		if row.Cells[i].Kind != cell.Cleared ||
			!slices.ContainsFunc(u.indexes, func(x stored) bool { return x.column.ID == column || x.column.IsKey() }) {
			continue
		}
		if err := u.followPrefix(append(u.bound[:0], key...).AppendColumn(column)); err != nil {
			return err
		}
	}
	// A generation also ends the cells that it leaves out.
	if row.Generation.Number == 0 && (len(row.Cells) == 0 || !u.concerns(key, row)) {
		return nil
	}
	return u.followCells(key)
}

func (u *update) concerns(key cell.Key, row *cell.Row) bool {
	return slices.ContainsFunc(u.indexes, func(x stored) bool { return x.concerns(key, row) })
}

func (u *update) followCells(key cell.Key) error {
	before, after, err := u.change.Readers()
	if err != nil {
		return err
	}
	old, err := before.Get(key)
	if err != nil {
		return err
	}
	next, err := after.Get(key)
	if err != nil {
		return err
	}
	_, err = u.compare(key, old, next)
	return err
}

func (u *update) followPrefix(prefix cell.Key) error {
	u.bound = prefix.AppendEnd()
	return u.followDeletion(prefix, u.bound)
}

// followDeletion deals with a range of one partition that may lose cells. No
// entry is ever added here, so what does not fit can be left to a sweep.
func (u *update) followDeletion(lower, upper cell.Key) error {
	before, after, err := u.change.Readers()
	if err != nil {
		return err
	}
	before.Scan(lower, upper, false)
	after.Scan(lower, upper, false)
	left := survivors{after, after.Next()}
	for before.Next() {
		key, old := before.Key(), before.Row()
		if !u.concerns(key, old) {
			continue
		}
		if u.room <= 0 {
			u.sweepLater(key.Partition())
			break
		}
		size, err := u.compare(key, old, left.at(key))
		if err != nil {
			return err
		}
		u.room -= int64(size)
	}
	if err := before.Err(); err != nil {
		return err
	}
	return after.Err()
}

// survivors is a scan of what a deletion leaves.
type survivors struct {
	*reader.Reader
	more bool
}

// at returns the cells under a key, or nil. Keys must come in order.
func (s *survivors) at(key cell.Key) *cell.Row {
	for s.more && s.Key().Before(key) {
		s.more = s.Next()
	}
	if s.more && s.Key().Equal(key) {
		return s.Row()
	}
	return nil
}

func (u *update) compare(key cell.Key, old, next *cell.Row) (size int, err error) {
	for _, x := range u.indexes {
		if err := x.derive(&u.old, key, old); err != nil {
			return 0, err
		}
		if err := x.derive(&u.next, key, next); err != nil {
			return 0, err
		}
		size += u.replace(x.entries, &u.old, &u.next)
	}
	return size, nil
}

// sweepLater notes, atomically with the deletion, that a partition has stale entries.
func (u *update) sweepLater(partition cell.Key) {
	if u.overflow == nil {
		u.overflow = map[string]bool{}
		for _, x := range u.indexes {
			u.change.Afterwards(x.sweep)
		}
	}
	if !u.overflow[string(partition)] {
		u.overflow[string(partition)] = true
		for _, x := range u.indexes {
			u.note(x.entries, partition)
		}
	}
}
