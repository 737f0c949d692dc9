package server

import (
	"sync"
	"sync/atomic"

	"github.com/mayfly-db/mayfly/internal/engine"
	"github.com/mayfly-db/mayfly/internal/protocol"
)

// heldAnswer is the answer to a write that is not yet durable.
type heldAnswer struct {
	receipt engine.Receipt
	stream  int16
	length  uint8
	frame   [maxHeldFrame]byte
}

var spareAnswers = sync.Pool{New: func() any { return new(heldAnswer) }}

// maxHeldFrame fits the answer to a plain write, or to a condition that held.
// A request with a longer answer waits for the disk itself.
const maxHeldFrame = 96

// heldAnswers releases a connection's answers as the commit log syncs. It has a
// goroutine only while it has answers, as stacks count with many connections.
type heldAnswers struct {
	start sync.Once
	queue chan *heldAnswer
	count atomic.Int32 // in the queue, on their way there, or being released
	ended sync.WaitGroup
}

func (c *conn) hold(receipt engine.Receipt, stream int16, frame []byte) {
	h := &c.held
	h.start.Do(func() { h.queue = make(chan *heldAnswer, maxHeldAnswers) })
	if h.count.Add(1) == 1 {
		h.ended.Go(c.releaseHeld)
	}
	answer := spareAnswers.Get().(*heldAnswer)
	*answer = heldAnswer{receipt: receipt, stream: stream, length: uint8(len(frame))}
	copy(answer.frame[:], frame)
	select {
	case h.queue <- answer:
	default:
		c.out.flush() // other answers need not wait for room
		h.queue <- answer
	}
}

func (c *conn) releaseHeld() {
	for more := true; more; more = c.held.count.Add(-1) > 0 {
		answer := <-c.held.queue
		if !answer.receipt.Done() {
			c.out.flush()
		}
		frame := answer.frame[:answer.length]
		if err := answer.receipt.Wait(); err != nil {
			frame = protocol.AppendFrame(nil, &protocol.Header{Version: c.version, Stream: answer.stream}, c.server.errorMessage(err))
		}
		if c.out.send(frame); len(c.held.queue) == 0 {
			c.out.flush()
		}
		answer.receipt = engine.Receipt{}
		spareAnswers.Put(answer)
	}
}

// wait returns once every answer is released. No request may be running.
func (h *heldAnswers) wait() { h.ended.Wait() }
