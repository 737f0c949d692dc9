// Package differential sends generated histories to two stores, and reports
// where their answers differ.
//
// [Run] compares them as a conformance replay does, counts the forms that it
// sent, and shrinks each disagreement into a conformance script. The
// differences that Mayfly has on purpose are listed in deliberate.go.
package differential

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/mayfly-db/mayfly/internal/conformance"
	"github.com/mayfly-db/mayfly/internal/differential/generate"
)

// Options describes a run.
type Options struct {
	// Reference gives the right answers, and Subject is checked against it.
	Reference, Subject conformance.Target

	// Seed is that of the first history; each next one adds 1.
	Seed uint64

	// Only, if it is set, has the seeds to run, in place of Seed and Statements.
	Only []uint64

	// Statements is the least to send, in histories of about Length steps, of
	// which Parallel run at once.
	Statements, Length, Parallel int

	// FlushPeriod is how often Cassandra flushes each table.
	FlushPeriod time.Duration

	// Shrink is how many disagreements to shrink.
	Shrink int
}

// Run runs histories until both stores have had enough statements.
func Run(ctx context.Context, options Options) (*Report, error) {
	report := newReport()
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(options.Parallel)
	var mutex sync.Mutex
	for seed, steps := range options.histories {
		if running.Err() != nil {
			break
		}
		group.Go(func() error {
			return options.compare(running, seed, steps, func(o outcome) {
				mutex.Lock()
				defer mutex.Unlock()
				report.add(o)
			})
		})
	}
	err := group.Wait()
	report.settle()
	for _, d := range report.Disagreements[:min(options.Shrink, len(report.Disagreements))] {
		if err == nil {
			err = options.shrink(ctx, d)
		}
	}
	return report, err
}

// histories yields each seed of the run, with its steps.
func (options *Options) histories(yield func(uint64, []generate.Step) bool) {
	for i, planned := 0, 0; i < len(options.Only) || options.Only == nil && planned < options.Statements; i++ {
		seed := options.Seed + uint64(i)
		if options.Only != nil {
			seed = options.Only[i]
		}
		steps := generate.History(seed, options.Length, options.FlushPeriod)
		for _, step := range steps {
			if step.Effect != generate.Maintains {
				planned++
			}
		}
		if !yield(seed, steps) {
			return
		}
	}
}

// outcome is what became of the last step of a history.
type outcome struct {
	seed               uint64
	history            []generate.Step
	reference, subject []string

	agreed     bool
	deliberate string // the reason why they differ, if it is listed
}

func (o outcome) step() generate.Step { return o.history[len(o.history)-1] }

func (o outcome) disagrees() bool { return !o.agreed && o.deliberate == "" }

// diverged reports whether the stores may now hold different data.
func (o outcome) diverged() bool {
	if o.deliberate == internalError && o.step().Effect == generate.Writes {
		// A write that fails in the replica may have been applied in part.
		return strings.Contains(o.reference[0], "Operation failed") && !strings.HasPrefix(o.step().Text, "DELETE")
	}
	unchanged := conformance.IsRefusal(o.subject) && (conformance.IsRefusal(o.reference) || isNotApplied(o.reference))
	return !o.agreed && o.step().Effect != generate.Reads && !unchanged
}

// isNotApplied reports whether a write's answer says that its condition was false.
func isNotApplied(answer []string) bool {
	return len(answer) > 1 && strings.HasPrefix(answer[1], "false")
}

// compare runs steps on both stores, in a keyspace that it then drops. It
// leaves out those on a table whose contents have come to differ.
func (options *Options) compare(ctx context.Context, seed uint64, steps []generate.Step, visit func(outcome)) (err error) {
	p, err := options.begin(ctx, seed)
	if err != nil {
		return err
	}
	defer p.end(ctx, &err)
	var spoiled []string
	for i, step := range steps {
		if slices.ContainsFunc(step.Tables, func(name string) bool { return slices.Contains(spoiled, name) }) {
			continue
		}
		o := outcome{seed: seed, history: steps[:i+1]}
		if err := p.run(ctx, &o); err != nil {
			return fmt.Errorf("seed %d: %s: %w", seed, step.Text, err)
		}
		if o.diverged() {
			spoiled = append(spoiled, step.Tables...)
		}
		visit(o)
	}
	return nil
}
