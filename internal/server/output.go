package server

import (
	"errors"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mayfly-db/mayfly/internal/protocol"
)

// maxQueued is the most that a connection queues. Only events, whose sender
// cannot wait, can reach it.
const maxQueued = 256 << 10

// output gathers a connection's frames, so that many share one write. Senders
// wait while the client is slow, which stops its requests being read.
type output struct {
	conn *conn

	mu      sync.Mutex
	queued  protocol.Buffer
	pending atomic.Bool // queued is not empty
	posted  atomic.Bool // a goroutine is on its way to flush
	broken  atomic.Bool

	writeMu sync.Mutex // guards the rest, and is taken before mu
	writer  *protocol.Writer
	renewed time.Time // when the socket's deadline was last set
}

// send queues whole frames, which the caller must later flush.
func (o *output) send(frames []byte) {
	if len(frames) > smallBytes {
		o.writeMu.Lock()
		defer o.writeMu.Unlock()
		o.write(frames)
	} else if o.queue(frames) > smallBytes {
		o.flush()
	}
}

// post sends frames without waiting for the client.
func (o *output) post(frames []byte) {
	switch {
	case o.broken.Load():
	case o.queue(frames) > maxQueued:
		o.conn.noteDrop(errors.New("it does not read its events"))
		go o.abort()
	case !o.posted.Swap(true):
		go o.flush()
	}
}

func (o *output) queue(frames []byte) (queued int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	all := o.queued.Bytes()
	*all = append(*all, frames...)
	o.pending.Store(true)
	return len(*all)
}

// flush writes what is queued, unless another goroutine is already writing it.
func (o *output) flush() {
	if !o.pending.Load() && !o.posted.Load() {
		return
	}
	o.writeMu.Lock()
	defer o.writeMu.Unlock()
	o.mu.Lock()
	taken := o.queued
	defer taken.Release()
	o.queued = protocol.Buffer{}
	o.pending.Store(false)
	o.posted.Store(false)
	o.mu.Unlock()
	if frames := *taken.Bytes(); len(frames) > 0 {
		o.write(frames)
	}
}

// finish returns once all that was queued has been written, by anyone.
func (o *output) finish() {
	o.pending.Store(true)
	o.flush()
}

func (o *output) write(frames []byte) {
	if o.broken.Load() {
		return
	}
	// Moving a deadline costs more than reading the clock.
	if stall := o.conn.server.limits.Stall; time.Since(o.renewed) > stall/32 {
		o.renewed = time.Now()
		_ = o.conn.socket.SetWriteDeadline(o.renewed.Add(stall))
	}
	if err := o.writer.WriteFrames(frames); err != nil {
		if errors.Is(err, os.ErrDeadlineExceeded) {
			o.conn.noteDrop(err)
		}
		o.abort()
	}
}

// abort closes the socket, which ends the reader and so the connection. With
// TLS that can take a few seconds.
func (o *output) abort() {
	o.broken.Store(true)
	o.conn.cancel()
	_ = o.conn.socket.Close()
}
