package engine

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mayfly-db/mayfly/cell"
)

// restore replaces the store's tables with those of a snapshot.
func (h *harness) restore(tag string) (tables []testTable) {
	h.Helper()
	catalog, err := h.SnapshotCatalog(tag)
	h.must(err)
	from := map[TableID]TableID{}
	for i, spec := range catalog.Tables {
		catalog.Tables[i].ID = h.NewTableID()
		from[catalog.Tables[i].ID], tables = spec.ID, append(tables, testTable{h, catalog.Tables[i].ID})
	}
	h.must(h.Restore(h.Context(), tag, from, catalog))
	return tables
}

func TestASnapshotKeepsDeadlinesAndExpires(t *testing.T) {
	h := newHarness(t)
	table := h.create(TableSpec{})
	table.put(scattered(1), "brief", time.Hour)
	table.put(scattered(2), "permanent", forever)
	_, err := h.TakeSnapshot(t.Context(), SnapshotOptions{Tag: "before", TTL: 24 * time.Hour}, table.table())
	h.must(err)
	for _, tag := range []string{"before", "../escape", ""} {
		if _, err := h.TakeSnapshot(t.Context(), SnapshotOptions{Tag: tag}, table.table()); !errors.Is(err, ErrSnapshotTag) {
			t.Errorf("tag %q: %v", tag, err)
		}
	}
	h.must(h.SetCatalog(Catalog{}))
	h.crash()

	h.advance(time.Hour - time.Millisecond)
	table = h.restore("before")[0]
	h.crash()
	table.expectRows(2)
	h.advance(time.Millisecond)
	table.expectRows(1)

	h.advance(23 * time.Hour)
	if left, _ := h.disk.List("data/" + snapshotsName); len(left) > 0 || !errors.Is(h.ClearSnapshot("before"), ErrNoSnapshot) {
		t.Errorf("snapshots left: %v", left)
	}
	table.expectRows(1)
}

// Each write adds a row to both tables, so they must always have as many.
func TestASnapshotUnderLoadHasWholeWrites(t *testing.T) {
	h := newHarness(t, func(o *Options) { o.Foreground, o.MemtableLimit = false, 32<<10 })
	a, b := h.create(TableSpec{}), h.create(TableSpec{})
	var written atomic.Int64
	var stop atomic.Bool
	var writer sync.WaitGroup
	writer.Go(func() {
		for n := 0; !stop.Load() && n < 20000; n++ {
			if err := a.write(scattered(n), func(w *Write) {
				row := &cell.Row{Cells: []cell.Cell{cell.New(1, []byte("v"), w.Timestamp, w.Now, cell.Never)}}
				w.Put(a.table(), scattered(n), row)
				w.Put(b.table(), scattered(n), row)
			}); err != nil {
				t.Error(err)
			}
			written.Add(1)
		}
	})
	var acknowledged []int64
	for i := range 10 {
		acknowledged = append(acknowledged, written.Load())
		_, err := h.TakeSnapshot(t.Context(), SnapshotOptions{Tag: fmt.Sprint(i)}, a.table(), b.table())
		h.must(err)
	}
	stop.Store(true)
	writer.Wait()
	for i, least := range acknowledged {
		tables := h.restore(fmt.Sprint(i))
		if first, second := tables[0].stats().LiveCells, tables[1].stats().LiveCells; first != second || first < least {
			t.Errorf("snapshot %d has %d and %d rows, of at least %d", i, first, second, least)
		}
	}
}

func TestResetClockRecoversFromAFarFutureDate(t *testing.T) {
	const century = 100 * 365 * 24 * time.Hour
	var skew atomic.Int64
	wall := func() time.Time { return time.Now().Add(time.Duration(skew.Load())) }
	h := newHarness(t, func(o *Options) { o.TestClockStart, o.WallClock = time.Time{}, wall })
	table := h.create(TableSpec{Policy: defaultGrace, Compaction: manual})
	table.put(inPartition(1), "wrongly expired", time.Hour)
	table.put(inPartition(2), "deleted in the future", forever)
	table.flush()
	skew.Store(int64(century))
	table.deleteRange(inPartition(2), inPartition(9))
	table.put(inPartition(3), "written in the future", time.Hour)
	table.put(inPartition(4), "written in the future", forever)
	skew.Store(0)
	h.crash()
	if table.expectRows(2); h.Clock().Ahead < century-time.Hour {
		t.Fatalf("the clock went back by itself: %+v", h.Clock())
	}

	reset, err := h.ResetClock(t.Context())
	if h.must(err); reset.Retimed != 3 || reset.From < reset.To.Add(century-time.Hour) {
		t.Errorf("%+v", reset)
	}
	h.restart()
	table.expectRows(3)
	table.must(table.putAt(inPartition(4), "a client's write wins", forever, wall().Add(time.Second).UnixMicro()))
	skew.Store(int64(time.Hour + time.Minute))
	if values, _ := table.scan(false); len(values) != 1 || values[0] != "a client's write wins" {
		t.Errorf("an hour later: %q", values)
	}
}
