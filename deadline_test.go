package mayfly_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/mayfly-db/mayfly"
)

func TestDeadlinesFromGoValues(t *testing.T) {
	ctx, db := t.Context(), open(t, `CREATE TABLE t (k int PRIMARY KEY, v int)`)
	var now time.Time
	must(t, db.QueryRow(ctx, `SELECT now FROM system_mayfly.clock`).Scan(&now))
	for _, c := range []struct {
		using string
		args  []any
		want  int64
	}{
		{"TTL ?", []any{1500 * time.Millisecond}, 1500},
		{"TTL ?", []any{2}, 2000},
		{"TTL (duration) ?", []any{250 * time.Millisecond}, 250},
		{"TTL :life AND JITTER :spread", []any{mayfly.Named("life", time.Millisecond), mayfly.Named("spread", time.Duration(0))}, 1},
		{"TTL ? AND JITTER ?", []any{time.Minute, mayfly.Unset}, 60_000},
		{"EXPIRY ?", []any{now.Add(time.Hour)}, 3_600_000},
		{"EXPIRY :end", []any{mayfly.Named("end", now.Add(time.Second))}, 1000},
	} {
		must(t, db.Exec(ctx, `INSERT INTO t (k, v) VALUES (1, 1) USING `+c.using, c.args...))
		wantRow(t, db.QueryRow(ctx, `SELECT PTTL(v) FROM t`), c.want)
		wantRow(t, db.QueryRow(ctx, `PERSIST FROM t WHERE k = ?`, 1), true)
		wantRow(t, prepare(t, db, `EXPIRE FROM t USING `+c.using+` WHERE k = 1`).QueryRow(ctx, c.args...), true)
		wantRow(t, db.QueryRow(ctx, `SELECT EXPIRY(v) FROM t`), now.Add(time.Duration(c.want)*time.Millisecond))
	}
	wantError(t, db.Exec(ctx, `UPDATE t USING TTL 1 SET v = ? WHERE k = 1`, time.Second), mayfly.ErrInvalid, "time.Duration as int")
	wantError(t, db.Exec(ctx, `UPDATE t USING EXPIRY ? SET v = 1 WHERE k = 1`, now.Unix()), mayfly.ErrInvalid, "seconds")
	wantError(t, db.Exec(ctx, `EXPIRE FROM t USING TTL ? WHERE k = 1`, nil), mayfly.ErrInvalid, "PERSIST")
}

func TestExpiriesEndsWithItsContextOrItsStore(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	db := open(t, `ALTER TABLE sessions WITH expiry_log = '1h'`, `INSERT INTO sessions (id) VALUES ('a') USING TTL 1`, `ADVANCE CLOCK 1s`)
	check := func(ctx context.Context, end func(), want error) {
		var errs []error
		for _, err := range db.Expiries(ctx, 0) {
			errs = append(errs, err)
			end()
		}
		if len(errs) != 2 || errs[0] != nil {
			t.Fatalf("got %v, not an entry and then an error", errs)
		}
		wantError(t, errs[1], want, "")
	}
	check(ctx, cancel, context.Canceled)
	check(t.Context(), func() { db.Close() }, mayfly.ErrClosed)
}

func ExampleDB_Expiries() {
	ctx := context.Background()
	db := openExample(ctx)
	defer db.Close()
	check(db.Exec(ctx, `ALTER TABLE sessions WITH expiry_log = '30d'`))
	check(db.Exec(ctx, `INSERT INTO sessions (id, email) VALUES (?, ?) USING TTL ?`, "abc123", "a@x.com", 1500*time.Millisecond))
	check(db.Exec(ctx, `ADVANCE CLOCK 2s`))

	for expiry, err := range db.Expiries(ctx, 0) {
		check(err)
		fmt.Println(expiry.Sequence, expiry.Table, expiry.Cause, expiry.Key, expiry.Columns)
		break // the loop would wait for the next
	}
	// Output: 1 sessions ttl {"id": "abc123"} [email]
}
