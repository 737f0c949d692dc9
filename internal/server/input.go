package server

import (
	"errors"
	"runtime"
	"time"
)

var errDraining = errors.New("the server is shutting down")

// input is a connection's socket as its reader sees it. A client may be silent
// between frames for as long as it likes, but not inside one.
type input struct {
	*conn

	inFrame     bool // some of the frame has arrived
	timed       bool // the socket's deadline is this frame's
	hasDeadline bool
}

func (in *input) startFrame() { in.inFrame, in.timed = in.reader.Buffered(), false }

// Read first sends the answers that have gathered, since it may wait.
func (in *input) Read(p []byte) (int, error) {
	in.out.flush()
	if !in.inFrame && in.server.watchdog.crowded.Load() {
		// A read straight after the answer finds nothing, and wastes a system
		// call. After the others' turns, the next request is often there.
		runtime.Gosched()
	}
	in.setDeadline()
	// Checked after the deadline is set, or that could undo an interrupt.
	if in.server.draining.Load() {
		return 0, errDraining
	}
	n, err := in.socket.Read(p)
	in.inFrame = true
	return n, err
}

func (in *input) setDeadline() {
	switch {
	case in.stage != ready: // the handshake's deadline stands
		in.hasDeadline = true
	case in.inFrame && !in.timed:
		_ = in.socket.SetReadDeadline(time.Now().Add(in.server.limits.Stall))
		in.hasDeadline, in.timed = true, true
	case !in.inFrame && in.hasDeadline:
		_ = in.socket.SetReadDeadline(time.Time{})
		in.hasDeadline = false
	}
}

// interrupt ends a Read that is waiting. Any goroutine may call it.
func (in *input) interrupt() { _ = in.socket.SetReadDeadline(time.Unix(1, 0)) }
