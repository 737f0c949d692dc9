package nodetool

import (
	"encoding/binary"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mayfly-db/mayfly/cql/exec"
	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/internal/engine"
)

// diskStore is a store in a directory, with the keyspace app.
type diskStore struct {
	*exec.Executor
	t       *testing.T
	options engine.Options
}

func openOnDisk(t *testing.T, options engine.Options) *diskStore {
	options.Dir, options.Foreground, options.PeriodicSync = t.TempDir(), true, true
	options.Logger = slog.New(slog.DiscardHandler)
	s := &diskStore{t: t, options: options}
	s.open()
	t.Cleanup(func() { s.Close() })
	s.cql("CREATE KEYSPACE app WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}")
	return s
}

func (s *diskStore) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *diskStore) open() {
	s.t.Helper()
	opened, err := exec.Open(s.options)
	s.must(err)
	s.Executor = opened
}

func (s *diskStore) restart() {
	s.t.Helper()
	s.must(s.Close())
	s.open()
}

func (s *diskStore) cql(statements ...string) {
	s.t.Helper()
	for _, statement := range statements {
		execute(s.t, s, "%s", statement)
	}
}

func (s *diskStore) count(from string) int {
	s.t.Helper()
	var res session.Result
	s.must(s.Execute(s.t.Context(), &session.Request{CQL: "SELECT count(*) FROM " + from}, &res))
	return int(binary.BigEndian.Uint64(res.Row(0)[0]))
}

func (s *diskStore) wantCount(from string, want int) {
	s.t.Helper()
	if got := s.count(from); got != want {
		s.t.Errorf("%s has %d rows, want %d", from, got, want)
	}
}

func (s *diskStore) wantOutput(command string, parts ...string) {
	s.t.Helper()
	output := run(s.t, s, strings.Fields(command)...)
	for _, part := range parts {
		if !strings.Contains(output, part) {
			s.t.Errorf("%s: missing %q in:\n%s", command, part, output)
		}
	}
	if strings.Contains(output, "error: ") != strings.Contains(strings.Join(parts, ""), "error: ") {
		s.t.Errorf("%s:\n%s", command, output)
	}
}

func (s *diskStore) files(pattern string) []string {
	paths, err := filepath.Glob(filepath.Join(s.options.Dir, pattern))
	s.must(err)
	return paths
}

// harm closes the store, and changes a byte a third of the way through a file.
func (s *diskStore) harm(path string) {
	s.must(s.Close())
	content, err := os.ReadFile(path)
	s.must(err)
	content[len(content)/3] ^= 1
	s.must(os.WriteFile(path, content, 0o600))
}

const indexedRows = 2000

func (s *diskStore) fill(n int) {
	for k := range indexedRows {
		execute(s.t, s, "INSERT INTO app.t (k, n) VALUES (%d, %d)", k, n)
	}
}

func newIndexedStore(t *testing.T) *diskStore {
	s := openOnDisk(t, engine.Options{TestClock: true})
	s.cql("CREATE TABLE app.t (k int PRIMARY KEY, n int)", "CREATE INDEX by_n ON app.t (n)")
	s.fill(1)
	return s
}

func TestScrubOfATableIndexesWhatReappears(t *testing.T) {
	s := newIndexedStore(t)
	s.cql("CALL flush()")
	s.fill(2)
	s.cql("CALL flush()")
	s.wantOutput("verify", "app.t: ok (2 SSTables)", "app.t.by_n: ok")
	damaged := s.files("*.sst")[2]
	s.harm(damaged)
	s.open()
	s.wantOutput("verify app", "app.t: DAMAGED", filepath.Base(damaged), "error: found 1 damaged file")
	s.wantOutput("scrub", "Scrubbed app.t\n", "of 2000", "Lost: rows from token", "can reappear", "indexes were rebuilt",
		filepath.Join("damaged", filepath.Base(damaged)))
	s.wantOutput("verify", "app.t: ok")
	s.wantOutput("scrub", "No damage")
	if older, newer := s.count("app.t WHERE n = 1"), s.count("app.t WHERE n = 2"); older == 0 || older+newer != indexedRows {
		t.Errorf("the index finds %d older rows and %d newer", older, newer)
	}
}

func TestScrubOfAnIndexLosesNothing(t *testing.T) {
	s := newIndexedStore(t)
	s.cql("CALL flush()")
	s.harm(s.files("*.sst")[1])
	s.open()
	s.wantOutput("verify -F json", `"app.t.by_n"`, "error: found 1 damaged file")
	s.wantOutput("scrub app.t", "Scrubbed app.t.by_n", "No row of the table is affected")
	s.wantCount("app.t WHERE n = 1", indexedRows)
}

func TestScrubOfTheCommitLogLeavesTheIndexesWhole(t *testing.T) {
	s := newIndexedStore(t)
	s.fill(1) // which changes no entry
	logs := s.files("*.log")
	s.harm(logs[len(logs)-1])
	s.options.Salvage = true
	s.open()
	s.wantOutput("scrub", "of the commit log", "Original: ", "Every index was rebuilt")
	s.wantCount("app.t WHERE n = 1", indexedRows)
}

