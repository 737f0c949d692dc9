package commitlog

import (
	"sync"
	"sync/atomic"
)

// progress tells writers which syncs are done.
type progress struct {
	mu      sync.Mutex
	changed sync.Cond

	done   atomic.Int64 // every ticket up to it is settled
	failed atomic.Pointer[error]
}

// advance settles the syncs up to ticket, or fails all that are unsettled. It
// returns the log's failure.
func (p *progress) advance(ticket Ticket, err error) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	defer p.changed.Broadcast()
	if p.failure() == nil && err != nil {
		p.failed.Store(&err)
	}
	if p.failure() == nil {
		p.done.Store(max(p.done.Load(), int64(ticket)))
	}
	return p.failure()
}

func (p *progress) failure() error {
	if err := p.failed.Load(); err != nil {
		return *err
	}
	return nil
}

func (p *progress) wait(ticket Ticket) error {
	if int64(ticket) <= p.done.Load() {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for int64(ticket) > p.done.Load() {
		if err := p.failure(); err != nil {
			return err
		}
		p.changed.Wait()
	}
	return nil
}

// restart forgets a failure. The records up to ticket have become durable by
// other means, so a writer that is still waiting for one may be told so.
func (p *progress) restart(ticket Ticket) {
	p.failed.Store(nil)
	_ = p.advance(ticket, nil)
}
