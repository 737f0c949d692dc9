package engine

import (
	"errors"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/compaction"
)

var defaultGrace = cell.Policy{Grace: 240 * time.Hour}

func small(o *Options) { o.MemtableLimit = 256 << 10 }

// session returns a value of a hundred bytes that does not compress.
func session(n int) string {
	value := make([]byte, 100)
	_, _ = rand.NewChaCha8([32]byte{byte(n), byte(n >> 8), byte(n >> 16)}).Read(value)
	return string(value)
}

func TestAnIdleStoreCleansUp(t *testing.T) {
	h := newHarness(t)
	table, bystander := h.create(TableSpec{Policy: defaultGrace, Uncompressed: true}), h.create(TableSpec{})
	bystander.put(scattered(1), "shares the log segment", forever)
	table.put(scattered(1), "secret in a file", time.Minute)
	table.flush()
	table.put(scattered(2), "secret in the log", time.Minute)
	h.must(h.clock.Advance(time.Minute))
	h.restart()
	h.must(h.Settle(t.Context()))
	if files, stats := h.filesContaining("secret"), table.stats(); len(files) > 0 || stats.Tombstones() != 2 {
		t.Fatalf("values are left in %v, with %d tombstones", files, stats.Tombstones())
	}
	h.advance(defaultGrace.Grace)
	if stats := table.stats(); stats.Files > 0 || stats.Purged != 2 || h.Usage().LogSegments > 0 {
		t.Errorf("%d files and %d segments are left, %d tombstones purged", stats.Files, h.Usage().LogSegments, stats.Purged)
	}
	bystander.expectRows(1)
}

func TestRowsThatExpireTogetherAreNeverRewritten(t *testing.T) {
	table := newHarness(t, small).create(TableSpec{})
	ttls := []time.Duration{time.Minute, time.Minute, time.Minute, time.Hour, 24 * time.Hour}
	for n := range 5000 {
		table.put(scattered(n), session(n), ttls[n%len(ttls)])
	}
	table.flush()
	full := table.stats().Bytes
	for i, share := range []float64{0.4, 0.2, 0} {
		table.advance(ttls[2+i])
		if stats := table.stats(); float64(stats.Bytes) > 1.1*share*float64(full) || stats.CompactedBytes > 0 {
			t.Errorf("after %v: %d of %d bytes are left, %d were rewritten", ttls[2+i], stats.Bytes, full, stats.CompactedBytes)
		}
	}
}

func TestSpaceComesBackWithoutTuning(t *testing.T) {
	const rows = 4000
	for name, test := range map[string]struct {
		kill func(testTable, int)
		left int
		wait time.Duration
	}{
		"expiry over permanent rows": {func(table testTable, n int) { table.put(scattered(n), "brief", time.Minute) }, rows / 2, time.Hour},
		"a few such rows": {func(table testTable, n int) {
			if n < 10 {
				table.put(scattered(n), "brief", time.Minute)
			}
		}, rows - 5, 24 * time.Hour}, // so little is worth one rewrite a day
		"deletes":    {func(table testTable, n int) { table.delete(scattered(n)) }, rows / 2, time.Hour},
		"overwrites": {func(table testTable, n int) { table.put(scattered(n), session(n+1), forever) }, rows, time.Hour},
		"partition deletes": {func(table testTable, n int) {
			table.deleteRange(scattered(n).Partition(), scattered(n).Partition().AppendEnd())
		}, rows / 2, time.Hour},
	} {
		t.Run(name, func(t *testing.T) {
			table := newHarness(t, small).create(TableSpec{})
			for n := range rows {
				table.put(scattered(n), session(n), forever)
			}
			table.flush()
			perRow := table.stats().Bytes / rows
			for n := 0; n < rows; n += 2 {
				test.kill(table, n)
			}
			table.advance(time.Hour)
			table.advance(test.wait)
			table.expectRows(test.left)
			if stats := table.stats(); stats.Tombstones() > 0 || stats.Bytes > perRow*int64(test.left)*5/4 {
				t.Errorf("%d tombstones and %d bytes are left for rows of %d", stats.Tombstones(), stats.Bytes, perRow*int64(test.left))
			}
		})
	}
}

func TestRandomTTLsKeepFewFiles(t *testing.T) {
	table := newHarness(t, func(o *Options) { o.MemtableLimit = 64 << 10 }).create(TableSpec{Policy: defaultGrace})
	random := rand.New(rand.NewPCG(1, 1))
	for n := range 20000 {
		table.put(scattered(random.IntN(10000)), session(n), time.Second<<random.IntN(24)+time.Duration(random.IntN(1000))*time.Second)
		if n%500 == 0 {
			if table.advance(time.Minute); table.table().Usage().Files > 96 {
				t.Fatalf("%d files after %d writes", table.table().Usage().Files, n)
			}
		}
	}
}

