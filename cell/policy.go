package cell

import (
	"slices"
	"time"
)

// Policy is what storage needs to know of a table's schema.
type Policy struct {
	// Grace is how long a tombstone is kept, so that it can hide a write that
	// arrives late with an older timestamp.
	Grace time.Duration `json:"grace"`

	// Dropped lists, in order, the columns whose cells no longer count.
	Dropped []ColumnID `json:"dropped,omitempty"`

	// MarkerIsCell is set if all the table's columns are key columns. Only
	// then is a row marker counted as a cell.
	MarkerIsCell bool `json:"marker_is_cell,omitempty"`

	// Rules is the history of the table's expiry rules, oldest first, but for a
	// number of Forgotten versions that ended no row that is still stored.
	Rules     []RuleVersion `json:"rules,omitempty"`
	Forgotten int           `json:"forgotten,omitempty"`

	// Hold, if set, is an instant as of which rows are still to be examined.
	// Until it is cleared, nothing that was live then is discarded as dead.
	Hold Instant `json:"hold,omitempty"`
}

// PastGrace reports whether a tombstone with the given date is old enough to
// purge. It may go only if, besides, it hides nothing that would then be live.
func (p *Policy) PastGrace(date, now Instant) bool { return now >= p.GraceEnd(date) }

// GraceEnd returns the first instant at which PastGrace holds.
func (p *Policy) GraceEnd(date Instant) Instant { return date.Add(p.Grace) }

// DropColumns removes the cells of dropped columns from r.
func (p *Policy) DropColumns(r *Row) {
	if len(p.Dropped) == 0 {
		return
	}
	r.Keep(func(c *Cell) bool {
		_, dropped := slices.BinarySearch(p.Dropped, c.Column)
		return !dropped
	})
}

// Counts reports whether c is counted as a cell, live or dead.
func (p *Policy) Counts(c *Cell) bool {
	return c.Kind != Cleared && (c.Column != Marker || p.MarkerIsCell)
}
