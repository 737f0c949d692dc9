package engine

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
)

// memoryAccount tracks the memtables of all tables. A flush starts when the
// active ones reach Options.MemtableLimit; writers wait while all of them
// together hold twice that.
type memoryAccount struct {
	active, frozen atomic.Int64

	mu   sync.Mutex
	next *flushOutcome
}

// flushOutcome is how a flush went, once done is closed.
type flushOutcome struct {
	done chan struct{}
	err  error
}

func (m *memoryAccount) total() int64 { return m.active.Load() + m.frozen.Load() }

// nextFlush returns the outcome of the next flush to end.
func (m *memoryAccount) nextFlush() *flushOutcome {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.next == nil {
		m.next = &flushOutcome{done: make(chan struct{})}
	}
	return m.next
}

// announce tells waiting writers that a flush has ended.
func (m *memoryAccount) announce(err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.next != nil {
		m.next.err = err
		close(m.next.done)
		m.next = nil
	}
}

func (s *Store) memoryIsFull() bool { return s.memory.total() >= 2*s.options.MemtableLimit }

// waitForMemory is the back-pressure on writers.
func (s *Store) waitForMemory(ctx context.Context) error {
	if s.options.Foreground && s.memory.total() >= s.options.MemtableLimit {
		return s.flushDue(ctx, false)
	}
	for s.memoryIsFull() {
		flush := s.memory.nextFlush()
		if !s.memoryIsFull() {
			break
		}
		s.background.wakeFlusher()
		select {
		case <-flush.done:
			if flush.err != nil {
				return fmt.Errorf("memory is full and cannot be flushed: %w", flush.err)
			}
		case <-ctx.Done():
			return ctx.Err()
		case <-s.background.ctx.Done():
			return ErrClosed
		}
	}
	return nil
}
