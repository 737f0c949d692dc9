package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// eachRelease runs a test in a home with a copy of what each release has stored.
// testdata/released/make says how that was made.
func eachRelease(t *testing.T, test func(*user)) {
	t.Parallel()
	stores, err := filepath.Glob("testdata/released/*/store")
	if err != nil || len(stores) == 0 {
		t.Fatalf("found no released store: %v", err)
	}
	for _, store := range stores {
		t.Run(filepath.Base(filepath.Dir(store)), func(t *testing.T) {
			u := newUser(t)
			if err := os.CopyFS(u.home, os.DirFS(filepath.Dir(store))); err != nil {
				t.Fatal(err)
			}
			test(u)
		})
	}
}

// wantRecorded checks that a script's rows are those that the release gave.
func (u *user) wantRecorded(script, answers string) {
	u.t.Helper()
	recorded, err := os.ReadFile(filepath.Join(u.home, answers))
	if err != nil {
		u.t.Fatal(err)
	}
	output := u.run("cqlsh", "--data", "store", "--format", "json", "-f", script).stdout
	got := slices.DeleteFunc(slices.Collect(strings.Lines(output)), func(line string) bool { return line[0] != '{' })
	want := slices.Collect(strings.Lines(string(recorded)))
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			u.t.Fatalf("%s:%d:\n got %swant %s", answers, i+1, got[i], want[i])
		}
	}
	if len(got) != len(want) {
		u.t.Fatalf("%s: got %d rows, want %d", answers, len(got), len(want))
	}
}

func TestReleasedStoreOpensWholeAndGoesOn(t *testing.T) {
	eachRelease(t, func(u *user) {
		u.wantRecorded("read.cql", "read.jsonl")
		reports := u.run("cqlsh", "--data", "store", "-e", `NODETOOL verify; NODETOOL listsnapshots;
			NODETOOL getcompactionthroughput; NODETOOL getcompactionwindow; NODETOOL statusautocompaction plain.wide;`)
		wantText(u.t, reports.stdout, "kept", "brief", "48", "00:00-05:00", "not running")
		u.wantRecorded("go-on.cql", "go-on.jsonl")
		u.wantRecorded("read.cql", "read-again.jsonl")
		if left := u.run("nodetool", "--data", "store", "listsnapshots").stdout; strings.Contains(left, "brief") {
			u.t.Errorf("a snapshot outlived its TTL:\n%s", left)
		}
	})
}

func TestReleasedStoreSurvivesBeingRewritten(t *testing.T) {
	eachRelease(t, func(u *user) {
		u.run("nodetool", "--data", "store", "compact")
		u.wantRecorded("read.cql", "read.jsonl")
	})
}

func TestReleasedPasswordsAndGrantsHold(t *testing.T) {
	eachRelease(t, func(u *user) {
		port, stop := u.serve("--data", "store", "--auth")
		defer stop()
		u.env = append(u.env, "MAYFLY_PASSWORD=second password")
		wantText(u.t, u.run("cqlsh", "127.0.0.1", port, "-u", "ann", "-e", "SELECT v FROM plain.wide").stdout, "a year")
		u.wantRefusal("no SELECT permission", "cqlsh", "127.0.0.1", port, "-u", "ann", "-e", "SELECT * FROM app.jobs")
	})
}

func TestReleasedStoreOnRealTime(t *testing.T) {
	eachRelease(t, func(u *user) {
		got := u.run("cqlsh", "--data", "real-time", "--format", "json", "-e", "SELECT v FROM app.t; SELECT test_clock FROM system_mayfly.clock")
		if want := `{"v": "flushed"}` + "\n" + `{"v": "logged"}` + "\n" + `{"test_clock": false}` + "\n"; got.stdout != want {
			u.t.Errorf("got %swant %s", got.stdout, want)
		}
	})
}

func TestReleasedDumpLoads(t *testing.T) {
	eachRelease(t, func(u *user) {
		u.run("load", "--data", "loaded", "--test-clock=2030-01-01T00:02:00Z", "dump.jsonl")
		rows := func(store string) string {
			return u.run("cqlsh", "--data", store, "--format", "json", "-k", "plain", "-e", `SELECT * FROM typed; SELECT * FROM descending;
				SELECT * FROM wide; SELECT WRITETIME(v), EXPIRY(v) FROM wide; SELECT * FROM hits`).stdout
		}
		if got, want := rows("loaded"), rows("store"); got != want {
			u.t.Errorf("got\n%swant\n%s", got, want)
		}
	})
}
