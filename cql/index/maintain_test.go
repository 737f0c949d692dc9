package index_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/mayfly-db/mayfly/internal/engine"
)

func TestAValueReturnsAtTheTimestampThatReplacedIt(t *testing.T) {
	s := open(t, inMemory, "CREATE TABLE t (k int PRIMARY KEY, v int)", "CREATE INDEX by_v ON t (v)",
		"UPDATE t USING TIMESTAMP 5 SET v = 1 WHERE k = 0",
		"UPDATE t USING TIMESTAMP 5 SET v = 2 WHERE k = 0",
		"UPDATE t USING TIMESTAMP 5 AND TTL 10 SET v = 1 WHERE k = 0", // a TTL wins the tie
		"UPDATE t USING TIMESTAMP 4 SET v = 3 WHERE k = 0")
	if rows := s.run("SELECT k FROM t WHERE v = 1"); len(rows) != 1 {
		t.Errorf("found %v, want the row", rows)
	}
	s.wantEntries("t.by_v", 1)
	s.run("ADVANCE CLOCK 10s")
	s.run("CALL compact(tables = ['ks.t'])")
	if stats := s.stats("t.by_v"); stats.Files > 0 || stats.MemtableCells > 0 {
		t.Errorf("the index still has %d files and %d cells in memory", stats.Files, stats.MemtableCells)
	}
}

func TestDroppingAColumnRemovesTheEntriesOfRowsThatItKeptAlive(t *testing.T) {
	s := open(t, inMemory, "CREATE TABLE t (k int, c int, v int, w int, PRIMARY KEY (k, c))", "CREATE INDEX by_c ON t (c)",
		"UPDATE t SET v = 1 WHERE k = 0 AND c = 1",
		"UPDATE t SET v = 1 WHERE k = 0 AND c = 2",
		"UPDATE t USING TTL 5 SET w = 1 WHERE k = 0 AND c = 2",
		"ALTER TABLE t DROP v")
	s.wantEntries("t.by_c", 1)
	s.run("ADVANCE CLOCK 5s")
	s.wantEntries("t.by_c", 0)
}

// watchedDisk calls a function before each sync, while one is set.
type watchedDisk struct {
	*vfs.MemFS
	beforeSync atomic.Pointer[func()]
}

func (d *watchedDisk) options() engine.Options {
	d.MemFS = vfs.NewCrashableMem()
	return optionsOn(errorfs.Wrap(d.MemFS, errorfs.InjectorFunc(func(op errorfs.Op) error {
		if f := d.beforeSync.Load(); f != nil && (op.Kind == errorfs.OpFileSync || op.Kind == errorfs.OpFileSyncData) {
			(*f)()
		}
		return nil
	})))
}

func optionsOn(disk vfs.FS) engine.Options {
	return engine.Options{Dir: "data", FS: disk, TestClock: true, Foreground: true, MemoryLimit: engine.MinMemoryLimit}
}

// crashesDuring returns what a power cut would leave at each sync of some work.
func (d *watchedDisk) crashesDuring(work func()) []vfs.FS {
	var mu sync.Mutex
	var left []vfs.FS
	cut := func() {
		mu.Lock()
		defer mu.Unlock()
		left = append(left, d.CrashClone(vfs.CrashCloneCfg{}))
	}
	d.beforeSync.Store(&cut)
	work()
	d.beforeSync.Store(nil)
	cut()
	return left
}

const wideRows = 3000

// loadWide writes a partition whose entries do not fit in one write, and one more row.
func loadWide(s store) {
	s.load(wideRows+1, func(i int) string {
		return fmt.Sprintf("UPDATE t SET v = 1 WHERE k = %d AND c = '%d%s'", i/wideRows, i, padding(800))
	})
}

const createWide = "CREATE TABLE t (k int, c text, v int, PRIMARY KEY (k, c))"

func TestAHugeDeletionLeavesNoEntriesWheneverThePowerIsCut(t *testing.T) {
	var disk watchedDisk
	s := open(t, disk.options(), createWide, "CREATE INDEX by_v ON t (v)")
	loadWide(s)
	crashes := disk.crashesDuring(func() { s.run("DELETE FROM t WHERE k = 0") })
	s.wantEntries("t.by_v", 1)
	for _, left := range crashes {
		s := open(t, optionsOn(left))
		rows := len(s.run("SELECT k FROM t"))
		if found := len(s.run("SELECT k FROM t WHERE v = 1")); found != rows || rows != 1 && rows != wideRows+1 {
			t.Errorf("the index finds %d of %d rows", found, rows)
		}
		s.wantEntries("t.by_v", rows)
	}
}

