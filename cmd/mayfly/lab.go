package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"

	"github.com/mayfly-db/mayfly/internal/choice"
	"github.com/mayfly-db/mayfly/internal/texttable"
	"github.com/mayfly-db/mayfly/lab"
)

func labCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "lab",
		Short: "Compare compaction strategies and table options over weeks, in seconds",
		Example: `  mayfly lab list
  mayfly lab run sessions --days 30 --strategy all --report report.html`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(labRunCommand(), &cobra.Command{
		Use:     "list",
		Short:   "Describe the built-in workloads",
		Example: "  mayfly lab list",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return listWorkloads(cmd.OutOrStdout()) },
	}, &cobra.Command{
		Use:       "show WORKLOAD",
		Short:     "Print a workload's file, as a start for your own",
		Example:   "  mayfly lab show sessions > mine.yaml",
		Args:      oneWorkload,
		ValidArgs: lab.Builtin(),
		RunE: func(cmd *cobra.Command, args []string) error {
			w, err := lab.Load(args[0])
			if err == nil {
				_, err = io.WriteString(cmd.OutOrStdout(), w.Source)
			}
			return err
		},
	})
	return cmd
}

func oneWorkload(cmd *cobra.Command, args []string) error {
	if len(args) != 1 {
		return pointToHelp(cmd, fmt.Errorf("name one workload: a file, or one of %s", strings.Join(lab.Builtin(), ", ")))
	}
	return nil
}

func listWorkloads(out io.Writer) error {
	for _, name := range lab.Builtin() {
		w, err := lab.Load(name)
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "%-12s %s\n", name, w.Description)
	}
	return nil
}

var labFormats = map[string]func(*lab.Results, io.Writer) error{
	"table":       (*lab.Results).WriteTable,
	"json":        (*lab.Results).WriteJSON,
	"csv":         (*lab.Results).WriteCSV,
	"csv-samples": (*lab.Results).WriteSamplesCSV,
	"csv-files":   (*lab.Results).WriteFilesCSV,
}

type labFlags struct {
	lab.Experiment
	format, report string
}

func labRunCommand() *cobra.Command {
	f := labFlags{format: "table"}
	cmd := &cobra.Command{
		Use:   "run WORKLOAD",
		Short: "Run a built-in workload, or one in a file, and count what it costs",
		Example: `  mayfly lab run sessions --days 30 --strategy all --report report.html
  mayfly lab run sessions --strategy expiry --vary gc_grace_seconds=0,3600,864000
  mayfly lab run mine.yaml --strategy expiry,leveled --format csv`,
		Args: oneWorkload,
		RunE: func(cmd *cobra.Command, args []string) error { return f.run(cmd, args[0]) },
	}
	flags := cmd.Flags()
	flags.Float64Var(&f.Days, "days", 0, "run for `N` days (default the workload's, or 30)")
	flags.StringSliceVar(&f.Strategies, "strategy", []string{"all"}, "compare these `NAMES`: expiry, size-tiered, leveled, time-window, unified, or all")
	flags.Func("vary", "try each value of a table option, given as `OPTION=A,B,C` (can be repeated)", func(text string) error {
		option, values, found := strings.Cut(text, "=")
		if !found {
			return errors.New("want an option and its values, as in gc_grace_seconds=0,3600")
		}
		f.Vary = append(f.Vary, lab.Sweep{Option: strings.ToLower(option), Values: strings.Split(values, ",")})
		return nil
	})
	flags.IntVar(&f.Scale, "scale", 0, "divide rates, keys and sizes by `N` (default the workload's, or 128)")
	flags.Uint64Var(&f.Seed, "seed", 0, "draw arrivals, keys and values from seed `N`")
	flags.Var(choice.Of(&f.format, slices.Sorted(maps.Keys(labFormats))...), "format", "print the results in this form")
	flags.StringVar(&f.report, "report", "", "also write a self-contained HTML report to `FILE`")
	return cmd
}

func (f *labFlags) run(cmd *cobra.Command, workload string) (err error) {
	if cmd.Flags().Changed("days") && f.Days == 0 || cmd.Flags().Changed("scale") && f.Scale == 0 {
		return errors.New("--days and --scale must be above 0")
	}
	if f.Workload, err = lab.Load(workload); err != nil {
		return err
	}
	if err := f.checkReport(workload); err != nil {
		return err
	}
	ctx, stop := untilStopped(cmd.Context())
	defer stop()
	results, err := f.runWithBar(ctx, cmd.ErrOrStderr())
	if ctx.Err() != nil {
		return errors.New("interrupted")
	}
	if err != nil {
		return err
	}
	if err := labFormats[f.format](results, cmd.OutOrStdout()); err != nil || f.report == "" {
		return err
	}
	var report bytes.Buffer
	if err := results.WriteHTML(&report); err != nil {
		return err
	}
	if err := os.WriteFile(f.report, report.Bytes(), 0o666); err != nil {
		return err
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "Wrote %s.\n", texttable.Escape(f.report))
	return nil
}

// checkReport refuses a bad place for the report before the wait, not after it.
func (f *labFlags) checkReport(workload string) error {
	if f.report == "" {
		return nil
	}
	report, _ := os.Stat(f.report) // SameFile takes nil for a file that is not there
	source, _ := os.Stat(workload)
	if os.SameFile(report, source) {
		return fmt.Errorf("the report would replace the workload %s", workload)
	}
	if _, err := os.Stat(filepath.Dir(f.report)); err != nil {
		return fmt.Errorf("write the report: %w", err)
	}
	return nil
}

// runWithBar runs the experiment, and draws a bar if messages go to a terminal.
func (f *labFlags) runWithBar(ctx context.Context, messages io.Writer) (*lab.Results, error) {
	if isTerminal(messages) {
		const whole = 1000
		display := mpb.New(mpb.WithOutput(messages))
		bar := display.AddBar(whole, mpb.BarRemoveOnComplete(),
			mpb.PrependDecorators(decor.Name(texttable.Escape(f.Workload.Name)+" "), decor.Percentage()),
			mpb.AppendDecorators(decor.Elapsed(decor.ET_STYLE_GO)))
		defer display.Wait()
		defer bar.Abort(true)
		f.Progress = func(done float64) { bar.SetCurrent(int64(done * whole)) }
	}
	return f.Run(ctx)
}
