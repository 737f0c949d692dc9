// Package clock keeps a store's time, which never moves backwards: not when
// the wall clock is set back, and not across a crash. If it did, an expired
// cell would come back to life.
//
// A real clock follows the wall clock forwards, and goes on at its own rate
// while the wall clock lags. Before it gives out a time, it has stored a lease
// that is later, and the next start resumes from there. A test clock stands
// still until it is advanced.
//
// A Clock is safe for concurrent use.
package clock

import (
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/internal/statefile"
)

// ErrRealTime refuses to treat a real clock as a test clock.
var ErrRealTime = errors.New("this store runs on real time; only a store created with --test-clock has a clock that can be advanced")

// ErrTestClock refuses to treat a test clock as a real one.
var ErrTestClock = errors.New("this store runs on a test clock, which is never reset")

// ErrRange refuses a time that a test clock cannot show.
var ErrRange = errors.New("a test clock only moves forwards, between the years 1970 and 9999")

const (
	// leaseTerm is how far ahead the lease is set, and so the longest that a
	// start after a crash waits for the wall clock.
	leaseTerm = time.Second

	// notableStep is the least jump of the wall clock that is logged.
	notableStep = 10 * time.Second

	// notableAbsence is the same between runs, where a jump looks like a pause.
	notableAbsence = 30 * 24 * time.Hour
)

var (
	format = statefile.Format{Kind: "clock", Version: 1}
	latest = time.Date(10000, 1, 1, 0, 0, 0, 0, time.UTC)
)

// Clock tells the time in microseconds since 1970.
type Clock struct {
	test   bool
	wall   func() time.Time // nil for the system's
	logger *slog.Logger

	// Real time is offset plus the monotonic time since started; offset only grows.
	started time.Time
	offset  atomic.Int64
	lagging atomic.Bool

	// lease is the time in the file. A test clock is always exactly there.
	lease    atomic.Int64
	renewing atomic.Bool
	renewals sync.WaitGroup

	mu   sync.Mutex // serializes writes to the file
	path string
	file vfs.File
}

// Create writes the file of a test clock that shows start, or of a real clock
// that never shows less.
func Create(fs vfs.FS, path string, test bool, start time.Time) error {
	if start.Unix() < 0 || !start.Before(latest) {
		return ErrRange
	}
	return statefile.Replace(fs, path, encode(test, start.UnixMilli()*1000))
}

func encode(test bool, micros int64) []byte {
	header := statefile.Header{0, uint64(micros)}
	if test {
		header[0] = 1
	}
	return format.Encode(header)
}

// Open resumes the clock in the file at path. Wall, if not nil, stands in for
// the system's wall clock.
func Open(fs vfs.FS, path string, wall func() time.Time, logger *slog.Logger) (*Clock, error) {
	if _, err := fs.Stat(path); err != nil {
		return nil, err
	}
	file, err := fs.OpenReadWrite(path, vfs.WriteCategoryUnspecified)
	if err != nil {
		return nil, err
	}
	header, err := format.ReadHeader(file)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("read %s: %w", path, err), file.Close())
	}
	// After a process kill, the time just read may be only in the page cache.
	if err := file.SyncData(); err != nil {
		return nil, errors.Join(fmt.Errorf("sync %s: %w", path, err), file.Close())
	}
	c := &Clock{test: header[0] == 1, wall: wall, logger: logger, path: path, file: file}
	lease := int64(header[1])
	c.lease.Store(lease)
	if !c.test {
		// Starting ahead of the wall clock would cut every TTL short, and let
		// the store's timestamps beat its clients', for as long as it runs.
		if ahead := time.UnixMicro(lease).Sub(c.wallTime(time.Now())); ahead <= leaseTerm {
			time.Sleep(ahead)
		}
		c.started = time.Now()
		c.offset.Store(max(lease, c.wallTime(c.started).UnixMicro()))
		if idle := micros(c.offset.Load() - lease); lease > 0 && idle >= notableAbsence {
			logger.Warn("the wall clock is far ahead of when the store was last used; if it is wrong, see nodetool resetclock", "step", idle)
		}
	}
	return c, nil
}

// Close stores the exact time, so that the next start need not wait.
func (c *Clock) Close() (err error) {
	c.renewals.Wait()
	if !c.test && c.lease.Load() > c.Peek() {
		err = c.store(c.Peek() + 1)
	}
	return errors.Join(err, c.file.Close())
}

// IsTest reports whether c is a test clock.
func (c *Clock) IsTest() bool { return c.test }

