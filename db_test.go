package mayfly_test

import (
	"context"
	"errors"
	"log/slog"
	"math/big"
	"net/netip"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/google/uuid"

	"github.com/mayfly-db/mayfly"
)

func open(t *testing.T, statements ...string) *mayfly.DB {
	t.Helper()
	db := openExample(t.Context())
	t.Cleanup(func() { db.Close() })
	for _, cql := range statements {
		must(t, db.Exec(t.Context(), cql))
	}
	return db
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func prepare(t *testing.T, db *mayfly.DB, cql string) *mayfly.Stmt {
	t.Helper()
	stmt, err := db.Prepare(t.Context(), cql)
	must(t, err)
	return stmt
}

func wantError(t *testing.T, err, class error, phrase string) {
	t.Helper()
	if err == nil || class != nil && !errors.Is(err, class) || !strings.Contains(err.Error(), phrase) {
		t.Errorf("got error %v, want %v with %q", err, class, phrase)
	}
}

func wantRow[T comparable](t *testing.T, row mayfly.Row, want T) {
	t.Helper()
	var got T
	if err := row.Scan(&got); err != nil || got != want {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}

func TestReopen(t *testing.T) {
	ctx, dir, quiet := t.Context(), t.TempDir(), slog.New(slog.DiscardHandler)
	start := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	db, err := mayfly.Open(dir, &mayfly.Options{TestClockStart: start, Logger: quiet})
	must(t, err)
	must(t, db.Exec(ctx, `CREATE KEYSPACE k WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}`))
	must(t, db.Exec(ctx, `CREATE TABLE k.t (id int PRIMARY KEY, at timestamp)`))
	must(t, db.Exec(ctx, `INSERT INTO k.t (id, at) VALUES (1, toTimestamp(now())) USING TTL 60`))
	must(t, db.Exec(ctx, `ADVANCE CLOCK 10s`))
	_, err = mayfly.Open(dir, nil)
	wantError(t, err, mayfly.ErrLocked, "")
	must(t, db.Close())

	db, err = mayfly.Open(dir, &mayfly.Options{Keyspace: "k", Logger: quiet})
	must(t, err)
	defer db.Close()
	wantRow(t, db.QueryRow(ctx, `SELECT at FROM t`), start)
	wantRow(t, db.QueryRow(ctx, `SELECT TTL(at) FROM t`), 50)
}

func TestOpenNeedsOnePlace(t *testing.T) {
	_, err := mayfly.Open("", nil)
	wantError(t, err, nil, "either a directory or")
	_, err = mayfly.Open(t.TempDir(), &mayfly.Options{InMemory: true})
	wantError(t, err, nil, "either a directory or")
}

func TestEveryScalarRoundTrips(t *testing.T) {
	ctx, db := t.Context(), open(t)
	for name, value := range map[string]any{
		"ascii": "", "text": "é", "blob": []byte{0, 1}, "boolean": true,
		"tinyint": int8(-1), "smallint": int16(2), "int": int32(3), "bigint": int64(4),
		"varint": new(big.Int).Lsh(big.NewInt(1), 80), "decimal": apd.New(150, -2),
		"float": float32(1.5), "double": 2.5, "inet": netip.MustParseAddr("::1"),
		"timestamp": time.UnixMilli(1234).UTC(), "date": time.Unix(86400, 0).UTC(),
		"time": time.Hour, "duration": mayfly.Duration{Months: 1, Nanos: 2},
		"uuid": uuid.New(), "timeuuid": uuid.MustParse("5b6962dd-3f90-11e4-916c-0800200c9a66"),
	} {
		must(t, db.Exec(ctx, `CREATE TABLE of_`+name+` (k int PRIMARY KEY, v `+name+`)`))
		for _, want := range []any{value, nil} {
			var got any
			must(t, db.Exec(ctx, `UPDATE of_`+name+` SET v = ? WHERE k = 1`, want))
			must(t, db.Exec(ctx, `INSERT INTO of_`+name+` (k) VALUES (1)`))
			must(t, db.QueryRow(ctx, `SELECT k, v FROM of_`+name).Scan(nil, &got))
			if !reflect.DeepEqual(got, want) {
				t.Errorf("%s: got %#v, want %#v", name, got, want)
			}
		}
	}
}

func TestBadArguments(t *testing.T) {
	ctx, db := t.Context(), open(t)
	const insert = `INSERT INTO sessions (id, email) VALUES (:id, :email)`
	id := mayfly.Named("id", "a")
	for phrase, args := range map[string][]any{
		"Invalid amount of bind variables": {},
		"2 markers but 1 arguments":        {"a"},
		"email: cannot use a Go int":       {"a", 1},
		"cannot be mixed":                  {id, "b"},
		"did you mean email":               {id, mayfly.Named("emial", "b")},
		"two arguments are named id":       {id, id},
		"no argument is named email":       {id},
	} {
		wantError(t, db.Exec(ctx, insert, args...), mayfly.ErrInvalid, phrase)
		wantError(t, prepare(t, db, insert).Exec(ctx, args...), mayfly.ErrInvalid, phrase)
	}
	wantError(t, db.Exec(ctx, `INSERT INTO sessions (id) VALUES ('a') USING TTL ?`, -time.Millisecond), mayfly.ErrInvalid, "cannot be negative")
	wantError(t, db.Exec(ctx, `SELEC 1`), mayfly.ErrSyntax, "line 1")
	wantRow(t, db.QueryRow(ctx, `SELECT COUNT(*) FROM sessions`), 0)
}

func TestWriteTimeFromGoTime(t *testing.T) {
	ctx, db := t.Context(), open(t)
	must(t, db.Exec(ctx, `UPDATE sessions USING TIMESTAMP ? SET email = 'e' WHERE id = 'a'`, time.UnixMicro(1234567)))
	wantRow(t, db.QueryRow(ctx, `SELECT WRITETIME(email) FROM sessions`), 1234567)
}

func TestBadScans(t *testing.T) {
	ctx, db := t.Context(), open(t, `INSERT INTO sessions (id) VALUES ('a')`)
	const query = `SELECT id FROM sessions`
	wantError(t, db.QueryRow(ctx, query).Scan(), mayfly.ErrInvalid, "1 columns but there are 0")
	wantError(t, db.QueryRow(ctx, query).Scan(new(int)), mayfly.ErrInvalid, "column id: cannot scan text into a Go int")
	wantError(t, db.QueryRow(ctx, query+` WHERE id = 'b'`).Scan(nil), mayfly.ErrNoRows, "")

	row := db.QueryRow(ctx, query)
	wantRow(t, row, "a")
	wantError(t, row.Scan(nil), nil, "only once")

	rows, err := db.Query(ctx, query)
	must(t, err)
	wantError(t, rows.Scan(nil), nil, "no current row")
	must(t, rows.Close())
	wantError(t, rows.Scan(nil), nil, "no current row")
	if columns := rows.Columns(); rows.Next() || len(columns) != 1 || columns[0].Type.String() != "text" {
		t.Errorf("closed rows go on, or lost their columns: %v", columns)
	}
}

func TestRowsSpanPages(t *testing.T) {
	const count = 300
	db := open(t, `CREATE TABLE wide (k int, c int, v blob, PRIMARY KEY (k, c))`)
	insert := prepare(t, db, `INSERT INTO wide (k, c, v) VALUES (1, ?, ?)`)
	for c := range count {
		must(t, insert.Exec(t.Context(), c, make([]byte, 64<<10)))
	}
	read := func(interrupt func(cancel func())) (int, error) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		rows, err := db.Query(ctx, `SELECT c, v FROM wide WHERE k = ?`, 1)
		must(t, err)
		interrupt(cancel)
		n := 0
		for c := 0; rows.Next(); n++ {
			if must(t, rows.Scan(&c, nil)); c != n {
				t.Fatalf("row %d has c = %d", n, c)
			}
		}
		return n, rows.Close()
	}
	if n, err := read(func(func()) {}); n != count || err != nil {
		t.Errorf("read %d rows, %v", n, err)
	}
	if n, err := read(func(cancel func()) { cancel() }); n == count || !errors.Is(err, context.Canceled) {
		t.Errorf("read %d rows after a cancel, %v", n, err)
	}
	if n, err := read(func(func()) { db.Close() }); n == count || !errors.Is(err, mayfly.ErrClosed) {
		t.Errorf("read %d rows after Close, %v", n, err)
	}
}

func TestStmtKeepsItsKeyspace(t *testing.T) {
	ctx, db := t.Context(), open(t, `INSERT INTO sessions (id) VALUES ('a')`)
	stmt := prepare(t, db, `SELECT id FROM sessions`)
	wantRow(t, db.QueryRow(ctx, `SELECT id FROM sessions WHERE id = ?`, "a"), "a")
	wantError(t, db.Exec(ctx, `USE nowhere`), mayfly.ErrInvalid, "nowhere")
	must(t, db.Exec(ctx, `USE system`))
	wantError(t, db.Exec(ctx, `SELECT id FROM sessions WHERE id = ?`, "a"), mayfly.ErrInvalid, "sessions")
	wantRow(t, stmt.QueryRow(ctx), "a")
}

func TestStmtFollowsAChangedType(t *testing.T) {
	ctx, db := t.Context(), open(t, `CREATE TABLE t (k int PRIMARY KEY, v int)`)
	insert := prepare(t, db, `INSERT INTO t (k, v) VALUES (1, ?)`)
	for _, step := range []struct {
		cqlType string
		arg     any
		want    string
	}{{"float", 7, "7.0"}, {"text", "seven", "seven"}} {
		must(t, db.Exec(ctx, `DROP TABLE t`))
		must(t, db.Exec(ctx, `CREATE TABLE t (k int PRIMARY KEY, v `+step.cqlType+`)`))
		must(t, insert.Exec(ctx, step.arg))
		wantRow(t, db.QueryRow(ctx, `SELECT v FROM t`), step.want)
	}
}

func TestConcurrentUseAndClose(t *testing.T) {
	ctx, db := t.Context(), open(t)
	write := prepare(t, db, `UPDATE sessions SET email = ? WHERE id = ?`)
	read := prepare(t, db, `SELECT email FROM sessions WHERE id = ?`)
	var workers, warm sync.WaitGroup
	for worker := range 8 {
		warm.Add(1)
		workers.Go(func() {
			warmed := sync.OnceFunc(warm.Done)
			defer warmed()
			for i := 0; ; i++ {
				id, want, got := strconv.Itoa(worker), strconv.Itoa(worker+8*i), ""
				err := write.Exec(ctx, want, id)
				if err == nil {
					err = read.QueryRow(ctx, id).Scan(&got)
				}
				if err != nil || got != want {
					wantError(t, err, mayfly.ErrClosed, "")
					return
				}
				if i == 200 {
					warmed()
				}
			}
		})
	}
	warm.Wait()
	must(t, db.Close())
	workers.Wait()

	_, err := db.Prepare(ctx, `SELECT id FROM sessions`)
	for _, err := range []error{err, db.Exec(ctx, `USE app`), db.Close()} {
		wantError(t, err, mayfly.ErrClosed, "")
	}
}

func BenchmarkPrepared(b *testing.B) {
	ctx, db := b.Context(), openExample(b.Context())
	defer db.Close()
	write, err := db.Prepare(ctx, `INSERT INTO sessions (id, email) VALUES (?, ?) USING TTL 60`)
	check(err)
	read, err := db.Prepare(ctx, `SELECT TTL(email) FROM sessions WHERE id = ?`)
	check(err)
	var ttl int64
	check(write.Exec(ctx, "abc123", "a@x.com"))
	b.Run("QueryRow", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			check(read.QueryRow(ctx, "abc123").Scan(&ttl))
		}
	})
	b.Run("Exec", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			check(write.Exec(ctx, "abc123", "a@x.com"))
		}
	})
}
