package engine

import (
	"sync/atomic"
	"time"

	"github.com/mayfly-db/mayfly/internal/histogram"
)

// tableMetrics counts a table's use since the store was opened.
type tableMetrics struct {
	reads, writes    operations
	memtableSwitches atomic.Int64

	// Of the timed reads.
	sources, liveCells, tombstones histogram.Recorder
}

// Reading the clock twice would add a tenth to a point read, so once there are
// plenty of samples, few operations are timed.
const (
	timedAtFirst = 1024
	timedOneIn   = 16
)

type operations struct {
	count   atomic.Int64
	latency histogram.Recorder // in nanoseconds
}

// start counts an operation, and returns the time if it is to be timed.
func (o *operations) start() time.Time {
	if n := o.count.Add(1); n > timedAtFirst && n%timedOneIn != 0 {
		return time.Time{}
	}
	return time.Now()
}

func (o *operations) finish(started time.Time) {
	if !started.IsZero() {
		o.latency.Record(int64(time.Since(started)))
	}
}

func (m *tableMetrics) finishRead(started time.Time, stats ReadStats) {
	if started.IsZero() {
		// The worst read is the one that an operator is looking for.
		m.tombstones.RaiseMax(int64(stats.Tombstones))
		m.liveCells.RaiseMax(int64(stats.LiveCells))
		return
	}
	m.reads.finish(started)
	m.sources.Record(int64(stats.Sources))
	m.liveCells.Record(int64(stats.LiveCells))
	m.tombstones.Record(int64(stats.Tombstones))
}
