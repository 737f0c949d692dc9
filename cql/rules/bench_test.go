package rules_test

import (
	"flag"
	"strings"
	"testing"
	"time"

	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/cql/types"
	"github.com/mayfly-db/mayfly/internal/engine"
)

var tableRows = flag.Int("rows", 200_000, "the rows in the table of BenchmarkRuleChanges")

func (s *store) inserter() func(k int) {
	prepared, err := s.Prepare(s.Context(), &session.Request{CQL: "INSERT INTO ks.t (k, at, v) VALUES (?, ?, 'a value of modest length')"})
	s.must(err)
	req, res := &session.Request{Prepared: prepared, Values: make([]session.Value, 2)}, new(session.Result)
	return func(k int) {
		req.Values[0].Bytes = types.AppendInt32(req.Values[0].Bytes[:0], int32(k))
		req.Values[1].Bytes = types.AppendInt64(req.Values[1].Bytes[:0], epoch.Add(time.Duration(k%10)*time.Hour).UnixMilli())
		if err := s.Execute(s.Context(), req, res); err != nil {
			s.Fatal(err)
		}
	}
}

// BenchmarkRuleChanges times each statement on disk, while the rows are being
// marked, and the marking itself. Run it with -benchtime 1x.
func BenchmarkRuleChanges(b *testing.B) {
	s := open(b, engine.Options{Dir: b.TempDir(), PeriodicSync: true})
	insert := s.inserter()
	for k := range *tableRows {
		insert(k)
	}
	s.run("CALL settle()")
	timed := func(unit string, statement string) {
		start := time.Now()
		s.run("%s", statement)
		b.ReportMetric(float64(time.Since(start).Microseconds())/1000, unit+"-ms")
	}
	for b.Loop() {
		for _, statement := range []string{"CREATE EXPIRY r ON t (at) AFTER 1h", "ALTER EXPIRY r AFTER 2h", "PAUSE EXPIRY r", "RESUME EXPIRY r"} {
			timed(strings.ToLower(strings.Fields(statement)[0]), statement)
			time.Sleep(20 * time.Millisecond) // so that the next meets work in progress
		}
		timed("catch-up", "CALL settle()")
		timed("drop", "DROP EXPIRY r")
	}
}

func BenchmarkInsert(b *testing.B) {
	for _, name := range []string{"plain", "ruled"} {
		b.Run(name, func(b *testing.B) {
			s := open(b, engine.Options{Dir: b.TempDir(), PeriodicSync: true})
			if name == "ruled" {
				s.run("CREATE EXPIRY r ON t (at) AFTER 1h")
			}
			insert, k := s.inserter(), 0
			for b.ReportAllocs(); b.Loop(); k++ {
				insert(k)
			}
		})
	}
}
