package exec_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/cql/types"
	"github.com/mayfly-db/mayfly/internal/clock"
	"github.com/mayfly-db/mayfly/internal/engine"
)

func TestPreparedFollowsSchema(t *testing.T) {
	s := newStore(t)
	s.mustRun("CREATE TABLE t (k int PRIMARY KEY, v int)")
	insert := session.Request{Prepared: s.prepare("INSERT INTO t (k, v) VALUES (?, ?)"), Values: ints(1, 2)}
	all := session.Request{Prepared: s.prepare("SELECT * FROM t")}

	s.mustRun("ALTER TABLE t ADD a int", "ALTER TABLE t WITH default_time_to_live = 9")
	_, err := s.run(insert)
	s.check(err)
	s.expect("SELECT TTL(v) FROM t", "9")
	if got, err := s.run(all); err != nil || got != "k | a | v\n1 | null | 2\n" {
		t.Errorf("after ALTER: %q, %v", got, err)
	}
	s.mustRun("DROP TABLE t")
	if _, err := s.run(insert); !errors.Is(err, cqlerr.Invalid) {
		t.Errorf("after DROP: %v", err)
	}
	s.mustRun("CREATE TABLE t (k int PRIMARY KEY, v float)")
	if _, err := s.run(insert); !errors.Is(err, cqlerr.Unprepared) {
		t.Errorf("an int was not refused as a float: %v", err)
	}
}

// The second statement of each pair has the shape of the first, so it runs from
// the cache. Prepared, it is parsed.
func TestCachedAndParsedAgree(t *testing.T) {
	s := newStore(t)
	s.mustRun("CREATE TABLE t (k int, c tinyint, m map<int, text>, u uuid, PRIMARY KEY (k, c))",
		"UPDATE t SET m = {1: 'a', 2: 'b'} WHERE k IN (1, 2) AND c IN (1, 2, 3)")
	for _, pair := range [][2]string{
		{"SELECT * FROM t WHERE k = 1 AND c > 1 LIMIT 5", "SELECT * FROM t WHERE k = 2 AND c > 0 LIMIT 2"},
		{"SELECT * FROM t WHERE k = 1 LIMIT 5", "SELECT * FROM t WHERE k = 1 LIMIT 0"},
		{"SELECT * FROM t WHERE k IN () AND c = 1", "SELECT * FROM t WHERE k IN () AND c = 300"},
		{"SELECT * FROM t WHERE k = 1", "SELECT * FROM t WHERE k = 1.5"},
		{"SELECT * FROM t WHERE k = 1 + 1", "SELECT * FROM t WHERE k = 0 + 1"},
		{"SELECT m[1] FROM t WHERE k = 1", "SELECT m[2] FROM t WHERE k = 2"},
		{"SELECT c FROM t WHERE k = 1 AND (c) IN ((1), (2))", "SELECT c FROM t WHERE k = 1 AND (c) IN ((3), (3))"},
		{"UPDATE t SET u = null WHERE k = 1 AND c = 1 IF m = {1: 'a', 2: 'b'}", "UPDATE t SET u = null WHERE k = 1 AND c = 1 IF m = {2: 'a', 1: 'b'}"},
		{"UPDATE t USING TTL 1 SET u = null WHERE k = 1 AND c = 1", "UPDATE t USING TTL 630720001 SET u = null WHERE k = 1 AND c = 1"},
	} {
		s.mustRun(pair[0])
		cached := fmt.Sprint(s.run(session.Request{CQL: pair[1]}))
		prepared, err := s.Prepare(t.Context(), &session.Request{CQL: pair[1], Keyspace: s.keyspace})
		parsed := fmt.Sprint("", err)
		if err == nil {
			parsed = fmt.Sprint(s.run(session.Request{Prepared: prepared}))
		}
		if cached != parsed {
			t.Errorf("%s\ncached: %s\nparsed: %s", pair[1], cached, parsed)
		}
	}
}

func TestDefaultTimestamp(t *testing.T) {
	for _, test := range []struct {
		store *store
		takes bool
	}{{openStore(t, engine.Options{InMemory: true}), true}, {newStore(t), false}} {
		s := test.store
		s.mustRun("CREATE TABLE t (k int PRIMARY KEY, a int, b int, c int)")
		for _, write := range []string{
			"UPDATE t SET a = 1 WHERE k = 1", "UPDATE t USING TIMESTAMP 5 SET b = 1 WHERE k = 1", "UPDATE t SET c = 1 WHERE k = 1 IF a = 1",
		} {
			_, err := s.run(session.Request{CQL: write, Timestamp: 77, HasTimestamp: true})
			s.check(err)
		}
		got := s.mustRun("SELECT WRITETIME(a), WRITETIME(b), WRITETIME(c) FROM t")
		if strings.Contains(got, "\n77 | ") != test.takes || !strings.Contains(got, " | 5 | ") || strings.HasSuffix(got, "| 77\n") {
			t.Errorf("taking the client's timestamp is %v, but the write times are\n%s", test.takes, got)
		}
	}
}

