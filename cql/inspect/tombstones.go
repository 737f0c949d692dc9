package inspect

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/compaction"
)

// Graveyard is a table's tombstones: what made them, where they are, and when
// their space can come back.
type Graveyard struct {
	Now time.Time `json:"now"`

	// Census is that of cfstats, with memtables and files merged.
	Census   cell.Census `json:"census"`
	Shadowed int64       `json:"shadowed_cells"`

	Worst   []Partition `json:"worst_partitions"`
	Sources []Holding   `json:"sources"`

	// Bytes is the table's size before compression, which Forecast shares out.
	Bytes    int64     `json:"bytes"`
	Forecast []Release `json:"forecast"`
}

// Partition counts the cells of one partition.
type Partition struct {
	Key        string `json:"key"` // as [ParseKey] takes it
	Tombstones int64  `json:"tombstones"`
	LiveCells  int64  `json:"live_cells"`
}

// Graveyard reads the table through twice, and lists up to worst partitions.
func (t *Table) Graveyard(ctx context.Context, worst int) (Graveyard, error) {
	total := t.sourceBytes()
	advance, finish := t.Survey("tombstones", 2*total)
	defer finish()

	ranks := ranking{room: worst}
	g := Graveyard{Now: t.Now.Time(), Bytes: total, Worst: []Partition{}}
	out := partitionCounter{forecast: &forecast{policy: t.Policy, now: t.Now}, each: func(p *partitionCount) {
		g.Census.Add(&p.Census)
		ranks.offer(p)
	}}
	var done int64
	pace := func(bytes int64) error { done += bytes; advance(done); return nil }
	report, err := t.countPartitions(ctx, &out, pace)
	if err != nil {
		return g, err
	}
	g.Shadowed, g.Forecast = report.Shadowed, out.forecast.releases(total)
	for _, p := range ranks.worst {
		key, err := formatKey(t.Schema, p.key)
		if err != nil {
			return g, err
		}
		g.Worst = append(g.Worst, Partition{Key: key, Tombstones: p.Tombstones(), LiveCells: p.LiveCells})
	}
	g.Sources, err = t.holdings(ctx, pace)
	return g, err
}

// partitionCount describes one partition, with memtables and files merged.
type partitionCount struct {
	cell.Counter
	key   cell.Key
	bytes int64
}

// partitionCounter is the output of a merge that only counts.
type partitionCounter struct {
	each     func(*partitionCount)
	forecast *forecast // may be nil

	current partitionCount
	sizer   sizer
}

func (t *Table) countPartitions(ctx context.Context, out *partitionCounter, pace func(int64) error) (compaction.Report, error) {
	out.current.Policy, out.current.Now = t.Policy, t.Now
	report, err := compaction.Merge(ctx, compaction.Job{Inputs: t.sources(), Policy: t.Policy, Now: t.Now, Pace: pace}, out)
	out.enter(nil)
	return report, err
}

func (o *partitionCounter) enter(key cell.Key) {
	p := &o.current
	if key.Partition().Equal(p.key) {
		return
	}
	if len(p.key) > 0 {
		o.each(p)
	}
	p.key, p.Census, p.bytes = append(p.key[:0], key.Partition()...), cell.Census{}, 0
}

func (o *partitionCounter) AddRow(key cell.Key, row *cell.Row) error {
	o.enter(key)
	size := o.sizer.row(key, row)
	o.current.bytes += size
	if o.current.Row(row); o.forecast != nil {
		o.forecast.row(row, size)
	}
	return nil
}

func (o *partitionCounter) AddSpan(span *cell.Span) error {
	o.enter(span.Start)
	size := o.sizer.span(span)
	o.current.bytes += size
	if o.current.Span(span); o.forecast != nil {
		o.forecast.row(&cell.Row{Deletion: span.Deletion}, size)
	}
	return nil
}

// ranking keeps the partitions with the most tombstones, worst first.
type ranking struct {
	room  int
	worst []partitionCount
}

func (r *ranking) offer(p *partitionCount) {
	count := p.Tombstones()
	// Among equals the first stays first, so most offers end here.
	place, _ := slices.BinarySearchFunc(r.worst, count-1, func(held partitionCount, count int64) int {
		return cmp.Compare(count, held.Tombstones())
	})
	if count == 0 || place >= r.room {
		return
	}
	r.worst = slices.Insert(r.worst[:min(len(r.worst), r.room-1)], place, partitionCount{Counter: p.Counter, key: slices.Clone(p.key)})
}
