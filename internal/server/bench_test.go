package server_test

import (
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/mayfly-db/mayfly/internal/engine"
	"github.com/mayfly-db/mayfly/internal/protocol"
)

// BenchmarkLoopback counts the clients' time too, as they share the process.
func BenchmarkLoopback(b *testing.B) {
	for _, work := range []string{"read", "write", "durable"} {
		for _, load := range []struct{ clients, depth int }{{1, 1}, {64, 1}, {2, 32}} {
			b.Run(fmt.Sprintf("%s/%dx%d", work, load.clients, load.depth), func(b *testing.B) {
				f := start(b, func(s *settings) { s.store = engine.Options{Dir: b.TempDir(), PeriodicSync: work != "durable"} })
				f.fill(load.clients, 100)
				var clients sync.WaitGroup
				begin := make(chan struct{})
				for k := range load.clients {
					w := f.connect(4)
					m := execute(w.prepare(insert), integer(k), make([]byte, 100))
					if work == "read" {
						m = execute(w.prepare("SELECT v FROM ks.t WHERE k = ?"), integer(k))
					}
					clients.Go(func() {
						<-begin
						w.repeat(m, load.depth, b.N/load.clients)
					})
				}
				b.ReportAllocs()
				b.ResetTimer()
				close(begin)
				clients.Wait()
			})
		}
	}
}

// repeat sends m about total times, in bursts of depth.
func (w *wire) repeat(m protocol.Message, depth, total int) {
	burst := slices.Repeat(w.frame(0, m), depth)
	var answer protocol.Frame
	for sent := 0; sent < total; sent += depth {
		must(w.Write(burst))
		for range depth {
			if err := w.reader.Read(&answer); err != nil || answer.Opcode != protocol.OpResult {
				w.t.Errorf("got %q, error %v", answer.Body, err)
				return
			}
		}
	}
}
