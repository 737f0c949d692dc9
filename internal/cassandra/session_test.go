package cassandra_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/mayfly-db/mayfly"
	"github.com/mayfly-db/mayfly/mayflytest"
)

var address = flag.String("cassandra", "", "also test against the Cassandra node at this `HOST:PORT`")

func TestConnectTriesEachAddress(t *testing.T) {
	closed, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	first, second := mayflytest.Start(t), mayflytest.Start(t)
	if err := errors.Join(closed.Close(), second.Advance(time.Hour)); err != nil {
		t.Fatal(err)
	}
	db := connect(t, closed.Addr().String()+", "+first.Addr+","+second.Addr)
	const query = "SELECT now FROM system_mayfly.clock"
	if now := get[time.Time](db, query); !now.Equal(first.Now()) {
		t.Errorf("the first server that is up has the time %s, not %s", first.Now(), now)
	}
	if err := first.Close(); err != nil {
		t.Fatal(err)
	}
	_ = db.Exec(t.Context(), query) // it may meet the connection's end
	if now := get[time.Time](db, query); !now.Equal(second.Now()) {
		t.Errorf("the server that is left has the time %s, not %s", second.Now(), now)
	}
}

func TestConnectRefusesBadOptions(t *testing.T) {
	server := mayflytest.Start(t)
	for address, level := range map[string]string{"": "", server.Addr + ",": "", server.Addr: "most", " " + server.Addr: "any"} {
		if _, err := mayfly.Connect(t.Context(), address, &mayfly.ConnectOptions{Consistency: level}); err == nil {
			t.Errorf("connected to %q at the level %q", address, level)
		}
	}
}

type database struct {
	*mayfly.DB
	t *testing.T
}

