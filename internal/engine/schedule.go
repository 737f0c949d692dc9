package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/compaction"
)

// crowdedRuns is the number of runs past which reads suffer so much that
// compaction goes ahead whatever the window and the throttle say.
const crowdedRuns = 96

func areCrowded(files []*file) bool {
	return len(files) > crowdedRuns && len(compaction.Runs(describe(files))) > crowdedRuns
}

// settle does the work that is due, as if every instant since had been looked at.
func (s *Store) settle(ctx context.Context, since cell.Instant) error {
	inWindow := s.Settings().Window.meets(since, s.planningTime())
	if err := errors.Join(s.doDuties(ctx), s.sweepAllDue(ctx), s.flushDue(ctx, inWindow)); err != nil {
		return err
	}
	return s.compactAllDue(ctx, inWindow, true)
}

func (s *Store) inWindow() bool {
	now := s.planningTime()
	return s.Settings().Window.meets(now, now)
}

// compactAllDue gives each table one compaction in turn, until none has work. A
// table that fails does not hold up the others, and nor, unless wait, does one
// that is busy.
func (s *Store) compactAllDue(ctx context.Context, inWindow, wait bool) (failure error) {
	failed := map[*Table]bool{}
	for busy := true; busy && ctx.Err() == nil; inWindow = inWindow && (wait || s.inWindow()) {
		busy = false
		for _, t := range s.allTables() {
			if failed[t] || !t.AutoCompaction() || !wait && !t.compactMu.TryLock() {
				continue
			}
			if wait {
				t.compactMu.Lock()
			}
			worked, err := t.compactDue(ctx, inWindow)
			t.compactMu.Unlock()
			if busy = busy || worked; err != nil {
				failed[t], failure = true, errors.Join(failure, err)
			}
		}
	}
	return errors.Join(failure, ctx.Err())
}

// compactDue runs the table's most useful automatic compaction, and reports
// whether there was one.
func (t *Table) compactDue(ctx context.Context, inWindow bool) (worked bool, err error) {
	files := t.currentFiles()
	if err := damageIn(files); err != nil {
		return false, fmt.Errorf("table %s waits for nodetool scrub: %w", t.Name(), err)
	}
	crowded := t.crowded.Load()
	if len(files) == 0 || !inWindow && !crowded {
		return false, nil
	}
	j, err := t.pickGraveyard(ctx)
	if err == nil && len(j.inputs) == 0 {
		if j = t.pickOutdated(); len(j.inputs) == 0 {
			j, err = t.pick(ctx)
		}
	}
	if crowded {
		j.urgency = pressing
	}
	if err == nil && len(j.inputs) == 0 {
		err = t.measureShadows(ctx)
	} else if err == nil {
		_, _, err = t.compact(ctx, j)
	}
	if errors.Is(err, ErrDropped) || errors.Is(err, ErrStopped) {
		return false, nil
	}
	return err == nil && len(j.inputs) > 0, err
}

// pick asks the table's strategy for a job, which has no inputs if there is none.
func (t *Table) pick(ctx context.Context) (j job, err error) {
	var current snapshot
	if err := current.take(t); err != nil {
		return j, err
	}
	defer current.release()
	t.planMu.Lock()
	defer t.planMu.Unlock()
	config, files := t.config.Load(), current.version.files
	view := t.view(config, config.policy.Horizon(t.store.planningTime()))
	if view.Files, err = t.describeHidden(ctx, files); err != nil {
		return j, err
	}
	task := t.pickSuperseded(config.Rules, view.Files)
	if task == nil {
		task = config.strategy.Pick(view)
	}
	if task != nil {
		j.Task = *task
		j.inputs = slices.DeleteFunc(slices.Clone(files), func(f *file) bool {
			return !slices.ContainsFunc(task.Files, func(picked *compaction.File) bool { return picked.Number == f.Number })
		})
	}
	return j, nil
}

// view returns the table, without its files, as a strategy sees it.
func (t *Table) view(config *tableConfig, now cell.Instant) *compaction.Table {
	return &compaction.Table{Policy: &config.policy, Now: now, FlushSize: t.store.options.MemtableLimit}
}

// describe returns copies of the files' metadata.
func describe(files []*file) []*compaction.File {
	described := make([]*compaction.File, len(files))
	for i, f := range files {
		described[i] = new(f.File)
		described[i].Stats = f.reader.Stats() // as the present rules leave them
	}
	return described
}
