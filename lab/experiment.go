// Package lab runs the real storage engine through weeks of a workload in
// seconds, on a test clock, and counts what each compaction strategy and table
// option costs. It is what the command mayfly lab does; docs/lab.md is its manual.
//
// [Load] gives a [Workload], an [Experiment] says what to compare, and its
// [Results] can be written as a table, JSON, CSV or an HTML report. A strategy
// given to [compaction.Register] takes part like any other.
package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/mayfly-db/mayfly/internal/lab/workload"
)

// Workload is a schema, and the statements that arrive over time.
type Workload = workload.Workload

// Builtin returns the names of the built-in workloads.
func Builtin() []string { return workload.Names() }

// Load returns the built-in workload of that name, or else the one in that file.
func Load(name string) (*Workload, error) { return workload.Load(name) }

// Parse reads a workload from the text of a file. Errors name the file and the line.
func Parse(file, text string) (*Workload, error) { return workload.Parse(file, text) }

// Experiment is a workload, to be run once for each strategy and each
// combination of options. Only Workload is needed.
type Experiment struct {
	Workload *Workload

	// Strategies are classes, such as LeveledCompactionStrategy or just leveled.
	// None, or "all", stands for every registered one.
	Strategies []string

	Vary []Sweep

	// Days and Scale, if set, replace the workload's.
	Days  float64
	Scale int

	// Seed chooses the arrivals, keys and values. One seed gives the same counts
	// on every run.
	Seed uint64

	// Progress, if set, is told the share of the work that is done, now and then
	// and by several goroutines.
	Progress func(done float64)
}

// Sweep is the values to try for a table option, such as gc_grace_seconds, or for
// an entry of one, such as compaction.min_threshold.
type Sweep struct {
	Option string
	Values []string
}

// What one run may come to, after scaling.
const (
	maxStatements = 100_000_000
	maxSteps      = 10_000_000
)

// Run runs the experiment, on as many cores as there are. It fails if runs that
// differ only in strategy do not give the same answers.
func (e Experiment) Run(ctx context.Context) (*Results, error) {
	if err := e.complete(); err != nil {
		return nil, err
	}
	runs, err := e.plan()
	if err != nil {
		return nil, err
	}
	// A mistake in the last run's options shows before the first has started.
	for _, run := range runs {
		if err := e.rehearse(ctx, run); err != nil {
			return nil, err
		}
	}
	var sampled atomic.Int64
	progress := func() {
		if e.Progress != nil {
			e.Progress(float64(sampled.Add(1)) / float64(len(runs)*min(samplesPerRun, e.steps())))
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, run := range runs {
		group.Go(func() error { return e.perform(ctx, run, progress) })
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	if err := checkAnswers(runs); err != nil {
		return nil, err
	}
	w := e.Workload
	return &Results{Workload: w.Name, Description: w.Description, Days: e.Days, Scale: e.Scale, Seed: e.Seed, Runs: runs, source: w.Source}, nil
}

// complete fills in the defaults, and checks the limits.
func (e *Experiment) complete() error {
	if e.Workload == nil {
		return errors.New("the experiment has no workload")
	}
	e.Days, e.Scale = cmp.Or(e.Days, e.Workload.Days), cmp.Or(e.Scale, e.Workload.Scale)
	switch {
	case math.IsNaN(e.Days) || e.Days < 0 || e.Days > workload.MaxDays:
		return fmt.Errorf("days must be above 0 and at most %d, not %v", workload.MaxDays, e.Days)
	case e.Scale < 1 || e.Scale > workload.MaxScale:
		return fmt.Errorf("scale must be from 1 to %d, not %d", workload.MaxScale, e.Scale)
	case e.Workload.Step < time.Millisecond || e.steps() < 1 || e.steps() > maxSteps:
		return fmt.Errorf("%v days must be from 1 to %d of the workload's steps of %v", e.Days, maxSteps, e.Workload.Step)
	case e.Workload.Statements(e.length())/float64(e.Scale) > maxStatements:
		return fmt.Errorf("a run would take over %d million statements: %s", maxStatements/1_000_000, shrinkHint)
	}
	return nil
}

const shrinkHint = "give fewer days, a larger scale or lower rates"

func (e *Experiment) length() time.Duration { return time.Duration(e.Days * float64(workload.Day)) }

func (e *Experiment) steps() int { return int(e.length() / e.Workload.Step) }

// checkAnswers compares each run with the first that has its options.
func checkAnswers(runs []*Run) error {
	first := map[string]*Run{}
	for _, run := range runs {
		other := cmp.Or(first[run.variant], run)
		first[run.variant] = other
		for i, sample := range run.Samples {
			if sample.Answers != other.Samples[i].Answers {
				return fmt.Errorf("%s and %s gave different answers by day %.2f. A write whose timestamp is older than a purged tombstone "+
					"can cause that: if the workload has such writes, raise gc_grace_seconds; if not, it is a bug in Mayfly", other.Name, run.Name, sample.Day)
			}
		}
	}
	return nil
}
