package shell

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"
)

var colorCode = regexp.MustCompile("\x1b\\[[0-9;]*m")

func TestCommands(t *testing.T) {
	s := openStore(t)
	runScript(t, s, Table, setup)
	datadriven.RunTest(t, "testdata/commands", func(t *testing.T, d *datadriven.TestData) string {
		return runScript(t, s, Format(d.Cmd), d.Input)
	})
}

func TestSourceAndCapture(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Chdir(os.Getenv("HOME"))
	for name, text := range map[string]string{
		"setup.cql": setup + "INSERT INTO t (k) VALUES (1)", "bad.cql": "\nUSE nowhere;", "loop.cql": "SOURCE 'loop.cql'", "it's": "old\n",
	} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	s := openStore(t)
	got := runScript(t, s, JSON, "SOURCE '~/setup.cql';\nCAPTURE 'it''s'\nSELECT k FROM t;\nCAPTURE OFF\nSELECT v FROM t;\nSOURCE 'bad.cql'")
	if want := "{\"v\": null}\n! Now capturing query output to 'it's'.\n! script:6: bad.cql:2: InvalidRequest: Keyspace"; !strings.HasPrefix(got, want) {
		t.Errorf("got %q, want it to start with %q", got, want)
	}
	if captured, err := os.ReadFile("it's"); string(captured) != "old\n{\"k\": 1}\n" {
		t.Errorf("captured %q, %v", captured, err)
	}
	if got := runScript(t, s, Table, "SOURCE 'loop.cql'"); !strings.Contains(got, "nested more than 16 deep") {
		t.Errorf("a script that runs itself gave %q", got)
	}
}

func TestColorChangesNoLayout(t *testing.T) {
	const script = setup + "INSERT INTO t (k, v) VALUES (1, '世界') USING TTL 5; INSERT INTO t (k) VALUES (20);\n" +
		"EXPIRY ON; SELECT * FROM t; EXPAND ON; SELECT * FROM t;"
	var out strings.Builder
	sh := New(openStore(t), Table, &out, &out)
	sh.Color = true
	if err := sh.RunScript(t.Context(), "script", strings.NewReader(script)); err != nil {
		t.Fatal(err)
	}
	if plain := runScript(t, openStore(t), Table, script); out.String() == plain || colorCode.ReplaceAllString(out.String(), "") != plain {
		t.Errorf("got\n%s\nwant, in colour,\n%s", out.String(), plain)
	}
}

func TestPasswordsStayOutOfEchoAndHistory(t *testing.T) {
	for _, typed := range []string{"LOGIN ann 'hunter2'", "USE ks; login ann hunter2"} {
		history, _ := openHistory("", true)
		if _, err := history.Write(typed); err != nil || history.Len() != 0 {
			t.Errorf("%q is in the history: %v", typed, err)
		}
		if got := runScript(t, openStore(t), Table, setup+"ECHO ON\n"+typed); strings.Contains(got, "hunter2") {
			t.Errorf("got %q", got)
		}
	}
}
