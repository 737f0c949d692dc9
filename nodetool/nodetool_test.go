package nodetool

import (
	"io"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/datadriven"

	"github.com/mayfly-db/mayfly/cql/admin"
	"github.com/mayfly-db/mayfly/cql/exec"
	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/internal/engine"
)

// varying matches the figures that depend on timing or on the file format.
var varying = regexp.MustCompile(`(?m)^(\s*(?:SSTables|.*[lL]atency.*|Space used.*|.* size|.* Ratio|Bloom.*): ).*$`)

// A cql case runs each line of its input; a nodetool case, its arguments.
func TestCommands(t *testing.T) {
	s, err := exec.Open(engine.Options{InMemory: true, TestClock: true, TestClockStart: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	datadriven.RunTest(t, "testdata/commands", func(t *testing.T, d *datadriven.TestData) string {
		for statement := range strings.Lines(d.Input) {
			if err := s.Execute(t.Context(), &session.Request{CQL: statement}, new(session.Result)); err != nil {
				t.Fatalf("%s: %v", statement, err)
			}
		}
		if d.Cmd == "cql" {
			return ""
		}
		var args []string
		for _, arg := range d.CmdArgs {
			args = append(args, arg.String())
		}
		var out strings.Builder
		if err := Run(t.Context(), s, &out, io.Discard, args...); err != nil {
			out.WriteString("error: " + err.Error())
		}
		return varying.ReplaceAllString(out.String(), "${1}N")
	})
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
