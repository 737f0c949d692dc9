package main

import (
	"strings"
	"testing"
)

const fillApp = `CREATE KEYSPACE app WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1};
	CREATE TABLE app.t (k int PRIMARY KEY, l list<text>);
	INSERT INTO app.t (k, l) VALUES (1, ['a', 'b']) USING TTL 3600`

func TestDumpLoadAndMigrate(t *testing.T) {
	u := newUser(t)
	u.run("cqlsh", "--data", "a", "-e", fillApp)
	dump := u.run("dump", "--data", "a").stdout
	wantText(t, u.try(dump, "load", "--data", "b").stderr, "Loaded 1 row of 1 table.")
	truncated, _, _ := strings.Cut(dump, `{"end"`)
	if cut := u.try(truncated, "load", "--data", "b"); cut.status == 0 || !strings.Contains(cut.stderr, "<stdin>: line 5: the dump is truncated") {
		t.Errorf("a truncated dump: %+v", cut)
	}

	port, _ := u.serve("--data", "c")
	server := "127.0.0.1:" + port
	wantText(t, u.run("migrate", "--from", "b", "--to", server, "--verify").stderr, "Copied 1 row", "Verified 1 row")
	u.run("migrate", "--from", server, "--to", "d", "app")
	for _, place := range [][]string{{"--data", "b"}, {"--data", "c"}, {"--host", server}, {"--data", "d"}} {
		if got := u.run(append([]string{"dump"}, place...)...).stdout; got != dump {
			t.Errorf("%s holds\n%s\nand not\n%s", place, got, dump)
		}
	}
	u.run("cqlsh", "--data", "d", "-e", "DELETE FROM app.t WHERE k = 1")
	u.wantRefusal("the row (1) is missing from the target", "migrate", "--from", "a", "--to", "d", "--verify-only")
	u.wantRefusal("nowhere", "migrate", "--from", "nowhere", "--to", "d")
	u.wantRefusal("'ap' not found", "dump", "--data", "a", "ap")
}
