package compaction

import (
	"context"

	"github.com/mayfly-db/mayfly/cell"
)

// Count returns the exact census of sources at now, with the number of
// shadowed cells and of partitions.
func Count(ctx context.Context, sources []cell.Source, policy *cell.Policy, now cell.Instant) (Counts, error) {
	out := countingOutput{counter: cell.Counter{Policy: policy, Now: now}}
	report, err := Merge(ctx, Job{Inputs: sources, Policy: policy, Now: now}, &out)
	return Counts{Census: out.counter.Census, Shadowed: report.Shadowed, Partitions: out.partitions}, err
}

// Counts describes a table as it is at one instant.
type Counts struct {
	cell.Census
	Shadowed   int64
	Partitions int64
}

type countingOutput struct {
	counter    cell.Counter
	partitions int64
	partition  cell.Key
}

func (o *countingOutput) AddRow(key cell.Key, row *cell.Row) error {
	o.enter(key)
	o.counter.Row(row)
	return nil
}

func (o *countingOutput) AddSpan(span *cell.Span) error {
	o.enter(span.Start)
	o.counter.Span(span)
	return nil
}

func (o *countingOutput) enter(key cell.Key) {
	if partition := key.Partition(); !partition.Equal(o.partition) {
		o.partition = append(o.partition[:0], partition...)
		o.partitions++
	}
}
