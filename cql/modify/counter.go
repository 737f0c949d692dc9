package modify

import (
	"bytes"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/cql/types"
	"github.com/mayfly-db/mayfly/internal/engine"
)

// A counter is a cell that holds its total. One write may add to it several
// times, all at one timestamp, so the totals are kept aside until its end.

type counterID struct {
	table  *engine.Table
	row    string
	column *schema.Column
}

type counterTotal struct {
	value    int64
	spelling []byte
}

// count adds to a counter of the row being written.
func (r *Runner) count(column *schema.Column, amount int64) {
	table, key, spelling := r.writer.Target()
	id := counterID{table, string(key), column}
	total, seen := r.counters[id]
	if !seen {
		total.spelling = bytes.Clone(spelling)
		if stored := r.cursor.Row.Cell(column); stored != nil {
			total.value = types.Int64(stored.Value)
		}
	}
	total.value += amount
	if r.counters == nil {
		r.counters = make(map[counterID]counterTotal)
	}
	r.counters[id] = total
}

func (r *Runner) writeCounters() error {
	for id, total := range r.counters {
		r.writer.Begin(id.table, cell.Key(id.row), total.spelling)
		if err := r.writer.Set(id.column, types.AppendInt64(nil, total.value)); err != nil {
			return err
		}
		if err := r.writer.End(); err != nil {
			return err
		}
	}
	return nil
}
