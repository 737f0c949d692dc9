package client

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"sync"
	"testing"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/session"
)

func open(t *testing.T, options Options) *Session {
	t.Helper()
	s, err := Open(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return s
}

func listen(t *testing.T, network, address string) net.Listener {
	listener, err := net.Listen(network, address)
	if err != nil {
		t.Fatal(err)
	}
	return listener
}

func openPeer(t *testing.T) (*peer, *Session) {
	socket := filepath.Join(t.TempDir(), "s")
	return startPeer(t, listen(t, "unix", socket), ""), open(t, Options{Dial: Dialer("unix", socket, nil)})
}

func say(ctx context.Context, s *Session, text string) error {
	var res session.Result
	if err := s.Execute(ctx, &session.Request{CQL: text}, &res); err != nil {
		return err
	}
	if got := string(res.Row(0)[0]); got != text {
		return fmt.Errorf("%q was answered with %q", text, got)
	}
	return nil
}

func TestMoreCallersThanStreams(t *testing.T) {
	p, s := openPeer(t)
	var group sync.WaitGroup
	for i := range 3 * maxStreams {
		group.Go(func() {
			if err := say(t.Context(), s, fmt.Sprint(i)); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if n := p.connections.Load(); n != 1 {
		t.Errorf("%d connections", n)
	}
}

func TestLateAnswerReachesNobody(t *testing.T) {
	p, s := openPeer(t)
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		<-p.held
		cancel()
	}()
	if err := say(ctx, s, "hold"); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	// Go round all the streams, before the answer and after it.
	for i := range 2*maxStreams + 1 {
		text := fmt.Sprint(i)
		if i == maxStreams {
			text = "release"
		}
		if err := say(t.Context(), s, text); err != nil {
			t.Fatal(err)
		}
	}
	if c := s.conns[""]; len(c.idle) != len(c.streams) {
		t.Errorf("%d of %d streams are idle", len(c.idle), len(c.streams))
	}
}

func TestBrokenConnectionIsReplaced(t *testing.T) {
	p, s := openPeer(t)
	for _, text := range []string{"hang up", "stray"} {
		if err := say(t.Context(), s, text); err == nil {
			t.Errorf("%s succeeded", text)
		}
		if err := say(t.Context(), s, "again"); err != nil {
			t.Errorf("after %s: %v", text, err)
		}
	}
	if n := p.connections.Load(); n != 3 {
		t.Errorf("%d connections", n)
	}
}

func TestCloseFailsRequests(t *testing.T) {
	p, s := openPeer(t)
	go func() {
		<-p.held
		s.Close()
	}()
	for _, text := range []string{"hold", "later", "USE ks"} {
		if err := say(t.Context(), s, text); !errors.Is(err, ErrClosed) {
			t.Errorf("%s gave %v", text, err)
		}
	}
}

func TestForgottenStatementIsPreparedAgain(t *testing.T) {
	p, s := openPeer(t)
	prepared, err := s.Prepare(t.Context(), &session.Request{CQL: "statement"})
	if err != nil {
		t.Fatal(err)
	}
	batch := &session.Batch{Statements: []session.BatchStatement{{CQL: "text"}, {Prepared: prepared}}}
	for _, req := range []*session.Request{{Prepared: prepared}, {Batch: batch}} {
		p.prepared.Store(false)
		res := new(session.Result)
		if err := s.Execute(t.Context(), req, res); err != nil || res.Len() != 1 {
			t.Errorf("%d rows, %v", res.Len(), err)
		}
		if _, other := openPeer(t); !errors.Is(other.Execute(t.Context(), req, res), cqlerr.Invalid) {
			t.Error("another session ran the statement")
		}
	}
}

func TestPasswordOverTLS(t *testing.T) {
	certified := httptest.NewTLSServer(nil) // only for its certificate
	certified.Close()
	trusting := certified.Client().Transport.(*http.Transport).TLSClientConfig
	listener := tls.NewListener(listen(t, "tcp", "127.0.0.1:0"), certified.TLS)
	startPeer(t, listener, "secret")
	dial := Dialer("tcp", listener.Addr().String(), trusting)

	if err := say(t.Context(), open(t, Options{Dial: dial, User: "u", Password: "secret"}), "hello"); err != nil {
		t.Error(err)
	}
	for _, options := range []Options{{Dial: dial}, {Dial: dial, User: "u", Password: "wrong"}} {
		if _, err := Open(t.Context(), options); !errors.Is(err, cqlerr.BadCredentials) {
			t.Errorf("password %q gave %v", options.Password, err)
		}
	}
}

func TestCancelledHandshake(t *testing.T) {
	ours, theirs := net.Pipe()
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		_, _ = theirs.Read(make([]byte, 1024))
		cancel()
	}()
	_, err := Open(ctx, Options{Dial: func(context.Context) (net.Conn, error) { return ours, nil }})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestKindOf(t *testing.T) {
	for cql, want := range map[string]statementKind{
		"USE ks": useStatement, `use"Ks"`: useStatement, "-- a\n/* b **/ // c\r\n Use ks": useStatement,
		"desc tables": describeStatement, " DESCRIBE t": describeStatement,
		"": otherStatement, "user": otherStatement, "/* use */ DELETE": otherStatement, "/* a */ b /* c */ use": otherStatement,
	} {
		if got := kindOf(cql); got != want {
			t.Errorf("%q is of kind %d, not %d", cql, got, want)
		}
	}
}
