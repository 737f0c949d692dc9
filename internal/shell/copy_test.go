package shell

import (
	"strings"
	"testing"

	"github.com/mayfly-db/mayfly/cql/exec"
	"github.com/mayfly-db/mayfly/internal/engine"
)

func TestCopyInAScript(t *testing.T) {
	store, err := exec.Open(engine.Options{InMemory: true})
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	var out, messages strings.Builder
	sh := New(store, Table, &out, &messages)
	sh.Stdin = strings.NewReader("1;it's\n")
	err = sh.RunScript(t.Context(), "script", strings.NewReader(`
		CREATE KEYSPACE app WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1};
		USE app;
		CREATE TABLE t (k int PRIMARY KEY, "V v" text);
		copy t(k,"V v") from stdin with delimiter=';'; -- a comment
		COPY app.t TO STDOUT WITH HEADER = true`))
	if want := "k,V v\r\n1,it's\r\n"; err != nil || out.String() != want || !strings.Contains(messages.String(), "1 row imported") {
		t.Errorf("got %q, %q and %v, want %q", &out, &messages, err, want)
	}
}
