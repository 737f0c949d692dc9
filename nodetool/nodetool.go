// Package nodetool holds the commands that inspect and maintain a store, and
// prints their reports. They reach the store only through a session, so they
// work alike from the command line and inside the shell.
package nodetool

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/mayfly-db/mayfly/cql/admin"
	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/session"
)

// Connect runs work with a session, and then releases the session. A command
// calls it only once its flags are known to be good.
type Connect func(ctx context.Context, work func(context.Context, session.Session) error) error

// NewCommand returns nodetool, with all its commands. It serves one run.
func NewCommand(connect Connect) *cobra.Command {
	root := &cobra.Command{
		Use:   "nodetool COMMAND",
		Short: "Count tombstones, flush and compact",
		Long: "Count tombstones, flush and compact.\n\n" +
			"Commands take ks.t, ks t, ks for a whole keyspace, or nothing for every table.",
		Args:              refuseUnknownCommand,
		RunE:              func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
		SilenceErrors:     true,
		SilenceUsage:      true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
	}
	root.PersistentFlags().Bool("help", false, "print help") // declared to leave -h free

	root.AddCommand(tableStatsCommand(connect), flushCommand(connect), compactCommand(connect))
	root.SetGlobalNormalizationFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		return pflag.NormalizedName(strings.ToLower(name))
	})
	return root
}

// Run runs one command, such as "cfstats", "ks.t", and prints its report to
// out. The command's name may be in any case.
func Run(ctx context.Context, s session.Session, out io.Writer, args ...string) error {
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
	return root.ExecuteContext(ctx)
}

func refuseUnknownCommand(root *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	var names []string
	for _, cmd := range root.Commands() {
		names = slices.Concat(names, []string{cmd.Name()}, cmd.Aliases)
	}
	return fmt.Errorf("unknown nodetool command %s%s; the commands are %s",
		args[0], cqlerr.Suggest(args[0], names), strings.Join(names, ", "))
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
		rows, err = action.Run(ctx, s, args)
		return err
	})
	return rows, err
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
