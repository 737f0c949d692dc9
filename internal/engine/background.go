package engine

import (
	"context"
	"sync"
	"time"
)

// tick is how often the passing of real time is looked at, failed work is
// retried, and a periodic commit log is synced.
const tick = time.Second

// background runs the goroutines that flush, compact and sweep.
type background struct {
	ctx                context.Context // ends when the store starts to close
	cancel             context.CancelFunc
	workers            sync.WaitGroup
	flusher, compactor chan struct{}
	duties             []func(context.Context) error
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
	everyTick := func() time.Duration { return tick }
	if s.options.PeriodicSync && !s.options.InMemory {
		s.startWorker("sync the commit log", everyTick, nil, func(context.Context) error { return s.log.Sync() })
	}
	if s.options.Foreground {
		return
	}
	s.startWorker("keep a purge_within deadline", s.sweepInterval, nil, s.sweepAllDue)
	s.startWorker("flush", everyTick, s.background.flusher, func(ctx context.Context) error {
		return s.flushDue(ctx, s.inWindow())
	})
	s.startWorker("compact", everyTick, s.background.compactor, func(ctx context.Context) error {
		return s.compactAllDue(ctx, s.inWindow(), false)
	})
}

// startWorker runs work now, after every interval, and whenever it is woken.
// While work fails, it is only retried after the interval, and logged once.
func (s *Store) startWorker(action string, interval func() time.Duration, woken chan struct{}, work func(context.Context) error) {
	b := &s.background
	b.workers.Go(func() {
		for failing := false; b.ctx.Err() == nil; {
			wake, err := woken, work(b.ctx)
			if err != nil && !failing && b.ctx.Err() == nil {
				s.logger.Error("cannot "+action+"; retrying", "error", err)
			}
			if failing = err != nil; failing {
				wake = nil
			}
			select {
			case <-wake:
			case <-time.After(interval()):
			case <-b.ctx.Done():
			}
		}
	})
}
