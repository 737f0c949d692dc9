package engine

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/internal/clock"
	"github.com/mayfly-db/mayfly/internal/statefile"
)

func TestOneOwnerAndPrivateFiles(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new", "store")
	if _, err := Open(Options{Dir: dir, MustExist: true}); !errors.Is(err, ErrNoStore) {
		t.Errorf("MustExist: %v", err)
	}
	h := newHarness(t, func(o *Options) { *o = Options{Dir: dir} })
	table := h.create(TableSpec{})
	table.put(scattered(1), "flushed", forever)
	table.flush()
	table.put(scattered(2), "logged", forever)
	if _, err := Open(Options{Dir: dir + "/../store"}); !errors.Is(err, ErrLocked) {
		t.Errorf("second owner: %v", err)
	}
	h.must(h.Close())
	if _, err := Open(Options{Dir: dir, TestClock: true}); !errors.Is(err, clock.ErrRealTime) {
		t.Errorf("test clock on a real store: %v", err)
	}
	entries, err := os.ReadDir(dir)
	h.must(err)
	for _, entry := range entries {
		if info, _ := entry.Info(); runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
			t.Errorf("%s has mode %v", entry.Name(), info.Mode())
		}
	}
	h.open()
	table.expectRows(2)
}

func TestDamagedOrNewerStateIsRefusedAndLeftAlone(t *testing.T) {
	for _, name := range []string{manifestName, catalogName, clockName} {
		h := newHarness(t)
		table := h.create(TableSpec{})
		table.put(scattered(1), "value", forever)
		table.flush()
		h.must(h.Close())
		file, err := h.disk.Open("data/" + name)
		h.must(err)
		whole, _ := io.ReadAll(file)
		refused := func(content []byte, want string) {
			t.Helper()
			h.must(statefile.Replace(h.disk, "data/"+name, content))
			if _, err := Open(h.options); err == nil || !strings.Contains(err.Error(), name) || !strings.Contains(err.Error(), want) {
				t.Fatalf("%s with %q: %v", name, content, err)
			}
		}
		for at := range whole {
			flipped := []byte(string(whole))
			flipped[at] ^= 0x40
			refused(flipped, "")
			refused([]byte(string(whole[:at])), "")
		}
		newer := strings.NewReplacer(" 1 ", " 2 ", "\x00\x00\x00\x01\x00", "\x00\x00\x00\x02\x00").Replace(string(whole))
		refused([]byte(newer), strings.ToLower(name)+" format version 2")
		h.must(statefile.Replace(h.disk, "data/"+name, whole))
		h.open()
		table.expectRows(1)
	}
}

func TestDataFilesWithoutAManifestAreNotRemoved(t *testing.T) {
	h := newHarness(t)
	h.create(TableSpec{}).put(scattered(1), "precious", forever)
	h.must(errors.Join(h.Close(), h.disk.Remove("data/"+manifestName)))
	if _, err := Open(h.options); err == nil || len(h.filesContaining("precious")) == 0 {
		t.Errorf("open gave %v", err)
	}
}

func TestDropAndTruncateRemoveTheData(t *testing.T) {
	h := newHarness(t)
	truncated, dropped := h.create(TableSpec{Uncompressed: true}), h.create(TableSpec{Uncompressed: true})
	for _, table := range []testTable{truncated, dropped} {
		table.put(scattered(1), "doomed", forever)
		table.flush()
		table.put(scattered(2), "doomed", forever)
	}
	stale := dropped.table()
	h.must(truncated.table().Truncate(t.Context()))
	h.must(h.SetCatalog(Catalog{Tables: h.Catalog().Tables[:1]}))
	h.must(h.Settle(t.Context()))
	if _, err := stale.Read(t.Context(), h.Now()); !errors.Is(err, ErrDropped) {
		t.Errorf("reading a dropped table: %v", err)
	}
	h.crash()
	truncated.expectRows(0)
	if files := h.filesContaining("doomed"); len(files) > 0 || h.memory.total() != 0 {
		t.Errorf("data is left in %v and %d bytes of memory", files, h.memory.total())
	}
}

