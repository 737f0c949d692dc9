package query

import (
	"context"

	"github.com/mayfly-db/mayfly/cql/rows"
)

// LargeRows has the reads that load a large part of a collection take turns, so
// that together they stay within the memory limit.
type LargeRows chan struct{}

// NewLargeRows returns the turns that the Runners of one store share.
func NewLargeRows() LargeRows { return make(LargeRows, 1) }

// Admit implements [rows.Gate]. The turn lasts until the end of the page.
func (r *Runner) Admit() error {
	if r.hasTurn || r.LargeRows == nil {
		return nil
	}
	select {
	case r.LargeRows <- struct{}{}:
		r.hasTurn = true
		return nil
	case <-r.ctx.Done():
		return context.Cause(r.ctx)
	}
}

// endTurn lets go of the memory that a large row took, for the next read.
func (r *Runner) endTurn() {
	if r.hasTurn {
		r.cursor, r.group = rows.Cursor{}, group{}
		<-r.LargeRows
	}
}
