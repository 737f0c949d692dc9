package admin

import (
	"context"
	"time"

	"github.com/mayfly-db/mayfly/compaction"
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
}

// Compact is CALL compact, which flushes a table and merges all its SSTables.
var Compact = newAction("compact", func(ctx context.Context, env Env, args CompactArgs) ([]Rewrite, error) {
	return forSelected(env, args.Selection, func(t target) (Rewrite, error) {
		return t.rewrite(t.Compact(ctx, engine.CompactOptions{IgnoreGrace: args.IgnoreGrace}))
	})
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
		GraceSeconds: int64(t.schema.Options.GraceSeconds),
	}
	if report.Kept.GraceEnds != 0 {
		row.KeptUntil = report.Kept.GraceEnds.Time()
	}
	return row, err
}
