package shell

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"
	"golang.org/x/text/encoding/unicode"

	"github.com/mayfly-db/mayfly/cql/exec"
	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/internal/engine"
)

const setup = `CREATE KEYSPACE ks WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1};
USE ks;
CREATE TABLE t (k int PRIMARY KEY, v text);
`

func openStore(t *testing.T) session.Session {
	s, err := exec.Open(engine.Options{InMemory: true, TestClock: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return s
}

// runScript returns the output, and then the messages and the error, marked.
func runScript(t *testing.T, s session.Session, format Format, script string) string {
	var out, messages strings.Builder
	if err := New(s, format, &out, &messages).RunScript(t.Context(), "script", strings.NewReader(script)); err != nil {
		fmt.Fprintln(&messages, err)
	}
	for line := range strings.Lines(messages.String()) {
		out.WriteString("! " + line)
	}
	return out.String()
}

// Each case's command is the format, and its input the script.
func TestScripts(t *testing.T) {
	s := openStore(t)
	runScript(t, s, Table, setup)
	datadriven.RunTest(t, "testdata/scripts", func(t *testing.T, d *datadriven.TestData) string {
		return runScript(t, s, Format(d.Cmd), d.Input)
	})
}

func TestSavedFormsRunAlike(t *testing.T) {
	const clean = setup + "INSERT INTO t (k, v) -- a comment; with a semicolon\nVALUES (1, 'é;\n/* 世');\nNODETOOL flush ks /* a */ t -- b\nSELECT v FROM t"
	windows := strings.ReplaceAll(clean, "\n", "\r\n")
	little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
	big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(clean)
	for name, script := range map[string]string{
		"clean": clean, "CRLF": windows, "UTF-8 mark": "\ufeff" + clean, "UTF-16LE": little, "UTF-16BE": big,
		"CR":         strings.ReplaceAll("-- Ann's\n"+clean, "\n", "\r"),
		"upper case": strings.ReplaceAll(clean, "flush ks", "FLUSH KS"),
		"lower case": strings.Replace(strings.ToLower(clean), "simplestrategy", "SimpleStrategy", 1),
	} {
		if got, want := runScript(t, openStore(t), JSON, script), `{"v": "é;\n/* 世"}`+"\n"; got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestCRInAStringStays(t *testing.T) {
	s := openStore(t)
	runScript(t, s, JSON, setup)
	if got := runScript(t, s, JSON, "INSERT INTO ks.t (k, v) VALUES (1, 'a\rb'); SELECT v FROM ks.t"); got != `{"v": "a\rb"}`+"\n" {
		t.Errorf("got %q", got)
	}
}

func TestWhereACommandEnds(t *testing.T) {
	s := openStore(t)
	runScript(t, s, Table, setup)
	const after = "\nSELECT v FROM ks.t;\nUSE nowhere"
	for script, plain := range map[string]string{
		"USE system; DESCRIBE KEYSPACE\n  ks;":       "\nDESCRIBE KEYSPACE ks;",
		"DESC ks.t\n-- a remark\nWITH INTERNALS;":    "\n\nDESC ks.t WITH INTERNALS;",
		"USE ks; DESCRIBE\nTABLE t;":                 "\nDESC ks.t;",
		"USE ks; DESC KEYSPACE\nHISTORY":             "DESC ks;\nHISTORY",
		"DESC ks.t --old; DROP TABLE ks.t;":          "DESC ks.t;",
		"EXPAND ON // wide; DROP TABLE ks.t;":        "EXPAND ON",
		"NODETOOL flush ks -- all; DROP TABLE ks.t;": "NODETOOL flush ks",
	} {
		want := runScript(t, s, Table, plain+after)
		if got := runScript(t, s, Table, script+after); got != want || !strings.Contains(got, "(0 rows)") {
			t.Errorf("%q gave\n%s\nwant\n%s", script, got, want)
		}
	}
}

func TestResultOfManyPages(t *testing.T) {
	const rows = 2*pageSize + 1
	s, script := openStore(t), []byte(setup)
	for k := range rows {
		script = fmt.Appendf(script, "INSERT INTO t (k) VALUES (%d);\n", k)
	}
	table := runScript(t, s, Table, string(script)+"SELECT * FROM t")
	if strings.Count(table, "null") != rows || strings.Count(table, "-+-") != 1 || !strings.HasSuffix(table, fmt.Sprintf("\n(%d rows)\n", rows)) {
		t.Errorf("want one header, %d rows and their count; got:\n%s", rows, table)
	}
	seen := make(map[int]bool)
	for line := range strings.Lines(runScript(t, s, JSON, "SELECT * FROM ks.t")) {
		var row struct{ K int }
		if err := json.Unmarshal([]byte(line), &row); err != nil {
			t.Fatalf("%s: %v", line, err)
		}
		seen[row.K] = true
	}
	if len(seen) != rows {
		t.Errorf("JSON gave %d distinct rows, want %d", len(seen), rows)
	}
}

func TestDescribePrintsAScript(t *testing.T) {
	described := runScript(t, openStore(t), Table, setup+"DESCRIBE KEYSPACE ks")
	again := runScript(t, openStore(t), Table, described+"DESCRIBE KEYSPACE ks")
	if !strings.Contains(described, "CREATE TABLE ks.t (\n") || again != described {
		t.Errorf("running\n%s\ngave\n%s", described, again)
	}
}
