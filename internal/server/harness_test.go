package server_test

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"net"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/exec"
	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/cql/types"
	"github.com/mayfly-db/mayfly/internal/engine"
	"github.com/mayfly-db/mayfly/internal/protocol"
	"github.com/mayfly-db/mayfly/internal/server"
)

// Statements that the fixture's store treats specially.
const (
	blocks = "blocks until released"
	panics = "panics with 'a secret'"
)

// fixture is a server over a real store that has the table ks.t.
type fixture struct {
	*exec.Executor
	t       testing.TB
	server  *server.Server
	address string
	log     lockedBuffer

	blocked, release chan struct{}
}

type settings struct {
	server.Limits
	store        engine.Options
	authenticate server.Authenticator
}

func start(t testing.TB, adjust ...func(*settings)) *fixture {
	t.Helper()
	s := settings{Limits: server.LimitsFor(engine.DefaultMemoryLimit), store: engine.Options{InMemory: true}}
	for _, change := range adjust {
		change(&s)
	}
	f := &fixture{t: t, Executor: must(exec.Open(s.store)), blocked: make(chan struct{}, 100), release: make(chan struct{})}
	f.server = server.New(f, s.Limits, slog.New(slog.NewTextHandler(&f.log, &slog.HandlerOptions{Level: slog.LevelDebug})))
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	f.address = listener.Addr().String()
	f.server.Serve(listener, s.authenticate)
	t.Cleanup(func() {
		f.server.Shutdown(t.Context())
		_ = f.Close() // some tests break the disk
	})
	f.run("CREATE KEYSPACE ks WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}")
	f.run("CREATE TABLE ks.t (k int PRIMARY KEY, v blob)")
	return f
}

func (f *fixture) Submit(ctx context.Context, req *session.Request, res *session.Result) (engine.Receipt, error) {
	switch req.CQL {
	case panics:
		panic(req.CQL)
	case blocks:
		f.blocked <- struct{}{}
		res.Reset()
		select {
		case <-f.release:
		case <-ctx.Done():
		}
		return engine.Receipt{}, ctx.Err()
	}
	return f.Executor.Submit(ctx, req, res)
}

func (f *fixture) run(cql string, values ...[]byte) {
	f.t.Helper()
	if err := f.Execute(f.t.Context(), &query(cql, values...).Request, new(session.Result)); err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) fill(rows, size int) {
	for k := range rows {
		f.run(insert, integer(k), make([]byte, size))
	}
}

const (
	insert    = "INSERT INTO ks.t (k, v) VALUES (?, ?)"
	selectAll = "SELECT * FROM ks.t"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func integer(n int) []byte { return types.AppendInt32(nil, int32(n)) }

func query(cql string, values ...[]byte) *protocol.Query {
	q := new(protocol.Query)
	q.CQL = cql
	for _, value := range values {
		q.Values = append(q.Values, session.Value{Bytes: value})
	}
	return q
}

func execute(p *protocol.Prepared, values ...[]byte) *protocol.Execute {
	m := &protocol.Execute{ID: p.ID, MetadataID: p.MetadataID, Params: query("", values...).Params}
	m.SkipMetadata = true
	return m
}

type lockedBuffer struct {
	mu sync.Mutex
	bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.Buffer.Write(p)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.Buffer.String()
}

// wire is a client that sends exactly the frames that a test gives it.
type wire struct {
	net.Conn
	t       testing.TB
	version protocol.Version
	reader  *protocol.Reader
	writer  *protocol.Writer
}

func (f *fixture) dial(version protocol.Version) *wire {
	socket := must(net.Dial("tcp", f.address))
	f.t.Cleanup(func() { socket.Close() })
	_ = socket.SetDeadline(time.Now().Add(time.Minute)) // a hang fails the test
	return &wire{socket, f.t, version, protocol.NewReader(socket, 1<<30), protocol.NewWriter(socket)}
}

func startup(compression protocol.Compression) *protocol.Startup {
	return &protocol.Startup{Options: map[string]string{protocol.OptionCQLVersion: "3.0.0", protocol.OptionCompression: string(compression)}}
}

func (f *fixture) connect(version protocol.Version) *wire {
	return f.connectWith(version, protocol.NoCompression)
}

func (f *fixture) connectWith(version protocol.Version, compression protocol.Compression) *wire {
	w := f.dial(version)
	w.call(startup(compression), &protocol.Ready{})
	w.reader.Start(version, compression)
	w.writer.Start(version, compression)
	return w
}

func (w *wire) frame(stream int, m protocol.Message) []byte {
	return protocol.AppendFrame(nil, &protocol.Header{Version: w.version, Stream: int16(stream)}, m)
}

// send sends the messages in one write, on streams 0, 1 and so on.
func (w *wire) send(messages ...protocol.Message) {
	w.t.Helper()
	var frames []byte
	for stream, m := range messages {
		frames = append(frames, w.frame(stream, m)...)
	}
	if err := w.writer.WriteFrames(frames); err != nil {
		w.t.Fatal(err)
	}
}

// receive decodes the next frame into want.
func (w *wire) receive(want protocol.Message) protocol.Header {
	w.t.Helper()
	var f protocol.Frame
	if err := w.reader.Read(&f); err != nil {
		w.t.Fatal(err)
	}
	if f.Opcode != want.Opcode() {
		w.t.Fatalf("got opcode %d with %.200q, want opcode %d", f.Opcode, f.Body, want.Opcode())
	}
	if err := want.Decode(bytes.Clone(f.Body), f.Version); err != nil {
		w.t.Fatal(err)
	}
	return f.Header
}

func (w *wire) call(request, want protocol.Message) {
	w.t.Helper()
	w.send(request)
	w.receive(want)
}

func newResult() *protocol.Result { return &protocol.Result{Page: new(session.Result)} }

func (w *wire) run(request protocol.Message) *session.Result {
	w.t.Helper()
	result := newResult()
	w.call(request, result)
	return result.Page
}

func (w *wire) prepare(cql string) *protocol.Prepared {
	w.t.Helper()
	p := new(protocol.Prepared)
	w.call(&protocol.Prepare{CQL: cql}, p)
	return p
}

func (w *wire) wantStream(stream int16) {
	w.t.Helper()
	if got := w.receive(newResult()).Stream; got != stream {
		w.t.Fatalf("got the answer on stream %d, want that on %d", got, stream)
	}
}

func (w *wire) wantError(class cqlerr.Code, phrase string) *protocol.Error {
	w.t.Helper()
	m := new(protocol.Error)
	if w.receive(m); m.Err.Code != class || !strings.Contains(m.Err.Message, phrase) {
		w.t.Fatalf("got %v %q, want %v with %q", m.Err.Code, m.Err.Message, class, phrase)
	}
	return m
}

func (w *wire) wantClosed() {
	w.t.Helper()
	if err := w.reader.Read(new(protocol.Frame)); err == nil || errors.Is(err, os.ErrDeadlineExceeded) {
		w.t.Fatalf("the connection is still open: %v", err)
	}
}
