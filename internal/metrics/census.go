package metrics

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/mayfly-db/mayfly/cql/admin"
	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/internal/engine"
)

const (
	// restFactor keeps counting to about a hundredth of one processor.
	restFactor = 100

	// scrapeWait is how long a scrape waits for a count before it takes the last.
	scrapeWait = 500 * time.Millisecond
)

// census counts the tables for scrapes. An exact count reads a table through,
// so it is reused for much longer than it took.
type census struct {
	session session.Session
	logger  *slog.Logger

	mu       sync.Mutex
	last     *count
	due      time.Time
	counting chan struct{} // closed when the count in progress ends; nil if none
}

type count struct {
	tables []admin.TableStats
	at     time.Time
}

// latest returns nil until a count has ended.
func (c *census) latest() *count {
	if done := c.startIfDue(); done != nil {
		select {
		case <-done:
		case <-time.After(scrapeWait):
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.last
}

func (c *census) startIfDue() <-chan struct{} {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.counting == nil && !time.Now().Before(c.due) {
		c.counting = make(chan struct{})
		go c.take() // closing the store ends it
	}
	return c.counting
}

func (c *census) take() {
	start := time.Now()
	tables, err := admin.Statistics.Read(context.Background(), c.session)
	c.mu.Lock()
	defer c.mu.Unlock()
	if err == nil {
		c.last = &count{tables, start}
	} else if !errors.Is(err, engine.ErrClosed) {
		c.logger.Warn("cannot count the tables", "error", err)
	}
	close(c.counting)
	c.counting, c.due = nil, start.Add(restFactor*time.Since(start))
}
