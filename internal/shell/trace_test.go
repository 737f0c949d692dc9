package shell

import (
	"slices"
	"strings"
	"testing"

	"github.com/mayfly-db/mayfly/internal/client"
	"github.com/mayfly-db/mayfly/mayflytest"
)

func TestTracingThroughAServer(t *testing.T) {
	s, err := client.Open(t.Context(), client.Options{Dial: client.Dialer("tcp", mayflytest.Start(t).Addr, nil)})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	const script = `
		CREATE KEYSPACE ks WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1};
		CREATE TABLE ks.t (k int PRIMARY KEY, v int);
		INSERT INTO ks.t (k, v) VALUES (1, null);
		NODETOOL flush
		TRACING ON
		SELECT * FROM ks.t WHERE k = 1;
		TRACING OFF
		SELECT * FROM ks.t;`
	var out, messages strings.Builder
	if err := New(s, JSON, &out, &messages).RunScript(t.Context(), "script", strings.NewReader(script)); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"Tracing session", "Execute CQL3 query", "Touched 000001.sst", "Read 1 live rows and 1 tombstone cells"} {
		if strings.Count(messages.String(), want) != 1 || strings.Contains(out.String(), want) {
			t.Errorf("want %q once, and not among the JSON; got:\n%s%s", want, &out, &messages)
		}
	}
}

func TestSplitWords(t *testing.T) {
	got := splitWords(`NODETOOL explain /* why */ ks.t 'it''s a//b' a/b '' --limit 5// the rest`)
	if want := []string{"NODETOOL", "explain", "ks.t", "it's a//b", "a/b", "", "--limit", "5"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
