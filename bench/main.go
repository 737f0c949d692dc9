// Command bench measures Mayfly beside its peers, in one run on one machine,
// and prints each ratio with its spread. docs/performance.md has the method.
//
//	go run . [-rounds N] [-scale F] [SCENARIO…]
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"runtime/pprof"
	"slices"
)

// scenario measures some rows of the report, once.
type scenario struct {
	name, about string
	run         func(*round) error
}

var scenarios = []scenario{
	{"api", "prepared writes and point reads through the Go API, beside Badger", writesAndReads},
	{"synced", "synced writes from 64 writers, beside Badger", syncedWrites},
	{"graveyard", "100 live rows behind a million dead ones, beside Badger", graveyards},
}

// round is one run of a scenario.
type round struct {
	context.Context
	report *report
	scale  float64
	root   string

	// noPeers measures Mayfly alone, for profiling.
	noPeers bool
}

// scaled returns a row count under the -scale flag.
func (r *round) scaled(count int) int { return max(int(float64(count)*r.scale), 200) }

// inDir runs work in a directory of its own, with no garbage left from before.
func (r *round) inDir(work func(dir string) error) error {
	dir, err := os.MkdirTemp(r.root, "mayfly-bench-")
	if err != nil {
		return err
	}
	runtime.GC()
	return errors.Join(work(dir), os.RemoveAll(dir))
}

func main() {
	r := round{report: new(report)}
	rounds := flag.Int("rounds", 3, "how many times to run each scenario")
	profile := flag.String("cpuprofile", "", "write a CPU profile to this `file`")
	flag.Float64Var(&r.scale, "scale", 1, "multiply every row count by this")
	flag.StringVar(&r.root, "dir", "", "the `directory` for data (default: the system's temporary one)")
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
	for _, s := range scenarios {
		fmt.Fprintf(os.Stderr, "  %-12s %s\n", s.name, s.about)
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
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	r.Context = ctx
	for _, s := range chosen {
		for i := range rounds {
			fmt.Fprintf(os.Stderr, "%s, round %d of %d\n", s.name, i+1, rounds)
			if err := s.run(r); err != nil {
				return errors.Join(fmt.Errorf("%s: %w", s.name, err), r.report.print(os.Stdout))
			}
		}
	}
	return r.report.print(os.Stdout)
}

func choose(names []string) ([]scenario, error) {
	if len(names) == 0 {
		return scenarios, nil
	}
	var chosen []scenario
	for _, name := range names {
		i := slices.IndexFunc(scenarios, func(s scenario) bool { return s.name == name })
		if i < 0 {
			return nil, fmt.Errorf("there is no scenario %q; -help lists them", name)
		}
		chosen = append(chosen, scenarios[i])
	}
	return chosen, nil
}
