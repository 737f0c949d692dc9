package rules_test

import (
	"flag"
	"fmt"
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

// BenchmarkRuleChanges times each statement on disk. CREATE starts the marking of
// the rows, throughout which the rule is changed at growing intervals; the slowest
// of each kind counts. Run it with -benchtime 1x.
func BenchmarkRuleChanges(b *testing.B) {
	s := open(b, engine.Options{Dir: b.TempDir(), PeriodicSync: true})
	insert := s.inserter()
	for k := range *tableRows {
		insert(k)
	}
	s.run("CALL settle()")
	slowest := map[string]time.Duration{}
	timed := func(statement string) {
		verb, start := strings.ToLower(strings.Fields(statement)[0]), time.Now()
		s.run("%s", statement)
		slowest[verb] = max(slowest[verb], time.Since(start))
	}
	for b.Loop() {
		start := time.Now()
		timed("CREATE EXPIRY r ON t (at) AFTER 1h")
		for tick, next := 1, 1; s.table().Policy().Hold != 0; tick++ {
			if time.Sleep(100 * time.Millisecond); tick == next {
				timed(fmt.Sprintf("ALTER EXPIRY r AFTER %dh", 1+tick))
				timed("PAUSE EXPIRY r")
				timed("RESUME EXPIRY r")
				next *= 2
			}
		}
		slowest["marking"] = time.Since(start)
		timed("DROP EXPIRY r")
	}
	for name, took := range slowest {
		b.ReportMetric(took.Seconds()*1000, name+"-ms")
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
