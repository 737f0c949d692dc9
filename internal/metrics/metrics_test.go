package metrics_test

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/internal/engine"
	"github.com/mayfly-db/mayfly/internal/metrics"
	"github.com/mayfly-db/mayfly/internal/target"
)

func TestMetricsAndHealth(t *testing.T) {
	node, err := target.Own(t.Context(), engine.Options{InMemory: true, TestClock: true})
	if err != nil {
		t.Fatal(err)
	}
	for _, cql := range []string{
		"CREATE KEYSPACE ks WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}",
		"CREATE TABLE ks.t (k int PRIMARY KEY, a int, b int)",
		"UPDATE ks.t USING TTL 1 SET a = 1, b = 2 WHERE k = 1",
		"UPDATE ks.t SET a = 1 WHERE k = 2",
		"ADVANCE CLOCK 1s",
	} {
		if err := node.Execute(t.Context(), &session.Request{CQL: cql}, new(session.Result)); err != nil {
			t.Fatal(err)
		}
	}
	handler := metrics.Handler(node, slog.New(slog.DiscardHandler))
	want := func(path string, status int, line string) {
		t.Helper()
		got := httptest.NewRecorder()
		handler.ServeHTTP(got, httptest.NewRequest(http.MethodGet, path, nil))
		if got.Code != status || !strings.Contains(got.Body.String(), line+"\n") {
			t.Errorf("%s: want status %d and %q, got %d and:\n%s", path, status, line, got.Code, got.Body)
		}
	}
	want("/metrics", http.StatusOK, "mayfly_connections 0")
	want("/metrics", http.StatusOK, `mayfly_table_tombstones{keyspace="ks",kind="expired_cell",table="t"} 2`)
	want("/metrics", http.StatusOK, `mayfly_table_live_cells{keyspace="ks",table="t"} 1`)
	want("/healthz", http.StatusOK, "ok")
	if err := node.Close(); err != nil {
		t.Fatal(err)
	}
	want("/healthz", http.StatusServiceUnavailable, "unavailable")
}
