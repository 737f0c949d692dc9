package lab

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/mayfly-db/mayfly/cql/exec"
	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/cql/types"
	"github.com/mayfly-db/mayfly/internal/engine"
	"github.com/mayfly-db/mayfly/internal/lab/workload"
)

const (
	// samplesPerRun is prime, so that samples do not keep in step with a
	// workload's days or a strategy's windows.
	samplesPerRun = 97

	// The files' metadata is cheap to look at, so that is done more often.
	glancesPerRun = 997

	// maxStored bounds the files of one run, which are in memory.
	maxStored = 1 << 30
)

// trial is a run in progress.
type trial struct {
	*recorder
	executor *exec.Executor
	store    *engine.Store
	player   *workload.Player
	answers  answers
}

// open starts a store that has the workload's schema, under run's options.
func (e *Experiment) open(ctx context.Context, run *Run) (t *trial, err error) {
	t = &trial{recorder: newRecorder(run), answers: newAnswers()}
	options := engine.Options{
		InMemory: true, TestClockStart: workload.Start, Foreground: true, Observer: t.recorder,
		Logger: slog.New(slog.DiscardHandler),
	}
	if err := options.Shrink(e.Scale); err != nil {
		return nil, err
	}
	if t.executor, err = exec.Open(options); err != nil {
		return nil, err
	}
	t.store = t.executor.Store()
	if t.player, err = workload.NewPlayer(ctx, e.Workload, t.executor, e.Scale, e.Seed); err == nil {
		err = t.alterTables(ctx, e.Scale)
	}
	if err != nil {
		return nil, errors.Join(err, t.executor.Close())
	}
	return t, nil
}

func (t *trial) alterTables(ctx context.Context, scale int) error {
	specs := t.store.Catalog().Tables
	for _, table := range t.player.Tables {
		i := slices.IndexFunc(specs, func(spec engine.TableSpec) bool { return spec.Name == table.Keyspace+"."+table.Name })
		with, err := t.run.tableOptions(specs[i].Compaction, scale)
		if err == nil {
			alter := "ALTER TABLE " + types.QuoteName(table.Keyspace) + "." + types.QuoteName(table.Name) + with
			err = t.executor.Execute(ctx, &session.Request{CQL: alter}, new(session.Result))
		}
		if err != nil {
			return fmt.Errorf("%s: %w", t.run.Name, err)
		}
	}
	return nil
}

// rehearse checks all that can be checked without running.
func (e *Experiment) rehearse(ctx context.Context, run *Run) error {
	t, err := e.open(ctx, run)
	if err != nil {
		return err
	}
	return t.executor.Close()
}

// perform fills in run, and calls sampled after each sample.
func (e *Experiment) perform(ctx context.Context, run *Run, sampled func()) (err error) {
	t, err := e.open(ctx, run)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, t.executor.Close()) }()
	steps := e.steps()
	for step := 1; step <= steps; step++ {
		due := func(times int) bool { return step*times/steps > (step-1)*times/steps }
		if err := t.step(ctx, e.Workload.Step, time.Duration(step)*e.Workload.Step); err != nil {
			return err
		}
		if due(glancesPerRun) {
			if err := t.inspect(ctx, t.glance); err != nil {
				return err
			}
		}
		if due(samplesPerRun) {
			if err := t.sample(ctx); err != nil {
				return err
			}
			sampled()
		}
	}
	run.Statements = t.player.Sent
	if err := t.inspect(ctx, t.countWaiting); err != nil {
		return err
	}
	return t.finish(t.store.Now())
}

// step moves the clock, sends the statements that fell due, and only then lets the
// engine work: otherwise every step would look like a pause in the writes.
func (t *trial) step(ctx context.Context, length, elapsed time.Duration) error {
	if err := t.store.MoveClock(length); err != nil {
		return err
	}
	if err := t.player.Play(ctx, elapsed, t.addAnswer); err != nil {
		return err
	}
	if err := t.store.Settle(ctx); err != nil {
		return fmt.Errorf("%s: %w", t.run.Name, err)
	}
	t.run.MostFiles = max(t.run.MostFiles, len(t.present))
	return nil
}

func (t *trial) addAnswer(page *session.Result) error {
	if t.answers.addPage(page); t.diskBytes > maxStored {
		return fmt.Errorf("the tables have grown past %s, and a run keeps them in memory: %s", humanize.IBytes(maxStored), shrinkHint)
	}
	return nil
}

// inspect shows visit each table.
func (t *trial) inspect(ctx context.Context, visit func(context.Context, engine.Inspection) error) error {
	for _, spec := range t.store.Catalog().Tables {
		if err := t.store.Table(spec.ID).Inspect(ctx, visit); err != nil {
			return err
		}
	}
	return nil
}

func (t *trial) sample(ctx context.Context) error {
	s := Sample{Day: dayOf(t.store.Now()), Totals: t.run.Totals}
	err := t.inspect(ctx, func(ctx context.Context, table engine.Inspection) error { return s.add(ctx, table, t.answers) })
	s.Answers = t.answers.String()
	t.run.Samples = append(t.run.Samples, s)
	return err
}
