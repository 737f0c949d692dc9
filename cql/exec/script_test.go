package exec_test

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"

	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/session"
)

// TestScripts runs the scripts in testdata/scripts, each on a new store with a
// test clock. With -rewrite it records their output. The directives are:
//
//	cql [page=N]   run statements, and print their rows or errors
//	flush          flush every table
//	compact        compact every table
//	counts T       print a table's live cells, tombstones and files
//	restart        close the store and open it again
//
// Every query also runs prepared, and at small page sizes: the rows must agree.
func TestScripts(t *testing.T) {
	datadriven.Walk(t, "../../testdata/scripts", func(t *testing.T, path string) {
		s := newStore(t)
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
			switch d.Cmd {
			case "cql":
				return s.runScript(t, d)
			case "flush", "compact":
				s.mustRun("CALL " + d.Cmd + "()")
			case "counts":
				return s.counts(d.CmdArgs[0].Key)
			case "restart":
				s.restart()
			default:
				d.Fatalf(t, "unknown directive %s", d.Cmd)
			}
			return ""
		})
	})
}

func (s *store) runScript(t *testing.T, d *datadriven.TestData) string {
	var out strings.Builder
	pageSize := 0
	d.MaybeScanArgs(t, "page", &pageSize)
	for statements := cql.NewSplitter(strings.NewReader(d.Input)); ; {
		piece, err := statements.Next()
		if errors.Is(err, io.EOF) {
			return out.String()
		} else if err != nil {
			d.Fatalf(t, "%v", err)
		}
		answer, err := s.run(session.Request{CQL: piece.Text, PageSize: pageSize})
		if refusal := new(cqlerr.Error); errors.As(err, &refusal) {
			fmt.Fprintf(&out, "%v: %v\n", refusal.Code, refusal)
			continue
		} else if err != nil {
			d.Fatalf(t, "an error with no class: %v", err)
		}
		if strings.HasPrefix(piece.Text, "SELECT") {
			s.checkOtherWays(piece.Text, answer)
		}
		out.WriteString(answer)
	}
}

func (s *store) checkOtherWays(query, want string) {
	for _, req := range []session.Request{
		{CQL: query, PageSize: 1}, {CQL: query, PageSize: 2}, {CQL: query, PageSize: 3}, {Prepared: s.prepare(query)},
	} {
		if got, err := s.run(req); err != nil || got != want {
			s.t.Errorf("%s\nat page size %d gave %v\n%swant\n%s", query, req.PageSize, err, got, want)
		}
	}
}

func (s *store) counts(table string) string {
	return s.mustRun(fmt.Sprintf(`SELECT live_cells, tombstone_count, droppable_tombstones, sstable_count
		FROM system_mayfly.table_stats WHERE keyspace_name = '%s' AND table_name = '%s'`, s.keyspace, table))
}
