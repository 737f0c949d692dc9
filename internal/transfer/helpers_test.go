package transfer_test

import (
	"bytes"
	"errors"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/cql/exec"
	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/internal/engine"
	"github.com/mayfly-db/mayfly/internal/transfer"
	"github.com/mayfly-db/mayfly/internal/transfer/dump"
	"github.com/mayfly-db/mayfly/internal/transfer/migrate"
)

// end is a store or a cluster, and the keyspace that a test uses there.
type end struct {
	transfer.Endpoint
	t        *testing.T
	keyspace string
}

var frozen = engine.Options{TestClock: true, TestClockStart: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)}

func newStore(t *testing.T, options engine.Options) end {
	options.InMemory = true
	store, err := exec.Open(options)
	must(t, err)
	t.Cleanup(func() { must(t, store.Close()) })
	return end{transfer.Endpoint{Session: store}, t, "app"}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if err == nil || !strings.Contains(err.Error(), phrase) {
			t.Errorf("got the error %v, want one with %q", err, phrase)
		}
	}
}

func wantEqual(t *testing.T, got, want string) {
	t.Helper()
	gotLines, wantLines := strings.Split(got+"\n(end)", "\n"), strings.Split(want+"\n(end)", "\n")
	for i := range min(len(gotLines), len(wantLines)) {
		if gotLines[i] != wantLines[i] {
			t.Errorf("line %d is\n%.1000s\nand not\n%.1000s", i+1, gotLines[i], wantLines[i])
			return
		}
	}
}

// run runs a script, and returns a line for each row of its answers.
func (e end) run(script string) string {
	e.t.Helper()
	var out []string
	for splitter := cql.NewSplitter(strings.NewReader(script + ";")); ; {
		piece, err := splitter.Next()
		if errors.Is(err, io.EOF) {
			return strings.Join(out, "\n")
		}
		must(e.t, err)
		err = session.EachPage(e.t.Context(), e, session.Request{CQL: piece.Text, Keyspace: e.keyspace}, func(page *session.Result) error {
			for i := range page.Len() {
				var values []string
				for j, value := range page.Row(i) {
					values = append(values, page.Columns[j].Type.CQL(value))
				}
				out = append(out, strings.Join(values, " "))
			}
			return nil
		})
		if err != nil {
			e.t.Fatalf("%.200s: %v", piece.Text, err)
		}
	}
}

// outside returns e in no keyspace, for when its own does not exist.
func (e end) outside() end {
	e.keyspace = ""
	return e
}

func (e end) create(script string) end {
	e.t.Helper()
	e.outside().run("CREATE KEYSPACE " + e.keyspace + " WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}")
	e.run(script)
	return e
}

func (e end) createApp() end {
	e.t.Helper()
	return e.create(readFile(e.t, "testdata/app.cql"))
}

// readApp reads through CQL, and so shares no code with a transfer.
const readApp = `SELECT * FROM scalars; SELECT * FROM "Wide"; SELECT * FROM members; SELECT * FROM counts;
	SELECT p, c FROM "Wide" WHERE v = 'x';
	SELECT doubleAsBlob("do"), floatAsBlob(f), booleanAsBlob(bo), varintAsBlob(v), inetAsBlob(i), writetime("do") FROM scalars;
	SELECT writetime(s), writetime(l), writetime(m), writetime(st), maxwritetime(home), writetime(fp) FROM "Wide"`

func readFile(t *testing.T, name string) string {
	text, err := os.ReadFile(name)
	must(t, err)
	return string(text)
}

func (e end) dump() string {
	e.t.Helper()
	var out bytes.Buffer
	must(e.t, dump.Write(e.t.Context(), e.Endpoint, transfer.Selection{Keyspaces: []string{e.keyspace}}, &out))
	return out.String()
}

func (e end) load(text string) error {
	_, err := dump.Load(e.t.Context(), e.Endpoint, strings.NewReader(text), false)
	return err
}

func (e end) prepare(to end, options migrate.Options) (*migrate.Migration, error) {
	options.Keyspaces = []string{e.keyspace}
	return migrate.Prepare(e.t.Context(), e.Endpoint, to.Endpoint, options)
}

// migrate copies and verifies, and returns the number of rows copied.
func (e end) migrate(to end, options migrate.Options) int64 {
	e.t.Helper()
	m, err := e.prepare(to, options)
	must(e.t, err)
	rows, err := m.Copy(e.t.Context())
	must(e.t, err)
	_, err = m.Verify(e.t.Context())
	must(e.t, err)
	return rows
}
