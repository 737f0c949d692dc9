package ruled

import (
	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/internal/reader"
)

// stepsBeforeSeek is how many entries are stepped over before a seek is cheaper.
const stepsBeforeSeek = 8

// cursor walks the stored entries of one row after another.
type cursor struct {
	*reader.Reader

	// upper, if set, bounds rows that will be visited in order, so that one scan
	// can serve many.
	upper cell.Key

	end     cell.Key // of the current row; empty before the first
	onEntry bool
}

func (c *cursor) open(r *reader.Reader, upper cell.Key) {
	c.Reader, c.upper, c.end = r, upper, c.end[:0]
}

// enter moves to the first entry of a row.
func (c *cursor) enter(row cell.Key) {
	onward := c.upper != nil && len(c.end) > 0 && !row.Before(c.end)
	c.end = append(c.end[:0], row...).AppendEnd()
	for steps := 0; onward && steps < stepsBeforeSeek; steps++ {
		if !c.onEntry || !c.Key().Before(row) {
			return
		}
		c.step()
	}
	if c.upper != nil {
		c.ScanStored(row, c.upper)
	} else {
		c.ScanStored(row, c.end)
	}
	c.step()
}

func (c *cursor) step() { c.onEntry = c.Next() }

// inRow reports whether c is on an entry of the row entered.
func (c *cursor) inRow() bool { return c.onEntry && c.Key().Before(c.end) }
