package cell

import (
	"bytes"
	"slices"
)

// Row is what one key holds: a row's own cells, or a single element of one of
// its collections. Elements have keys of their own, just after their row's, so
// that a collection of any size is read and written a piece at a time.
type Row struct {
	// Deletion is the row's own deletion. It also covers the row's elements.
	Deletion Deletion

	// Cells has one cell per column, in order of ColumnID.
	Cells []Cell

	// PathLen is the length of the path that ends an element's key, or 0.
	PathLen int

	// Spelling keeps key values as they were written, where the key's encoding
	// loses that (1.0 and 1.00 are one key). The newest write's spelling wins.
	Spelling []byte

	// Generation is set only in a table that has had an expiry rule.
	Generation Generation
}

// Reset empties r and keeps its memory.
func (r *Row) Reset() {
	r.Deletion, r.Cells, r.PathLen, r.Spelling = Deletion{}, r.Cells[:0], 0, nil
	if r.Generation.Number != 0 || len(r.Generation.Anchors) > 0 {
		r.Generation = Generation{Anchors: r.Generation.Anchors[:0]}
	}
}

// Copy overwrites r with other, whose values it then borrows.
func (r *Row) Copy(other *Row) {
	r.Deletion, r.PathLen, r.Spelling = other.Deletion, other.PathLen, other.Spelling
	r.Cells = append(r.Cells[:0], other.Cells...)
	anchors := r.Generation.Anchors[:0]
	anchors = append(anchors, other.Generation.Anchors...)
	r.Generation = other.Generation
	r.Generation.Anchors = anchors
}

// Forget is Reset, and also lets go of every value that r ever borrowed, which
// could otherwise keep a whole memtable alive.
func (r *Row) Forget() {
	clear(r.Cells[:cap(r.Cells)])
	r.Reset()
}

// Empty reports whether r records nothing. A Generation with no cells still
// hides the older ones.
func (r *Row) Empty() bool {
	return len(r.Cells) == 0 && !r.Deletion.Exists() && r.Generation.Number == 0
}

// IsElement reports whether r is a collection element.
func (r *Row) IsElement() bool { return r.PathLen > 0 }

// RowKey returns the key of the row that r, stored under key, is part of.
func (r *Row) RowKey(key Key) Key {
	if !r.IsElement() {
		return key
	}
	end := len(key) - r.PathLen - columnBytes
	return key[:end:end]
}

// Path returns the path of the element r, stored under key.
func (r *Row) Path(key Key) []byte { return key[len(key)-r.PathLen:] }

// Find returns the cell of a column, or nil.
func (r *Row) Find(column ColumnID) *Cell {
	if i, found := r.search(column, 0); found {
		return &r.Cells[i]
	}
	return nil
}

func (r *Row) search(column ColumnID, from int) (index int, found bool) {
	for index = from; index < len(r.Cells) && r.Cells[index].Column < column; {
		index++
	}
	return index, index < len(r.Cells) && r.Cells[index].Column == column
}

// Merge reconciles another version of the same row into r, which then borrows
// other's values.
func (r *Row) Merge(other *Row) {
	if ours, theirs := r.Generation.Number, other.Generation.Number; ours != theirs {
		if ours < theirs {
			r.Copy(other)
		}
		return
	}
	if other.Spelling != nil && r.spelledBefore(other) {
		r.Spelling = other.Spelling
	}
	r.PathLen = other.PathLen
	if other.Deletion.Supersedes(r.Deletion) {
		r.Deletion = other.Deletion
	}
	at, found := 0, false
	for i := range other.Cells {
		c := &other.Cells[i]
		if at, found = r.search(c.Column, at); !found {
			r.Cells = slices.Insert(r.Cells, at, *c)
		} else if c.Supersedes(&r.Cells[at]) {
			r.Cells[at] = *c
		}
	}
	r.Cover(r.Deletion)
}

func (r *Row) spelledBefore(other *Row) bool {
	if r.Spelling == nil {
		return true
	}
	if ours, theirs := r.Lifetime().Newest, other.Lifetime().Newest; ours != theirs {
		return ours < theirs
	}
	return bytes.Compare(r.Spelling, other.Spelling) < 0
}

// Cover removes from r what d hides.
func (r *Row) Cover(d Deletion) {
	if !d.Exists() {
		return
	}
	if d.Supersedes(r.Deletion) {
		r.Deletion = Deletion{}
	}
	r.Keep(func(c *Cell) bool { return !d.Covers(c.Timestamp) })
}

// CoverElement removes the element r if the deletions in its row hide it.
func (r *Row) CoverElement(row *Row) {
	r.Cover(row.Deletion)
	r.Keep(func(element *Cell) bool {
		cleared := row.Find(element.Column)
		return cleared == nil || element.Timestamp > cleared.Timestamp
	})
}

// Keep removes the cells for which keep, which may change them, returns false.
func (r *Row) Keep(keep func(*Cell) bool) {
	kept := 0
	for i := range r.Cells {
		if keep(&r.Cells[i]) {
			if kept != i {
				r.Cells[kept] = r.Cells[i]
			}
			kept++
		}
	}
	r.Cells = r.Cells[:kept]
}

// CopyDeletions overwrites r with just the deletions in row, which may be r,
// that cover elements. It then borrows nothing.
func (r *Row) CopyDeletions(row *Row) {
	cells := row.Cells
	deletion := row.Deletion
	r.Reset()
	r.Deletion = deletion
	for i := range cells {
		if cells[i].Kind == Cleared {
			r.Cells = append(r.Cells, cells[i])
		}
	}
}

// Date returns the latest date in r, from which its last grace would run.
func (r *Row) Date() Instant {
	date := r.Deletion.Date
	for i := range r.Cells {
		date = max(date, r.Cells[i].Date)
	}
	return date
}

// Lifetime returns the bounds of all that r records.
func (r *Row) Lifetime() Lifetime {
	l := NoLifetime
	if r.Deletion.Exists() {
		l = r.Deletion.Lifetime()
	}
	if number := r.Generation.Number; number != 0 {
		l.Extend(Lifetime{Oldest: number, Newest: number})
	}
	for i := range r.Cells {
		c := &r.Cells[i]
		l.Extend(Lifetime{Oldest: c.Timestamp, Newest: c.Timestamp, LiveUntil: c.LiveUntil()})
	}
	return l
}

// Size returns about how many bytes r takes when it is encoded.
func (r *Row) Size() int {
	const cellOverhead = 24
	size := len(r.Spelling)
	for i := range r.Cells {
		size += cellOverhead + len(r.Cells[i].Value)
	}
	return size
}
