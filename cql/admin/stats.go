package admin

import (
	"context"

	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/internal/engine"
)

// TableStats describes a table as it is now, memtables and files merged.
type TableStats struct {
	TableName
	Counts
	Usage
	Layout
}

// Counts are a table's cells and tombstones.
type Counts struct {
	// Estimated says that the figures in cells come from file metadata.
	Estimated bool `cql:"estimated"`

	LiveCells           int64 `cql:"live_cells" label:"Live cells" unit:"cells"`
	Tombstones          int64 `cql:"tombstone_count" label:"Tombstone count" unit:"cells"`
	ExpiredCells        int64 `cql:"expired_cells" label:"  Expired cells" unit:"cells"`
	DeletedCells        int64 `cql:"deleted_cells" label:"  Deleted cells" unit:"cells"`
	CollectionDeletions int64 `cql:"collection_deletions" label:"  Collection deletions" unit:"cells"`
	RowDeletions        int64 `cql:"row_deletions" label:"  Row deletions" unit:"cells"`
	RangeDeletions      int64 `cql:"range_deletions" label:"  Range deletions" unit:"cells"`
	PartitionDeletions  int64 `cql:"partition_deletions" label:"  Partition deletions" unit:"cells"`
	Droppable           int64 `cql:"droppable_tombstones" label:"Droppable tombstones" unit:"cells"`
	Purged              int64 `cql:"tombstones_purged" label:"Tombstones purged"`
	Shadowed            int64 `cql:"shadowed_cells" label:"Shadowed cells" unit:"cells"`
	ExpiredMarkers      int64 `cql:"expired_row_markers" label:"Expired row markers" unit:"cells"`
}

// Statistics is the table system_mayfly.table_stats.
var Statistics = &View[TableStats]{
	name: "table_stats", comment: "each table's live cells, tombstones, space and traffic", clusterings: 1,
	list: func(ctx context.Context, store *engine.Store, scan schema.Scan) ([]TableStats, error) {
		wanted := func(t *schema.Table) bool { return scan.Wants(t.Keyspace, t.Name) }
		return forTables(Env{Store: store, Catalog: scan.Catalog}, wanted, func(t target) (TableStats, error) { return t.measure(ctx, false) })
	},
}

// MeasureArgs are the arguments of [Measure].
type MeasureArgs struct {
	Selection

	// Exact reads a table through, however large it is.
	Exact bool `cql:"exact"`
}

// Measure is CALL tablestats, which returns rows of [Statistics].
var Measure = newAction("tablestats", func(ctx context.Context, env Env, args MeasureArgs) ([]TableStats, error) {
	return forSelected(env, args.Selection, func(t target) (TableStats, error) { return t.measure(ctx, args.Exact) })
})

func (t target) measure(ctx context.Context, exact bool) (TableStats, error) {
	s, err := t.Stats(ctx, exact)
	if err != nil {
		return TableStats{}, err
	}
	layout, err := t.layout(ctx)
	return TableStats{TableName: t.name, Counts: countsOf(&s), Usage: usageOf(&s), Layout: layout}, err
}

func countsOf(s *engine.TableStats) Counts {
	return Counts{
		Estimated:           s.Estimated,
		LiveCells:           s.LiveCells,
		Tombstones:          s.Tombstones(),
		ExpiredCells:        s.ExpiredCells,
		DeletedCells:        s.DeletedCells,
		CollectionDeletions: s.CollectionDeletions,
		RowDeletions:        s.RowDeletions,
		RangeDeletions:      s.RangeDeletions,
		PartitionDeletions:  s.PartitionDeletions,
		Droppable:           s.Droppable,
		Purged:              s.Purged,
		Shadowed:            s.Shadowed,
		ExpiredMarkers:      s.ExpiredMarkers,
	}
}
