package engine

import (
	"context"

	"github.com/mayfly-db/mayfly/compaction"
	"github.com/mayfly-db/mayfly/internal/histogram"
)

// ExactCountLimit is the size up to which a table is always counted exactly.
const ExactCountLimit = 256 << 20

// TableStats describes a table as it is now.
type TableStats struct {
	compaction.Counts

	// Estimated is set if Counts comes from the files' metadata. Each file is
	// then counted as if no other hid any of it.
	Estimated bool

	Usage
}

// Usage is the part of [TableStats] that costs nothing to gather.
type Usage struct {
	Totals

	Files           int
	Bytes           int64 // on disk
	RawBytes        int64 // the same data before compression
	DerivedBytes    int64 // on disk, of the tables that follow this one
	LargestFile     int64
	FilterBytes     int64
	FilterMemory    int64
	MemtableCells   int64
	MemtableBytes   int64
	MemtableFlushes int64
	PendingFlushes  int

	// These are since the store was opened. Latencies are in nanoseconds.
	Reads, Writes             int64
	ReadLatency, WriteLatency histogram.Snapshot
	SourcesPerRead            histogram.Snapshot
	LiveCellsPerRead          histogram.Snapshot
	TombstonesPerRead         histogram.Snapshot
}

// Stats counts the table. Past ExactCountLimit it estimates, unless exact.
func (t *Table) Stats(ctx context.Context, exact bool) (stats TableStats, err error) {
	if exact || t.Usage().Bytes <= ExactCountLimit {
		if err := t.Mend(ctx); err != nil {
			return stats, err
		}
	}
	err = t.store.perform(ctx, func(ctx context.Context) error {
		var current snapshot
		if err := current.take(t); err != nil {
			return err
		}
		defer current.release()
		stats.Usage = t.Usage()

		policy, now := t.Policy(), t.store.Now()
		if stats.Estimated = !exact && stats.Bytes > ExactCountLimit; !stats.Estimated {
			stats.Counts, err = compaction.Count(ctx, current.sources, policy, now)
			return err
		}
		stats.Counts, err = compaction.Count(ctx, current.memtables(), policy, now)
		for _, f := range current.version.files {
			stats.Add(new(f.reader.Stats().Estimate(policy, now)))
			stats.Partitions += f.Partitions
		}
		return err
	})
	return stats, err
}

// Usage describes the table's size and use.
func (t *Table) Usage() Usage {
	m := &t.metrics
	u := Usage{
		Totals:          t.store.manifest.Load().Tables[t.id].Totals,
		MemtableFlushes: m.memtableSwitches.Load(),
		Reads:           m.reads.count.Load(), ReadLatency: m.reads.latency.Snapshot(),
		Writes: m.writes.count.Load(), WriteLatency: m.writes.latency.Snapshot(),
		SourcesPerRead:    m.sources.Snapshot(),
		LiveCellsPerRead:  m.liveCells.Snapshot(),
		TombstonesPerRead: m.tombstones.Snapshot(),
	}
	t.mu.Lock()
	v := t.version
	u.MemtableBytes, u.MemtableCells = t.memtable.Size(), t.memtable.Cells()
	t.mu.Unlock()

	u.Files, u.PendingFlushes = len(v.files), len(v.frozen)
	for _, m := range v.frozen {
		u.MemtableBytes += m.size
		u.MemtableCells += m.cells
	}
	for _, f := range v.files {
		u.Bytes += f.Size
		u.RawBytes += f.Stats.Bytes
		u.LargestFile = max(u.LargestFile, f.Size)
		u.FilterBytes += f.FilterBytes()
		u.FilterMemory += f.reader.FilterMemory()
	}
	for _, derived := range t.withDerived()[1:] {
		u.DerivedBytes += sizeOf(derived.currentFiles())
	}
	return u
}
