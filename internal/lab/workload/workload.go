// Package workload reads the lab's workload files, and plays them against a
// session. docs/lab.md describes their form.
//
// A [Workload] never changes, so any number of [Player]s can share one. What a
// Player sends follows from its seed and its scale alone, never from an answer.
package workload

import (
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/cql/cqlerr"
)

// Day is the unit of a run's length.
const Day = 24 * time.Hour

// Limits of a workload, and of an experiment that overrides it.
const (
	MaxDays  = 3650
	MaxScale = 1024 // past it, a file's metadata outweighs its rows

	maxFileSize = 1 << 20
)

// Workload is a schema, and the statements that arrive over time.
type Workload struct {
	Name        string
	Description string

	// Days and Scale are the defaults of an experiment.
	Days  float64
	Scale int

	// Step is how far the clock moves at a time.
	Step time.Duration

	// Source is the text of the file.
	Source string

	file       string
	schema     []statement
	operations []operation
}

// statement is CQL, and where it starts in the file.
type statement struct{ cql.Piece }

// operation is a statement that arrives at random, at a mean rate.
type operation struct {
	statement
	perSecond float64
	values    []value

	// It runs from from to until, for the first part of every period.
	from, until, period, part time.Duration
}

//go:embed builtin/*.yaml
var builtin embed.FS

// Names lists the built-in workloads.
func Names() []string {
	return []string{"sessions", "timeseries", "queue", "cache", "overwrite", "mass-expiry"}
}

// Load returns the built-in workload of that name, or else the one in that file.
func Load(name string) (*Workload, error) {
	open, path := func(path string) (fs.File, error) { return os.Open(path) }, name
	if slices.Contains(Names(), name) {
		open, path = builtin.Open, "builtin/"+name+".yaml"
	}
	file, err := open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s is neither a file nor a built-in workload%s; those are %s",
			name, cqlerr.Suggest(name, Names()), strings.Join(Names(), ", "))
	}
	if err != nil {
		return nil, err
	}
	defer file.Close()
	source, err := io.ReadAll(io.LimitReader(file, maxFileSize+1))
	if err != nil {
		return nil, err
	}
	return Parse(name, string(source))
}

// Parse reads a workload. Its errors start with the file's name and the line.
func Parse(file, source string) (*Workload, error) {
	if len(source) > maxFileSize {
		return nil, fmt.Errorf("%s: a workload file has at most 1 MiB", file)
	}
	w := &Workload{
		Name: strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)),
		Days: 30, Scale: 128, Step: time.Minute, Source: source, file: file,
	}
	p := parser{Workload: w, made: map[string]bool{}}
	if p.document(); p.err != nil {
		return nil, p.err
	}
	return w, nil
}

// Statements returns about how many statements a run of this length would be
// sent at full size.
func (w *Workload) Statements(length time.Duration) (count float64) {
	for _, op := range w.operations {
		span := max(min(op.until, length)-op.from, 0)
		count += op.perSecond * (span/op.period*op.part + min(span%op.period, op.part)).Seconds()
	}
	return count
}

func (w *Workload) errorAt(line int, err error) error {
	return fmt.Errorf("%s:%d: %w", w.file, line, err)
}

// errorIn reports a refusal of s. That of a syntax error is at its own line.
func (w *Workload) errorIn(s statement, err error) error {
	err = s.Locate(err)
	var at cql.Position
	if _, unplaced := fmt.Sscanf(err.Error(), "line %d:%d", &at.Line, &at.Column); unplaced == nil {
		return w.errorAt(at.Line, errors.New(strings.TrimPrefix(err.Error(), at.String()+" ")))
	}
	return w.errorAt(s.Start.Line, err)
}
