package main

import (
	"math"
	"slices"
	"sync"
	"time"
)

// inFlight is how many requests a server has to answer at once.
const inFlight = 64

// workload is a closed loop of requests.
type workload struct {
	workers   int
	newWorker func() func(number int) error

	// It ends after count requests, or else after duration.
	count    int
	duration time.Duration

	// writes has the flushes and compactions that follow counted in.
	writes bool
}

// speed is what a server made of a workload. P99 is in seconds.
type speed struct{ perSecond, perCPUSecond, p99 float64 }

// drive returns each request's seconds, and how long they took together.
func (w workload) drive(r *round) ([]float64, time.Duration, error) {
	count, limit := w.count, time.Duration(math.MaxInt64)
	if count == 0 {
		count, limit = math.MaxInt32, r.scaledTime(w.duration)
	}
	var latencies []*[]float64
	elapsed, err := parallel(r, w.workers, count, func() func(int) error {
		request, own, started := w.newWorker(), new([]float64), sync.OnceValue(time.Now)
		latencies = append(latencies, own)
		return func(number int) error {
			sent := time.Since(started())
			if sent > limit {
				return errEnough
			}
			err := request(number)
			*own = append(*own, (time.Since(started()) - sent).Seconds())
			return err
		}
	})
	var all []float64
	for _, own := range latencies {
		all = append(all, *own...)
	}
	return all, elapsed, err
}

func (w workload) run(r *round, store remote) (speed, error) {
	var latencies []float64
	var elapsed time.Duration
	cpu, err := store.process().spend(func() (err error) {
		if latencies, elapsed, err = w.drive(r); err == nil && w.writes {
			settling := time.Now()
			err = store.settle()
			elapsed += time.Since(settling)
		}
		return err
	})
	return speed{rate(len(latencies), elapsed), float64(len(latencies)) / cpu, p99(latencies)}, err
}

// p99 sorts latencies, and returns the one that 99% do not exceed.
func p99(latencies []float64) float64 {
	if len(latencies) == 0 {
		return 0
	}
	slices.Sort(latencies)
	return latencies[(len(latencies)*99+99)/100-1]
}

// sessionLoad writes the same number of sessions to each store in each round,
// so that all read from the same data.
type sessionLoad struct {
	remote
	written int
}

func (l *sessionLoad) write(r *round, count int) (speed, error) {
	first := l.written
	l.written += count
	newWorker := onSessions(l.writer, func(n int) int { return first + n })
	return workload{workers: inFlight, newWorker: newWorker, count: count, writes: true}.run(r, l)
}

func (l *sessionLoad) read(r *round, duration time.Duration) (speed, error) {
	newWorker := onSessions(l.reader, func(n int) int { return scatter(n, l.written) })
	return workload{workers: inFlight, newWorker: newWorker, duration: duration}.run(r, l)
}
