package cell

import (
	"bytes"
	"cmp"
	"math"
	"time"
)

// Instant is a time on the store's clock, in milliseconds since 1970. Write
// timestamps are a separate matter: clients may choose them freely.
type Instant int64

// Never is the expiry of a cell that has no TTL.
const Never Instant = math.MaxInt64

// InstantOf returns t, rounded down to the millisecond.
func InstantOf(t time.Time) Instant { return Instant(t.UnixMilli()) }

// Time returns i in UTC.
func (i Instant) Time() time.Time { return time.UnixMilli(int64(i)).UTC() }

// Add returns the instant d after i.
func (i Instant) Add(d time.Duration) Instant { return i + Instant(d.Milliseconds()) }

// ColumnID names a column within its table. IDs are never reused, so a dropped
// column's cells cannot be mistaken for those of a later one.
type ColumnID uint32

const (
	// Marker is the column of the row marker: a cell with no value that INSERT
	// writes so that the row exists even if all its other cells are null.
	Marker ColumnID = 0

	// MaxColumnID keeps the first byte of an element's column below Key's 0xFF.
	MaxColumnID ColumnID = 1<<24 - 1
)

// Kind says what a cell records.
type Kind uint8

const (
	// Written is a value, which is live until its expiry.
	Written Kind = iota
	// Expired is a Written cell whose value was dropped after its expiry.
	Expired
	// Deleted is the tombstone of a DELETE or a null.
	Deleted
	// Cleared deletes the elements of a collection, up to its own timestamp.
	Cleared
)

// Cell is one version of one column of a row, or of one collection element.
type Cell struct {
	Column    ColumnID
	Kind      Kind
	Timestamp int64

	// Date is when the store took the write. Grace runs from it, so a cell
	// that can never become a tombstone leaves it zero.
	Date Instant

	// Expiry is the first instant at which the cell is dead. It is zero for
	// Deleted and Cleared cells.
	Expiry Instant

	Value []byte
}

// New returns a cell written at now. Its expiry is Never if it has no TTL.
func New(column ColumnID, value []byte, timestamp int64, now, expiry Instant) Cell {
	c := Cell{Column: column, Timestamp: timestamp, Expiry: expiry, Value: value}
	if expiry != Never {
		c.Date = now
	}
	return c
}

// Tombstone returns the deletion of a cell.
func Tombstone(column ColumnID, timestamp int64, now Instant) Cell {
	return Cell{Column: column, Kind: Deleted, Timestamp: timestamp, Date: now}
}

// Clear returns the deletion of a collection's elements. It belongs in the
// row's own entry, not in an element's.
func Clear(column ColumnID, timestamp int64, now Instant) Cell {
	return Cell{Column: column, Kind: Cleared, Timestamp: timestamp, Date: now}
}

// Live reports whether a read at now returns c, if nothing hides it.
func (c *Cell) Live(now Instant) bool { return now < c.LiveUntil() }

// LiveUntil returns the first instant at which c is dead.
func (c *Cell) LiveUntil() Instant {
	if c.Kind != Written {
		return 0
	}
	return c.Expiry
}

// Expire drops the value of a cell that is past its expiry. The rest stays, so
// that the tombstone wins and loses the same ties as the cell did.
func (c *Cell) Expire() { c.Kind, c.Value = Expired, nil }

// Supersedes reports whether c wins over another version of the same cell.
// Timestamp ties go as in Cassandra: to a deletion, then to a cell with a TTL,
// then to the later expiry, the shorter TTL and the greater value.
func (c *Cell) Supersedes(other *Cell) bool {
	if c.Timestamp != other.Timestamp {
		return c.Timestamp > other.Timestamp
	}
	return cmp.Or(
		cmp.Compare(c.rank(), other.rank()),
		cmp.Compare(c.Expiry, other.Expiry),
		cmp.Compare(c.Date, other.Date),
		cmp.Compare(c.Kind, other.Kind),
		bytes.Compare(c.Value, other.Value),
	) > 0
}

func (c *Cell) rank() int {
	switch {
	case c.Kind >= Deleted:
		return 2
	case c.Expiry != Never:
		return 1
	default:
		return 0
	}
}
