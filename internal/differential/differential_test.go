package differential_test

import (
	"context"
	"os"
	"os/signal"
	"strings"
	"testing"

	"github.com/mayfly-db/mayfly/cql/exec"
	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/internal/conformance"
	"github.com/mayfly-db/mayfly/internal/differential"
	"github.com/mayfly-db/mayfly/internal/engine"
)

func openStore(t *testing.T) conformance.Target {
	store, err := exec.Open(engine.Options{InMemory: true, TestClock: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { store.Close() })
	return conformance.Mayfly(store)
}

func run(t *testing.T, options differential.Options) *differential.Report {
	// An interrupted run still drops its keyspaces, and reports what it has.
	ctx, stop := signal.NotifyContext(t.Context(), os.Interrupt)
	defer stop()
	report, err := differential.Run(ctx, options)
	if err != nil {
		t.Error(err)
	}
	return report
}

func requireAgreement(t *testing.T, report *differential.Report) {
	for _, d := range report.Disagreements {
		t.Errorf("\n%v", d)
	}
	if total := report.Total; total.Valid*100 < total.Sent*70 {
		t.Errorf("only %d of %d statements were valid", total.Valid, total.Sent)
	}
}

// tampered is a session that changes each request before it runs.
type tampered struct {
	session.Session
	change func(*session.Request)
}

func (s tampered) Execute(ctx context.Context, req *session.Request, res *session.Result) error {
	changed := *req
	s.change(&changed)
	return s.Session.Execute(ctx, &changed, res)
}

// One store never flushes and hardly pages; the other does as the history says.
func TestFlushesAndPagesChangeNoAnswer(t *testing.T) {
	reference := openStore(t)
	reference.Maintain = leaveAlone
	reference.Session = tampered{reference.Session, func(req *session.Request) {
		// Whether such a statement is accepted depends on the page size.
		if req.Prepared == nil && !strings.Contains(req.CQL, "ORDER BY") {
			req.PageSize = 0
		}
	}}
	report := run(t, differential.Options{
		Reference: reference, Subject: openStore(t), Seed: *seed, Statements: 10_000, Length: 1_000, Parallel: 2, Shrink: 1,
	})
	requireAgreement(t, report)
	if len(report.Deliberate) > 0 {
		t.Errorf("two Mayfly stores differ: %v", report.Deliberate)
	}
}

func TestAFaultIsFoundAndShrunkIntoAScript(t *testing.T) {
	faulty := openStore(t)
	faulty.Session = tampered{faulty.Session, func(req *session.Request) {
		req.CQL = strings.Replace(req.CQL, "SELECT * ", "SELECT JSON * ", 1)
	}}
	report := run(t, differential.Options{
		Reference: openStore(t), Subject: faulty, Seed: 1, Statements: 100, Length: 200, Parallel: 1, Shrink: 1,
	})
	if len(report.Disagreements) == 0 {
		t.Fatal("the fault went unnoticed")
	}
	text := report.Disagreements[0].String()
	if strings.Count(text, "CREATE TABLE") != 1 || strings.Contains(text, "INSERT") || strings.Contains(text, "UPDATE") {
		t.Errorf("not shrunk to a table and a read:\n%s", text)
	}
	script, err := conformance.Parse("shrunk", text)
	if err != nil {
		t.Fatal(err)
	}
	if err := script.Record(t.Context(), openStore(t)); err != nil {
		t.Fatal(err)
	}
	if differences, err := script.Replay(t.Context(), faulty); len(differences) != 1 || err != nil {
		t.Errorf("the script finds %v, %v:\n%s", differences, err, text)
	}
}
