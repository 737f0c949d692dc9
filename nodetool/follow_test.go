package nodetool

import (
	"context"
	"io"
	"strings"
	"testing"

	"github.com/mayfly-db/mayfly/cql/session"
)

// lineWriter calls a function after each line that is written to it.
type lineWriter struct {
	text  strings.Builder
	after func(lines int)
}

func (w *lineWriter) Write(line []byte) (int, error) {
	w.text.Write(line)
	w.after(strings.Count(w.text.String(), "\n"))
	return len(line), nil
}

func TestFollow(t *testing.T) {
	for name, s := range map[string]session.Session{"local": openStore(t), "remote": openRemote(t)} {
		execute(t, s, "CREATE KEYSPACE ks WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}")
		expire := func(table, key string) {
			execute(t, s, "CREATE TABLE IF NOT EXISTS ks.%s (k text PRIMARY KEY, v int) WITH expiry_log = '1d'", table)
			execute(t, s, "INSERT INTO ks.%s (k, v) VALUES ('%s', 1) USING TTL 1", table, key)
			execute(t, s, "ADVANCE CLOCK 1s")
		}
		follow := func(lines int, meanwhile func(), args ...string) string {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			out := &lineWriter{after: func(n int) {
				switch n {
				case lines:
					cancel()
				case 1:
					meanwhile()
				}
			}}
			if err := Run(ctx, s, out, io.Discard, append([]string{"expiry", "--follow"}, args...)...); err != nil {
				t.Fatal(err)
			}
			return out.text.String()
		}
		expire("u", "first")
		got := follow(2, func() { expire("t", "\x1b[2J") }) + follow(1, nil, "--after", "1") + follow(1, nil, "-F", "json", "ks.t")
		second := `2  2030-01-01T00:00:02Z  ks.t  ttl  {"k": "\u001b[2J"}  [v]` + "\n"
		want := `1  2030-01-01T00:00:01Z  ks.u  ttl  {"k": "first"}  [v]` + "\n" + second + second +
			`{"cause":"ttl","columns":["v"],"expired_at":"2030-01-01T00:00:02Z","key":{"k":"\u001b[2J"},` +
			`"keyspace_name":"ks","sequence":2,"table_name":"t"}` + "\n"
		if got != want {
			t.Errorf("%s printed\n%swant\n%s", name, got, want)
		}
	}
}
