package server_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/internal/protocol"
)

func TestBadFramesEndOnlyTheirConnection(t *testing.T) {
	f := start(t)
	good := f.connect(4)
	for phrase, misbehave := range map[string]func() *wire{
		"expecting STARTUP":              func() *wire { w := f.dial(4); w.send(query(selectAll)); return w },
		"expecting a request":            func() *wire { w := f.connect(4); w.send(startup("")); return w },
		"Missing value CQL_VERSION":      func() *wire { w := f.dial(4); w.send(&protocol.Startup{}); return w },
		"Snappy compression is not":      func() *wire { w := f.dial(5); w.send(startup("snappy")); return w },
		"Invalid message version":        func() *wire { w := f.connect(4); w.version = 3; w.send(query(selectAll)); return w },
		"unsupported protocol":           func() *wire { w := f.dial(4); fmt.Fprint(w, "GET / HTTP/1.1\r\n\r\n"); return w },
		"CRC mismatch":                   func() *wire { w := f.connect(5); must(w.Write(w.frame(0, query(selectAll)))); return w },
		"exceeds maximum allowed":        func() *wire { w := f.connect(4); fmt.Fprint(w, "\x04\x00\x00\x00\x07\x10\x00\x00\x01"); return w },
		"before the connection is ready": func() *wire { w := f.dial(4); w.send(query(insert, make([]byte, 40_000))); return w },
	} {
		w := misbehave()
		w.wantError(cqlerr.Protocol, phrase)
		w.wantClosed()
		good.run(query(selectAll))
	}
}

func TestAFramePastTheLimitFailsAlone(t *testing.T) {
	f := start(t, func(s *settings) { s.FrameBytes = 1 << 20 })
	huge := query(insert, integer(1), make([]byte, 2<<20))
	for _, w := range []*wire{f.connect(4), f.connectWith(4, "lz4"), f.connectWith(5, "lz4")} {
		w.send(huge, query(selectAll))
		w.wantError(cqlerr.Invalid, "exceeds maximum allowed length 1048576")
		w.wantStream(1)
	}
	w := f.connect(4)
	must(w.Write(w.frame(0, huge)[:100]))
	w.wantError(cqlerr.Invalid, "too big")
}

func TestRequestsPastTheRunningLimitWait(t *testing.T) {
	f := start(t, func(s *settings) { s.Running = 1 })
	holder, waiter := f.connect(4), f.connect(4)
	holder.send(query(blocks))
	<-f.blocked
	waiter.send(&protocol.Options{}, query(selectAll))
	waiter.receive(&protocol.Supported{}) // sent once the query has to wait
	f.fill(1, 1)
	close(f.release)
	result := newResult()
	if waiter.receive(result); result.Page.Len() != 1 {
		t.Error("a request ran out of turn")
	}
}

func TestEveryMangledRequestIsAnswered(t *testing.T) {
	const headerSize = 9
	f := start(t)
	w, random := f.connect(4), rand.New(rand.NewPCG(1, 2))
	m := execute(w.prepare(insert), integer(1), []byte("value"))
	messages := []protocol.Message{m, query(insert, integer(1), nil), &protocol.Prepare{CQL: selectAll},
		&protocol.Batch{Statements: []protocol.BatchStatement{{ID: m.ID, Values: m.Values}, {CQL: insert, Values: m.Values}}}}
	for i := range 2000 {
		frame := w.frame(i, messages[i%len(messages)])
		frame[headerSize+random.IntN(len(frame)-headerSize)] = byte(random.Uint32())
		must(w.Write(frame))
		var answer protocol.Frame
		if err := w.reader.Read(&answer); err != nil || int(answer.Stream) != i {
			t.Fatalf("frame %x: got stream %d, error %v", frame, answer.Stream, err)
		}
	}
	if f.server.Stats().Errors[cqlerr.Server] > 0 {
		t.Errorf("there were server errors:\n%s", &f.log)
	}
}

func TestAPanicFailsOneRequest(t *testing.T) {
	f := start(t)
	w := f.connect(4)
	w.send(query(panics))
	w.wantError(cqlerr.Server, "Internal error")
	w.run(query(selectAll))
	if log := f.log.String(); !strings.Contains(log, "panicked") || strings.Contains(log, "secret") {
		t.Errorf("the log is:\n%s", log)
	}
}

func impatient(s *settings) { s.Stall = 400 * time.Millisecond }

