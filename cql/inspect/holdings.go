package inspect

import (
	"context"
	"slices"
	"time"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/compaction"
	"github.com/mayfly-db/mayfly/internal/reader"
)

// Holding is what would become of one source's tombstones if it were compacted
// now, on its own.
type Holding struct {
	Source string `json:"source"`

	WithinGrace int64     `json:"within_grace"`
	GraceEnds   time.Time `json:"grace_ends,omitzero"`

	// Blocked are past their grace, but hide older data in the Blockers.
	Blocked  int64    `json:"blocked"`
	Blockers []string `json:"blocked_by,omitempty"`

	Purgeable int64 `json:"purgeable"`
}

// holdings describes each source that has tombstones.
func (t *Table) holdings(ctx context.Context, pace func(int64) error) ([]Holding, error) {
	holdings := []Holding{}
	for i := range t.sources() {
		h, err := t.holding(ctx, i, pace)
		if err != nil {
			return nil, err
		}
		if h.WithinGrace+h.Blocked+h.Purgeable > 0 {
			holdings = append(holdings, h)
		}
	}
	return holdings, nil
}

// holding runs the purge that a compaction would, and writes nothing.
func (t *Table) holding(ctx context.Context, source int, pace func(int64) error) (Holding, error) {
	all := t.sources()
	outside := slices.Delete(slices.Clone(all), source, source+1)
	var others reader.Reader
	others.Open(ctx, outside, t.Policy, t.Now, nil)
	defer others.Close()

	spans := cell.Counter{Policy: t.Policy, Now: t.Now}
	kept := keptCounter{spans}
	report, err := compaction.Merge(ctx, compaction.Job{
		Inputs: []cell.Source{winningSpans{all[source], all, &spans}}, Outside: outside, Purge: true, Policy: t.Policy, Now: t.Now, Pace: pace,
		// A tombstone that something else hides is not one of the table's.
		DropHidden: func(key cell.Key, row *cell.Row) error {
			if !row.Deletion.Exists() && !slices.ContainsFunc(row.Cells, func(c cell.Cell) bool { return !c.Live(t.Now) }) {
				return nil
			}
			return others.DropHidden(key, row)
		},
	}, &kept)

	// A partition deletion of which only some pieces could go is blocked.
	partlyPurged := report.Purged.PartitionDeletions + kept.PartitionDeletions - spans.PartitionDeletions
	h := Holding{
		Source: t.sourceName(source), Blocked: report.Blocked, Purgeable: report.Purged.Tombstones() - partlyPurged,
		WithinGrace: kept.Tombstones() - kept.Droppable,
	}
	if h.WithinGrace > 0 {
		h.GraceEnds = kept.GraceEnds.Time()
	}
	for _, blocker := range report.Blockers {
		if blocker >= source {
			blocker++
		}
		h.Blockers = append(h.Blockers, t.sourceName(blocker))
	}
	return h, err
}

type keptCounter struct{ cell.Counter }

func (c *keptCounter) AddRow(_ cell.Key, row *cell.Row) error {
	c.Row(row)
	return nil
}

func (c *keptCounter) AddSpan(span *cell.Span) error {
	c.Span(span)
	return nil
}