func TestWritersWaitForAStalledFlush(t *testing.T) {
	disk := make(chan struct{})
	h := newHarness(t, func(o *Options) {
		o.Foreground, o.MemtableLimit = false, 64<<10
		o.FS = errorfs.Wrap(o.FS, errorfs.InjectorFunc(func(op errorfs.Op) error {
			if op.Kind == errorfs.OpCreate && strings.HasSuffix(op.Path, sstableSuffix) {
				<-disk
			}
			return nil
		}))
	})
	table := h.create(TableSpec{})
	// A cancelled context turns the first wait into an error.
	impatient, cancel := context.WithCancel(t.Context())
	cancel()
	written := 0
	for ; written < 5000; written++ {
		w, err := h.BeginWrite(impatient)
		if errors.Is(err, context.Canceled) {
			break
		}
		w.Close()
		table.put(scattered(written), strings.Repeat("v", 100), forever)
	}
	if written == 5000 || h.memory.total() > 4*h.options.MemtableLimit {
		t.Errorf("%d writes hold %d bytes while the disk is stalled", written, h.memory.total())
	}
	close(disk)
	for ; written < 5000; written++ {
		table.put(scattered(written), strings.Repeat("v", 100), forever)
	}
	table.expectRows(5000)
}

func TestTheLogStaysBounded(t *testing.T) {
	h := newHarness(t, func(o *Options) { o.MemtableLimit = 64 << 10 })
	idle, busy := h.create(TableSpec{}), h.create(TableSpec{})
	idle.put(scattered(0), "holds the first segment", forever)
	for n := range 20000 {
		busy.put(scattered(n), strings.Repeat("v", 100), forever)
	}
	if segments := h.log.Segments(); len(segments) > 10 {
		t.Errorf("the log has %d segments", len(segments))
	}
	h.crash()
	idle.expectRows(1)
	busy.expectRows(20000)
}

func TestAFailedLogRefusesWritesAndThenRecovers(t *testing.T) {
	var full atomic.Bool
	h := newHarness(t, func(o *Options) {
		o.PeriodicSync = false
		o.FS = errorfs.Wrap(o.FS, errorfs.InjectorFunc(func(op errorfs.Op) error {
			if full.Load() && op.Kind.ReadOrWrite() == errorfs.OpIsWrite {
				return errorfs.ErrInjected
			}
			return nil
		}))
	})
	table := h.create(TableSpec{})
	table.put(inPartition(1), "before", forever)
	full.Store(true)
	for range 2 {
		if err := table.putAt(inPartition(1), "refused", forever, 0); !errors.Is(err, errorfs.ErrInjected) {
			t.Fatalf("a write on a full disk gave %v", err)
		}
		if err := h.Settle(t.Context()); err == nil {
			t.Fatal("a flush on a full disk succeeded")
		}
		table.expectRows(1)
	}
	full.Store(false)
	h.must(h.Settle(t.Context()))
	table.put(inPartition(2), "after", forever)
	h.crash()
	table.expectRows(2)
}

func TestStampsRiseAcrossRestartsOnAFrozenClock(t *testing.T) {
	h := newHarness(t)
	table := h.create(TableSpec{})
	for _, value := range []string{"z", "y", "x", "w"} {
		table.put(inPartition(1), value, forever)
		if values, _ := table.scan(false); values[0] != value {
			t.Fatalf("wrote %s and read %s", value, values[0])
		}
		if value == "y" {
			table.flush()
		}
		h.restart()
	}
}

// Each write sets two rows to one value, so no read may see them differ.
func TestReadsSeeWholeWritesDuringFlushesAndCompactions(t *testing.T) {
	h := newHarness(t, func(o *Options) { o.Foreground, o.MemtableLimit = false, 16<<10 })
	table := h.create(TableSpec{})
	var writers sync.WaitGroup
	var done atomic.Bool
	for writer := range 4 {
		writers.Go(func() {
			for n := range 1500 {
				value := []byte(strings.Repeat(string(rune('a'+writer)), 1+n%50))
				if err := table.write(inPartition(0), func(w *Write) {
					for _, key := range []cell.Key{inPartition(0), inPartition(1)} {
						w.Put(table.table(), key, &cell.Row{Cells: []cell.Cell{cell.New(1, value, w.Timestamp, w.Now, cell.Never)}})
					}
				}); err != nil {
					t.Error(err)
				}
			}
		})
	}
	go func() { writers.Wait(); done.Store(true) }()
	for reverse := false; !done.Load(); reverse = !reverse {
		if values, _ := table.scan(reverse); len(values) == 1 || len(values) == 2 && values[0] != values[1] {
			t.Errorf("read %q", values)
		}
	}
	if stats := table.stats(); stats.MemtableFlushes < 4 || stats.LiveCells != 2 {
		t.Errorf("%d flushes, %d live cells", stats.MemtableFlushes, stats.LiveCells)
	}
}
