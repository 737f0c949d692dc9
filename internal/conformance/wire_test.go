package conformance_test

import (
	"log/slog"
	"net"
	"testing"

	"github.com/mayfly-db/mayfly/cql/exec"
	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/internal/client"
	"github.com/mayfly-db/mayfly/internal/conformance"
	"github.com/mayfly-db/mayfly/internal/engine"
	"github.com/mayfly-db/mayfly/internal/protocol"
	"github.com/mayfly-db/mayfly/internal/server"
)

func TestReplayOverVersion5(t *testing.T) {
	replay(t, conformance.Target{}, overTheWire(protocol.V5, protocol.LZ4))
}

func TestReplayPagedOverVersion4(t *testing.T) {
	replay(t, conformance.Target{PageSize: 2}, overTheWire(protocol.V4, protocol.Snappy))
}

func overTheWire(version protocol.Version, compression protocol.Compression) route {
	return func(t *testing.T, store *exec.Executor) session.Session {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		s := server.New(store, server.LimitsFor(engine.DefaultMemoryLimit), slog.New(slog.NewTextHandler(t.Output(), nil)))
		s.Serve(listener, nil)
		t.Cleanup(func() { s.Shutdown(t.Context()) })
		remote, err := client.Open(t.Context(), client.Options{
			Dial: client.Dialer("tcp", listener.Addr().String(), nil), Version: version, Compression: compression,
		})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { remote.Close() })
		return remote
	}
}
