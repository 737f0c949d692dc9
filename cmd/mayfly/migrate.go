package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"regexp"
	"runtime/debug"
	"strings"
	"sync/atomic"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"

	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/internal/texttable"
	"github.com/mayfly-db/mayfly/internal/transfer/migrate"
)

type migrateFlags struct {
	from, to           storeFlags
	options            migrate.Options
	verify, onlyVerify bool
}

func migrateCommand() *cobra.Command {
	var f migrateFlags
	cmd := &cobra.Command{
		Use:   "migrate --from SOURCE --to TARGET [KEYSPACE...]",
		Short: "Copy keyspaces between directories, Mayfly servers and Cassandra clusters",
		Long: `Copy keyspaces, with their write times and remaining lifetimes. Each end is a
data directory, or the HOST:PORT of a Mayfly server or a Cassandra node.
A migration that was interrupted resumes when the same command is run again.`,
		Example: `  mayfly migrate --from ./store --to 10.0.0.1:9042 --replication 3 --verify
  mayfly migrate --from 10.0.0.1:9042,10.0.0.2:9042 --to ./store app`,
		RunE: func(cmd *cobra.Command, keyspaces []string) error {
			f.options.Keyspaces = keyspaces
			return f.run(cmd)
		},
	}
	flags, o := cmd.Flags(), &f.options
	addEnd(flags, "from", &f.from)
	addEnd(flags, "to", &f.to)
	addSkip(flags, &o.Selection)
	addClusterChoices(flags, o)
	flags.IntVar(&o.Parallel, "parallel", 4, "copy `N` ranges of tokens at a time")
	flags.StringVar(&o.Journal, "state", "mayfly-migrate.state", "record progress in `FILE`, until the copy is complete")
	flags.BoolVar(&f.verify, "verify", false, "compare the two ends after copying")
	flags.BoolVar(&f.onlyVerify, "verify-only", false, "compare the two ends, and copy nothing")
	cobra.CheckErr(errors.Join(cmd.MarkFlagRequired("from"), cmd.MarkFlagRequired("to")))
	return cmd
}

// addClusterChoices adds the flags that settle how a store's data goes into Cassandra.
func addClusterChoices(flags *pflag.FlagSet, o *migrate.Options) {
	flags.StringVar(&o.Replication, "replication", "", "create keyspaces with this `REPLICATION`: a number of replicas, or a map in CQL")
	flags.BoolVar(&o.RulesAsTTLs, "rules-as-ttls", false, "on Cassandra, give rows TTLs in place of their expiry rules")
	flags.BoolVar(&o.DropOptions, "drop-options", false, "on Cassandra, do without the table options that only Mayfly has")
	flags.BoolVar(&o.CapTTLs, "cap-ttls", false, "on Cassandra, bring forward the deadlines that are later than it can hold")
}

var endsInPort = regexp.MustCompile(`^[^/]*:\d+$`)

// addEnd adds the flag that names one end, and those for logging in to it.
func addEnd(flags *pflag.FlagSet, end string, store *storeFlags) {
	flags.Func(end, "copy "+end+" this `DIR or HOST:PORT`", func(place string) error {
		if endsInPort.MatchString(place) {
			return store.server.setHost(place)
		}
		return store.setDir(place)
	})
	login := pflag.NewFlagSet(end, pflag.ContinueOnError)
	store.server.add(login, "")
	store.server.passwordVariable = "MAYFLY_" + strings.ToUpper(end) + "_PASSWORD"
	login.VisitAll(func(flag *pflag.Flag) {
		flag.Name, flag.Shorthand = end+"-"+flag.Name, ""
		flag.Usage = strings.Replace(flag.Usage, passwordVariable, store.server.passwordVariable, 1)
		flags.AddFlag(flag)
	})
}

func (f *migrateFlags) run(cmd *cobra.Command) error {
	if n := f.options.Parallel; n < 1 || n > migrate.Ranges {
		return fmt.Errorf("--parallel takes a number from 1 to %d", migrate.Ranges)
	}
	ctx, stop := untilStopped(cmd.Context())
	defer stop()
	messages := cmd.ErrOrStderr()
	f.from.options.MustExist, f.to.options.MustExist = true, f.onlyVerify
	return f.from.with(ctx, messages, func(from session.Session) error {
		return f.to.with(ctx, messages, func(to session.Session) error {
			if limit := debug.SetMemoryLimit(-1); !f.from.server.given && !f.to.server.given && os.Getenv("GOMEMLIMIT") == "" {
				debug.SetMemoryLimit(2 * min(limit, math.MaxInt64/2)) // each store has a budget
			}
			return f.migrate(ctx, from, to, &progress{messages: messages})
		})
	})
}

func (f *migrateFlags) migrate(ctx context.Context, from, to session.Session, p *progress) error {
	f.options.Note = func(note string) { fmt.Fprintln(p, texttable.EscapeLines(note)) }
	f.options.Progress = p.rangeDone
	m, err := migrate.Prepare(ctx, endpoint(from, p), endpoint(to, p), f.options)
	if err != nil {
		return fmt.Errorf("%w\nNothing has been copied.", err)
	}
	if !f.onlyVerify {
		if err := p.show(ctx, m, "Copying", "Copied", m.Copy); err != nil {
			return fmt.Errorf("%w\nThe same command resumes the migration.", err)
		}
	}
	if f.verify || f.onlyVerify {
		return p.show(ctx, m, "Verifying", "Verified", m.Verify)
	}
	return nil
}

// progress draws a bar if messages go to a terminal, and writes messages above it.
type progress struct {
	messages io.Writer
	display  *mpb.Progress
	bar      *mpb.Bar
	rows     atomic.Int64
}

func (p *progress) Write(message []byte) (int, error) {
	if p.display != nil {
		return p.display.Write(message)
	}
	return p.messages.Write(message)
}

func (p *progress) rangeDone(rows int64) {
	if p.rows.Add(rows); p.bar != nil {
		p.bar.Increment()
	}
}

func (p *progress) show(ctx context.Context, m *migrate.Migration, doing, done string, work func(context.Context) (int64, error)) error {
	if file, _ := p.messages.(*os.File); file != nil && isTerminal(file) {
		p.rows.Store(0)
		p.display = mpb.New(mpb.WithOutput(file))
		p.bar = p.display.AddBar(int64(m.Tables()*migrate.Ranges), mpb.BarRemoveOnComplete(),
			mpb.PrependDecorators(decor.Name(doing+" "), decor.Percentage()),
			mpb.AppendDecorators(decor.Any(func(decor.Statistics) string { return humanize.Comma(p.rows.Load()) + " rows, " }),
				decor.Elapsed(decor.ET_STYLE_GO)))
	}
	rows, err := work(ctx)
	if p.display != nil {
		p.bar.Abort(true)
		p.display.Wait()
		p.display, p.bar = nil, nil
	}
	if err == nil {
		fmt.Fprintf(p, "%s %s.\n", done, rowsOf(rows, m.Tables()))
	} else if ctx.Err() != nil {
		return errors.New("interrupted")
	}
	return err
}
