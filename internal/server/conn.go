package server

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/system"
	"github.com/mayfly-db/mayfly/internal/protocol"
)

// lingerTime bounds the wait for a client to hang up in its turn.
const lingerTime = 250 * time.Millisecond

// conn is one client's connection.
type conn struct {
	server *Server
	socket net.Conn
	places *semaphore.Weighted // the listener's, of which c has one
	ctx    context.Context
	cancel context.CancelFunc

	// These belong to the present reader.
	in       input
	reader   *protocol.Reader
	frame    protocol.Frame
	reserved int64 // of Limits.RequestBytes, for frame

	// handshake does not change once requests run.
	handshake

	turn    turn
	slow    atomic.Int64
	running sync.WaitGroup // requests that are not yet answered
	out     output
	held    heldAnswers

	keyspace          atomic.Pointer[string]
	wantsSchemaEvents atomic.Bool
	briefed           briefings
}

func newConn(s *Server, socket net.Conn, authenticate Authenticator, places *semaphore.Weighted) *conn {
	c := &conn{server: s, socket: socket, places: places, handshake: handshake{authenticate: authenticate}}
	c.ctx, c.cancel = context.WithCancel(s.ctx)
	if local, ok := socket.LocalAddr().(*net.TCPAddr); ok {
		c.ctx = system.WithEndpoint(c.ctx, local.AddrPort())
	}
	c.keyspace.Store(new(""))
	c.in.conn = c
	c.reader = protocol.NewReader(&c.in, s.limits.FrameBytes)
	c.reader.Admit = c.admit
	c.out.conn, c.out.writer = c, protocol.NewWriter(socket)
	_ = socket.SetDeadline(time.Now().Add(s.limits.Stall)) // for the whole handshake
	return c
}

// read handles frames until the connection ends or another reader takes over.
func (c *conn) read() {
	for {
		c.in.startFrame()
		err := c.reader.Read(&c.frame)
		if err == nil {
			err = c.checkVersion()
		}
		switch {
		case err != nil:
			err = c.skipRefused(err)
		case c.stage != ready || !isRequest(c.frame.Opcode):
			err = c.converse()
		case !c.serve():
			return
		}
		c.server.releaseRequest(c.takeReserved())
		if err != nil {
			c.close(err)
			return
		}
	}
}

// skipRefused lets the connection go on if err is only about the size of a frame.
func (c *conn) skipRefused(err error) error {
	if c.stage != ready || !errors.Is(err, cqlerr.Invalid) && !errors.Is(err, cqlerr.Overloaded) {
		return err
	}
	c.reply(c.server.errorMessage(err))
	return c.reader.Skip()
}

// serve answers the request in c.frame, and reports whether the caller is
// still the reader.
func (c *conn) serve() bool {
	if !c.server.running.TryAcquire(1) {
		c.out.flush()
		_ = c.server.running.Acquire(context.Background(), 1) // a shutdown ends the others, and so this wait
	}
	r := newRequest(c)
	c.running.Add(1)
	turn := c.turn.begin()
	c.server.watchdog.wake()
	r.run()
	stillReader := c.turn.end(turn)
	c.server.running.Release(1)
	r.deliver()
	if !stillReader {
		c.out.flush()
		c.slow.Add(-1)
		c.server.watchdog.slow.Add(-1)
	}
	c.running.Done()
	return stillReader
}

// admit waits until the server has room for a large frame.
func (c *conn) admit(size int) error {
	if c.stage != ready {
		return cqlerr.Protocol.Errorf("Message is too big: %d bytes before the connection is ready", size)
	}
	s := c.server
	wanted := min(int64(size), s.limits.RequestBytes)
	if !s.requestBytes.TryAcquire(wanted) {
		if c.throwOnOverload {
			return cqlerr.Overloaded.Errorf("Large requests in flight are at their limit of %d bytes: try again", s.limits.RequestBytes)
		}
		c.out.flush()
		if err := s.requestBytes.Acquire(c.ctx, wanted); err != nil {
			return err
		}
		c.in.timed = false // the wait was not the client's doing
	}
	c.reserved = wanted
	return nil
}

func (c *conn) takeReserved() (size int64) {
	size, c.reserved = c.reserved, 0
	return size
}

func (s *Server) releaseRequest(size int64) {
	if size > 0 {
		s.requestBytes.Release(size)
	}
}

// reply answers c.frame.
func (c *conn) reply(m protocol.Message) {
	// Until STARTUP, a client is answered in the nearest version to its own.
	version := c.version
	if c.stage == fresh {
		version = min(max(c.frame.Version, protocol.V3), protocol.V5)
	}
	c.out.send(protocol.AppendFrame(nil, &protocol.Header{Version: version, Stream: c.frame.Stream}, m))
}

// close ends the connection, whose reader has met the given error.
func (c *conn) close(reason error) {
	s := c.server
	refused := errors.As(reason, new(*cqlerr.Error))
	draining := s.draining.Load()
	if refused {
		c.reply(s.errorMessage(reason))
	} else if !draining {
		c.cancel() // nobody is left to want the answers
	}
	c.noteEnd(reason, refused, draining)
	c.out.flush()
	c.running.Wait()
	c.held.wait()
	if draining && c.native {
		c.out.send(protocol.AppendFrame(nil, &protocol.Header{Version: c.version, Stream: protocol.EventStream}, protocol.Farewell))
	}
	c.out.finish()
	if refused || draining {
		c.linger()
	}
	c.release()
	s.forget(c)
}

func (c *conn) noteEnd(reason error, refused, draining bool) {
	switch {
	case refused && c.stage == fresh: // drivers find the version by trial
		c.server.logger.Debug("refused a client", "client", c.socket.RemoteAddr(), "reason", reason)
	case refused || !draining && errors.Is(reason, os.ErrDeadlineExceeded):
		c.noteDrop(reason)
	default:
		c.server.logger.Debug("a connection ended", "client", c.socket.RemoteAddr(), "reason", reason)
	}
}

func (c *conn) noteDrop(reason error) {
	c.server.counters.dropped.Add(1)
	c.server.logger.Warn("dropped a client", "client", c.socket.RemoteAddr(), "reason", reason)
}

// linger discards what the client still sends. Closing a socket with unread
// input resets it, and the client could lose its last answers.
func (c *conn) linger() {
	if socket, ok := c.socket.(interface{ CloseWrite() error }); ok && socket.CloseWrite() == nil {
		_ = c.socket.SetReadDeadline(time.Now().Add(lingerTime))
		_, _ = io.Copy(io.Discard, c.socket)
	}
}

func (c *conn) release() {
	c.cancel()
	c.places.Release(1)
	_ = c.socket.Close()
}