func TestPurgeWithinLeavesNoBytes(t *testing.T) {
	const within = 10 * time.Minute
	// The checksum keeps a key from sharing its name's prefix with its neighbor.
	key := func(name string) cell.Key {
		return append(inPartition(int(crc32.ChecksumIEEE([]byte(name)))), name...)
	}
	for _, options := range []map[string]string{nil, manual, {"class": compaction.TimeWindow}} {
		for _, step := range []time.Duration{within, time.Minute} {
			t.Run(fmt.Sprint(options, step), func(t *testing.T) {
				h := newHarness(t)
				table := h.create(TableSpec{Policy: defaultGrace, Compaction: options, Uncompressed: true, PurgeWithin: within})
				h.create(TableSpec{Compaction: manual}).put(scattered(1), "shares the log segment", forever)
				h.must(h.Configure(func(s *Settings) { s.Throughput, s.Window = 1, Window{20 * time.Hour, 21 * time.Hour} }))
				for _, name := range []string{"secret deleted", "secret range", "secret shadowed"} {
					table.put(key(name), "secret value", forever)
				}
				table.put(key("overwritten"), "secret value", forever)
				table.put(key("secret expired"), "secret value", time.Hour)
				table.advance(time.Hour - time.Second)
				if len(h.filesContaining("secret expired")) != 1 {
					t.Fatal("the search cannot find a live row")
				}

				table.put(key("secret shadowed"), "secret value", time.Second)
				table.must(h.clock.Advance(time.Second))
				table.delete(key("secret deleted"))
				table.deleteRange(key("secret range"), key("secret range").AppendEnd())
				table.must(table.putAt(key("secret deleted"), "secret and late", forever, 1))
				table.put(key("overwritten"), "secret too", forever)
				table.put(key("overwritten"), "kept", forever)
				for range within / step {
					table.advance(step)
				}
				if values, _ := table.scan(false); strings.Join(values, "") != "kept" || len(h.filesContaining("secret")) > 0 {
					t.Errorf("the table has %q, and secrets are in %v", values, h.filesContaining("secret"))
				}
			})
		}
	}
}

func TestPurgeWithinDoesNotWaitForADeletionThatIsRepeated(t *testing.T) {
	const within = 10 * time.Minute
	table := newHarness(t).create(TableSpec{Policy: defaultGrace, Compaction: manual, Uncompressed: true, PurgeWithin: within})
	for n := range 2 {
		table.put(inPartition(n), "secret", forever)
		table.flush()
	}
	for minute := range int(within / time.Minute) {
		table.deleteRange(inPartition(0), inPartition(2+minute))
		table.flush()
		var deletions []int
		for i, f := range table.table().currentFiles() {
			if f.HasSpans {
				deletions = append(deletions, i)
			}
		}
		table.compactFiles(deletions...) // which leaves only the latest
		table.advance(time.Minute)
	}
	if found := table.filesContaining("secret"); len(found) > 0 {
		t.Errorf("secrets are in %v", found)
	}
}

func TestSettingsHoldWorkBackAcrossARestart(t *testing.T) {
	h := newHarness(t) // at midnight
	inWindow, paused := h.create(TableSpec{}), h.create(TableSpec{})
	h.must(h.Configure(func(s *Settings) {
		s.Window = Window{23 * time.Hour, 30 * time.Minute}
		s.Pause(paused.id, true)
	}))
	h.advance(time.Hour)
	for _, table := range []testTable{inWindow, paused} {
		table.put(scattered(1), "value", time.Minute)
		table.flush()
	}
	h.restart()
	expectFiles := func(want ...int) {
		t.Helper()
		if a, b := inWindow.stats().Files, paused.stats().Files; a != want[0] || b != want[1] {
			t.Fatalf("at %v the tables have %d and %d files, want %v", h.Now().Time(), a, b, want)
		}
	}
	h.advance(21 * time.Hour)
	expectFiles(1, 1)
	h.advance(5 * time.Hour) // right through the window
	expectFiles(0, 1)
	h.must(h.Configure(func(s *Settings) { *s = Settings{} }))
	h.advance(0)
	expectFiles(0, 0)
	if history := h.History(); len(history) != 2 || history[1].Sequence != 2 || history[1].Purged != 1 {
		t.Errorf("history: %+v", history)
	}
}

// startThrottled fills the table, and starts a compaction that would take days.
func (t testTable) startThrottled() (done chan error) {
	for n := range 5000 {
		t.put(scattered(n), session(n), forever)
	}
	t.must(t.Configure(func(s *Settings) { s.Throughput = 1 }))
	done = make(chan error)
	go func() {
		_, err := t.table().Compact(t.Context(), CompactOptions{})
		done <- err
	}()
	for running := t.Activities(); len(running) == 0 || running[0].Done == 0; running = t.Activities() {
		runtime.Gosched()
	}
	return done
}

func TestAThrottledCompactionCanBeStopped(t *testing.T) {
	table := newHarness(t).create(TableSpec{Compaction: manual})
	done := table.startThrottled()
	if table.StopCompactions(); !errors.Is(<-done, ErrStopped) {
		t.Error("the compaction was not stopped")
	}
	table.expectRows(5000)
}

func TestAThrottledCompactionDoesNotHoldUpASweep(t *testing.T) {
	table := newHarness(t).create(TableSpec{Compaction: manual, Uncompressed: true, PurgeWithin: time.Minute})
	table.put(inPartition(1), "secret", time.Minute)
	done := table.startThrottled()
	table.advance(2 * time.Minute)
	if table.must(<-done); len(table.filesContaining("secret")) > 0 {
		t.Error("the expired value is still stored")
	}
}

func TestTheThrottleEndsWhenATableGetsCrowded(t *testing.T) {
	table := newHarness(t).create(TableSpec{Compaction: manual})
	done := table.startThrottled()
	for n := range crowdedRuns {
		table.put(inPartition(n), "value", forever)
		table.flush()
	}
	table.must(<-done)
}

func TestGarbageCollectKeepsFilesApart(t *testing.T) {
	table := newHarness(t).create(TableSpec{Compaction: manual})
	for n := range 10 {
		table.put(scattered(n), "old", forever)
	}
	table.flush()
	table.delete(scattered(0))
	table.put(scattered(1), "new", forever)
	_, err := table.table().GarbageCollect(t.Context())
	table.must(err)
	if stats := table.stats(); stats.Files != 2 || stats.Shadowed+stats.Tombstones() != 0 || stats.LiveCells != 9 {
		t.Errorf("%d files, %+v", stats.Files, stats.Counts)
	}
}
