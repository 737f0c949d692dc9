// Package mayflytest gives a Go test a server that Cassandra's drivers can use,
// with a clock that the test moves instead of sleeping.
//
// Each [Server] has its own empty store in memory and its own port on loopback,
// so tests can run in parallel. Its methods are safe for concurrent use.
package mayflytest

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"testing"
	"time"

	"github.com/mayfly-db/mayfly/internal/engine"
	"github.com/mayfly-db/mayfly/internal/target"
)

// Server is a running server. Its clock stands still at the second it started.
type Server struct {
	// Addr is Host and Port together, as most drivers take them.
	Addr string
	Host string
	Port int

	node *target.Node
}

// Start starts a server that stops when the test ends, and logs to the test.
func Start(t testing.TB) *Server {
	t.Helper()
	s, err := start(slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn})))
	if err != nil {
		t.Fatalf("mayflytest: %v", err)
	}
	t.Cleanup(func() {
		if err := s.Close(); err != nil && !errors.Is(err, engine.ErrClosed) {
			t.Errorf("mayflytest: %v", err)
		}
	})
	return s
}

// NewServer starts a server where there is no test to end it, as in TestMain.
// The caller closes it.
func NewServer() (*Server, error) { return start(slog.Default()) }

func start(logger *slog.Logger) (*Server, error) {
	node, err := target.Own(context.Background(), engine.Options{InMemory: true, TestClock: true, Logger: logger})
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, errors.Join(err, node.Close())
	}
	node.Server.Serve(listener, nil)
	address := listener.Addr().(*net.TCPAddr)
	return &Server{Addr: address.String(), Host: address.IP.String(), Port: address.Port, node: node}, nil
}

// Now returns the time on the server's clock.
func (s *Server) Now() time.Time { return s.node.Store().Now().Time() }

// Advance moves the clock forward, as the statement ADVANCE CLOCK does. It
// returns when the background work that fell due is done.
func (s *Server) Advance(d time.Duration) error {
	return s.node.Store().AdvanceClock(context.Background(), d)
}

// Close cancels any running requests, stops the server and discards its data.
func (s *Server) Close() error {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return s.node.Stop(ctx)
}
