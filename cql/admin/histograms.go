package admin

import (
	"context"
	"slices"
	"time"

	"github.com/mayfly-db/mayfly/cql/inspect"
)

// Percentile is one line of a table's histograms. Those of reads and writes are
// since the store was opened.
type Percentile struct {
	TableName
	Name string `cql:"percentile" label:"Percentile"`

	ReadLatency    float64 `cql:"read_latency_micros" label:"Read Latency" unit:"(micros)"`
	WriteLatency   float64 `cql:"write_latency_micros" label:"Write Latency" unit:"(micros)"`
	Sources        float64 `cql:"sstables" label:"SSTables"`
	PartitionBytes int64   `cql:"partition_size" label:"Partition Size" unit:"(bytes)"`
	Cells          int64   `cql:"cell_count" label:"Cell Count"`
	Tombstones     int64   `cql:"tombstones_per_read" label:"Tombstones" unit:"(per read)"`
}

var percentiles = []struct {
	name  string
	share float64
}{{"50%", 0.5}, {"75%", 0.75}, {"95%", 0.95}, {"98%", 0.98}, {"99%", 0.99}, {"Min", 0}, {"Max", 1}}

// Histograms is CALL tablehistograms, which returns each table's percentiles.
var Histograms = newAction("tablehistograms", func(ctx context.Context, env Env, selection Selection) ([]Percentile, error) {
	tables, err := forSelected(env, selection, func(t target) ([]Percentile, error) {
		return inspecting(ctx, t, t.histograms)
	})
	return slices.Concat(tables...), err
})

func (t target) histograms(ctx context.Context, table *inspect.Table) (rows []Percentile, err error) {
	bytes, cells, err := table.PartitionSizes(ctx)
	usage := t.Usage()
	for _, p := range percentiles {
		row := Percentile{
			TableName: t.name, Name: p.name,
			ReadLatency:    ratio(usage.ReadLatency.Quantile(p.share), int64(time.Microsecond)),
			WriteLatency:   ratio(usage.WriteLatency.Quantile(p.share), int64(time.Microsecond)),
			Sources:        float64(usage.SourcesPerRead.Quantile(p.share)),
			PartitionBytes: bytes.Quantile(p.share),
			Cells:          cells.Quantile(p.share),
			Tombstones:     usage.TombstonesPerRead.Quantile(p.share),
		}
		if p.share == 1 { // the worst read counts even if it was not sampled
			row.Tombstones = usage.TombstonesPerRead.Max
		}
		rows = append(rows, row)
	}
	return rows, err
}
