package client

import (
	"net"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/cql/types"
	"github.com/mayfly-db/mayfly/internal/protocol"
)

// peer is a version 5 server that echoes each statement as a row, and can
// misbehave on cue, as a real one cannot be made to.
type peer struct {
	password    string
	held        chan struct{} // signalled when "hold" has arrived; "release" answers it
	connections atomic.Int32
	prepared    atomic.Bool
}

func startPeer(t *testing.T, listener net.Listener, password string) *peer {
	p := &peer{password: password, held: make(chan struct{}, 1)}
	var group sync.WaitGroup
	group.Go(func() {
		for socket, err := listener.Accept(); err == nil; socket, err = listener.Accept() {
			p.connections.Add(1)
			group.Go(func() { p.serve(socket) })
		}
	})
	t.Cleanup(func() {
		listener.Close()
		group.Wait()
	})
	return p
}

func (p *peer) serve(socket net.Conn) {
	defer socket.Close()
	r, w := protocol.NewReader(socket, 1<<20), protocol.NewWriter(socket)
	send := func(stream int16, m protocol.Message) {
		_ = w.WriteFrames(protocol.AppendFrame(nil, &protocol.Header{Version: protocol.V5, Stream: stream}, m)) // the next read fails too
	}
	var heldStream int16
	var frame protocol.Frame
	for r.Read(&frame) == nil {
		var query protocol.Query
		if frame.Opcode != protocol.OpQuery || query.Decode(frame.Body, frame.Version) != nil {
			send(frame.Stream, p.answer(&frame))
			if frame.Opcode == protocol.OpStartup {
				r.Start(protocol.V5, protocol.NoCompression)
				w.Start(protocol.V5, protocol.NoCompression)
			}
			continue
		}
		switch query.CQL {
		case "hang up":
			return
		case "stray":
			send(-2, echo("stray"))
		case "hold":
			heldStream = frame.Stream
			p.held <- struct{}{}
		case "release":
			send(heldStream, echo("hold"))
			fallthrough
		default:
			send(frame.Stream, echo(query.CQL))
		}
	}
}

func (p *peer) answer(frame *protocol.Frame) protocol.Message {
	var login protocol.AuthResponse
	switch op := frame.Opcode; {
	case op == protocol.OpStartup && p.password == "":
		return &protocol.Ready{}
	case op == protocol.OpStartup:
		return &protocol.Authenticate{Authenticator: protocol.PasswordAuthenticator}
	case op == protocol.OpAuthResponse && login.Decode(frame.Body, frame.Version) == nil:
		if _, password, _ := protocol.ParsePasswordToken(login.Token); password == p.password {
			return &protocol.AuthSuccess{}
		}
		return protocol.ErrorFrom(cqlerr.BadCredentials.Errorf("wrong password"))
	case op == protocol.OpPrepare:
		p.prepared.Store(true)
		return &protocol.Prepared{ID: []byte{1}}
	case (op == protocol.OpExecute || op == protocol.OpBatch) && p.prepared.Load():
		return echo("executed")
	}
	return protocol.ErrorFrom(cqlerr.Unprepared.Errorf("unknown statement"))
}

func echo(text string) protocol.Message {
	page := &session.Result{Columns: []session.Column{{Name: "echo", Type: types.Text}}}
	page.Append([]byte(text))
	return &protocol.Result{Page: page}
}
