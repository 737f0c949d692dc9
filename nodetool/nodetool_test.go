package nodetool

import (
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/datadriven"

	"github.com/mayfly-db/mayfly/cql/admin"
	"github.com/mayfly-db/mayfly/cql/exec"
	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/internal/client"
	"github.com/mayfly-db/mayfly/internal/engine"
	"github.com/mayfly-db/mayfly/internal/server"
)

// varying matches the figures that depend on timing or on the file format.
var varying = regexp.MustCompile(`(?m)^(\s*(?:SSTables|.*[lL]atency.*|Space used.*|.* size|.* Ratio|Bloom.*|Bytes .*|SSTable bytes.*): ).*$`)

func openStore(t *testing.T) *exec.Executor {
	s, err := exec.Open(engine.Options{InMemory: true, Foreground: true, TestClockStart: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return s
}

// openRemote returns a session with a new store's server.
func openRemote(t *testing.T) session.Session {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	node := server.New(openStore(t), server.LimitsFor(engine.DefaultMemoryLimit), slog.Default())
	node.Serve(listener, nil)
	t.Cleanup(func() { node.Shutdown(t.Context()) })
	s, err := client.Open(t.Context(), client.Options{Dial: client.Dialer("tcp", listener.Addr().String(), nil)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return s
}

func execute(t *testing.T, s session.Session, format string, args ...any) {
	t.Helper()
	statement := fmt.Sprintf(format, args...)
	if err := s.Execute(t.Context(), &session.Request{CQL: statement}, new(session.Result)); err != nil {
		t.Fatalf("%.200s: %v", statement, err)
	}
}

func run(t *testing.T, s session.Session, args ...string) string {
	var out strings.Builder
	if err := Run(t.Context(), s, &out, io.Discard, args...); err != nil {
		out.WriteString("error: " + err.Error())
	}
	return out.String()
}

// Every script gives the same output in the process and through a server.
func TestCommands(t *testing.T) {
	datadriven.Walk(t, "testdata", func(t *testing.T, path string) {
		t.Run("local", func(t *testing.T) { runScript(t, openStore(t), path) })
		t.Run("remote", func(t *testing.T) { runScript(t, openRemote(t), path) })
	})
}

// A cql case runs each line of its input; a nodetool case, its arguments. In a
// session case, each line is a command, which may end in | and a pattern to keep
// only the matching parts of its output. In a dry-run case, it is a statement to try.
func runScript(t *testing.T, s session.Session, path string) {
	datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) (output string) {
		for line := range strings.Lines(d.Input) {
			switch line = strings.TrimSpace(line); d.Cmd {
			case "session":
				output += transcript(t, s, line)
			case "dry-run":
				output += strings.TrimSpace(run(t, s, "expiry", "app", "--dry-run", line)) + "\n"
			default:
				execute(t, s, "%s", line)
			}
		}
		if d.Cmd == "nodetool" {
			var args []string
			for _, arg := range d.CmdArgs {
				args = append(args, arg.String())
			}
			output = run(t, s, args...)
		}
		return varying.ReplaceAllString(output, "${1}N")
	})
}

func transcript(t *testing.T, s session.Session, line string) string {
	command, pattern, filtered := strings.Cut(line, " | ")
	output := run(t, s, strings.Fields(command)...)
	if filtered {
		output = strings.Join(regexp.MustCompile(pattern).FindAllString(output, -1), "\n")
	}
	return strings.TrimSpace("$ "+command+"\n"+output) + "\n"
}

func TestEveryCommandHasAnExampleAndJSON(t *testing.T) {
	for _, cmd := range NewCommand(nil).Commands() {
		if !cmd.Hidden && (!strings.Contains(cmd.Example, "nodetool ") || cmd.Flags().Lookup("format").Value.Set("json") != nil) {
			t.Errorf("%s lacks an example or -F json", cmd.Name())
		}
	}
}

func TestDumpOfAHugeRowComesInPieces(t *testing.T) {
	s := openRemote(t)
	execute(t, s, "CREATE KEYSPACE ks WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}")
	execute(t, s, "CREATE TABLE ks.t (k int PRIMARY KEY, m map<int, text>)")
	const elements, size = 300, 10000
	for i := range elements {
		execute(t, s, "UPDATE ks.t SET m[%d] = '%s' WHERE k = 1", i, strings.Repeat("x", size))
	}
	run(t, s, "compact")
	var out writes
	if err := Run(t.Context(), s, &out, io.Discard, "sstabledump", "ks.t"); err != nil {
		t.Fatal(err)
	}
	var dump []struct {
		Rows []struct{ Cells []struct{ Value string } }
	}
	if err := json.Unmarshal(out.all, &dump); err != nil {
		t.Fatal(err)
	}
	if got := len(dump[0].Rows[0].Cells); got != elements || out.largest > elements*size/4 {
		t.Errorf("got %d cells in pieces of up to %d bytes; want %d in small pieces", got, out.largest, elements)
	}
}

type writes struct {
	all     []byte
	largest int
}

func (w *writes) Write(p []byte) (int, error) {
	w.all, w.largest = append(w.all, p...), max(w.largest, len(p))
	return len(p), nil
}

func TestEstimatesAndHumanSizes(t *testing.T) {
	var table admin.TableStats
	table.Estimated, table.LiveCells, table.Purged, table.LiveBytes = true, 7, 2, 300<<20
	var out strings.Builder
	(&statsReport{tables: []admin.TableStats{table}, human: true}).describe(&out)
	for _, line := range []string{"Live cells: 7 (estimate)", "Tombstones purged: 2", "Space used (live): 300 MiB"} {
		if !strings.Contains(out.String(), "\t\t"+line+"\n") {
			t.Errorf("missing %q in:\n%s", line, &out)
		}
	}
}
