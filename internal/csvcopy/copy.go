// Package csvcopy is the shell's COPY command: it moves a table's rows to and
// from CSV in cqlsh's dialect, through a session of any kind.
//
// [Run] streams: it holds a few batches or pages, whatever the size of the file.
// It never guesses. A row that can be read in two ways is rejected, with the
// option that settles it. docs/copy.md describes the dialect.
package csvcopy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/cql/types"
	"github.com/mayfly-db/mayfly/internal/cassandra"
	"github.com/mayfly-db/mayfly/internal/cqlshrc"
)

// Env is what a command runs in.
type Env struct {
	Session  session.Session
	Keyspace string // of a table whose name gives none

	// ConfigFile, if any, stands in for a CONFIGFILE that is not given.
	ConfigFile string

	// Stdin is read up to its end mark, and no further if it yields a line a call.
	// Inline says that statements follow, so the mark must be reached.
	Stdin  io.Reader
	Inline bool
	Stdout io.Writer

	// Say prints a message, which may quote the file.
	Say func(string)
	// Terminal, if not nil, shows progress.
	Terminal io.Writer
}

// job is a command at work.
type job struct {
	Env
	*command
	table *schema.Table

	rows           int // copied so far
	rowsRead       int // belongs to the goroutine that reads files
	started, shown time.Time
	rates          *os.File // nil without RATEFILE

	// screen guards Say and Terminal, as an export's retries come from a second goroutine.
	screen sync.Mutex
}

// Run runs the text of a COPY command. It fails if any row was rejected. The
// rows that it reports as imported are as durable as any acknowledged write.
func Run(ctx context.Context, env Env, text string) (err error) {
	c, err := parseCommand(text)
	if err != nil {
		return err
	}
	if c.name.Keyspace = cmp.Or(c.name.Keyspace, env.Keyspace); c.name.Keyspace == "" {
		return errors.New("COPY needs a keyspace: USE one, or name the table as keyspace.table")
	}
	if err := cmp.Or(c.readConfig(env.ConfigFile), c.check()); err != nil {
		return err
	}
	j := &job{Env: env, command: c, started: time.Now(), shown: time.Now()}
	if j.table, err = cassandra.ReadTable(ctx, env.Session, c.name); err != nil {
		return err
	}
	if names := c.withoutEffect(c.direction); len(names) > 0 {
		j.say("Options that only tune cqlsh have no effect here: %s.", strings.Join(names, ", "))
	}
	if c.rateFile != "" {
		if j.rates, err = os.Create(cqlshrc.ExpandHome(c.rateFile)); err != nil {
			return fmt.Errorf("RATEFILE: %w", err)
		}
		defer func() {
			_, writeErr := fmt.Fprintln(j.rates, j.progress())
			err = errors.Join(err, writeErr, j.rates.Close())
		}()
	}
	if c.direction == to {
		return j.export(ctx)
	}
	return j.load(ctx)
}

// columnNames returns the command's columns, or else all of them in cqlsh's
// order: the primary key, then the others by name, static or not.
func (j *job) columnNames() []string {
	if j.columns != nil {
		return j.columns
	}
	var names []string
	for _, column := range j.table.Columns {
		names = append(names, column.Name)
	}
	slices.Sort(names[len(j.table.PrimaryKey()):])
	return names
}

// joinNames puts each column's name into pattern in place of every %.
func joinNames(columns []*schema.Column, pattern, separator string) string {
	items := make([]string, len(columns))
	for i, column := range columns {
		items[i] = strings.ReplaceAll(pattern, "%", types.QuoteName(column.Name))
	}
	return strings.Join(items, separator)
}

const eraseLine = "\r\x1b[K"

// advance counts copied rows, and shows the count from time to time.
func (j *job) advance(rows int) {
	if j.rows += rows; time.Since(j.shown).Seconds() < j.reportFrequency {
		return
	}
	if j.shown = time.Now(); j.rates != nil {
		fmt.Fprintln(j.rates, j.progress()) // a failure recurs with the last line
	}
	j.screen.Lock()
	defer j.screen.Unlock()
	if j.Terminal != nil {
		fmt.Fprint(j.Terminal, eraseLine, j.progress())
	}
}

func (j *job) progress() string {
	rate := float64(j.rows) / time.Since(j.started).Seconds()
	return fmt.Sprintf("Processed: %s; %s rows/s", counted(j.rows, "row"), humanize.Comma(int64(rate)))
}

func (j *job) say(format string, args ...any) {
	j.screen.Lock()
	defer j.screen.Unlock()
	if j.Terminal != nil {
		fmt.Fprint(j.Terminal, eraseLine)
	}
	j.Say(fmt.Sprintf(format, args...))
}

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return humanize.Comma(int64(n)) + " " + noun
}
