package main

import (
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	pacedReaderCount = 8
	readInterval     = 2 * time.Millisecond
)

// pacedReaders read at a fixed rate whatever the server does, so that a stall
// counts against every read that fell due in it, and so that the reads' CPU is
// the same in each second and can be subtracted.
type pacedReaders struct {
	server  *server
	readers []func(number int) error
	sent    int
}

func newPacedReaders(store remote, choose func(number int) int) *pacedReaders {
	p := &pacedReaders{server: store.process()}
	for range pacedReaderCount {
		p.readers = append(p.readers, onSessions(store.reader, choose)())
	}
	return p
}

// stretch is a time of reading: its length, the server's CPU and the reads' p99,
// all in seconds.
type stretch struct{ seconds, cpu, p99 float64 }

type dueRead struct {
	number int
	at     time.Time
}

// during reads for as long as work runs.
func (p *pacedReaders) during(work func() error) (stretch, error) {
	var group errgroup.Group
	due, stop := make(chan dueRead, 2*expiryLimit/readInterval), make(chan struct{})
	latencies := make([][]float64, len(p.readers))
	for i, read := range p.readers {
		group.Go(func() (err error) {
			for next := range due {
				if err == nil {
					err = read(next.number)
					latencies[i] = append(latencies[i], time.Since(next.at).Seconds())
				}
			}
			return err
		})
	}
	go p.pace(due, stop)
	started := time.Now()
	cpu, err := p.server.spend(work)
	elapsed := time.Since(started)
	close(stop)
	err = errors.Join(err, group.Wait())
	return stretch{elapsed.Seconds(), cpu, p99(slices.Concat(latencies...))}, err
}

func (p *pacedReaders) pace(due chan<- dueRead, stop <-chan struct{}) {
	defer close(due)
	for ticks := time.Tick(readInterval); ; p.sent++ {
		select {
		case <-ticks:
			due <- dueRead{p.sent, time.Now()}
		case <-stop:
			return
		}
	}
}
