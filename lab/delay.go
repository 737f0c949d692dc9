package lab

import "github.com/mayfly-db/mayfly/cell"

// expired counts stored cells that are past their deadline, by how many
// milliseconds. Every version of a cell counts, whether or not a newer one hides it.
type expired struct {
	policy *cell.Policy
	now    cell.Instant

	values map[cell.Instant]int64 // the cells that still have theirs

	// tombstones has only the cells that are past their grace. One that goes
	// sooner has been overwritten, which says nothing of how soon purges come.
	tombstones map[cell.Instant]int64
}

func newExpired(policy *cell.Policy, now cell.Instant) expired {
	return expired{policy, now, map[cell.Instant]int64{}, map[cell.Instant]int64{}}
}

// add counts each such cell of the sources as weight.
func (e expired) add(sources []cell.Source, weight int64) error {
	var row cell.Row
	count := func(_ cell.Key, value []byte) error {
		if err := row.Decode(value); err != nil {
			return err
		}
		e.policy.ApplyRules(&row, e.now)
		for i := range row.Cells {
			e.addCell(&row.Cells[i], weight)
		}
		return nil
	}
	for _, source := range sources {
		if err := eachEntry(source, count); err != nil {
			return err
		}
	}
	return nil
}

func (e expired) addCell(c *cell.Cell, weight int64) {
	if c.Expiry == 0 || c.Expiry > e.now || !e.policy.Counts(c) {
		return
	}
	wait := e.now - max(c.Expiry, c.Date) // a cell may be written already expired
	if c.Kind == cell.Written {
		e.values[wait] += weight
	}
	if e.policy.PastGrace(c.Date, e.now) {
		e.tombstones[wait] += weight
	}
}

// delays sums up how long cells have waited.
type delays struct {
	cells, waiting int64
	seconds        float64
	longest        cell.Instant
}

// add takes numbers of cells by their wait, and returns their total.
func (d *delays) add(waits map[cell.Instant]int64) (cells int64) {
	var millis int64 // an integer, so that the map's order does not matter
	for wait, count := range waits {
		if cells, millis = cells+count, millis+int64(wait)*count; count > 0 {
			d.longest = max(d.longest, wait)
		}
	}
	d.cells, d.seconds = d.cells+cells, d.seconds+float64(millis)/1000
	return cells
}

func (d *delays) summary() Delay {
	return Delay{Cells: d.cells, Waiting: d.waiting, MeanSeconds: d.seconds / float64(max(d.cells, 1)), MaxSeconds: float64(d.longest) / 1000}
}