func connect(t *testing.T, address string) database {
	db, err := mayfly.Connect(t.Context(), address, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	return database{db, t}
}

func (db database) run(statement string, args ...any) {
	db.t.Helper()
	if err := db.Exec(context.Background(), statement, args...); err != nil {
		db.t.Fatalf("%s: %v", statement, err)
	}
}

func get[T any](db database, query string, args ...any) (value T) {
	db.t.Helper()
	if err := db.QueryRow(db.t.Context(), query, args...).Scan(&value); err != nil {
		db.t.Fatalf("%s: %v", query, err)
	}
	return value
}

// wantTTL allows for a slow machine. No TTL is 0.
func (db database) wantTTL(want int, of, where string) {
	db.t.Helper()
	if got := get[int](db, "SELECT ttl("+of+") FROM t WHERE "+where); got > want+want/100 || got < want-want/10 {
		db.t.Errorf("%s where %s has the TTL %d, not %d", of, where, got, want)
	}
}

func (db database) wantApplied(want bool, statement string, args ...any) {
	db.t.Helper()
	if got := get[bool](db, statement, args...); got != want {
		db.t.Errorf("%s: applied is %t", statement, got)
	}
}

// onEach runs a test on Mayfly and on Cassandra, which must behave alike.
func onEach(t *testing.T, test func(*testing.T, database)) {
	t.Run("mayfly", func(t *testing.T) { test(t, withTable(connect(t, mayflytest.Start(t).Addr))) })
	t.Run("cassandra", func(t *testing.T) { test(t, onCassandra(t)) })
}

func onCassandra(t *testing.T) database {
	if *address == "" {
		t.Skip("needs -cassandra")
	}
	return withTable(connect(t, *address))
}

func withTable(db database) database {
	keyspace := fmt.Sprintf("dialect_%d", time.Now().UnixNano())
	db.run("CREATE KEYSPACE " + keyspace + " WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}")
	db.t.Cleanup(func() { db.run("DROP KEYSPACE " + keyspace) })
	db.run("USE " + keyspace)
	db.run("CREATE TABLE t (k int, c int, s text STATIC, v text, l list<int>, m map<int, int>, PRIMARY KEY (k, c))")
	return db
}

func TestDeadlines(t *testing.T) {
	onEach(t, func(t *testing.T, db database) {
		inAnHour := time.Now().Add(time.Hour)
		db.run("INSERT INTO t (k, c, v) VALUES (?, 1, ?) USING EXPIRY ? AND TIMESTAMP ?", 1, "it's", inAnHour, 77)
		db.run("UPDATE t USING EXPIRY '" + inAnHour.UTC().Format(time.RFC3339) + "' SET v = 'it''s', l = [1] + l WHERE k = 2 AND c = 1")
		db.run("UPDATE t USING EXPIRY toTimestamp(now()) + 1h SET v = :v WHERE k = :k AND c = 1", mayfly.Named("k", 3), mayfly.Named("v", "x"))
		db.run(`INSERT INTO t JSON '{"k": 4, "c": 1, "v": "x"}' IF NOT EXISTS USING TTL 1h`)
		db.run("BEGIN BATCH UPDATE t USING TTL (duration) ? SET v = ? WHERE k = 5 AND c = 1; DELETE m[1] FROM t WHERE k = 5 AND c = 1 APPLY BATCH", time.Hour, "x")
		for k := 1; k <= 5; k++ {
			db.wantTTL(3600, "v", fmt.Sprint("k = ", k))
		}
		if got := get[string](db, "SELECT v FROM t WHERE k = 2"); got != "it's" || get[int](db, "SELECT writetime(v) FROM t WHERE k = 1") != 77 {
			t.Errorf("a value or a write time has changed: %q", got)
		}
		var ttls []int
		for c := range 20 {
			db.run("INSERT INTO t (k, c, v) VALUES (6, ?, 'x') USING TTL ? AND JITTER 10000", c, 1000)
			ttls = append(ttls, get[int](db, "SELECT ttl(v) FROM t WHERE k = 6 AND c = ?", c))
		}
		if low, high := slices.Min(ttls), slices.Max(ttls); low < 900 || high > 11000 || high-low < 2000 {
			t.Errorf("jittered TTLs: %v", ttls)
		}
	})
}

func TestExpireAndPersist(t *testing.T) {
	onEach(t, func(t *testing.T, db database) {
		const one, two = "k = 1 AND c = 1", "k = 1 AND c = 2"
		db.run("INSERT INTO t (k, c, s, v, l, m) VALUES (1, 1, 's', 'v', [3, 3, 1], {1: 2})")
		db.run("INSERT INTO t (k, c, v) VALUES (1, 2, 'v') USING TTL 5000")
		db.wantApplied(false, "EXPIRE FROM t USING TTL 1000 WHERE k = 9")
		db.wantApplied(true, "EXPIRE FROM t USING TTL ? WHERE k = ? AND c = ?", 1000, 1, 1)
		db.wantTTL(1000, "m[1]", one)
		db.wantTTL(0, "s", "k = 1")
		db.wantApplied(false, "EXPIRE FROM t USING TTL 500 WHERE "+one+" IF LATER")
		db.wantApplied(true, "EXPIRE v FROM t USING TTL 2000 WHERE k = 1 IF SOONER")
		db.wantTTL(1000, "v", one)
		db.wantTTL(2000, "v", two)
		var group sync.WaitGroup
		for range 4 {
			group.Go(func() {
				if err := db.Exec(t.Context(), "EXPIRE FROM t USING TTL 3000 WHERE k = 1"); err != nil {
					t.Error(err)
				}
			})
		}
		group.Wait()
		db.wantTTL(3000, "s", "k = 1")
		if ttls, list := get[[]int](db, "SELECT ttl(l) FROM t WHERE "+one), get[[]int](db, "SELECT l FROM t WHERE "+one); slices.Min(ttls) < 2700 || !slices.Equal(list, []int{3, 3, 1}) {
			t.Errorf("the list is %v, with TTLs %v", list, ttls)
		}
		db.wantApplied(true, "PERSIST FROM t WHERE k = ?", 1)
		db.wantApplied(false, "PERSIST FROM t WHERE k = ?", 1)
		db.run("ALTER TABLE t ADD later int")
		db.run("UPDATE t USING TTL 100 SET later = 1 WHERE " + two)
		db.wantApplied(true, "PERSIST FROM t WHERE k = ?", 1)
		db.wantTTL(0, "later", two)
		for _, statement := range []string{
			"EXPIRE FROM t USING TTL 0 WHERE k = 1", "EXPIRE FROM t USING TTL 5 WHERE token(k) > 0", "PERSIST c FROM t WHERE k = 1",
			"EXPIRE FROM t USING EXPIRY 1893456000 WHERE k = 1", "PERSIST FROM t WHERE k = 1 AND v = 'v'",
		} {
			if err := db.Exec(t.Context(), statement); !errors.Is(err, mayfly.ErrInvalid) {
				t.Errorf("%s: %v", statement, err)
			}
		}
	})
}

func TestRowsExpireWholeOnCassandra(t *testing.T) {
	db := onCassandra(t)
	db.run("INSERT INTO t (k, c, s, v, l) VALUES (1, 1, 's', 'v', [1])")
	db.run("INSERT INTO t (k, c) VALUES (1, 2)")
	db.wantApplied(true, "EXPIRE FROM t USING EXPIRY '2001-01-01' WHERE k = 1")
	time.Sleep(time.Second) // Cassandra has no test clock
	if count := get[int](db, "SELECT count(*) FROM t"); count != 0 {
		t.Errorf("%d rows are left", count)
	}
}

func TestOtherExtensionsAreRefusedByName(t *testing.T) {
	db := onCassandra(t)
	for statement, name := range map[string]string{
		"UPDATE t USING TTL KEEP SET v = 'x' WHERE k = 1 AND c = 1":   "TTL KEEP",
		"UPDATE t USING TTL 1500ms SET v = 'x' WHERE k = 1 AND c = 1": "fraction of a second",
		"UPDATE t USING JITTER 5 SET v = 'x' WHERE k = 1 AND c = 1":   "JITTER",
		"EXPIRE m[1] FROM t USING TTL 5 WHERE k = 1 AND c = 1":        "an element",
		"SELECT pttl(v) FROM t":                  "PTTL()",
		"CREATE EXPIRY r ON t (v) AFTER 1h":      "CREATE EXPIRY",
		"PAUSE EXPIRY r":                         "PAUSE EXPIRY",
		"DESCRIBE EXPIRIES":                      "DESCRIBE EXPIRIES",
		"ADVANCE CLOCK 1h":                       "ADVANCE CLOCK",
		"CALL flush()":                           "CALL flush",
		"ALTER TABLE t WITH purge_within = '1h'": "purge_within",
		"ALTER TABLE t WITH expiry_log = '1d'":   "expiry_log",
		"SELECT * FROM system_mayfly.expiry_log": "system_mayfly.expiry_log",
	} {
		err := db.Exec(t.Context(), statement)
		if !errors.Is(err, mayfly.ErrInvalid) || !strings.Contains(err.Error(), name) || !strings.Contains(err.Error(), "Cassandra cluster") {
			t.Errorf("%s: %v", statement, err)
		}
	}
}
