package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

const (
	createVisits = "CREATE TABLE bench.visits (id bigint PRIMARY KEY, at timestamp, email text, note text, score double)"

	// Without this, cqlsh holds itself to 100,000 rows a second.
	cqlshUnthrottled = " WITH INGESTRATE = 10000000"
)

// csvCopies times each shell's COPY from start to exit: Mayfly's on a directory,
// and cqlsh's on Cassandra.
func csvCopies(r *round) error {
	rows := r.scaled(300_000)
	program, err := mayflyProgram()
	if err != nil {
		return err
	}
	dir, err := r.tempDir()
	if err != nil {
		return err
	}
	if err := writeVisits(filepath.Join(dir, "in.csv"), rows); err != nil {
		return err
	}
	ours, err := copyBothWays(r, dir, rows, "", program, "cqlsh", "--data", "store")
	if err != nil {
		return err
	}
	var theirs [2]float64
	if !r.noPeers {
		if theirs, err = copyWithCqlsh(r, dir, rows); err != nil {
			return err
		}
	}
	for i, work := range []string{"CSV import", "CSV export"} {
		r.report.add(measure{work + ", " + humanize.Comma(int64(rows)) + " rows", perSecond, "cqlsh", 10}, ours[i], theirs[i])
	}
	return nil
}

func copyWithCqlsh(r *round, dir string, rows int) (rates [2]float64, err error) {
	cqlsh, err := exec.LookPath("cqlsh")
	if err != nil {
		return rates, errors.New("cqlsh is not on PATH: pip install cqlsh, or use -alone")
	}
	node, err := startCassandra(r, 1)
	if err != nil {
		return rates, err
	}
	return copyBothWays(r, dir, rows, cqlshUnthrottled, cqlsh, loopback, node.port)
}

func writeVisits(path string, rows int) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(file)
	for n := range rows {
		at := time.Unix(1_700_000_000+int64(n), 0).UTC().Format("2006-01-02 15:04:05.000-0700")
		fmt.Fprintf(out, "%d,%s,user%d@example.com,\"signed in, from device %d\",%d.25\n", n, at, n, n%97, n%1000)
	}
	return errors.Join(out.Flush(), file.Close())
}

// copyBothWays returns a shell's rates of import and export.
func copyBothWays(r *round, dir string, rows int, importOptions, shell string, args ...string) (rates [2]float64, err error) {
	timed := func(script string) (float64, error) {
		cmd := exec.CommandContext(r, shell, append(args, "-e", script)...)
		cmd.Dir = dir
		started := time.Now()
		_, err := outputOf(cmd)
		return rate(rows, time.Since(started)), err
	}
	if _, err = timed(createKeyspace + "; " + createVisits); err != nil {
		return rates, err
	}
	if rates[0], err = timed("COPY bench.visits FROM 'in.csv'" + importOptions); err != nil {
		return rates, err
	}
	if rates[1], err = timed("COPY bench.visits TO 'out.csv'"); err != nil {
		return rates, err
	}
	return rates, sameLines(filepath.Join(dir, "in.csv"), filepath.Join(dir, "out.csv"))
}

// sameLines checks that the export has just the rows imported, and removes it.
func sameLines(imported, exported string) error {
	balance := map[string]int{}
	for path, weight := range map[string]int{imported: 1, exported: -1} {
		text, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		for line := range strings.Lines(string(text)) {
			balance[strings.TrimSpace(line)] += weight
		}
	}
	for line, surplus := range balance {
		if surplus != 0 {
			return fmt.Errorf("%w: the export and the import differ in %s", errWrongAnswer, line)
		}
	}
	return os.Remove(exported)
}