func TestAnInterruptedBuildLeavesNoIndex(t *testing.T) {
	var disk watchedDisk
	s := open(t, disk.options(), createWide)
	loadWide(s)
	tables := len(s.Store().Catalog().Tables)
	wantAllOrNothing := func(s store) (built bool) {
		rows, err := s.try(t.Context(), 0, "SELECT k FROM t WHERE v = 1")
		if extra := len(s.Store().Catalog().Tables) - tables; err == nil && len(rows) != wideRows+1 || err != nil && extra != 0 {
			t.Errorf("%d rows and %d hidden tables: %v", len(rows), extra, err)
		}
		return err == nil
	}

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	disk.beforeSync.Store((*func())(&cancel))
	if _, err := s.try(ctx, 0, "CREATE INDEX ON t (v)"); !errors.Is(err, context.Canceled) || wantAllOrNothing(s) {
		t.Fatalf("a cancelled build gives %v", err)
	}

	var built []bool
	for _, left := range disk.crashesDuring(func() { s.run("CREATE INDEX ON t (v)") }) {
		built = append(built, wantAllOrNothing(open(t, optionsOn(left))))
	}
	if built[0] || !built[len(built)-1] {
		t.Errorf("the index exists after these cuts: %v", built)
	}
}

func TestBuildsAndTruncationsWhileWritesGoOn(t *testing.T) {
	const rows = 2000
	s := open(t, inMemory, "CREATE TABLE t (k int, c int, v int, PRIMARY KEY (k, c))")
	for _, statements := range [][]string{
		{"CREATE INDEX by_v ON t (v)"}, {"TRUNCATE t"}, {"DROP INDEX by_v", "CREATE INDEX by_v ON t (v) USING 'sai'"},
	} {
		s.load(rows, func(i int) string { return fmt.Sprintf("UPDATE t SET v = 0 WHERE k = %d AND c = 0", i) })
		var stop atomic.Bool
		var writers sync.WaitGroup
		for writer := range 3 {
			writers.Go(func() {
				for i := writer; !stop.Load(); i += 7 {
					cql := []string{"UPDATE t SET v = 0", "UPDATE t SET v = 1", "DELETE FROM t"}[i%3]
					if _, err := s.try(t.Context(), 0, fmt.Sprintf("%s WHERE k = %d AND c = 0", cql, i%rows)); err != nil {
						t.Error(err)
						return
					}
				}
			})
		}
		for _, statement := range statements {
			s.run("%s", statement)
		}
		stop.Store(true)
		writers.Wait()
		if got, want := s.run("SELECT k FROM t WHERE v = 0"), s.run("SELECT k FROM t WHERE v IN (0, 9) ALLOW FILTERING"); !slices.Equal(got, want) {
			t.Errorf("after %v the index finds %d rows, and a scan %d", statements, len(got), len(want))
		}
		s.wantEntries("t.by_v", len(s.run("SELECT k FROM t")))
	}
}

func TestPurgeWithinCoversEntries(t *testing.T) {
	var disk watchedDisk
	s := open(t, disk.options(),
		"CREATE TABLE t (k int, c int, v text, PRIMARY KEY (k, c)) WITH purge_within = '10m' AND compression = {'enabled': false}",
		"CREATE INDEX ON t (v)")
	// Keys are stored without the start that they share with the one before.
	values := []string{"1 overwritten", "2 row deleted", "3 partition deleted", "4 range deleted", "5 expired", "6 kept"}
	for k, value := range values {
		s.run("UPDATE t USING TTL %d SET v = '%s' WHERE k = %d AND c = 0", map[int]int{4: 1}[k], value, k)
	}
	s.run("CALL flush()")
	s.run("UPDATE t SET v = 'new' WHERE k = 0 AND c = 0")
	s.run("DELETE FROM t WHERE k = 1 AND c = 0")
	s.run("DELETE FROM t WHERE k = 2")
	s.run("DELETE FROM t WHERE k = 3 AND c < 5")
	for range 10 {
		s.run("ADVANCE CLOCK 1m")
	}
	stored := allBytes(t, disk.MemFS)
	for k, value := range values {
		if found := bytes.Contains(stored, []byte(value)); found != (k == 5) {
			t.Errorf("%q is on disk: %t", value, found)
		}
	}
}

func allBytes(t *testing.T, disk vfs.FS) (all []byte) {
	names, err := disk.List("data")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range names {
		file, err := disk.Open("data/" + name)
		if err != nil {
			t.Fatal(err)
		}
		data, err := io.ReadAll(file)
		if err := errors.Join(err, file.Close()); err != nil {
			t.Fatal(err)
		}
		all = append(all, data...)
	}
	return all
}