// Now returns the time. No later call returns less, even after a crash.
func (c *Clock) Now() int64 {
	now := c.Peek()
	if c.test {
		return now
	}
	switch left := c.lease.Load() - now; {
	case left <= 0:
		c.renew()
	case left < leaseTerm.Microseconds()/2 && c.renewing.CompareAndSwap(false, true):
		c.renewals.Go(func() {
			c.renew()
			c.renewing.Store(false)
		})
	}
	return now
}

// Peek is Now without the promise across a crash, and so without any writing.
// It is for planning work, never for deciding what is dead.
func (c *Clock) Peek() int64 {
	if c.test {
		return c.lease.Load()
	}
	now, _ := c.read()
	return now
}

// read returns a real clock's time, and how far it is ahead of the wall clock.
func (c *Clock) read() (now int64, ahead time.Duration) {
	system := time.Now()
	elapsed := system.Sub(c.started).Microseconds()
	wallOffset, offset := c.wallTime(system).UnixMicro()-elapsed, c.offset.Load()
	for ; wallOffset > offset; offset = c.offset.Load() {
		if c.offset.CompareAndSwap(offset, wallOffset) && wallOffset-offset >= notableStep.Microseconds() {
			c.logger.Warn("the wall clock jumped forwards, and the store's time with it", "step", micros(wallOffset-offset))
		}
	}
	ahead = micros(offset - wallOffset)
	if lagging := ahead >= notableStep; lagging != c.lagging.Load() && c.lagging.Swap(lagging) != lagging && lagging {
		c.logger.Warn("the wall clock is behind the store's time, which goes on at its own rate", "gap", ahead)
	}
	return offset + elapsed, ahead
}

func micros(n int64) time.Duration { return time.UnixMicro(n).Sub(time.UnixMicro(0)) }

func (c *Clock) wallTime(system time.Time) time.Time {
	if c.wall != nil {
		return c.wall()
	}
	return system
}

func (c *Clock) renew() {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := c.Peek()
	if c.lease.Load()-now >= leaseTerm.Microseconds()/2 {
		return
	}
	lease := now + leaseTerm.Microseconds()
	if err := c.store(lease); err != nil {
		// Holding time still would keep expired cells visible, for certain.
		// Going on risks that only if the wall clock is also set back.
		c.logger.Error("cannot store the time", "error", err)
		c.lease.Store(lease)
	}
}

func (c *Clock) store(lease int64) error {
	_, err := c.file.WriteAt(encode(c.test, lease), 0)
	if err == nil {
		err = c.file.SyncData()
	}
	if err != nil {
		return fmt.Errorf("write %s: %w", c.path, err)
	}
	c.lease.Store(lease)
	return nil
}

// Reset takes a real clock back to the wall clock's time.
func (c *Clock) Reset() error {
	if c.test {
		return ErrTestClock
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	system := time.Now()
	wall := c.wallTime(system).UnixMicro()
	c.offset.Store(wall - system.Sub(c.started).Microseconds())
	return c.store(wall + leaseTerm.Microseconds())
}

// Save writes the file of a clock that resumes from c's present time.
func (c *Clock) Save(fs vfs.FS, path string) error {
	return statefile.Replace(fs, path, encode(c.test, c.Now()))
}

// Verify reads c's file back, and returns what is wrong with it.
func (c *Clock) Verify() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return verify(c.file, c.path)
}

// Verify returns what is wrong with the file of a clock that is not open.
func Verify(fs vfs.FS, path string) error {
	file, err := fs.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return verify(file, path)
}

func verify(file vfs.File, path string) error {
	if _, err := format.ReadHeader(file); err != nil {
		return fmt.Errorf("read %s: %w", path, err)
	}
	return nil
}

// Rewrite stores c's file again.
func (c *Clock) Rewrite() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.store(c.lease.Load())
}

// Advance durably moves a test clock forwards.
func (c *Clock) Advance(d time.Duration) error {
	if !c.test {
		return ErrRealTime
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	next := c.lease.Load() + d.Microseconds()
	if d < 0 || next >= latest.UnixMicro() {
		return ErrRange
	}
	return c.store(next)
}

// Status describes a clock.
type Status struct {
	Now  cell.Instant
	Test bool

	// Ahead is how far a real clock is ahead of the wall clock.
	Ahead time.Duration
}

// Status returns c's present state.
func (c *Clock) Status() Status {
	status := Status{Now: cell.Instant(c.Now() / 1000), Test: c.test}
	if !c.test {
		_, ahead := c.read()
		status.Ahead = ahead.Truncate(time.Millisecond)
	}
	return status
}
