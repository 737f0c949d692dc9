package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math"
	"os"
	"runtime/debug"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/pflag"

	"github.com/mayfly-db/mayfly/cql/admin"
	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/internal/choice"
	"github.com/mayfly-db/mayfly/internal/engine"
	"github.com/mayfly-db/mayfly/internal/target"
)

// storeFlags are the flags that choose a store and say how to open it.
type storeFlags struct {
	options engine.Options
	sync    string

	// server, if given, is used in place of a store.
	server remoteFlags
}

// addTarget adds the flags of every command that opens a store.
func (f *storeFlags) addTarget(flags *pflag.FlagSet) {
	flags.Func("data", "keep the store in `DIR` (default $MAYFLY_DATA, else ./mayfly-data)", f.setDir)
	flags.Func("memory-limit", "keep memory within `SIZE`, such as 64MiB or 2GB (default 256MiB)", f.setMemoryLimit)
}

// addCreation adds the flags of a command that may create a store and write to it.
func (f *storeFlags) addCreation(flags *pflag.FlagSet) {
	flags.BoolVar(&f.options.InMemory, "memory", false, "use a throw-away store in memory")
	f.addTestClock(flags)
	f.sync = "group"
	flags.Var(choice.Of(&f.sync, "group", "periodic"), "commitlog-sync",
		"acknowledge a write once it is on disk (group), or before (periodic)")
}

func (f *storeFlags) addTestClock(flags *pflag.FlagSet) {
	flags.Func("test-clock", "create the store with its time frozen, now or at an RFC 3339 `TIME`, until ADVANCE CLOCK", f.setTestClock)
	flags.Lookup("test-clock").NoOptDefVal = "now"
}

func (f *storeFlags) setDir(dir string) error {
	// An unset variable in a script must not select the default store.
	if dir == "" {
		return errors.New("want a directory")
	}
	f.options.Dir = dir
	return nil
}

func (f *storeFlags) setMemoryLimit(size string) error {
	limit, err := humanize.ParseBytes(size)
	if err != nil || limit == 0 || limit > math.MaxInt64 {
		return errors.New("want a size such as 64MiB or 2GB")
	}
	f.options.MemoryLimit = int64(limit)
	return nil
}

func (f *storeFlags) setTestClock(start string) (err error) {
	f.options.TestClock = true
	if start == "now" {
		return nil
	}
	if f.options.TestClockStart, err = time.Parse(time.RFC3339, start); err != nil {
		return errors.New("want a time such as 2030-01-01T00:00:00Z")
	}
	return nil
}

// resolve checks the flags together, and fills in the default directory.
func (f *storeFlags) resolve() (engine.Options, error) {
	options := f.options
	options.PeriodicSync = f.sync == "periodic"
	switch {
	case options.InMemory && options.Dir != "":
		return options, errors.New("give --data or --memory, not both")
	case options.InMemory || options.Dir != "":
	case options.TestClock:
		return options, errors.New("--test-clock needs --memory or --data DIR, because a store keeps its clock for good")
	default:
		options.Dir = cmp.Or(os.Getenv("MAYFLY_DATA"), "mayfly-data")
	}
	return options, nil
}

// with opens a session, runs work, and closes it. Notices go to messages.
func (f *storeFlags) with(ctx context.Context, messages io.Writer, work func(session.Session) error) (err error) {
	s, err := f.open(ctx, messages)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	// Cassandra has no such table, and a role may not be allowed to read it.
	if err := announceClock(ctx, s, messages); err != nil && !errors.Is(err, cqlerr.Invalid) && !errors.Is(err, cqlerr.Unauthorized) {
		return err
	}
	return work(s)
}

func (f *storeFlags) open(ctx context.Context, messages io.Writer) (session.Session, error) {
	o := &f.options
	switch local := o.Dir != "" || o.InMemory || o.TestClock || o.MemoryLimit != 0 || f.sync == "periodic"; {
	case f.server.given && local:
		return nil, errors.New("give a server's address or a store's flags, not both; a clock's start is written --test-clock=TIME")
	case f.server.given:
		return f.server.dial(ctx, messages)
	case f.server.hasLoginFlags():
		return nil, errors.New("a name, a password, TLS and a consistency level are for a server: give its host")
	}
	options, err := f.resolve()
	if err != nil {
		return nil, err
	}
	options.Logger = slog.New(slog.NewTextHandler(messages, &slog.HandlerOptions{Level: slog.LevelWarn}))
	s, err := target.Open(ctx, options)
	if errors.Is(err, engine.ErrNoStore) {
		return nil, fmt.Errorf("%w; name one with --data DIR or $MAYFLY_DATA", err)
	} else if err == nil {
		limitMemory(options)
	}
	return s, err
}

// limitMemory tells the garbage collector of the store's budget.
func limitMemory(options engine.Options) {
	// In memory the data itself is on the heap, and no limit can hold.
	if !options.InMemory && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(options.HeapLimit())
	}
}

// announceClock says so if the store's time is not the wall clock's.
func announceClock(ctx context.Context, s session.Session, messages io.Writer) error {
	clocks, err := admin.Clock.Read(ctx, s)
	for _, clock := range clocks {
		if clock.Test {
			fmt.Fprintf(messages, "This store is on a test clock, stopped at %s. ADVANCE CLOCK moves it.\n",
				clock.Now.UTC().Format(time.RFC3339Nano))
		}
	}
	return err
}
