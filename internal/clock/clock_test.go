package clock_test

import (
	"bytes"
	"errors"
	"log/slog"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/mayfly-db/mayfly/internal/clock"
)

// machine is a disk and a wall clock that can be set. Under synctest, sleeping
// moves time at once.
type machine struct {
	*testing.T
	fs   *vfs.MemFS
	skew atomic.Int64
	log  bytes.Buffer
}

func newMachine(t *testing.T, testStart time.Time) *machine {
	m := &machine{T: t, fs: vfs.NewCrashableMem()}
	if err := clock.Create(m.fs, "CLOCK", !testStart.IsZero(), time.Unix(max(testStart.Unix(), 0), 0)); err != nil {
		t.Fatal(err)
	}
	return m
}

func (m *machine) wall() time.Time { return time.Now().Add(time.Duration(m.skew.Load())) }

func (m *machine) open() *clock.Clock {
	c, err := clock.Open(m.fs, "CLOCK", m.wall, slog.New(slog.NewTextHandler(&m.log, nil)))
	if err != nil {
		m.Fatal(err)
	}
	return c
}

func (m *machine) crash() { m.fs = m.fs.CrashClone(vfs.CrashCloneCfg{}) }

func TestTimeGoesOnWhileTheWallClockLags(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := newMachine(t, time.Time{})
		c := m.open()
		start := c.Now()
		m.skew.Store(int64(-time.Hour))
		time.Sleep(time.Minute)
		if passed, ahead := c.Now()-start, c.Status().Ahead; passed != time.Minute.Microseconds() || ahead != time.Hour {
			t.Errorf("%d µs passed, %v ahead", passed, ahead)
		}
		m.skew.Store(int64(time.Hour))
		if now := c.Now(); now != m.wall().UnixMicro() {
			t.Errorf("the clock did not follow the wall clock forwards")
		}
		if log := m.log.String(); !strings.Contains(log, "behind") || !strings.Contains(log, "jumped forwards") {
			t.Errorf("log: %s", log)
		}
	})
}

func TestACrashNeverTurnsTimeBack(t *testing.T) {
	for _, setBack := range []time.Duration{0, time.Millisecond, time.Second, 24 * time.Hour} {
		synctest.Test(t, func(t *testing.T) {
			m := newMachine(t, time.Time{})
			for c, step := m.open(), time.Millisecond; step < time.Minute; step *= 3 {
				time.Sleep(step)
				before := c.Now()
				synctest.Wait()
				m.crash()
				m.skew.Add(int64(-setBack))
				if c = m.open(); c.Now() < before {
					t.Fatalf("set back by %v: time went back by %d µs", setBack, before-c.Now())
				}
				if ahead := c.Status().Ahead; setBack == 0 && ahead != 0 {
					t.Fatalf("the clock is %v ahead of a sound wall clock", ahead)
				}
			}
		})
	}
}

func TestALargeStepBetweenRunsIsLogged(t *testing.T) {
	for step, want := range map[time.Duration]string{-time.Hour: "behind", time.Hour: "", 10_000 * time.Hour: "far ahead"} {
		synctest.Test(t, func(t *testing.T) {
			m := newMachine(t, time.Time{})
			m.open().Now()
			m.crash()
			m.skew.Store(int64(step))
			if m.open().Now(); !strings.Contains(m.log.String(), want) || (want == "") != (m.log.Len() == 0) {
				t.Errorf("a step of %v logged %q", step, &m.log)
			}
		})
	}
}

func TestACleanRestartDoesNotWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := newMachine(t, time.Time{})
		c := m.open()
		before := c.Now()
		if err := c.Close(); err != nil {
			t.Fatal(err)
		}
		if passed := m.open().Now() - before; passed < 0 || passed > 1 {
			t.Errorf("%d µs passed", passed)
		}
	})
}

func TestTestClock(t *testing.T) {
	start := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	m := newMachine(t, start)
	if err := m.open().Advance(time.Hour); err != nil {
		t.Fatal(err)
	}
	m.crash()
	c := m.open()
	if status := c.Status(); !status.Test || !status.Now.Time().Equal(start.Add(time.Hour)) {
		t.Errorf("after a crash: %+v", status)
	}
	if err := c.Advance(-time.Second); !errors.Is(err, clock.ErrRange) {
		t.Errorf("going back: %v", err)
	}
	if err := newMachine(t, time.Time{}).open().Advance(time.Second); !errors.Is(err, clock.ErrRealTime) {
		t.Errorf("advancing a real clock: %v", err)
	}
}
