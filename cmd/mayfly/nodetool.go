package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/nodetool"
)

func nodetoolCommand() *cobra.Command {
	var store storeFlags
	// A stopped store changes only as a command asks, so that one report holds
	// for the next.
	store.options.MustExist, store.options.Foreground = true, true
	var cmd *cobra.Command
	cmd = nodetool.NewCommand(func(ctx context.Context, work func(context.Context, session.Session) error) error {
		ctx, stop := untilStopped(ctx)
		defer stop()
		return store.with(ctx, cmd.ErrOrStderr(), func(s session.Session) error { return work(ctx, s) })
	})
	cmd.PersistentPreRun = func(chosen *cobra.Command, _ []string) { store.options.Salvage = nodetool.Salvages(chosen) }
	flags := cmd.PersistentFlags()
	store.addTarget(flags)
	flags.FuncP("host", "h", "use the server on `HOST`", store.server.setHost)
	flags.FuncP("port", "p", "use the server on `PORT` (default "+defaultPort+")", store.server.setPort)
	store.server.add(flags, "")
	return cmd
}

// untilStopped returns a context that ends at the first request to stop, so
// that the store is closed in order. A second request ends the process.
func untilStopped(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}
