package rows

import (
	"context"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
)

// LargeRows has the statements that load a large part of a collection take turns,
// so that together they stay within the memory limit. One that has the turn must
// not wait for a lock or open a reader: a write that waits for it holds those up.
type LargeRows chan struct{}

// NewLargeRows returns the turns that the statements of one store share.
func NewLargeRows() LargeRows { return make(LargeRows, 1) }

// Budget bounds the memory that a [Cursor] holds. The zero Budget has no bounds.
type Budget struct {
	// Limit bounds the elements of one row. Past a sixteenth of it, the cursor
	// waits for its turn among Turns, if set, or for the end of Context.
	Limit   int64
	Turns   LargeRows
	Context context.Context
}

func (c *Cursor) admit(size int64) error {
	switch {
	case c.Limit == 0 || size <= c.Limit/16:
	case size > c.Limit:
		return TooLarge(c.Limit)
	case c.Turns != nil && !c.hasTurn:
		select {
		case c.Turns <- struct{}{}:
			c.hasTurn = true
		case <-c.Context.Done():
			return context.Cause(c.Context)
		}
	}
	return nil
}

// EndTurn lets go of the turn for large rows, and of the memory that they took. It
// reports whether c had the turn, in which case c must be opened again.
func (c *Cursor) EndTurn() bool {
	if !c.hasTurn {
		return false
	}
	*c = Cursor{Budget: c.Budget}
	<-c.Turns
	return true
}

// TooLarge refuses to hold more of one row than a limit.
func TooLarge(limit int64) error {
	return cqlerr.Invalid.Errorf("A row needs more than %d bytes, an eighth of the memory limit: "+
		"read fewer columns, or a set or map in slices such as m[1..1000], or raise the limit", limit)
}
