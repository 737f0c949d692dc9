package lab

import "github.com/mayfly-db/mayfly/cell"

// expired counts stored cells that are past their deadline, by how many
// milliseconds. Every version of a cell counts, whether or not a newer one hides it.
type expired struct {
	policy *cell.Policy
	now    cell.Instant

	cells  map[cell.Instant]int64
	values map[cell.Instant]int64 // the cells that still have theirs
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
		var cells, values int64
		for i := range row.Cells {
			c := &row.Cells[i]
			if c.Expiry == 0 || c.Expiry > e.now || !e.policy.Counts(c) {
				continue
			}
			if cells += weight; c.Kind == cell.Written {
				values += weight
			}
			// Cells mostly share their expiry, so each run of them is added at once.
			if i+1 == len(row.Cells) || row.Cells[i+1].Expiry != c.Expiry {
				// A cell that was written already expired waits only from then.
				late := e.now - max(c.Expiry, c.Date)
				e.cells[late] += cells
				e.values[late] += values
				cells, values = 0, 0
			}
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
