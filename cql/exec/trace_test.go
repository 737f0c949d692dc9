package exec_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mayfly-db/mayfly/cql/exec"
	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/cql/system"
	"github.com/mayfly-db/mayfly/cql/types"
	"github.com/mayfly-db/mayfly/internal/engine"
)

// openTraced returns a way to run requests on a store with the table ks.t.
func openTraced(t *testing.T) func(session.Request) *session.Result {
	x, err := exec.Open(engine.Options{InMemory: true, TestClock: true, Foreground: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { x.Close() })
	run := func(req session.Request) *session.Result {
		t.Helper()
		var res session.Result
		if err := x.Execute(t.Context(), &req, &res); err != nil {
			t.Fatalf("%s: %v", req.CQL, err)
		}
		return &res
	}
	run(session.Request{CQL: "CREATE KEYSPACE ks WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}"})
	run(session.Request{CQL: "CREATE TABLE ks.t (k int, c int, v int, PRIMARY KEY (k, c))"})
	return run
}

func TestAReadOverManyTombstonesWarnsAndIsTraced(t *testing.T) {
	run := openTraced(t)
	for c := range 1002 {
		run(session.Request{CQL: fmt.Sprintf("INSERT INTO ks.t (k, c, v) VALUES (7, %d, 0)", c)})
	}
	run(session.Request{CQL: "CALL flush()"})
	read := session.Request{CQL: "SELECT * FROM ks.t WHERE k = ?", Values: []session.Value{{Bytes: types.AppendInt32(nil, 7)}}}
	for c := range 1001 {
		if c == 1000 {
			if res := run(read); res.Warnings != nil || res.Trace != nil {
				t.Errorf("1000 tombstones gave the warnings %q and the trace %v", res.Warnings, res.Trace)
			}
		}
		// From the end, so that what the first read has learnt saves the second nothing.
		run(session.Request{CQL: fmt.Sprint("DELETE FROM ks.t WHERE k = 7 AND c = ", 1000-c)})
	}
	read.Trace = true
	res := run(read)
	if want := "Read 1 live rows and 1001 tombstone cells for query SELECT * FROM ks.t WHERE k = ? "; len(res.Warnings) != 1 || !strings.HasPrefix(res.Warnings[0], want) {
		t.Errorf("got the warnings %q, want %q", res.Warnings, want)
	}
	for _, want := range []string{"1 memtables and 1 sstables of ks.t", "Touched 000001.sst", "Read 1 live rows and 1001 tombstone cells"} {
		if events := fmt.Sprint(res.Trace.Events); !strings.Contains(events, want) {
			t.Errorf("%q is missing from %s", want, events)
		}
	}
}

func TestTracesAreShownOnlyToTheirRolesAndSuperusers(t *testing.T) {
	run := openTraced(t)
	run(session.Request{CQL: "CREATE ROLE ann WITH LOGIN = true AND PASSWORD = 'secret'", Trace: true})
	run(session.Request{CQL: "CREATE ROLE bob WITH LOGIN = true"})
	run(session.Request{CQL: "CREATE ROLE root WITH LOGIN = true AND SUPERUSER = true"})
	run(session.Request{CQL: "SELECT key FROM system.local", Role: "ann", Trace: true})
	for role, want := range map[string]int{"ann": 1, "bob": 0, "root": 2, "": 2} {
		for _, query := range []string{"SELECT JSON * FROM system_traces.sessions", "SELECT JSON DISTINCT session_id FROM system_traces.events"} {
			res := run(session.Request{CQL: query, Role: role})
			if res.Len() != want {
				t.Errorf("%s as %q: got %d rows, want %d", query, role, res.Len(), want)
			}
			for i := range res.Len() {
				if row := string(res.Row(i)[0]); strings.Contains(row, "secret") {
					t.Errorf("a trace holds a password: %s", row)
				}
			}
		}
	}
}

func TestOldTracesAreForgotten(t *testing.T) {
	run := openTraced(t)
	var last *session.Trace
	for range system.KeptTraces + 5 {
		last = run(session.Request{CQL: "INSERT INTO ks.t (k, c) VALUES (1, 1)", Trace: true}).Trace
	}
	all := run(session.Request{CQL: "SELECT session_id FROM system_traces.sessions"})
	if found := run(session.Request{CQL: "SELECT * FROM system_traces.sessions WHERE session_id = " + last.ID.String()}); all.Len() != system.KeptTraces || found.Len() != 1 {
		t.Errorf("got %d traces, with %d of the last; want %d with 1", all.Len(), found.Len(), system.KeptTraces)
	}
}
