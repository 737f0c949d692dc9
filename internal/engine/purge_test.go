package engine

import (
	"sync/atomic"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/mayfly-db/mayfly/cell"
)

// These are the known ways in which purging a tombstone brings data back. Each
// table has no grace, so only the purge check stands in the way.

func eachDeletion(t *testing.T, test func(h *harness, table testTable, deleteRow func()), adjust ...func(*Options)) {
	for name, deleteRow := range map[string]func(testTable){
		"row":     func(table testTable) { table.delete(inPartition(1)) },
		"range":   func(table testTable) { table.deleteRange(inPartition(0), inPartition(5)) },
		"expired": func(table testTable) { table.put(inPartition(1), "brief", 1e6); table.advance(1e6) },
	} {
		t.Run(name, func(t *testing.T) {
			h := newHarness(t, adjust...)
			table := h.create(TableSpec{Compaction: manual})
			test(h, table, func() { deleteRow(table) })
			table.expectRows(0)
			h.crash()
			table.expectRows(0)
		})
	}
}

func expectBlocked(table testTable, position int) {
	table.Helper()
	if report := table.compactFiles(position); report.Blocked != 1 || report.Purged.Tombstones() != 0 {
		table.Errorf("the tombstone was not kept: %+v", report)
	}
}

func TestPurgeSeesAnOlderFile(t *testing.T) {
	eachDeletion(t, func(_ *harness, table testTable, deleteRow func()) {
		table.put(inPartition(1), "old", forever)
		table.flush()
		deleteRow()
		table.flush()
		expectBlocked(table, 1)
	})
}

// The two files have no key in common, nor do their ranges of keys meet.
func TestPurgeSeesTheElementsOfADeletedRow(t *testing.T) {
	const column = 2
	for name, deletion := range map[string]func(*Write) *cell.Row{
		"row": func(w *Write) *cell.Row {
			return &cell.Row{Deletion: cell.Deletion{Scope: cell.RowScope, Timestamp: w.Timestamp, Date: w.Now}}
		},
		"collection": func(w *Write) *cell.Row { return &cell.Row{Cells: []cell.Cell{cell.Clear(column, w.Timestamp, w.Now)}} },
	} {
		t.Run(name, func(t *testing.T) {
			table, key := newHarness(t).create(TableSpec{Compaction: manual}), inPartition(1)
			table.must(table.write(key, func(w *Write) {
				element := cell.Row{PathLen: 1, Cells: []cell.Cell{cell.New(column, []byte("old"), w.Timestamp, w.Now, cell.Never)}}
				w.Put(table.table(), append(inPartition(1).AppendColumn(column), 7), &element)
			}))
			table.flush()
			table.expectRows(1)
			table.must(table.write(key, func(w *Write) { w.Put(table.table(), key, deletion(w)) }))
			table.flush()
			expectBlocked(table, 1)
			table.expectRows(0)
		})
	}
}

func TestPurgeSeesALateWriteInTheMemtable(t *testing.T) {
	eachDeletion(t, func(_ *harness, table testTable, deleteRow func()) {
		deleteRow()
		table.flush()
		table.must(table.putAt(inPartition(1), "late", forever, 1))
		expectBlocked(table, 0)
	})
}

func TestPurgeSeesAFlushUnderWay(t *testing.T) {
	eachDeletion(t, func(h *harness, table testTable, deleteRow func()) {
		deleteRow()
		table.flush()
		table.must(table.putAt(inPartition(1), "late", forever, 1))
		_, err := h.freeze([]*Table{table.table()})
		h.must(err)
		expectBlocked(table, 0)
		table.flush()
	})
}

func TestAnotherTablesLogSegmentIsNotReplayed(t *testing.T) {
	eachDeletion(t, func(h *harness, table testTable, deleteRow func()) {
		h.create(TableSpec{Compaction: manual}).put(inPartition(1), "keeps the segment", forever)
		table.put(inPartition(1), "old value", forever)
		table.flush()
		deleteRow()
		table.flush()
		if report := table.compactFiles(0, 1); report.FilesOut != 0 || len(h.filesContaining("old value")) != 1 {
			h.Fatalf("the old value should be left in the log alone: %+v", report)
		}
	})
}

func TestALateWriteDuringACompactionStaysDeleted(t *testing.T) {
	var duringCompaction atomic.Pointer[func()]
	eachDeletion(t, func(_ *harness, table testTable, deleteRow func()) {
		deleteRow()
		table.flush()
		duringCompaction.Store(new(func() {
			table.must(table.putAt(inPartition(1), "late", forever, 1))
			table.expectRows(0)
		}))
		if report := table.compactFiles(0); report.Purged.Tombstones() != 1 || duringCompaction.Load() != nil {
			table.Fatalf("the write did not race with a purge: %+v", report)
		}
	}, func(o *Options) {
		o.FS = errorfs.Wrap(o.FS, errorfs.InjectorFunc(func(op errorfs.Op) error {
			if op.Kind == errorfs.OpCreate && op.Path == "data/MANIFEST.tmp" {
				if write := duringCompaction.Swap(nil); write != nil {
					(*write)()
				}
			}
			return nil
		}))
	})
}

func TestUnrelatedDataDoesNotBlockAPurge(t *testing.T) {
	table := newHarness(t).create(TableSpec{Compaction: manual})
	table.put(inPartition(0), "older, in the same partition", forever)
	table.put(inPartition(2), "older, in the same partition", forever)
	table.flush()
	table.delete(inPartition(1))
	table.flush()
	if report := table.compactFiles(1); report.Purged.RowDeletions != 1 || table.stats().Purged != 1 {
		t.Errorf("the tombstone was kept: %+v", report)
	}
}
