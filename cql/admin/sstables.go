package admin

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/mayfly-db/mayfly/compaction"
	"github.com/mayfly-db/mayfly/cql/inspect"
	"github.com/mayfly-db/mayfly/internal/engine"
)

// SSTable describes a file from its metadata, as if no other hid any of it.
type SSTable struct {
	TableName
	Name string `cql:"sstable"`

	Level      int64     `cql:"level"`
	Bytes      int64     `cql:"size"`
	RawBytes   int64     `cql:"uncompressed_size"`
	Created    time.Time `cql:"created"`
	Partitions int64     `cql:"partitions"`

	LiveCells  int64 `cql:"live_cells"`
	Tombstones int64 `cql:"tombstones"`
	Droppable  int64 `cql:"droppable_tombstones"`

	// Hidden estimates the share that other files have overwritten or deleted.
	Hidden float64 `cql:"shadowed_ratio"`

	Oldest int64 `cql:"min_timestamp"`
	Newest int64 `cql:"max_timestamp"`

	// The expiries are of the cells that had a TTL, and were live, when the file
	// was written.
	FirstExpiry time.Time `cql:"min_expiry"`
	LastExpiry  time.Time `cql:"max_expiry"`

	// PurgeableAt is when all of it is dead and past its grace, if it ever is.
	PurgeableAt time.Time `cql:"purgeable_at"`
	Blockers    []string  `cql:"blocked_by"`
}

// ListSSTables is CALL sstables, which lists each table's files, oldest first.
var ListSSTables = newAction("sstables", func(ctx context.Context, env Env, selection Selection) ([]SSTable, error) {
	tables, err := forSelected(env, selection, func(t target) ([]SSTable, error) {
		return inspecting(ctx, t, func(_ context.Context, table *inspect.Table) ([]SSTable, error) {
			files := slices.SortedFunc(slices.Values(table.Files), func(a, b *compaction.File) int { return cmp.Compare(a.Number, b.Number) })
			return collect(files, func(f *compaction.File) (SSTable, error) { return describeFile(t.name, table.Table, f), nil })
		})
	})
	return slices.Concat(tables...), err
})

func describeFile(name TableName, table *compaction.Table, f *compaction.File) SSTable {
	census := f.Estimate(table.Policy, table.Now)
	row := SSTable{
		TableName: name, Name: engine.SSTableName(f.Number),
		Level: int64(f.Level), Bytes: f.Size, RawBytes: f.Bytes, Created: f.Created.Time(), Partitions: f.Partitions,
		LiveCells: census.LiveCells, Tombstones: census.Tombstones(), Droppable: census.Droppable, Hidden: f.Hidden,
		Oldest: f.Oldest, Newest: f.Newest,
		FirstExpiry: inspect.TimeOf(f.Expiries.First()), LastExpiry: inspect.TimeOf(f.Expiries.Last()),
		PurgeableAt: inspect.TimeOf(f.PurgeableAt(table.Policy)), Blockers: []string{},
	}
	for _, blocker := range table.Blockers(f) {
		row.Blockers = append(row.Blockers, engine.SSTableName(blocker.Number))
	}
	return row
}

// DumpArgs are the arguments of [Dump].
type DumpArgs struct {
	Selection
	inspect.DumpOptions

	// Cursor is that of the last piece, and null at first.
	Cursor inspect.DumpCursor `cql:"cursor" as:"json"`

	// PieceBytes, if positive, asks for smaller pieces than the usual.
	PieceBytes int64 `cql:"piece_bytes"`
}

// DumpPiece is a part of a dump. The texts of all its pieces make up the JSON.
type DumpPiece struct {
	Text   string             `cql:"text"`
	Cursor inspect.DumpCursor `cql:"cursor" as:"json"`
}

const dumpPieceBytes = 512 << 10

// Dump is CALL sstabledump, which returns the next piece of one table's dump.
var Dump = newAction("sstabledump", func(ctx context.Context, env Env, args DumpArgs) ([]DumpPiece, error) {
	return inspectOnly(ctx, env, args.Selection, func(ctx context.Context, _ target, table *inspect.Table) (DumpPiece, error) {
		size := dumpPieceBytes
		if args.PieceBytes > 0 {
			size = int(min(args.PieceBytes, dumpPieceBytes))
		}
		text, err := table.Dump(ctx, args.DumpOptions, &args.Cursor, size)
		return DumpPiece{string(text), args.Cursor}, err
	})
})
