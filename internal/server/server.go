package server

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/internal/engine"
	"github.com/mayfly-db/mayfly/internal/protocol"
)

// Store is what a Server needs of an exec.Executor.
type Store interface {
	Prepare(context.Context, *session.Request) (*session.Prepared, error)

	// Submit executes a request, but leaves it to the caller to wait until the
	// outcome is durable.
	Submit(context.Context, *session.Request, *session.Result) (engine.Receipt, error)
}

// Authenticator checks a role's password.
type Authenticator func(ctx context.Context, role, password string) error

// Server serves one store.
type Server struct {
	store  Store
	limits Limits
	logger *slog.Logger

	// ctx ends the requests that outlast a shutdown's patience.
	ctx      context.Context
	cancel   context.CancelFunc
	draining atomic.Bool

	statements   statementCache
	watchdog     watchdog
	running      *semaphore.Weighted
	requestBytes *semaphore.Weighted
	answerBytes  atomic.Int64
	logins       *semaphore.Weighted // hashing must leave processors for queries
	counters     counters

	mu        sync.Mutex
	listeners []net.Listener
	conns     map[*conn]struct{}
	serving   sync.WaitGroup // one for each of conns
	helpers   sync.WaitGroup // the watchdog, and each listener's loop
}

// New returns a server that has no listener yet.
func New(store Store, limits Limits, logger *slog.Logger) *Server {
	s := &Server{
		store: store, limits: limits, logger: logger,
		statements:   statementCache{limit: limits.PreparedBytes, byID: map[statementID]*statement{}},
		watchdog:     watchdog{alarm: make(chan struct{}, 1)},
		running:      semaphore.NewWeighted(int64(limits.Running)),
		requestBytes: semaphore.NewWeighted(limits.RequestBytes),
		logins:       semaphore.NewWeighted(int64(max(1, runtime.GOMAXPROCS(0)/2))),
		conns:        map[*conn]struct{}{},
	}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	s.helpers.Go(s.watch)
	return s
}

// Serve accepts connections in the background until Shutdown, which closes the
// listener. If authenticate is nil, every client acts as the store's owner.
func (s *Server) Serve(listener net.Listener, authenticate Authenticator) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.listeners = append(s.listeners, listener)
	s.helpers.Go(func() { s.accept(listener, authenticate) })
}

func (s *Server) accept(listener net.Listener, authenticate Authenticator) {
	places, refusals := semaphore.NewWeighted(int64(s.limits.Connections)), semaphore.NewWeighted(maxTurnedAway)
	for {
		socket, err := listener.Accept()
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil: // most likely out of file descriptors, which passes
			s.logger.Warn("cannot accept a connection", "error", err)
			time.Sleep(100 * time.Millisecond)
		case !places.TryAcquire(1):
			s.turnAway(socket, refusals)
		default:
			s.open(newConn(s, socket, authenticate, places))
		}
	}
}

// turnAway answers a client's first frame with the limit on connections.
func (s *Server) turnAway(socket net.Conn, refusals *semaphore.Weighted) {
	// Logging each would let a flood of connections fill the disk.
	if n := s.counters.refused.Add(1); n&(n-1) == 0 {
		s.logger.Warn("too many connections", "limit", s.limits.Connections, "refused", n)
	}
	if !refusals.TryAcquire(1) {
		_ = socket.Close()
		return
	}
	s.helpers.Go(func() {
		defer refusals.Release(1)
		defer socket.Close()
		_ = socket.SetDeadline(time.Now().Add(turnAwayTime))
		var first protocol.Frame
		if protocol.NewReader(socket, smallBytes).Read(&first) == nil {
			refusal := cqlerr.Overloaded.Errorf("Too many connections: the limit is %d, and grows with the memory limit", s.limits.Connections)
			_, _ = socket.Write(protocol.AppendFrame(nil, &protocol.Header{Version: first.Version, Stream: first.Stream}, protocol.ErrorFrom(refusal)))
		}
	})
}

func (s *Server) open(c *conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.draining.Load() {
		c.release()
		return
	}
	s.conns[c] = struct{}{}
	s.serving.Add(1)
	go c.read()
}

func (s *Server) forget(c *conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.conns, c)
	s.serving.Done()
}

func (s *Server) eachConn(visit func(*conn)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for c := range s.conns {
		visit(c)
	}
}

// Shutdown answers the requests that have been read and closes every
// connection. Once ctx ends, it cancels those that are still running.
//
// Meanwhile the listeners turn clients away but stay open, so that a client can
// tell a server that is finishing from one that has gone.
func (s *Server) Shutdown(ctx context.Context) {
	s.draining.Store(true)
	s.eachConn(func(c *conn) { c.in.interrupt() })
	stop := context.AfterFunc(ctx, func() {
		s.cancel()
		s.eachConn(func(c *conn) { go c.out.abort() })
	})
	s.serving.Wait()
	stop()
	s.cancel()
	s.mu.Lock()
	for _, listener := range s.listeners {
		_ = listener.Close()
	}
	s.mu.Unlock()
	s.helpers.Wait()
}

// announce tells the connections that have registered for it of a change.
func (s *Server) announce(change *session.SchemaChange) {
	event := &protocol.Event{Type: protocol.SchemaChange, Schema: *change}
	s.eachConn(func(c *conn) {
		if c.wantsSchemaEvents.Load() {
			c.out.post(protocol.AppendFrame(nil, &protocol.Header{Version: c.version, Stream: protocol.EventStream}, event))
		}
	})
}

// reserveAnswer takes size bytes from the answers' budget, if it has them.
func (s *Server) reserveAnswer(size int64) bool {
	if s.answerBytes.Add(size) <= s.limits.AnswerBytes {
		return true
	}
	s.answerBytes.Add(-size)
	return false
}
