package metrics

import (
	"maps"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/mayfly-db/mayfly/cql/admin"
)

// emitter sends samples that share some labels.
type emitter struct {
	out    chan<- prometheus.Metric
	labels prometheus.Labels
}

func (e emitter) with(label, value string) emitter {
	labels := prometheus.Labels{label: value}
	maps.Copy(labels, e.labels)
	return emitter{e.out, labels}
}

func (e emitter) gauge(name, help string, value int64) {
	e.emit(prometheus.GaugeValue, name, help, value)
}

func (e emitter) counter(name, help string, value int64) {
	e.emit(prometheus.CounterValue, name, help, value)
}

func (e emitter) emit(kind prometheus.ValueType, name, help string, value int64) {
	e.out <- prometheus.MustNewConstMetric(prometheus.NewDesc("mayfly_"+name, help, nil, e.labels), kind, float64(value))
}

func (e emitter) table(t *admin.TableStats) {
	e = e.with("keyspace", t.Keyspace).with("table", t.Table)
	for kind, count := range map[string]int64{
		"expired_cell": t.ExpiredCells, "deleted_cell": t.DeletedCells, "collection": t.CollectionDeletions,
		"row": t.RowDeletions, "range": t.RangeDeletions, "partition": t.PartitionDeletions,
	} {
		e.with("kind", kind).gauge("table_tombstones", "Tombstones stored, by kind.", count)
	}
	e.gauge("table_live_cells", "Cells that a read would return.", t.LiveCells)
	e.gauge("table_droppable_tombstones", "Tombstones that a compaction would purge.", t.Droppable)
	e.gauge("table_shadowed_cells", "Stored cells that a newer write or a deletion hides.", t.Shadowed)
	e.gauge("table_sstables", "Files on disk.", t.SSTables)
	e.gauge("table_disk_bytes", "Size of the files.", t.LiveBytes)
	e.gauge("table_memtable_bytes", "Size of the memtables.", t.MemtableBytes)
	e.counter("table_tombstones_purged_total", "Tombstones purged since the table was created.", t.Purged)
	e.counter("table_reads_total", "Reads since the store was opened.", t.Reads)
	e.counter("table_writes_total", "Writes since the store was opened.", t.Writes)
}
