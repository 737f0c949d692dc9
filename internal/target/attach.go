package target

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"sync"
	"time"

	"github.com/mayfly-db/mayfly/cql/admin"
	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/internal/client"
	"github.com/mayfly-db/mayfly/internal/engine"
)

// An owner has the lock but no socket while it replays its log at the start and
// flushes at the end. A Go program that embeds the store never has one.
const (
	patience  = 10 * time.Second
	quietWait = time.Second
	pollEvery = 5 * time.Millisecond
)

// whileLocked repeats try while it finds the store locked, within patience.
func whileLocked(ctx context.Context, options engine.Options, try func() error) error {
	start, announced := time.Now(), false
	for {
		err := try()
		waited := time.Since(start)
		if !errors.Is(err, engine.ErrLocked) || waited > patience {
			return err
		}
		if waited > quietWait && !announced {
			announced = true
			logger(options).Warn("waiting for another process to release the store", "dir", options.Dir)
		}
		select {
		case <-time.After(pollEvery):
		case <-ctx.Done():
			return errors.Join(err, ctx.Err())
		}
	}
}

func logger(options engine.Options) *slog.Logger { return cmp.Or(options.Logger, slog.Default()) }

// Open returns a session on a store: a [Node] if the store is free, and
// otherwise one that is attached to its owner. Should that owner end, an
// attached session carries on with the next, or becomes the owner.
func Open(ctx context.Context, options engine.Options) (session.Session, error) {
	probe, node, err := dialOrOwn(ctx, options)
	if err != nil {
		return nil, err
	}
	if node != nil {
		return node, nil
	}
	_ = probe.Close()
	a := &attached{options: options}
	a.options.MustExist = true
	if a.Session, err = client.Open(ctx, client.Options{Dial: a.dial, Redial: true}); err == nil {
		err = a.checkOptions(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, a.Close())
	}
	return a, nil
}

// dialOrOwn returns either a connection to the store's owner, or the store.
func dialOrOwn(ctx context.Context, options engine.Options) (conn net.Conn, node *Node, err error) {
	err = whileLocked(ctx, options, func() (err error) {
		if !options.InMemory {
			if conn, err = socketIn(options.Dir).dial(ctx); err == nil {
				return nil
			}
		}
		node, err = openNode(options)
		return err
	})
	return conn, node, err
}

// attached is a session through a directory's socket.
type attached struct {
	*client.Session
	options engine.Options

	mu        sync.Mutex
	inherited *Node // the store, once its owner has gone
}

func (a *attached) dial(ctx context.Context) (conn net.Conn, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.inherited == nil {
		if conn, a.inherited, err = dialOrOwn(ctx, a.options); a.inherited == nil {
			return conn, err
		}
	}
	return socketIn(a.options.Dir).dial(ctx)
}

// checkOptions deals with the options that only an owner can apply.
func (a *attached) checkOptions(ctx context.Context) error {
	if a.options.MemoryLimit != 0 || a.options.PeriodicSync {
		logger(a.options).Warn("attached to the store's owner, whose memory limit and commit log settings apply")
	}
	if !a.options.TestClock {
		return nil
	}
	clocks, err := admin.Clock.Read(ctx, a)
	if err == nil && !clocks[0].Test {
		err = errors.New("the store is on real time, and cannot be given a test clock")
	}
	return err
}

func (a *attached) Close() (err error) {
	if a.Session != nil {
		err = a.Session.Close()
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.inherited != nil {
		err = errors.Join(err, a.inherited.Close())
	}
	return err
}
