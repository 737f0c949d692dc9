package conformance_test

import (
	"testing"

	"github.com/mayfly-db/mayfly/cql/exec"
	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/internal/conformance"
	"github.com/mayfly-db/mayfly/internal/engine"
)

func TestReplay(t *testing.T) {
	replay(t, conformance.Target{}, directly)
}

// Neither paging nor where the data lies may change an answer.
func TestReplayPagedAndFlushed(t *testing.T) {
	replay(t, conformance.Target{PageSize: 1, FlushOften: true}, directly)
}

// A route gives the session through which a script reaches a store.
type route func(*testing.T, *exec.Executor) session.Session

func directly(_ *testing.T, store *exec.Executor) session.Session { return store }

func replay(t *testing.T, settings conformance.Target, reach route) {
	if *record != "" {
		t.Skip("the scripts are being recorded")
	}
	eachScript(t, ".", func(t *testing.T, path string, script *conformance.Script) {
		store, err := exec.Open(engine.Options{InMemory: true, TestClock: true})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { store.Close() })
		target := conformance.Mayfly(store)
		target.Session, target.PageSize, target.FlushOften = reach(t, store), settings.PageSize, settings.FlushOften
		differences, err := script.Replay(t.Context(), target)
		for _, difference := range differences {
			t.Errorf("%s:%v", path, difference)
		}
		if err != nil {
			t.Error(err)
		}
	})
}
