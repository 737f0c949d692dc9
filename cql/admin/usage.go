package admin

import (
	"time"

	"github.com/mayfly-db/mayfly/internal/engine"
	"github.com/mayfly-db/mayfly/internal/histogram"
)

// Usage is a table's space, and its traffic since the store was opened, under
// Cassandra's labels.
type Usage struct {
	SSTables         int64   `cql:"sstable_count" label:"SSTable count"`
	LargestBytes     int64   `cql:"max_sstable_size" label:"Max SSTable size" unit:"bytes"`
	LiveBytes        int64   `cql:"space_used_live" label:"Space used (live)" unit:"bytes"`
	IndexBytes       int64   `cql:"space_used_by_indexes" label:"Space used by indexes" unit:"bytes"`
	FlushedBytes     int64   `cql:"bytes_flushed" label:"Bytes flushed" unit:"bytes"`
	CompactedBytes   int64   `cql:"bytes_compacted" label:"Bytes compacted" unit:"bytes"`
	CompressionRatio float64 `cql:"sstable_compression_ratio" label:"SSTable Compression Ratio"`
	Partitions       int64   `cql:"number_of_partitions_estimate" label:"Number of partitions (estimate)"`
	MemtableCells    int64   `cql:"memtable_cell_count" label:"Memtable cell count"`
	MemtableBytes    int64   `cql:"memtable_data_size" label:"Memtable data size" unit:"bytes"`
	MemtableSwitches int64   `cql:"memtable_switch_count" label:"Memtable switch count"`
	Reads            int64   `cql:"local_read_count" label:"Local read count"`
	ReadLatency      float64 `cql:"local_read_latency_ms" label:"Local read latency" unit:"ms"`
	Writes           int64   `cql:"local_write_count" label:"Local write count"`
	WriteLatency     float64 `cql:"local_write_latency_ms" label:"Local write latency" unit:"ms"`
	PendingFlushes   int64   `cql:"pending_flushes" label:"Pending flushes"`
	FilterBytes      int64   `cql:"bloom_filter_space_used" label:"Bloom filter space used" unit:"bytes"`
	MeanLiveCells    float64 `cql:"average_live_cells_per_slice" label:"Average live cells per slice"`
	MaxLiveCells     int64   `cql:"maximum_live_cells_per_slice" label:"Maximum live cells per slice"`
	MeanTombstones   float64 `cql:"average_tombstones_per_slice" label:"Average tombstones per slice"`
	MaxTombstones    int64   `cql:"maximum_tombstones_per_slice" label:"Maximum tombstones per slice"`
	DroppableRatio   float64 `cql:"droppable_tombstone_ratio" label:"Droppable tombstone ratio"`
}

func usageOf(s *engine.TableStats) Usage {
	return Usage{
		SSTables:         int64(s.Files),
		LargestBytes:     s.LargestFile,
		LiveBytes:        s.Bytes,
		IndexBytes:       s.DerivedBytes,
		FlushedBytes:     s.FlushedBytes,
		CompactedBytes:   s.CompactedBytes,
		CompressionRatio: ratio(s.Bytes, s.RawBytes),
		Partitions:       s.Partitions,
		MemtableCells:    s.MemtableCells,
		MemtableBytes:    s.MemtableBytes,
		MemtableSwitches: s.MemtableFlushes,
		Reads:            s.Reads,
		ReadLatency:      mean(s.ReadLatency) / float64(time.Millisecond),
		Writes:           s.Writes,
		WriteLatency:     mean(s.WriteLatency) / float64(time.Millisecond),
		PendingFlushes:   int64(s.PendingFlushes),
		FilterBytes:      s.FilterBytes,
		MeanLiveCells:    mean(s.LiveCellsPerRead),
		MaxLiveCells:     s.LiveCellsPerRead.Max,
		MeanTombstones:   mean(s.TombstonesPerRead),
		MaxTombstones:    s.TombstonesPerRead.Max,
		DroppableRatio:   ratio(s.Droppable, s.LiveCells+s.Tombstones()+s.Shadowed),
	}
}

func mean(s histogram.Snapshot) float64 { return ratio(s.Sum, s.Count) }

// ratio is 0 where there is no whole, because JSON cannot say NaN.
func ratio(part, whole int64) float64 {
	if whole == 0 {
		return 0
	}
	return float64(part) / float64(whole)
}