func TestBatchOfSeparateStatements(t *testing.T) {
	s := newStore(t)
	s.mustRun("CREATE TABLE t (k int, c int, v int, PRIMARY KEY (k, c))")
	batch := &session.Batch{Statements: []session.BatchStatement{
		{Prepared: s.prepare("INSERT INTO t (k, c, v) VALUES (1, ?, ?)"), Values: ints(1, 10)},
		{CQL: "UPDATE t SET v = 20 WHERE k = 1 AND c = ? IF v != 5", Values: ints(2)},
		{CQL: "UPDATE t SET v = 30 WHERE k = 1 AND c = ? IF v != 30", Values: ints(3)},
		{CQL: `INSERT INTO t JSON '{"k": 1, "c": 4, "v": 40}'`},
	}}
	for _, want := range []string{"[applied]\ntrue\n", "[applied] | k | c | v\nfalse | 1 | 2 | 20\nfalse | 1 | 3 | 30\n"} {
		if got, err := s.run(session.Request{Batch: batch}); err != nil || got != want {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
	s.expect("SELECT c, v FROM t", "1 | 10", "2 | 20", "3 | 30", "4 | 40")

	batch.Statements[1] = session.BatchStatement{CQL: "SELECT * FROM t"}
	if _, err := s.run(session.Request{Batch: batch}); !errors.Is(err, cqlerr.Invalid) {
		t.Errorf("a SELECT in a batch: %v", err)
	}
}

func TestConcurrentReadModifyWrite(t *testing.T) {
	s := newStore(t)
	s.mustRun("CREATE TABLE hits (k int PRIMARY KEY, n counter)", "CREATE TABLE locks (k int PRIMARY KEY, owner int)")
	count := s.prepare("UPDATE hits SET n = n + 1 WHERE k = 1")
	claim := s.prepare("INSERT INTO locks (k, owner) VALUES (?, ?) IF NOT EXISTS")
	win := s.prepare("UPDATE hits SET n = n + 1 WHERE k = 2")
	var clients sync.WaitGroup
	for owner := range int32(8) {
		clients.Go(func() {
			for k := range int32(100) {
				_, errCount := s.run(session.Request{Prepared: count})
				answer, err := s.run(session.Request{Prepared: claim, Values: ints(k, owner)})
				if strings.HasSuffix(answer, "true\n") {
					_, err = s.run(session.Request{Prepared: win})
				}
				if err := errors.Join(errCount, err); err != nil {
					t.Error(err)
				}
			}
		})
	}
	clients.Wait()
	s.expect("SELECT n FROM hits WHERE k IN (1, 2)", "800", "100")
}

func TestLimits(t *testing.T) {
	s := openStore(t, engine.Options{InMemory: true, MemoryLimit: engine.MinMemoryLimit})
	s.mustRun("CREATE TABLE t (k blob, a blob, b int, v blob, l list<int>, PRIMARY KEY (k, a, b))")
	blob := func(size int) session.Value { return session.Value{Bytes: make([]byte, size)} }
	numbers := make([]int32, 400)
	blobs := make([][]byte, len(numbers))
	for i := range numbers {
		numbers[i], blobs[i] = int32(i), fmt.Append(nil, i)
	}
	manyInts, errInts := types.ListOf(types.Int).Encode(numbers)
	manyBlobs, errBlobs := types.ListOf(types.Blob).Encode(blobs)
	s.check(errors.Join(errInts, errBlobs))

	const insert = "INSERT INTO t (k, a, b, v) VALUES (?, ?, 0, ?)"
	for _, test := range []struct {
		cql    string
		values []session.Value
		want   string
	}{
		{insert, []session.Value{blob(65536), blob(1), blob(1)}, "Key length of 65536 is longer than maximum of 65535"},
		{insert, []session.Value{blob(1), blob(65532), blob(1)}, "Key length of 65536 is longer than maximum of 65535"},
		{insert, []session.Value{blob(1), blob(1), blob(3 << 20)}, "the write is too large"},
		{"DELETE FROM t WHERE k IN ? AND a = 0x AND b IN ?", []session.Value{{Bytes: manyBlobs}, {Bytes: manyInts}}, "limit of 100000 keys"},
		{"BEGIN BATCH " + strings.Repeat("DELETE FROM t WHERE k = 0x00 AND a = 0x AND b IN ?; ", 251) + "APPLY BATCH",
			slices.Repeat([]session.Value{{Bytes: manyInts}}, 251), "limit of 100000 keys"},
		{"UPDATE t SET l = ? WHERE k = 0x00 AND a = 0x AND b IN ?", []session.Value{{Bytes: manyInts}, {Bytes: manyInts}}, "too large"},
		{"SELECT * FROM t WHERE k = 0x00 AND a = ? AND b IN ?", []session.Value{blob(60000), {Bytes: manyInts}}, "limit of 16777216 bytes"},
	} {
		_, err := s.run(session.Request{CQL: test.cql, Values: test.values})
		if !errors.Is(err, cqlerr.Invalid) || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s gave %v, want %s", test.cql, err, test.want)
		}
	}
	s.expect("SELECT count(*) FROM t", "0")
	_, err := s.run(session.Request{CQL: insert, Values: []session.Value{blob(65535), blob(65531), blob(1)}})
	s.check(err)
	s.mustRun("CALL flush()")
	s.expect("SELECT count(*) FROM t", "1")
}

func TestErrorsKeepTheirCause(t *testing.T) {
	s := openStore(t, engine.Options{InMemory: true})
	if _, err := s.run(session.Request{CQL: "ADVANCE CLOCK 1s"}); !errors.Is(err, cqlerr.Invalid) || !errors.Is(err, clock.ErrRealTime) {
		t.Errorf("on a real clock: %v", err)
	}
	req := &session.Request{CQL: "SELECT * FROM system.local"}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if err := s.Execute(cancelled, req, new(session.Result)); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %v", err)
	}
	closed := s.Executor
	s.restart()
	if err := closed.Execute(t.Context(), req, new(session.Result)); !errors.Is(err, cqlerr.Server) || !errors.Is(err, engine.ErrClosed) {
		t.Errorf("closed: %v", err)
	}
}
