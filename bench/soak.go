package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sync/errgroup"

	"github.com/mayfly-db/mayfly/internal/engine"
)

const (
	soakTime    = 30 * time.Minute
	soakSamples = 90
	soakTables  = 500
	soakClients = 1000
	soakBudget  = engine.DefaultMemoryLimit

	// With the clients' brief rows, these make the data ten times the budget.
	lastingRows = 9 * soakBudget / soakValueSize
)

// gauge is a figure that must level off.
type gauge struct {
	name string
	unit unit

	// growth is how many times its median over the middle third of the run its
	// median over the last third may be.
	growth float64
	read   func(*soak) (float64, error)
}

var (
	wholeNumber = unit{format: func(v float64) string { return strconv.Itoa(int(v)) }}

	gauges = []gauge{
		{"memory", byteSize, 1.1, func(s *soak) (float64, error) { now, _, err := s.memory(); return now, err }},
		{"goroutines", wholeNumber, 1.1, (*soak).goroutines},
		{"open files", wholeNumber, 1.1, (*soak).openFiles},
		{"added disk", byteSize, 1.1, func(s *soak) (float64, error) { return diskUsage(s.dir) - s.lastingDisk, nil }},
		{"p99", seconds, 2, (*soak).takeP99},
	}
)

// soak is a server under a steady load, and what has been seen of it.
type soak struct {
	*cqlStore
	metrics     string
	lastingDisk float64

	mu        sync.Mutex
	latencies []float64 // since the last sample

	samples [][]float64 // by gauge
}

// soakServer fails unless every gauge levels off and memory keeps to its budget.
func soakServer(r *round) error {
	s, err := startSoak(r)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(r)
	defer stop()
	group, ctx := errgroup.WithContext(ctx)
	started := time.Now()
	for number := range soakClients {
		group.Go(func() error { return newSoakClient(s, number).run(ctx, started) })
	}
	cpu, err := s.spend(func() error { return s.watch(ctx) })
	stop()
	if err = errors.Join(err, group.Wait(), r.Err()); err != nil {
		return err
	}
	r.report.add(measure{work: "Soak: server CPU in each second", unit: seconds}, cpu/time.Since(started).Seconds(), 0)
	return s.judge()
}

func startSoak(r *round) (*soak, error) {
	ports, err := freePorts(1)
	if err != nil {
		return nil, err
	}
	s := &soak{metrics: net.JoinHostPort(loopback, ports[0]), samples: make([][]float64, len(gauges))}
	if s.cqlStore, err = startMayfly(r, 1, "--metrics", s.metrics); err != nil {
		return nil, err
	}
	for table := range soakTables {
		if err := s.exec(fmt.Sprintf(createSoakTable, table)); err != nil {
			return nil, err
		}
	}
	err = s.loadLastingRows()
	s.lastingDisk = diskUsage(s.dir)
	return s, err
}

// loadLastingRows fills the hot tables with rows that outlive the run.
func (s *soak) loadLastingRows() error {
	for table := range hotTables {
		insert := fmt.Sprintf("INSERT INTO bench.soak%d (k, c, v) VALUES (?, 0, ?) USING TTL 86400", table)
		err := s.load(insert, 0, s.scaled(lastingRows/hotTables), func(row int, _ *session) []any {
			return []any{lastingKey(row), soakValue(lastingKey(row), table)}
		})
		if err != nil {
			return err
		}
	}
	return s.settle()
}

// watch takes the samples, and prints each as it goes.
func (s *soak) watch(ctx context.Context) error {
	ticks := time.Tick(time.Duration(float64(soakTime/soakSamples) * s.scale))
	for sample := range soakSamples {
		select {
		case <-ticks:
		case <-ctx.Done():
			return nil // a client has the reason
		}
		line := fmt.Sprintf("sample %d of %d", sample+1, soakSamples)
		for i, g := range gauges {
			value, err := g.read(s)
			if err != nil {
				return fmt.Errorf("read the %s: %w", g.name, err)
			}
			s.samples[i] = append(s.samples[i], value)
			line += fmt.Sprintf(", %s %s", g.name, g.unit.format(value))
		}
		fmt.Fprintln(os.Stderr, line)
	}
	return nil
}

// thirds returns the medians of the middle third of samples and of the last.
func thirds(samples []float64) (middle, last float64) {
	third := len(samples) / 3
	return median(samples[third : 2*third]), median(samples[2*third:])
}

func (s *soak) judge() error {
	_, peak, failures := s.memory()
	for i, g := range gauges {
		middle, last := thirds(s.samples[i])
		s.report.add(measure{"Soak: " + g.name + ", last third", g.unit, "middle third", 1 / g.growth}, last, middle)
		if last > g.growth*middle {
			failures = errors.Join(failures, fmt.Errorf("%s grew from %s to %s", g.name, g.unit.format(middle), g.unit.format(last)))
		}
	}
	s.report.add(measure{"Soak: peak memory", byteSize, "budget", 1}, peak, soakBudget)
	if peak > soakBudget {
		failures = errors.Join(failures, fmt.Errorf("memory reached %s, past its budget", byteSize.format(peak)))
	}
	return failures
}

func (s *soak) record(latency time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.latencies = append(s.latencies, latency.Seconds())
}

func (s *soak) takeP99() (float64, error) {
	s.mu.Lock()
	latencies := s.latencies
	s.latencies = nil
	s.mu.Unlock()
	if len(latencies) == 0 {
		return 0, errors.New("no request was answered since the last sample")
	}
	return p99(latencies), nil
}

func (s *soak) openFiles() (float64, error) {
	process, err := procfs.NewProc(s.pid)
	if err != nil {
		return 0, err
	}
	count, err := process.FileDescriptorsLen()
	return float64(count), err
}

func (s *soak) goroutines() (float64, error) {
	response, err := http.Get("http://" + s.metrics + "/metrics")
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	if err != nil {
		return 0, err
	}
	_, rest, _ := strings.Cut(string(page), "\ngo_goroutines ")
	count, _, _ := strings.Cut(rest, "\n")
	return strconv.ParseFloat(count, 64)
}
