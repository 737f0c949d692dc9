package engine

import (
	"context"
	"sync"
	"time"
)

// tick is how often the passing of real time is looked at, a failed flush or
// compaction is retried, and a periodic commit log is synced.
const tick = time.Second

// background runs the goroutines that flush and compact.
type background struct {
	ctx                context.Context // ends when the store starts to close
	cancel             context.CancelFunc
	workers            sync.WaitGroup
	flusher, compactor chan struct{}
}

func (b *background) init() {
	b.ctx, b.cancel = context.WithCancel(context.Background())
	b.flusher, b.compactor = make(chan struct{}, 1), make(chan struct{}, 1)
}

func (b *background) stop() {
	b.cancel()
	b.workers.Wait()
}

// wake has the compactor look for work.
func (b *background) wake() { signal(b.compactor) }

func (b *background) wakeFlusher() { signal(b.flusher) }

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

func (s *Store) startBackground() {
	if s.options.PeriodicSync && !s.options.InMemory {
		s.startWorker("sync the commit log", nil, func(context.Context) error { return s.log.Sync() })
	}
	if !s.options.Foreground {
		s.startWorker("flush", s.background.flusher, s.flushDue)
		s.startWorker("compact", s.background.compactor, func(ctx context.Context) error { return s.compactAllDue(ctx, false) })
	}
}

// startWorker runs work now, at every tick, and whenever it is woken.
func (s *Store) startWorker(action string, woken chan struct{}, work func(context.Context) error) {
	b := &s.background
	b.workers.Go(func() {
		ticker := time.NewTicker(tick)
		defer ticker.Stop()
		for lastFailure := ""; b.ctx.Err() == nil; {
			wake := woken
			if err := work(b.ctx); err == nil {
				lastFailure = ""
			} else if wake = nil; b.ctx.Err() == nil && lastFailure == "" {
				lastFailure = err.Error()
				s.logger.Error("cannot "+action+"; retrying", "error", err)
			}
			select {
			case <-wake:
			case <-ticker.C:
			case <-b.ctx.Done():
			}
		}
	})
}

// compactAllDue compacts the tables in turn until none has work. A table that
// fails does not hold up the others, and nor, unless wait, does one that is busy.
func (s *Store) compactAllDue(ctx context.Context, wait bool) (failure error) {
	for tables := s.allTables(); len(tables) > 0 && ctx.Err() == nil; {
		busy := false
		for _, t := range tables {
			if wait {
				t.compactMu.Lock()
			} else if !t.compactMu.TryLock() {
				continue
			}
			worked, err := t.compactDue(ctx)
			t.compactMu.Unlock()
			if err != nil {
				failure = err
			}
			busy = busy || worked && err == nil
		}
		if tables = nil; busy && failure == nil {
			tables = s.allTables()
		}
	}
	if failure != nil {
		return failure
	}
	return ctx.Err()
}

// Settle returns when every flush and compaction that is due is done.
func (s *Store) Settle(ctx context.Context) error { return s.perform(ctx, s.settle) }

func (s *Store) settle(ctx context.Context) error {
	if err := s.flushDue(ctx); err != nil {
		return err
	}
	return s.compactAllDue(ctx, true)
}
