package admin

import (
	"context"
	"time"

	"github.com/mayfly-db/mayfly/compaction"
	"github.com/mayfly-db/mayfly/cql/inspect"
	"github.com/mayfly-db/mayfly/internal/engine"
)

// Rewrite is what a flush or a compaction did to a table.
type Rewrite struct {
	TableName

	FilesIn  int64 `cql:"sstables_in"`
	BytesIn  int64 `cql:"bytes_in"`
	FilesOut int64 `cql:"sstables_out"`
	BytesOut int64 `cql:"bytes_out"`

	// Expired counts the cells whose values were dropped.
	Expired  int64 `cql:"cells_expired"`
	Shadowed int64 `cql:"shadowed_cells_dropped"`
	Purged   int64 `cql:"tombstones_purged"`

	LiveCells   int64 `cql:"live_cells_kept"`
	Kept        int64 `cql:"tombstones_kept"`
	MarkersKept int64 `cql:"expired_row_markers_kept"`

	// Blocked counts those of Kept that are past their grace, but hide data
	// that was not part of the work.
	Blocked int64 `cql:"tombstones_blocked"`

	// KeptUntil is when the grace of all that was kept ends. It is zero, or
	// null, if nothing is within its grace.
	KeptUntil    time.Time `cql:"kept_until"`
	GraceSeconds int64     `cql:"gc_grace_seconds"`
}

// Flush is CALL flush, which writes memtables to SSTables.
var Flush = newAction("flush", func(ctx context.Context, env Env, selection Selection) ([]Rewrite, error) {
	return forSelected(env, selection, func(t target) (Rewrite, error) { return t.rewrite(t.Flush(ctx)) })
})

// CompactArgs are the arguments of [Compact].
type CompactArgs struct {
	Selection

	// IgnoreGrace purges tombstones without waiting for gc_grace_seconds.
	IgnoreGrace bool `cql:"ignore_grace"`

	// Partition, if set, is the key of the partition whose SSTables alone are
	// merged, as [inspect.ParseKey] takes it.
	Partition string `cql:"partition"`
}

// Compact is CALL compact, which flushes a table and merges all its SSTables.
var Compact = newAction("compact", func(ctx context.Context, env Env, args CompactArgs) ([]Rewrite, error) {
	options := engine.CompactOptions{IgnoreGrace: args.IgnoreGrace}
	if args.Partition != "" {
		t, err := only(env, args.Selection)
		if err != nil {
			return nil, err
		}
		if options.Partition, err = inspect.ParseKey(t.schema, args.Partition); err != nil {
			return nil, err
		}
	}
	return forSelected(env, args.Selection, func(t target) (Rewrite, error) { return t.rewrite(t.Compact(ctx, options)) })
})

// GarbageCollect is CALL garbagecollect, which flushes a table and rewrites each
// SSTable on its own, without what is dead or hidden.
var GarbageCollect = newAction("garbagecollect", func(ctx context.Context, env Env, selection Selection) ([]Rewrite, error) {
	return forSelected(env, selection, func(t target) (Rewrite, error) { return t.rewrite(t.GarbageCollect(ctx)) })
})

// Drain is CALL drain, which flushes every table and refuses writes until the
// store is opened again.
var Drain = newAction("drain", func(ctx context.Context, env Env, _ struct{}) ([]struct{}, error) {
	return nil, env.Store.Drain(ctx)
})

func (t target) rewrite(report compaction.Report, err error) (Rewrite, error) {
	row := Rewrite{
		TableName:    t.name,
		FilesIn:      int64(report.FilesIn),
		BytesIn:      report.BytesIn,
		FilesOut:     int64(report.FilesOut),
		BytesOut:     report.BytesOut,
		Expired:      report.Expired,
		Shadowed:     report.Shadowed,
		Purged:       report.Purged.Tombstones(),
		LiveCells:    report.Kept.LiveCells,
		Kept:         report.Kept.Tombstones(),
		MarkersKept:  report.Kept.ExpiredMarkers,
		Blocked:      report.Blocked,
		KeptUntil:    inspect.TimeOf(report.Kept.GraceEnds),
		GraceSeconds: t.graceSeconds(),
	}
	return row, err
}

// graceSeconds returns the grace in force, which purge_within may have capped.
func (t target) graceSeconds() int64 { return int64(t.Policy().Grace / time.Second) }