func TestScrubOwnsUpToALostSegmentOrClock(t *testing.T) {
	s := openOnDisk(t, engine.Options{TestClock: true, Salvage: true})
	s.cql("CREATE TABLE app.t (k int PRIMARY KEY)", "INSERT INTO app.t (k) VALUES (1)")
	s.restart()
	s.cql("INSERT INTO app.t (k) VALUES (2)")
	s.harm(s.files("CLOCK")[0])
	s.must(os.Remove(s.files("*.log")[0]))
	s.open()
	s.wantOutput("scrub", "Lost: a whole segment", "Those writes are gone", "What had expired by a later time can reappear")
	s.wantCount("app.t", 1)
}

func TestVerifyReadsSnapshots(t *testing.T) {
	s := newIndexedStore(t)
	s.cql("CALL snapshot(tag = 'kept')", "CALL compact()")
	s.wantOutput("verify", "snapshot kept: ok (2 SSTables)")
	files := s.files("snapshots/kept/*")
	for _, path := range files {
		s.harm(path)
		s.open()
		s.wantOutput("verify", "snapshot kept: DAMAGED", path, "error: ", "clearsnapshot")
	}
	s.wantOutput("verify app", "app.t: ok")
	s.wantOutput("clearsnapshot -t kept")
	if s.wantOutput("verify"); len(files) != 6 {
		t.Errorf("the snapshot had %v", files)
	}
}

func TestResetClock(t *testing.T) {
	var ahead atomic.Int64
	s := openOnDisk(t, engine.Options{WallClock: func() time.Time { return time.Now().Add(time.Duration(ahead.Load())) }})
	setWall := func(d time.Duration) {
		ahead.Store(int64(d))
		s.restart()
	}
	s.cql("CREATE TABLE app.t (k int PRIMARY KEY, n int) WITH expiry_log = '30d'", "CREATE TABLE app.ruled (k int PRIMARY KEY, at timestamp)",
		"INSERT INTO app.t (k, n) VALUES (1, 7) USING TTL 7200", "INSERT INTO app.t (k, n) VALUES (2, 7)",
		"INSERT INTO app.ruled (k, at) VALUES (1, toTimestamp(now()))", "CALL flush()")
	setWall(1000 * time.Hour)
	s.cql("CREATE INDEX ON app.t (n)", "DELETE FROM app.t WHERE k = 2", "INSERT INTO app.t (k, n) VALUES (3, 7) USING TTL 7200",
		"CREATE EXPIRY old ON app.ruled (at) AFTER 2h")
	setWall(0)
	s.wantCount("app.t", 1)

	s.wantOutput("resetclock", "went back 41d", "can reappear")
	s.wantCount("app.t", 2)
	s.wantCount("app.t WHERE n = 7", 2)
	s.wantCount("app.ruled", 1)
	s.cql("INSERT INTO app.t (k, n) VALUES (4, 7) USING TTL 7200", "CALL settle()", "INSERT INTO app.t (k, n) VALUES (5, 7) USING TTL 7200")

	setWall(3 * time.Hour)
	s.cql("CALL settle()")
	s.wantCount("app.t", 0)
	s.wantCount("app.ruled", 0)
	s.wantCount("system_mayfly.expiry_log", 4)
}

func TestAListKeepsItsOrderAcrossAClockReset(t *testing.T) {
	var ahead atomic.Int64
	s := openOnDisk(t, engine.Options{WallClock: func() time.Time { return time.Now().Add(time.Duration(ahead.Load())) }})
	grow := func(s *diskStore, n int) {
		execute(t, s, "UPDATE app.t SET l = l + [%d] WHERE k = 0", n)
		execute(t, s, "UPDATE app.t SET l = [%d] + l WHERE k = 0", -n)
	}
	s.cql("CREATE TABLE app.t (k int PRIMARY KEY, l list<int>)")
	ahead.Store(int64(1000 * time.Hour))
	grow(s, 1)
	ahead.Store(0)
	s.cql("CALL resetclock()")
	s.restart()
	grow(s, 2)

	s.cql("CALL snapshot(tag = 'backup')")
	other := openOnDisk(t, engine.Options{})
	s.must(os.CopyFS(filepath.Join(other.options.Dir, "snapshots"), os.DirFS(filepath.Join(s.options.Dir, "snapshots"))))
	other.cql("CALL restore(tag = 'backup')")
	grow(other, 3)
	var res session.Result
	s.must(other.Execute(t.Context(), &session.Request{CQL: "SELECT toJson(l) FROM app.t"}, &res))
	if got := string(res.Row(0)[0]); got != "[-3, -2, -1, 1, 2, 3]" {
		t.Errorf("the list is %s", got)
	}
}

func TestResetClockRefusesATestClock(t *testing.T) {
	openOnDisk(t, engine.Options{TestClock: true}).wantOutput("resetclock", "error: ", "test clock")
}

func TestScrubOpensAStoreWhoseExpiryLogIsDamaged(t *testing.T) {
	s := openOnDisk(t, engine.Options{TestClock: true})
	s.cql("CREATE TABLE app.t (k int PRIMARY KEY) WITH expiry_log = '1d'", "INSERT INTO app.t (k) VALUES (1) USING TTL 1",
		"ADVANCE CLOCK 1s", "CALL drain()")
	s.must(s.Close())
	for _, path := range s.files("*.sst") {
		s.must(os.Remove(path))
	}
	if _, err := exec.Open(s.options); err == nil {
		t.Fatal("the store opened")
	}
	s.options.Salvage = true
	s.open()
	s.wantOutput("scrub", "Scrubbed system_mayfly.expiry_log.state", "sequence numbers may be used again")
	s.wantOutput("verify", "app.t: ok")
}
