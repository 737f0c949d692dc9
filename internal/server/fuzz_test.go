package server_test

import (
	"errors"
	"io"
	"net"
	"os"
	"strings"
	"testing"

	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/internal/protocol"
)

// FuzzConnection sends any bytes after STARTUP, and reads until the server hangs up.
func FuzzConnection(f *testing.F) {
	node := start(f)
	w := node.connect(4)
	p := w.prepare(insert)
	batch := &protocol.Batch{Statements: []protocol.BatchStatement{{ID: p.ID, Values: []session.Value{{Bytes: integer(1)}, {Unset: true}}}}}
	for _, m := range []protocol.Message{
		query(selectAll), execute(p, integer(1), nil), batch, &protocol.Prepare{CQL: selectAll},
		&protocol.Register{Types: []string{protocol.SchemaChange}}, &protocol.Options{}, startup(protocol.LZ4),
	} {
		f.Add(append(w.frame(0, m), w.frame(1, m)...))
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		node.t = t
		w := node.connect(4)
		_, _ = w.Write(input) // the server may already have hung up
		_ = w.Conn.(*net.TCPConn).CloseWrite()
		if _, err := io.Copy(io.Discard, w); errors.Is(err, os.ErrDeadlineExceeded) {
			t.Fatal("the server hangs")
		}
		node.log.mu.Lock()
		defer node.log.mu.Unlock()
		if log := node.log.Buffer.String(); strings.Contains(log, "level=ERROR") {
			t.Fatal(log)
		}
		node.log.Reset()
	})
}