func TestStalledClientsAreDroppedButIdleOnesKept(t *testing.T) {
	t.Parallel()
	f := start(t, impatient)
	idle, silent, midFrame, midSegment := f.connect(5), f.dial(4), f.connect(4), f.connect(5)
	idle.run(query(insert, integer(1), make([]byte, 200_000)))
	must(midFrame.Write(midFrame.frame(0, query(selectAll))[:12]))
	must(midSegment.Write([]byte{1, 2}))
	silent.wantClosed()
	midFrame.wantClosed()
	midSegment.wantClosed()
	idle.run(query(selectAll))
}

func TestAClientThatDoesNotReadIsDropped(t *testing.T) {
	t.Parallel()
	f := start(t, impatient)
	f.fill(1, 20_000)
	deaf, other := f.connect(4), f.connect(4)
	burst := slices.Repeat(deaf.frame(0, query(selectAll)), 1000)
	for deaf.writer.WriteFrames(burst) == nil {
		other.run(query(selectAll))
	}
	if f.server.Stats().Dropped == 0 {
		t.Errorf("the log is:\n%s", &f.log)
	}
}

func TestConnectionsPastTheLimitAreRefused(t *testing.T) {
	f := start(t, func(s *settings) { s.Connections = 2 })
	first, second := f.connect(4), f.connect(4)
	third := f.dial(5)
	third.send(&protocol.Options{})
	third.wantError(cqlerr.Overloaded, "Too many connections: the limit is 2")
	third.wantClosed()
	first.run(query(selectAll))
	second.run(query(selectAll))
}

func TestLargeRequestsWaitForRoomWhileSmallOnesPass(t *testing.T) {
	f := start(t, func(s *settings) { s.RequestBytes = 60_000 })
	holder, waiter, small := f.connect(4), f.connect(4), f.connect(4)
	holder.send(query(blocks, make([]byte, 40_000)))
	<-f.blocked
	waiter.send(query(selectAll), query(insert, integer(1), make([]byte, 40_000)))
	waiter.wantStream(0)
	small.send(query(blocks), query(selectAll)) // answered after two patrols
	result := newResult()
	if small.receive(result); result.Page.Len() != 0 {
		t.Error("a request past the budget has run")
	}
	hasty, options := f.dial(4), startup("")
	options.Options[protocol.OptionThrowOnOverload] = "1"
	hasty.call(options, &protocol.Ready{})
	hasty.send(query(insert, integer(1), make([]byte, 40_000)), query(selectAll))
	hasty.wantError(cqlerr.Overloaded, "60000 bytes")
	hasty.wantStream(1)
	close(f.release)
	waiter.wantStream(1)
}

func TestPreparedStatementsAreBounded(t *testing.T) {
	f := start(t, func(s *settings) { s.PreparedBytes = 30_000 })
	w := f.connect(4)
	for k := range 100 {
		w.run(execute(w.prepare(fmt.Sprintf("DELETE FROM ks.t WHERE k = %d", k))))
	}
	if held := f.server.Stats().Prepared; held > 30 {
		t.Errorf("%d statements are held", held)
	}
	w.send(&protocol.Prepare{CQL: selectAll + strings.Repeat(" ", 1000)})
	w.wantError(cqlerr.Invalid, "larger than allowed maximum")
	w.send(&protocol.Prepare{CQL: selectAll + " WHERE k IN (?" + strings.Repeat(",?", protocol.MaxShort) + ")"})
	w.wantError(cqlerr.Invalid, "Too many markers")
}

func TestNothingRunsBeforeLoginAndGuessesAreFew(t *testing.T) {
	f := start(t, func(s *settings) {
		s.authenticate = func(context.Context, string, string) error { return cqlerr.BadCredentials.Errorf("incorrect") }
	})
	eager, guesser := f.dial(4), f.dial(4)
	eager.call(startup(""), &protocol.Authenticate{})
	eager.send(query(selectAll))
	eager.wantError(cqlerr.Protocol, "expecting AUTH_RESPONSE")
	eager.wantClosed()

	guesser.call(startup(""), &protocol.Authenticate{})
	for range 3 {
		guesser.send(&protocol.AuthResponse{Token: protocol.PasswordToken("secret name", "secret word")})
		guesser.wantError(cqlerr.BadCredentials, "incorrect")
	}
	guesser.wantError(cqlerr.BadCredentials, "Too many")
	guesser.wantClosed()
	if log := f.log.String(); strings.Contains(log, "secret") {
		t.Errorf("the log is:\n%s", log)
	}
}
