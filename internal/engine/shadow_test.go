package engine

import (
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
)

// onFileOp shows every file operation to watch.
func onFileOp(watch func(errorfs.Op)) func(*Options) {
	return func(o *Options) {
		o.FS = errorfs.Wrap(o.FS, errorfs.InjectorFunc(func(op errorfs.Op) error {
			watch(op)
			return nil
		}))
	}
}

func TestAFileThatHidesNothingIsUnlinkedUnread(t *testing.T) {
	var doomed atomic.Pointer[string]
	var reads atomic.Int64
	table := newHarness(t, onFileOp(func(op errorfs.Op) {
		if name := doomed.Load(); name != nil && op.Kind == errorfs.OpFileReadAt && strings.HasSuffix(op.Path, *name) {
			reads.Add(1)
		}
	})).create(TableSpec{})
	for i, ttl := range []time.Duration{forever, time.Minute} {
		for n := range 3000 {
			table.put(scattered(2*n+i), session(n), ttl)
		}
		table.flush()
	}
	table.advance(time.Second)
	doomed.Store(new(SSTableName(table.table().currentFiles()[1].Number)))
	table.advance(time.Minute)
	if files := table.table().currentFiles(); len(files) != 1 || reads.Load() > 0 {
		t.Fatalf("%d files are left, after %d reads of the dead one", len(files), reads.Load())
	}
}

func TestADeadFileStillHidesWhatOutlivesIt(t *testing.T) {
	key := scattered(1)
	older := func(table testTable) { table.must(table.putAt(key, "older", time.Hour, 1)); table.flush() }
	brief := func(table testTable) { table.put(key, "brief", time.Minute); table.flush() }
	var duringFlush atomic.Pointer[func()]
	for name, write := range map[string]func(testTable){
		"flushed before it": func(table testTable) { older(table); brief(table) },
		"flushed after it":  func(table testTable) { brief(table); older(table) },
		"once it is merged": func(table testTable) { older(table); brief(table); table.compactFiles(1) },
		"after a restart":   func(table testTable) { older(table); brief(table); table.restart() },
		"in the memtable":   func(table testTable) { brief(table); table.must(table.putAt(key, "older", time.Hour, 1)) },
		"flushed while it is merged": func(table testTable) {
			brief(table)
			duringFlush.Store(new(func() { table.compactFiles(0) }))
			older(table)
		},
	} {
		t.Run(name, func(t *testing.T) {
			table := newHarness(t, onFileOp(func(op errorfs.Op) {
				if op.Kind == errorfs.OpCreate && strings.HasSuffix(op.Path, ".sst") {
					if race := duringFlush.Swap(nil); race != nil {
						(*race)()
					}
				}
			})).create(TableSpec{Compaction: manual})
			write(table)
			table.advance(time.Minute)
			for i, f := range table.table().currentFiles() {
				if f.LiveUntil <= table.Now() {
					table.compactFiles(i)
				}
			}
			table.expectRows(0)
		})
	}
}
