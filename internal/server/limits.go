package server

import (
	"time"

	"github.com/mayfly-db/mayfly/internal/protocol"
)

// Limits bound what clients can take. All must be positive.
type Limits struct {
	// Connections is the most that one listener keeps open.
	Connections int

	// FrameBytes bounds a request's body, before and after decompression.
	FrameBytes int

	// RequestBytes bounds the large requests in flight; others wait their turn.
	RequestBytes int64

	// AnswerBytes bounds the large answers that clients have not yet taken;
	// others are refused.
	AnswerBytes int64

	// PreparedBytes bounds the estimated size of the prepared statements.
	PreparedBytes int

	// Running bounds the requests that run at once; others wait their turn. A
	// request takes several times the memory of its frame, so without this a
	// backlog on many connections would slow the server until it never caught up.
	Running int

	// SlowRequests bounds those of them that run on while their connection reads
	// further. One connection can have a quarter of them.
	SlowRequests int

	// Stall is how long a client may take to log in, to finish a frame that it
	// has begun, or to take an answer.
	Stall time.Duration
}

// LimitsFor returns the limits that suit a store's memory limit.
func LimitsFor(memoryLimit int64) Limits {
	return Limits{
		Connections:   int(memoryLimit / (128 << 10)),
		FrameBytes:    int(min(memoryLimit/16, protocol.MaxBody)),
		RequestBytes:  memoryLimit / 8,
		AnswerBytes:   memoryLimit / 4,
		PreparedBytes: int(memoryLimit / 16),
		Running:       int(memoryLimit / (2 << 20)),
		SlowRequests:  int(memoryLimit / (8 << 20) * 3),
		Stall:         30 * time.Second,
	}
}

const (
	// smallBytes is what a connection may hold without drawing on a shared
	// budget, so that clients who exhaust one do not stop ordinary requests.
	smallBytes = 32 << 10

	// maxHeldAnswers bounds the writes of one connection that await a sync.
	maxHeldAnswers = 256

	maxFailedLogins = 3

	// A listener tells so many clients at a time that it has no room for them,
	// and waits so long for each to ask. It just hangs up on others.
	maxTurnedAway = 64
	turnAwayTime  = 2 * time.Second
)
