package shell

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/mayfly-db/mayfly/cql/exec"
	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/internal/engine"
)

// slowDisk is a store whose log syncs only once a number of writes have been applied.
type slowDisk struct {
	*exec.Executor
	files   *vfs.MemFS
	awaited sync.WaitGroup
	syncs   atomic.Int64
	broken  atomic.Bool
}

func openSlowDisk(t *testing.T, writes int) *slowDisk {
	d := &slowDisk{files: vfs.NewCrashableMem()}
	d.Executor = openOn(t, errorfs.Wrap(d.files, errorfs.InjectorFunc(func(op errorfs.Op) error {
		if op.Kind != errorfs.OpFileSync && op.Kind != errorfs.OpFileSyncData {
			return nil
		}
		if strings.HasSuffix(op.Path, ".log") {
			d.awaited.Wait()
			d.syncs.Add(1)
		}
		if d.broken.Load() {
			return errors.New("the disk is broken")
		}
		return nil
	})))
	runScript(t, d.Executor, JSON, setup+inserts(1)) // which creates the log
	d.syncs.Store(0)
	d.awaited.Add(writes)
	return d
}

func openOn(t *testing.T, files vfs.FS) *exec.Executor {
	s, err := exec.Open(engine.Options{Dir: "store", FS: files, TestClock: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return s
}

func (d *slowDisk) Submit(ctx context.Context, req *session.Request, res *session.Result) (engine.Receipt, error) {
	defer d.awaited.Done()
	return d.Executor.Submit(ctx, req, res)
}

func inserts(count int) (script string) {
	for k := range count {
		script += fmt.Sprintf("INSERT INTO ks.t (k) VALUES (%d);\n", k)
	}
	return script
}

func TestWritesShareSyncsAndSurviveAPowerCut(t *testing.T) {
	const writes = 200
	for name, last := range map[string]string{
		"the end": "INSERT INTO ks.t (k) VALUES (0)", "a failure": "INSERT INTO ks.nowhere (k) VALUES (0)",
	} {
		d := openSlowDisk(t, writes+1)
		runScript(t, d, JSON, inserts(writes)+last)
		after := openOn(t, d.files.CrashClone(vfs.CrashCloneCfg{}))
		if got := runScript(t, after, JSON, "SELECT k FROM ks.t"); strings.Count(got, "\n") != writes || d.syncs.Load() > writes/10 {
			t.Errorf("%s: %d syncs kept %d rows of %d", name, d.syncs.Load(), strings.Count(got, "\n"), writes)
		}
	}
}

func TestNothingIsShownOfALostWrite(t *testing.T) {
	for last, writes := range map[string]int{"": 3, "SELECT k FROM ks.t": 3, "EXIT": 3, "INSERT INTO ks.t (k) VALUES (9) IF NOT EXISTS": 4} {
		d := openSlowDisk(t, writes)
		d.broken.Store(true)
		got := runScript(t, d, JSON, "\n"+inserts(3)+last)
		if !strings.HasPrefix(got, "! script:2: this write and those after it may not be on disk") {
			t.Errorf("before %q: got %q", last, got)
		}
	}
}
