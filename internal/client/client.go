// Package client runs statements on a server of the native protocol, be it
// Mayfly or Cassandra.
//
// A [Session] multiplexes its callers' requests over one connection. Versions 3
// and 4 cannot name a keyspace in a request, so there it keeps one connection
// for each keyspace in use. So it does for DESCRIBE, in which Cassandra ignores
// the request's keyspace.
//
// When a connection breaks, its requests fail and are not sent again, as they
// may have run; the next request opens a new one. Only those that a Mayfly
// server says it has not run, as it shuts down, are sent again.
package client

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"sync"

	"github.com/mayfly-db/mayfly/internal/protocol"
)

// ErrClosed is the error of a request on a closed Session.
var ErrClosed = errors.New("the session is closed")

// errNotRun is the error of a request that met [protocol.Farewell].
var errNotRun = errors.New("the server shut down before it ran the request")

// DialFunc opens a connection to the server.
type DialFunc func(context.Context) (net.Conn, error)

// Dialer returns a DialFunc for an address on a network such as "tcp" or
// "unix". It uses TLS unless config is nil.
func Dialer(network, address string, config *tls.Config) DialFunc {
	dial := new(net.Dialer).DialContext
	if config != nil {
		dial = (&tls.Dialer{Config: config}).DialContext
	}
	return func(ctx context.Context) (net.Conn, error) { return dial(ctx, network, address) }
}

// Options configure a Session. Only Dial is required.
type Options struct {
	Dial DialFunc

	// Redial tries again when the server hangs up during the handshake, for as
	// long as Dial succeeds.
	Redial bool

	// User and Password are sent if the server asks for them.
	User, Password string

	// Version defaults to 5.
	Version     protocol.Version
	Compression protocol.Compression

	// Consistency defaults to LocalQuorum, at which reads see earlier writes.
	// Any, being zero, cannot be chosen.
	Consistency protocol.Consistency
}

// Session is a remote session.Session.
type Session struct {
	options Options

	mu    sync.RWMutex
	conns map[string]*conn // by the keyspace that each has USEd; nil once closed
}

// Open connects to a server and logs in.
func Open(ctx context.Context, options Options) (*Session, error) {
	options.Version = cmp.Or(options.Version, protocol.V5)
	options.Consistency = cmp.Or(options.Consistency, protocol.LocalQuorum)
	err := options.Version.Check()
	if err != nil {
		return nil, err
	}
	if options.Compression, err = protocol.ParseCompression(string(options.Compression), options.Version); err != nil {
		return nil, err
	}
	s := &Session{options: options, conns: map[string]*conn{}}
	if _, err := s.connFor(ctx, otherStatement, ""); err != nil {
		return nil, err
	}
	return s, nil
}

// Close ends the session, and fails the requests in flight with ErrClosed.
func (s *Session) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range s.conns {
		c.fail(ErrClosed)
	}
	s.conns = nil
	return nil
}

// connFor returns a working connection for a statement in this keyspace.
func (s *Session) connFor(ctx context.Context, kind statementKind, keyspace string) (*conn, error) {
	if s.options.Version >= protocol.V5 && kind != describeStatement {
		keyspace = ""
	}
	s.mu.RLock()
	c, err := s.lookUp(keyspace)
	s.mu.RUnlock()
	if c != nil || err != nil {
		return c, err
	}

	// No lock is held meanwhile, so that each caller waits on its own context.
	fresh, err := connect(ctx, &s.options, keyspace)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if c, err := s.lookUp(keyspace); c != nil || err != nil {
		fresh.fail(ErrClosed)
		return c, err
	}
	s.conns[keyspace] = fresh
	return fresh, nil
}

func (s *Session) lookUp(keyspace string) (*conn, error) {
	if s.conns == nil {
		return nil, ErrClosed
	}
	if c := s.conns[keyspace]; c != nil && c.alive.Err() == nil {
		return c, nil
	}
	return nil, nil
}
