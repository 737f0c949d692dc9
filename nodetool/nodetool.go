// Package nodetool holds the commands that inspect and maintain a store, and
// prints their reports. They reach the store only through a session, so they
// work alike from the command line and inside the shell.
package nodetool

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/mayfly-db/mayfly/cql/admin"
	"github.com/mayfly-db/mayfly/cql/session"
)

// Connect runs work with a session, and then releases the session. A command
// calls it only once its flags are known to be good.
type Connect func(ctx context.Context, work func(context.Context, session.Session) error) error

// NewCommand returns nodetool, with all its commands. It serves one run.
func NewCommand(connect Connect) *cobra.Command {
	root := &cobra.Command{
		Use:   "nodetool COMMAND",
		Short: "Inspect a store, and maintain it",
		Long: "Inspect a store, and maintain it.\n\n" +
			"Commands take ks.t, ks t, ks for a whole keyspace, or nothing for every table.",
		Args:              refuseUnknownCommand,
		RunE:              func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
		SilenceErrors:     true,
		SilenceUsage:      true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
	}
	root.PersistentFlags().Bool("help", false, "print help") // declared to leave -h free

	root.SetFlagErrorFunc(explainFlagError)

	group := func(title string, commands ...func(Connect) *cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, command := range commands {
			cmd := command(connect)
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	group("Tables:", tableStatsCommand, tombstonesCommand, explainCommand, expiryCommand, sstablesCommand, dumpCommand, histogramsCommand)
	group("Maintenance:", flushCommand, compactCommand, garbageCollectCommand, stopCommand, drainCommand)
	group("Recovery:", snapshotCommand, listSnapshotsCommand, clearSnapshotCommand, restoreCommand,
		verifyCommand, scrubCommand, resetClockCommand)
	group("Background work:", compactionStatsCommand, historyCommand,
		autoCompactionCommand, switchCommand("enable", "on"), switchCommand("disable", "off"),
		getThroughputCommand, setThroughputCommand, getWindowCommand, setWindowCommand)
	group("The store:", infoCommand, statusCommand, versionCommand)
	root.AddCommand(inapplicableCommands()...)
	root.SetGlobalNormalizationFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		return pflag.NormalizedName(strings.ToLower(name))
	})
	return root
}

// Run runs one command, such as "cfstats", "ks.t", and prints its report to
// out. If progress is a terminal, long work shows there. The command's name may
// be in any case.
func Run(ctx context.Context, s session.Session, out, progress io.Writer, args ...string) error {
	args = append([]string{}, args...) // given nil, cobra would read os.Args
	if len(args) > 0 && !strings.HasPrefix(args[0], "-") {
		args[0] = strings.ToLower(args[0])
	}
	root := NewCommand(func(ctx context.Context, work func(context.Context, session.Session) error) error {
		return work(ctx, s)
	})
	root.PersistentFlags().StringP("host", "h", "", "only on the command line")
	root.PersistentFlags().StringP("port", "p", "", "only on the command line")
	root.PersistentPreRunE = refuseHost
	root.SetArgs(args)
	root.SetOut(out)
	root.SetErr(progress)
	return root.ExecuteContext(ctx)
}

func refuseHost(cmd *cobra.Command, _ []string) error {
	if cmd.Flags().Changed("host") || cmd.Flags().Changed("port") {
		return errors.New("-h and -p name a server, and this session already has its store; --help gives help")
	}
	return nil
}

// call runs a procedure in the store that cmd is aimed at.
func call[A, R any](cmd *cobra.Command, connect Connect, action *admin.Action[A, R], args A) (rows []R, err error) {
	err = connect(cmd.Context(), func(ctx context.Context, s session.Session) error {
		if isTerminal(cmd.ErrOrStderr()) {
			defer watchTasks(ctx, s, cmd.ErrOrStderr(), cmd.Name())()
		}
		rows, err = action.Run(ctx, s, args)
		return err
	})
	return rows, err
}

// report makes cmd print what fetch returns: by describe, or as the document
// for JSON and YAML.
func report[R any](cmd *cobra.Command, fetch func(args []string) (R, error), document func(R) any, describe func(io.Writer, R)) *cobra.Command {
	chosen := formatFlag(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		result, err := fetch(args)
		if err != nil {
			return err
		}
		return chosen.print(cmd.OutOrStdout(), document(result), func(out io.Writer) { describe(out, result) })
	}
	return cmd
}

// onTables returns the fetch that runs a procedure on the tables in the arguments.
func onTables[R any](cmd *cobra.Command, connect Connect, action *admin.Action[admin.Selection, R]) func([]string) ([]R, error) {
	return func(args []string) ([]R, error) { return call(cmd, connect, action, selectTables(args)) }
}

// cutTable takes one table, as ks.t or ks t, from the start of the arguments.
func cutTable(args []string) (table admin.Selection, rest []string) {
	n := min(len(args), 2)
	if strings.Contains(args[0], ".") {
		n = 1
	}
	return admin.Selection{Tables: []string{strings.Join(args[:n], ".")}}, args[n:]
}

// selectTables reads "ks t…" as tables of one keyspace. If any argument has a
// dot, each stands alone, as ks.t or ks.
func selectTables(args []string) admin.Selection {
	if len(args) < 2 || slices.ContainsFunc(args, func(arg string) bool { return strings.Contains(arg, ".") }) {
		return admin.Selection{Tables: args}
	}
	var selection admin.Selection
	for _, table := range args[1:] {
		selection.Tables = append(selection.Tables, args[0]+"."+table)
	}
	return selection
}
