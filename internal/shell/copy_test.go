package shell

import (
	"bufio"
	"strings"
	"testing"
)

func TestCopyFromStdin(t *testing.T) {
	const command, export = `copy t(k,v) from stdin with delimiter=';'; -- a comment` + "\n", "COPY ks.t TO STDOUT WITH HEADER = true"
	for name, c := range map[string]struct{ script, stdin string }{
		"beside the script": {command + export, "1;it's\n"},
		"in the script":     {command + "1;it's\r\n\\.\r\n" + export, "2;unread\n"},
		"twice":             {command + command + export, "1;old\n\\.\n1;it's\n"},
	} {
		var out, messages strings.Builder
		sh := New(openStore(t), Table, &out, &messages)
		sh.Stdin = bufio.NewReader(strings.NewReader(c.stdin))
		err := sh.RunScript(t.Context(), "script", strings.NewReader(setup+c.script))
		if want := "k,v\r\n1,it's\r\n"; err != nil || out.String() != want || !strings.Contains(messages.String(), "1 row imported") {
			t.Errorf("%s: got %q, %q and %v, want %q", name, &out, &messages, err, want)
		}
	}
}

func TestRowsInAPipedScript(t *testing.T) {
	got := runScript(t, openStore(t), JSON, setup+`COPY t FROM STDIN WITH MAXROWS = 2; SELECT v FROM t;
1,"a
\.
b"
2,c
3,DROP TABLE t;
\.
USE nowhere;`)
	if !strings.HasPrefix(got, `{"v": "a\n\\.\nb"}`+"\n") || !strings.Contains(got, "! script:11: InvalidRequest: Keyspace") {
		t.Errorf("got %q", got)
	}
}

func TestEntryWaitsForTheEndOfItsRows(t *testing.T) {
	for typed, want := range map[string]bool{
		"COPY t FROM STDIN": false, "USE ks; copy t from stdin;\n1,it's": false, "COPY t FROM STDIN\n1,it's\n\\.": true,
		"COPY t FROM 'stdin'": true, "DESC TABLES": true, "SELECT stdin FROM t": false,
	} {
		if got, _ := isComplete(typed); got != want {
			t.Errorf("%q: got %v", typed, got)
		}
	}
}
