package cell

// Census counts the cells and tombstones of some rows at one instant.
type Census struct {
	LiveCells int64 `json:"live_cells,omitempty"`

	// The kinds of tombstone.
	ExpiredCells        int64 `json:"expired_cells,omitempty"`
	DeletedCells        int64 `json:"deleted_cells,omitempty"`
	CollectionDeletions int64 `json:"collection_deletions,omitempty"`
	RowDeletions        int64 `json:"row_deletions,omitempty"`
	RangeDeletions      int64 `json:"range_deletions,omitempty"`
	PartitionDeletions  int64 `json:"partition_deletions,omitempty"`

	// ExpiredMarkers are also ExpiredCells only under Policy.MarkerIsCell.
	ExpiredMarkers int64 `json:"expired_markers,omitempty"`

	// Droppable counts the tombstones that are past their grace.
	Droppable int64 `json:"droppable,omitempty"`

	// GraceEnds is when the last of the others, or of the expired markers,
	// will be. It is zero if nothing is waiting.
	GraceEnds Instant `json:"grace_ends,omitempty"`
}

// Tombstones returns the number of tombstones of all kinds.
func (c *Census) Tombstones() int64 {
	return c.ExpiredCells + c.DeletedCells + c.CollectionDeletions +
		c.RowDeletions + c.RangeDeletions + c.PartitionDeletions
}

// Add adds other's counts to c.
func (c *Census) Add(other *Census) {
	c.LiveCells += other.LiveCells
	c.ExpiredCells += other.ExpiredCells
	c.DeletedCells += other.DeletedCells
	c.CollectionDeletions += other.CollectionDeletions
	c.RowDeletions += other.RowDeletions
	c.RangeDeletions += other.RangeDeletions
	c.PartitionDeletions += other.PartitionDeletions
	c.ExpiredMarkers += other.ExpiredMarkers
	c.Droppable += other.Droppable
	c.GraceEnds = max(c.GraceEnds, other.GraceEnds)
}

// Counter takes a [Census] of rows and spans that are already reconciled.
type Counter struct {
	Census
	Policy *Policy
	Now    Instant

	// A partition deletion counts once, however many pieces it is in.
	deletedPartition Key
}

// Row counts everything in r.
func (c *Counter) Row(r *Row) {
	if r.Deletion.Exists() {
		c.RowDeletion(r.Deletion)
	}
	for i := range r.Cells {
		c.Cell(&r.Cells[i])
	}
}

// Cell counts one cell.
func (c *Counter) Cell(cell *Cell) {
	switch {
	case cell.Live(c.Now):
		if c.Policy.Counts(cell) {
			c.LiveCells++
		}
	case cell.Kind == Cleared:
		c.tombstone(&c.CollectionDeletions, cell.Date)
	case cell.Kind == Deleted:
		c.tombstone(&c.DeletedCells, cell.Date)
	case cell.Column != Marker:
		c.tombstone(&c.ExpiredCells, cell.Date)
	case c.Policy.MarkerIsCell:
		c.ExpiredMarkers++
		c.tombstone(&c.ExpiredCells, cell.Date)
	default:
		c.ExpiredMarkers++
		c.waits(cell.Date)
	}
}

// RowDeletion counts the deletion of a row.
func (c *Counter) RowDeletion(d Deletion) { c.tombstone(&c.RowDeletions, d.Date) }

// Span counts a span. Spans must come in key order.
func (c *Counter) Span(s *Span) {
	if s.Scope == RangeScope {
		c.tombstone(&c.RangeDeletions, s.Date)
	} else if partition := s.End.Partition(); !partition.Equal(c.deletedPartition) {
		c.deletedPartition = append(c.deletedPartition[:0], partition...)
		c.tombstone(&c.PartitionDeletions, s.Date)
	}
}

func (c *Counter) tombstone(kind *int64, date Instant) {
	*kind++
	if !c.waits(date) {
		c.Droppable++
	}
}

// waits reports whether a tombstone is within grace, and notes until when.
func (c *Counter) waits(date Instant) bool {
	if c.Policy.PastGrace(date, c.Now) {
		return false
	}
	c.GraceEnds = max(c.GraceEnds, c.Policy.GraceEnd(date))
	return true
}
