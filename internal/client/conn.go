package client

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/internal/protocol"
)

// maxStreams bounds the requests in flight on a connection; others wait.
const maxStreams = 1024

// conn is one connection. Callers queue frames for writeLoop, which sends all
// that have gathered in one write, and readLoop hands each answer to its stream.
type conn struct {
	socket  net.Conn
	version protocol.Version
	reader  *protocol.Reader
	writer  *protocol.Writer

	// alive ends when the connection does, with the reason as its cause.
	alive context.Context
	kill  context.CancelCauseFunc

	idle   chan *stream
	opened atomic.Int32 // len(streams)
	wake   chan struct{}

	mu      sync.Mutex // guards the rest, and each stream's state
	queued  protocol.Buffer
	streams []*stream // as many as have been needed at once
}

// stream carries one request at a time, and keeps its memory for the next.
type stream struct {
	trace bool // the next request asks for a trace

	id       int16
	state    streamState
	answered chan struct{}
	answer   protocol.Frame

	query   protocol.Query
	execute protocol.Execute
	result  protocol.Result
}

type streamState uint8

const (
	quiet     streamState = iota // no answer is due
	awaited                      // a caller waits for the answer
	abandoned                    // the caller gave up, but the id is taken until the answer comes
)

func newConn(socket net.Conn, version protocol.Version) *conn {
	c := &conn{
		socket:  socket,
		version: version,
		reader:  protocol.NewReader(socket, protocol.MaxBody),
		writer:  protocol.NewWriter(socket),
		idle:    make(chan *stream, maxStreams),
		wake:    make(chan struct{}, 1),
	}
	c.alive, c.kill = context.WithCancelCause(context.Background())
	return c
}

// fail closes the connection. The first reason given is the one reported.
func (c *conn) fail(reason error) {
	c.kill(reason)
	_ = c.socket.Close() // nothing is left to report it to
}

// acquire waits for a stream, which the caller must pass to roundTrip.
func (c *conn) acquire(ctx context.Context) (*stream, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	select {
	case s := <-c.idle:
		return s, nil
	default:
	}
	if s := c.newStream(); s != nil {
		return s, nil
	}
	select {
	case s := <-c.idle:
		return s, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-c.alive.Done():
		return nil, context.Cause(c.alive)
	}
}

// newStream returns nil if the connection has all that it may.
func (c *conn) newStream() *stream {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.streams) == maxStreams {
		return nil
	}
	s := &stream{id: int16(len(c.streams)), answered: make(chan struct{}, 1)}
	c.streams = append(c.streams, s)
	c.opened.Add(1)
	return s
}

// release lets go of the caller's memory, and of a large answer, since idle
// streams are many.
func (c *conn) release(s *stream) {
	const keptBodySize = 16 << 10
	if cap(s.answer.Body) > keptBodySize {
		s.answer.Body = nil
	}
	s.query, s.execute, s.result = protocol.Query{}, protocol.Execute{}, protocol.Result{}
	c.idle <- s
}

// roundTrip sends request on s, calls use with the answer, and releases s.
func (c *conn) roundTrip(ctx context.Context, s *stream, request protocol.Message, use func(*protocol.Frame) error) error {
	c.mu.Lock()
	s.state = awaited
	queued := c.queued.Bytes()
	*queued = protocol.AppendFrame(*queued, &protocol.Header{Version: c.version, Stream: s.id, Trace: s.trace}, request)
	s.trace = false
	c.mu.Unlock()
	select {
	case c.wake <- struct{}{}:
	default:
	}

	select {
	case <-s.answered:
	case <-ctx.Done():
		if c.abandon(s) {
			return ctx.Err()
		}
	case <-c.alive.Done():
		if c.abandon(s) {
			return context.Cause(c.alive)
		}
	}
	defer c.release(s)
	return use(&s.answer)
}

// abandon leaves s to readLoop, unless its answer has already come.
func (c *conn) abandon(s *stream) bool {
	c.mu.Lock()
	waiting := s.state == awaited
	if waiting {
		s.state = abandoned
	}
	c.mu.Unlock()
	if !waiting {
		<-s.answered
	}
	return waiting
}

// exchange sends request and decodes its answer into response, which then owns
// the bytes that it points to.
func (c *conn) exchange(ctx context.Context, request, response protocol.Message) error {
	s, err := c.acquire(ctx)
	if err != nil {
		return err
	}
	return c.roundTrip(ctx, s, request, func(answer *protocol.Frame) error {
		defer func() { answer.Body = nil }()
		return decode(answer, response)
	})
}

// decode reads answer into want, or returns the error that it holds instead.
func decode(answer *protocol.Frame, want protocol.Message) error {
	switch answer.Opcode {
	case protocol.OpError:
		var refusal protocol.Error
		if err := refusal.Decode(answer.Body, answer.Version); err != nil {
			return err
		}
		return &refusal.Err
	case want.Opcode():
		return want.Decode(answer.Body, answer.Version)
	}
	return cqlerr.Protocol.Errorf("The server answered with opcode %d, not %d", answer.Opcode, want.Opcode())
}

func (c *conn) writeLoop() {
	for {
		select {
		case <-c.wake:
		case <-c.alive.Done():
			return
		}
		if len(c.idle) < int(c.opened.Load())-1 {
			runtime.Gosched() // other callers are active, so let them join this write
		}
		if err := c.writeQueued(); err != nil {
			// The server's last frames, which readLoop may not have reached, say more.
			select {
			case <-c.alive.Done():
			case <-time.After(time.Second):
				c.fail(fmt.Errorf("write to the server: %w", err))
			}
			return
		}
	}
}

func (c *conn) writeQueued() error {
	c.mu.Lock()
	taken := c.queued
	c.queued = protocol.Buffer{}
	c.mu.Unlock()
	defer taken.Release()
	if frames := *taken.Bytes(); len(frames) > 0 {
		return c.writer.WriteFrames(frames)
	}
	return nil
}

func (c *conn) readLoop() {
	var frame protocol.Frame
	for {
		err := c.reader.Read(&frame)
		if err == nil {
			err = c.deliver(&frame)
		}
		if err != nil {
			c.fail(fmt.Errorf("read from the server: %w", err))
			return
		}
	}
}

func (c *conn) deliver(frame *protocol.Frame) error {
	var s *stream
	state := quiet
	c.mu.Lock()
	if id := int(frame.Stream); id >= 0 && id < len(c.streams) {
		s = c.streams[id]
		state, s.state = s.state, quiet
	}
	c.mu.Unlock()
	switch {
	case state == awaited:
		s.answer = protocol.Frame{
			Header: protocol.Header{Version: frame.Version, Warnings: frame.Warnings, TraceID: bytes.Clone(frame.TraceID)},
			Opcode: frame.Opcode,
			Body:   append(s.answer.Body[:0], frame.Body...),
		}
		s.answered <- struct{}{}
	case state == abandoned:
		c.release(s)
	case frame.Opcode == protocol.OpError: // about the connection as a whole
		err := decode(frame, &protocol.Error{})
		if err.Error() == protocol.Farewell.Err.Message {
			return errNotRun
		}
		return err
	default:
		return cqlerr.Protocol.Errorf("The server answered on stream %d, which has no request", frame.Stream)
	}
	return nil
}
