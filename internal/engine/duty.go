package engine

import (
	"context"
	"errors"
	"sync"
	"time"
)

// AddDuty gives the store background work of a higher layer, before the store
// is shared. The work runs now, after every interval, when woken, and as part
// of [Store.Settle] and [Store.AdvanceClock]; never twice at once.
func (s *Store) AddDuty(action string, interval func() time.Duration, work func(context.Context) error) (wake func()) {
	var running sync.Mutex
	duty := func(ctx context.Context) error {
		running.Lock()
		defer running.Unlock()
		if s.Drained() {
			return nil
		}
		return work(ctx)
	}
	s.background.duties = append(s.background.duties, duty)
	woken := make(chan struct{}, 1)
	if !s.options.Foreground {
		s.startWorker(action, interval, woken, duty)
	}
	return func() { signal(woken) }
}

func (s *Store) doDuties(ctx context.Context) (err error) {
	for _, duty := range s.background.duties {
		err = errors.Join(err, duty(ctx))
	}
	return err
}
