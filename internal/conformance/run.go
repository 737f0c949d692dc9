package conformance

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/mayfly-db/mayfly/cql/session"
)

// Target is a store to run scripts on.
type Target struct {
	Session session.Session

	// Wait lets time pass. Maintain runs nodetool's flush or compact.
	Wait     func(ctx context.Context, length time.Duration) error
	Maintain func(ctx context.Context, command, keyspace string) error

	// Login returns the session of a role, for the statements that name one.
	Login func(ctx context.Context, role, password string) (session.Session, error)

	// PageSize applies to statements that set none; 0 is no paging.
	PageSize int

	// FlushOften flushes after each write.
	FlushOften bool
}

// Difference is a step whose answer is not the expected one.
type Difference struct {
	Line      int
	CQL       string
	Want, Got []string
}

func (d Difference) String() string {
	lines := append([]string{d.CQL}, marked("want", d.Want)...)
	return fmt.Sprintf("%d: %s", d.Line, strings.Join(append(lines, marked("got ", d.Got)...), "\n"))
}

// Record runs the script on Cassandra, and keeps its answers.
func (s *Script) Record(ctx context.Context, target Target) error {
	return s.run(ctx, target, func(step *step, answer []string) error {
		step.cassandra = answer
		if !strings.Contains(strings.Join(answer, "\n"), step.phrase) {
			return fmt.Errorf("the answer %q lacks the phrase %q", answer, step.phrase)
		}
		return nil
	})
}

// Replay runs the script on Mayfly, and returns the steps that differ.
func (s *Script) Replay(ctx context.Context, target Target) ([]Difference, error) {
	var differences []Difference
	err := s.run(ctx, target, func(step *step, answer []string) error {
		if want := step.expected(); !matches(want, answer) {
			differences = append(differences, Difference{step.line, step.cql, want, answer})
		}
		return nil
	})
	return differences, err
}

// Runner runs steps one after another, in a keyspace of their own.
type Runner struct {
	Target
	home     string // the script's keyspace
	keyspace string // the one in use
}

// Begin creates a keyspace, and returns a runner that starts in it.
func (t Target) Begin(ctx context.Context, keyspace string) (*Runner, error) {
	create := session.Request{CQL: "CREATE KEYSPACE " + keyspace +
		" WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}"}
	if err := t.Session.Execute(ctx, &create, new(session.Result)); err != nil {
		return nil, err
	}
	return &Runner{Target: t, home: keyspace, keyspace: keyspace}, nil
}

// Answer runs one step, written as in a script, and returns its answer's lines.
func (r *Runner) Answer(ctx context.Context, text string) ([]string, error) {
	script, err := Parse("", text)
	if err != nil {
		return nil, err
	}
	if len(script.steps) != 1 {
		return nil, fmt.Errorf("%q is not one step", text)
	}
	return r.do(ctx, script.steps[0])
}

func (s *Script) run(ctx context.Context, target Target, answered func(*step, []string) error) error {
	r, err := target.Begin(ctx, s.Keyspace)
	if err != nil {
		return err
	}
	for _, step := range s.steps {
		answer, err := r.do(ctx, step)
		if err == nil {
			err = answered(step, answer)
		}
		if err != nil {
			return fmt.Errorf("line %d: %w", step.line, err)
		}
	}
	return nil
}

func (r *Runner) do(ctx context.Context, s *step) ([]string, error) {
	if s.action == "wait" {
		return nil, r.Wait(ctx, s.wait)
	}
	if s.action != "" {
		return nil, r.Maintain(ctx, s.action, r.home)
	}
	lines, err := r.execute(ctx, s)
	if err != nil {
		if lines, err = refusalLines(err); err != nil {
			return nil, err
		}
	}
	if len(lines) == 0 && r.FlushOften {
		err = r.Maintain(ctx, "flush", r.home)
	}
	return s.normalize(lines), err
}

func (r *Runner) execute(ctx context.Context, s *step) (lines []string, err error) {
	req := session.Request{CQL: s.cql, Keyspace: r.keyspace, PageSize: r.PageSize}
	if s.pageSize != nil {
		req.PageSize = *s.pageSize
	}
	runs := r.Session
	if s.as != nil {
		if runs, err = r.Login(ctx, s.as[0], s.as[1]); err != nil {
			return nil, err
		}
		defer runs.Close()
	}
	if s.prepare || s.bind != nil {
		if req.Prepared, err = runs.Prepare(ctx, &req); err != nil {
			return nil, err
		}
		if s.prepare {
			return preparedLines(req.Prepared), nil
		}
		if err := bind(&req, s.bind); err != nil {
			return nil, err
		}
	}
	var warnings []string
	err = session.EachPage(ctx, runs, req, func(page *session.Result) error {
		r.followKeyspace(page)
		if lines == nil {
			lines, warnings = headLines(page), warningLines(page.Warnings)
		}
		lines = append(lines, rowLines(page, s.hex)...)
		return nil
	})
	if s.warnings {
		lines = append(lines, warnings...)
	}
	return lines, err
}

func (r *Runner) followKeyspace(page *session.Result) {
	dropped := session.SchemaChange{Change: "DROPPED", Target: "KEYSPACE", Keyspace: r.keyspace}
	switch {
	case page.Keyspace != "":
		r.keyspace = page.Keyspace
	case page.SchemaChange != nil && *page.SchemaChange == dropped:
		r.keyspace = ""
	}
}
