package mayfly_test

import (
	"log/slog"
	"slices"
	"strings"
	"testing"

	"github.com/mayfly-db/mayfly"
)

// Cassandra fails this read at 100,000 tombstones. The table has default options.
func TestReadOverAMillionTombstones(t *testing.T) {
	if testing.Short() {
		t.Skip("writes a million rows")
	}
	const batches, batchSize = 1000, 1000
	ctx, dir := t.Context(), t.TempDir()
	options := &mayfly.Options{TestClock: true, Keyspace: "app", Logger: slog.New(slog.DiscardHandler)}
	db, err := mayfly.Open(dir, options)
	must(t, err)
	defer func() { db.Close() }()
	must(t, db.Exec(ctx, `CREATE KEYSPACE app WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}`))
	must(t, db.Exec(ctx, `CREATE TABLE user_logs (user_id text, at timeuuid, entry text, PRIMARY KEY (user_id, at))`))

	const insert = `INSERT INTO user_logs (user_id, at, entry) VALUES ('u123', now(), `
	dying := prepare(t, db, `BEGIN UNLOGGED BATCH `+strings.Repeat(insert+`'dead') USING TTL 60;`, batchSize)+` APPLY BATCH`)
	var want []string
	for batch := range batches {
		if must(t, dying.Exec(ctx)); batch%100 == 50 {
			want = append(want, strings.Repeat("x", batch))
			must(t, db.Exec(ctx, insert+`?)`, want[len(want)-1]))
		}
	}
	must(t, db.Exec(ctx, `ADVANCE CLOCK 1m`))
	wantRow(t, db.QueryRow(ctx, `SELECT tombstone_count FROM system_mayfly.table_stats
		WHERE keyspace_name = 'app' AND table_name = 'user_logs'`), int64(batches*batchSize))

	for range 2 {
		rows, err := db.Query(ctx, `SELECT * FROM user_logs WHERE user_id = 'u123'`)
		must(t, err)
		var got []string
		for rows.Next() {
			var user, entry string
			var at any
			must(t, rows.Scan(&user, &at, &entry))
			got = append(got, entry)
		}
		if must(t, rows.Err()); !slices.Equal(got, want) {
			t.Errorf("got %d rows, not the %d live ones in order", len(got), len(want))
		}
		must(t, db.Close())
		db, err = mayfly.Open(dir, options)
		must(t, err)
	}
}
