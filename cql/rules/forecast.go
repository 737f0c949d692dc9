package rules

import (
	"context"
	"time"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/cql/expiry"
	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/internal/engine"
	"github.com/mayfly-db/mayfly/internal/ruled"
)

// Forecast says how much of a table expires, if nothing more is written.
type Forecast struct {
	Now   time.Time `json:"now"`
	Live  Amount    `json:"live"`
	Steps []Step    `json:"expiring"`
}

// Amount is a number of rows and one of cells, counted as cfstats does.
type Amount struct {
	Rows  int64 `json:"rows"`
	Cells int64 `json:"cells"`
}

// Step is all that expires by some time from now.
type Step struct {
	Within string `json:"within"`
	Amount

	// ByRule has the rows that each rule ends, by its name. The rest run out of cells.
	ByRule map[string]int64 `json:"rows_by_rule"`

	until cell.Instant
}

// horizons are those of a forecast. Only a change to the rules can end a live row now.
var horizons = []struct {
	name string
	time.Duration
}{{"now", 0}, {"minute", time.Minute}, {"hour", time.Hour}, {"day", 24 * time.Hour}, {"month", 30 * 24 * time.Hour}}

// Foresee reads the rows that are live now, and judges them by the rules of
// table, which may have a change that the store lacks.
func Foresee(ctx context.Context, stored *engine.Table, table *schema.Table, now cell.Instant) (Forecast, error) {
	r, err := stored.Read(ctx, now)
	if err != nil {
		return Forecast{}, err
	}
	defer r.Close()
	f := forecaster{Forecast: Forecast{Now: now.Time()}, table: table, policy: *r.Policy()}
	for _, h := range horizons {
		f.Steps = append(f.Steps, Step{Within: h.name, ByRule: map[string]int64{}, until: now.Add(h.Duration)})
	}
	if set := expiry.Configure(table, &f.policy); set != nil {
		f.judge = r.Judge(ctx, set, &f.policy, now)
	}
	for r.Scan(cell.FirstKey, cell.EndKey, false); r.Next(); {
		if err := f.add(r.Key(), r.Row()); err != nil {
			return Forecast{}, err
		}
	}
	f.endRow()
	return f.Forecast, r.Err()
}

type forecaster struct {
	Forecast
	table  *schema.Table
	policy cell.Policy
	judge  *ruled.Judge

	// These are of the current row.
	row                 cell.Key
	rule                cell.RuleID
	deadline, lastsUpTo cell.Instant
}

func (f *forecaster) add(key cell.Key, entry *cell.Row) (err error) {
	if row := entry.RowKey(key); !row.Equal(f.row) {
		f.endRow()
		f.row, f.rule, f.deadline, f.lastsUpTo = append(f.row[:0], row...), 0, cell.Never, 0
		if f.judge != nil {
			f.deadline, f.rule, err = f.judge.Deadline(key, entry)
		}
	}
	for i := range entry.Cells {
		c := &entry.Cells[i]
		if f.lastsUpTo = max(f.lastsUpTo, c.Expiry); !f.policy.Counts(c) {
			continue
		}
		f.Live.Cells++
		for j := len(f.Steps) - 1; j >= 0 && min(c.Expiry, f.deadline) <= f.Steps[j].until; j-- {
			f.Steps[j].Cells++
		}
	}
	return err
}

func (f *forecaster) endRow() {
	if len(f.row) == 0 || f.row.IsStatic() {
		return
	}
	f.Live.Rows++
	for j := len(f.Steps) - 1; j >= 0 && min(f.lastsUpTo, f.deadline) <= f.Steps[j].until; j-- {
		if f.Steps[j].Rows++; f.deadline < f.lastsUpTo {
			f.Steps[j].ByRule[f.table.Expiry.RuleName(f.rule)]++
		}
	}
}
