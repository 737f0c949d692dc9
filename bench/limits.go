package main

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
	cql "github.com/mayfly-db/mayfly/cql/session"
)

const (
	// The system ends a server that passes either cap, which fails its trial.
	memoryCap = 1 << 30
	cpuCap    = 10 // seconds, after the setup

	// Ten times the job may cost mostGrowth times the CPU, and cpuSlack seconds
	// for the clock's steps and the garbage collector. A refusal may cost
	// quickRefusal seconds.
	mostGrowth   = 20
	cpuSlack     = 0.25
	quickRefusal = 1.0
)

// job is statements and their values. A statement takes a value for each "?".
type job struct {
	setup, run []string
	values     [][]byte
}

// trial is a job that comes in sizes. It runs at a tenth of size and at size,
// unless that is 0. At past, unless that is 0, it is refused with the phrase.
type trial struct {
	name       string
	size, past int
	phrase     string
	job        func(size int) job
}

// limitTrials runs each trial on servers of its own.
func limitTrials(r *round) (failures error) {
	only, err := regexp.Compile(r.only)
	if err != nil {
		return err
	}
	table := grid{{"Job", "Size", "CPU", "At a tenth", "Peak memory", "Refused at", "CPU", "Peak memory"}}
	for _, t := range trials {
		if !only.MatchString(t.name) {
			continue
		}
		cells, err := t.run(r)
		fmt.Fprintln(os.Stderr, strings.Join(cells, " | "))
		if table = append(table, cells); err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s: %.300s", t.name, err.Error()))
		}
	}
	r.report.grids = append(r.report.grids, table)
	return failures
}

func (t trial) run(r *round) (cells []string, failures error) {
	cells = []string{t.name, "", "", "", "", "", "", ""}
	if t.size > 0 {
		tenth, errTenth := t.job(t.size / 10).try(r)
		whole, errWhole := t.job(t.size).try(r)
		copy(cells[1:], []string{fmt.Sprint(t.size), seconds.format(whole.cpu), seconds.format(tenth.cpu), byteSize.format(whole.peak)})
		if failures = errors.Join(errTenth, tenth.refusal, errWhole, whole.refusal); whole.cpu > mostGrowth*tenth.cpu+cpuSlack {
			failures = errors.Join(failures, errors.New("the cost grows faster than the job"))
		}
	}
	if t.past > 0 {
		past, err := t.job(t.past).try(r)
		copy(cells[5:], []string{fmt.Sprint(t.past), seconds.format(past.cpu), byteSize.format(past.peak)})
		switch {
		case err != nil:
		case past.refusal == nil || !strings.Contains(past.refusal.Error(), t.phrase):
			err = fmt.Errorf("want a refusal with %q, got %v", t.phrase, past.refusal) //nolint:errorlint // it may be nil
		case past.cpu > quickRefusal:
			err = errors.New("the refusal is slow")
		}
		failures = errors.Join(failures, err)
	}
	return cells, failures
}

// outcome is what a job cost the server, in seconds and bytes.
type outcome struct {
	cpu, peak float64
	refusal   error
}

func (j job) try(r *round) (o outcome, err error) {
	err = r.within(func() error {
		c, err := startMayfly(r, 1, periodicSync)
		if err != nil {
			return err
		}
		limit := func(resource int, most uint64) error {
			return unix.Prlimit(c.pid, resource, &unix.Rlimit{Cur: most, Max: most}, nil)
		}
		setup, err := c.spend(func() error { return errors.Join(limit(unix.RLIMIT_DATA, memoryCap), j.send(c, j.setup)) })
		if err = errors.Join(err, limit(unix.RLIMIT_CPU, uint64(setup)+1+cpuCap)); err != nil {
			return err
		}
		o.cpu, err = c.spend(func() error {
			err := j.send(c, j.run)
			if refusal, ok := errors.AsType[*cqlerr.Error](err); ok && refusal.Code != cqlerr.Server {
				o.refusal, err = refusal, nil
			}
			return err
		})
		if err != nil {
			return err
		}
		_, o.peak, err = c.memory()
		return err
	})
	return o, err
}

func (j job) send(c *cqlStore, statements []string) error {
	for _, text := range statements {
		request := cql.Request{CQL: text, Keyspace: "bench"}
		for i := range strings.Count(text, "?") {
			request.Values = append(request.Values, cql.Value{Bytes: j.values[i%len(j.values)]})
		}
		if err := cql.EachPage(c.round, c.nextSession(), request, func(*cql.Result) error { return nil }); err != nil {
			return err
		}
	}
	return nil
}
