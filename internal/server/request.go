package server

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/internal/engine"
	"github.com/mayfly-db/mayfly/internal/protocol"
)

func isRequest(op protocol.Opcode) bool {
	return op == protocol.OpExecute || op == protocol.OpQuery || op == protocol.OpPrepare || op == protocol.OpBatch
}

// request is one frame on its way to an answer, and the memory that the next
// reuses. It shares nothing with the reader, which may be replaced meanwhile.
type request struct {
	conn   *conn
	header protocol.Header
	opcode protocol.Opcode
	body   []byte

	// What the request has taken from the server's budgets.
	requestBytes, answerBytes int64

	receipt engine.Receipt
	answer  []byte

	smallBody []byte
	query     protocol.Query
	execute   protocol.Execute
	batch     protocol.Batch
	members   session.Batch
	page      session.Result
	result    protocol.Result
}

// maxPooledAnswer lets a request keep the memory of a full page.
const maxPooledAnswer = 2 << 20

var requests = sync.Pool{New: func() any { return new(request) }}

// newRequest takes over c.frame.
func newRequest(c *conn) *request {
	r, f := requests.Get().(*request), &c.frame
	r.conn, r.opcode, r.body, r.requestBytes = c, f.Opcode, f.Body, c.takeReserved()
	r.header = protocol.Header{Version: f.Version, Stream: f.Stream, Trace: f.Trace}
	if len(f.Body) <= protocol.SmallBody {
		r.smallBody = append(r.smallBody[:0], f.Body...)
		r.body = r.smallBody
	}
	return r
}

// run leaves a frame in r.answer, whatever happens.
func (r *request) run() {
	s := r.conn.server
	s.counters.requests.Add(1)
	err := r.respond()
	if err == nil {
		err = r.charge(int64(len(r.answer)))
	}
	if err == nil && len(r.answer) > maxHeldFrame {
		err, r.receipt = r.receipt.Wait(), engine.Receipt{}
	}
	if err != nil {
		r.header.Warnings, r.header.TraceID, r.receipt = nil, nil, engine.Receipt{}
		r.answer = protocol.AppendFrame(r.answer[:0], &r.header, s.errorMessage(err))
	}
}

func (r *request) respond() (err error) {
	defer r.conn.server.contain(&err)
	var m protocol.Message = &r.result
	r.result = protocol.Result{Page: &r.page}
	switch r.opcode {
	case protocol.OpExecute:
		err = r.runPrepared()
	case protocol.OpQuery:
		err = r.runQuery()
	case protocol.OpBatch:
		err = r.runBatch()
	default:
		m, err = r.prepare()
	}
	if err != nil {
		return err
	}
	if r.answer = protocol.AppendFrame(r.answer[:0], &r.header, m); len(r.answer) > protocol.MaxBody {
		return answerTooLarge(protocol.MaxBody)
	}
	return nil
}

func answerTooLarge(limit int64) error {
	return cqlerr.Invalid.Errorf("The answer needs more than the limit of %d bytes: set a page size", limit)
}

// charge accounts for an answer that has grown to size.
func (r *request) charge(size int64) error {
	s := r.conn.server
	switch {
	case size <= max(smallBytes, r.answerBytes):
		return nil
	case size > s.limits.AnswerBytes:
		return answerTooLarge(s.limits.AnswerBytes)
	case !s.reserveAnswer(size - r.answerBytes):
		return cqlerr.Overloaded.Errorf("Too many large answers are waiting for their clients: try again, or use smaller pages")
	}
	r.answerBytes = size
	return nil
}

// deliver sends the answer, or has it sent once it is durable, and frees r.
func (r *request) deliver() {
	c := r.conn
	c.server.releaseRequest(r.requestBytes)
	if r.receipt.Done() {
		_ = r.receipt.Wait() // cannot fail now, and records the write's latency
		c.out.send(r.answer)
	} else {
		c.hold(r.receipt, r.header.Stream, r.answer)
	}
	if r.answerBytes > 0 {
		c.server.answerBytes.Add(-r.answerBytes)
	}
	if r.requestBytes == 0 && r.answerBytes <= maxPooledAnswer && cap(r.answer) <= maxPooledAnswer {
		r.conn, r.receipt, r.answerBytes = nil, engine.Receipt{}, 0
		requests.Put(r)
	}
}

// contain, when deferred, turns a panic into an error.
func (s *Server) contain(err *error) {
	cause := recover()
	if cause == nil {
		return
	}
	// Any but the runtime's own words could quote a request.
	if _, ok := cause.(runtime.Error); !ok {
		cause = fmt.Sprintf("a value of type %T", cause)
	}
	s.logger.Error("a request panicked", "cause", cause, "stack", string(debug.Stack()))
	*err = cqlerr.Server.Errorf("Internal error: see the server's log")
}

// errorMessage returns the message that reports err, and counts it.
func (s *Server) errorMessage(err error) *protocol.Error {
	m := protocol.ErrorFrom(err)
	if unknown, ok := errors.AsType[unknownStatement](err); ok {
		m.Err.Code, m.ID = cqlerr.Unprepared, []byte(unknown)
	}
	s.counters.countError(m.Err.Code)
	// Other errors are the client's to see: they may quote its statement.
	if m.Err.Code == cqlerr.Server && !errors.Is(err, context.Canceled) {
		s.logger.Error("a request failed", "error", err)
	}
	return m
}
