// Command bench measures Mayfly beside its peers, in one run on one machine,
// and prints each ratio with its spread. docs/performance.md has the method.
//
//	go run . [-rounds N] [-scale F] [SCENARIO…]
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"runtime/pprof"
	"slices"
	"syscall"
	"time"
)

// scenario measures some rows of the report.
type scenario struct {
	name, about string

	// rounds is the default. It is 1 where a round takes minutes, or where the
	// figures are counts that do not vary.
	rounds int
	run    func(*round) error
}

var scenarios = []scenario{
	{"api", "prepared writes and point reads through the Go API, beside Badger", 3, repeated(writesAndReads)},
	{"synced", "synced writes from 64 writers, beside Badger", 3, repeated(syncedWrites)},
	{"wire", "writes, reads, slices, conditions and scans, beside Cassandra", 3, besideCassandra},
	{"clients", "writes and point reads from 64 clients, beside Redis and MongoDB", 3, manyClients},
	{"start", "start to first answer and idle memory, beside Cassandra", 3, startAndIdle},
	{"graveyard", "100 live rows behind a million dead ones, beside Badger", 3, repeated(graveyards)},
	{"graveyard-wire", "the same over the wire, beside Cassandra", 2, wireGraveyards},
	{"graveyard-large", "the same behind ten million", 1, repeated(largeGraveyards)},
	{"graveyard-table", "the same for every strategy, kind of read and place", 1, repeated(graveyardTable)},
	{"graveyard-rules", "rows that a rule expired, beside Badger and under every strategy", 1, repeated(ruledGraveyards)},
	{"queue", "a queue after ten thousand and ten million messages", 1, repeated(queue)},
	{"steady", "space and rewriting under steady load, by strategy", 1, repeated(steadyLoad)},
	{"memory", "peak memory, with ten times the budget in data", 1, repeated(memoryUnderLoad)},
	{"features", "each feature at a usual size and at ten times that", 1, repeated(featureCosts)},
	{"transfer", "dump, load and migrate, of 100,000 and of 10,000,000 rows", 1, repeated(transfers)},
	{"csv", "COPY FROM and TO of 300,000 rows, beside cqlsh on Cassandra", 1, repeated(csvCopies)},
	{"expiry", "1,400,000 of 2,000,000 rows expire, beside Redis and MongoDB", 1, repeated(massExpiry(2_000_000, expiryGoals))},
	{"expiry-rules", "the same by a rule, made before and after the rows", 1, repeated(massExpiry(2_000_000, ruledGoals()))},
	{"expiry-large", "1,400,000 of 20,000,000 rows expire", 1, repeated(massExpiry(20_000_000, expiryGoals))},
}

// byNameOnly are the scenarios that take too long to be run by default.
var byNameOnly = []scenario{
	{"soak", "30 minutes of mixed load on 500 tables from 1,000 connections; only by name", 1, repeated(soakServer)},
	{"limits", "jobs at each limit, at a tenth of it and past it; only by name", 1, repeated(limitTrials)},
}

func main() {
	r := round{report: new(report)}
	rounds := flag.Int("rounds", 0, "how many times to run each scenario (default: as listed)")
	profile := flag.String("cpuprofile", "", "write a CPU profile to this `file`")
	flag.Float64Var(&r.scale, "scale", 1, "multiply every row count and duration by this")
	flag.StringVar(&r.root, "dir", "", "the `directory` for data (default: the system's temporary one)")
	flag.StringVar(&r.peers, "peers", "", "the `directory` of redis-server and mongod (default: PATH, then that of install-peers)")
	flag.StringVar(&r.only, "only", "", "run only the jobs of limits whose names match this `regexp`")
	flag.BoolVar(&r.noPeers, "alone", false, "measure Mayfly only")
	flag.Usage = usage
	flag.Parse()
	if err := run(&r, flag.Args(), *rounds, *profile); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func usage() {
	fmt.Fprintln(os.Stderr, "usage: go run . [flags] [scenario…]\n\nscenarios (default: all):")
	for _, s := range slices.Concat(scenarios, byNameOnly) {
		fmt.Fprintf(os.Stderr, "  %-16s %d× %s\n", s.name, s.rounds, s.about)
	}
	fmt.Fprintln(os.Stderr, "\nflags:")
	flag.PrintDefaults()
}

func run(r *round, names []string, rounds int, profile string) error {
	chosen, err := choose(names)
	if err != nil {
		return err
	}
	if profile != "" {
		file, err := os.Create(profile)
		if err != nil {
			return err
		}
		defer file.Close()
		if err := pprof.StartCPUProfile(file); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	r.Context = ctx
	for _, s := range chosen {
		r.scenario, r.rounds = s.name, cmp.Or(rounds, s.rounds)
		started := time.Now()
		if failure := r.within(func() error { return s.run(r) }); failure != nil {
			// The other scenarios' figures are still worth having.
			err = errors.Join(err, fmt.Errorf("%s: %w", s.name, failure))
		}
		fmt.Fprintf(os.Stderr, "%s took %s\n", s.name, time.Since(started).Round(time.Second))
		if ctx.Err() != nil {
			break
		}
	}
	return errors.Join(err, r.report.print(os.Stdout))
}

func choose(names []string) ([]scenario, error) {
	if len(names) == 0 {
		return scenarios, nil
	}
	var chosen []scenario
	known := slices.Concat(scenarios, byNameOnly)
	for _, name := range names {
		i := slices.IndexFunc(known, func(s scenario) bool { return s.name == name })
		if i < 0 {
			return nil, fmt.Errorf("there is no scenario %q; -help lists them", name)
		}
		chosen = append(chosen, known[i])
	}
	return chosen, nil
}
