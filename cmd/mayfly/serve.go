package main

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/spf13/cobra"

	"github.com/mayfly-db/mayfly/internal/target"
)

// drainTime is how long running requests may take once the server must stop.
const drainTime = 8 * time.Second

type serveFlags struct {
	store    storeFlags
	access   accessFlags
	metrics  metricsFlags
	logLevel slog.Level
}

func serveCommand() *cobra.Command {
	var f serveFlags
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve a store to Cassandra's drivers and tools",
		Example: `  mayfly serve --memory --test-clock
  mayfly serve --data ./store --metrics 127.0.0.1:9180
  mayfly serve --data ./store --listen :9042 --auth --tls-cert cert.pem --tls-key key.pem`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, stop := untilStopped(cmd.Context())
			defer stop()
			return f.run(ctx, slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), &slog.HandlerOptions{Level: f.logLevel})))
		},
	}
	flags := cmd.Flags()
	f.store.addTarget(flags)
	f.store.addCreation(flags)
	f.access.add(flags)
	f.metrics.add(flags)
	flags.TextVar(&f.logLevel, "log-level", slog.LevelInfo, "log from `LEVEL` up: debug, info, warn or error")
	return cmd
}

func (f *serveFlags) run(ctx context.Context, logger *slog.Logger) (err error) {
	options, err := f.store.resolve()
	if err != nil {
		return err
	}
	// First, so that a refused address creates no store.
	listener, err := f.access.listen(logger)
	if err != nil {
		return err
	}
	defer listener.Close()
	metricsAddress, err := f.metrics.resolve()
	if err != nil {
		return err
	}
	options.Logger = logger
	node, err := target.Own(ctx, options)
	if err != nil {
		return err
	}
	web := metricsServer(node, logger)
	defer web.Close() // last, so that the health check reports the drain
	defer func() { err = errors.Join(err, drain(node, logger)) }()
	limitMemory(options)

	authenticate, err := f.access.authenticator(ctx, node)
	if err != nil {
		return err
	}
	if metricsAddress != nil {
		if err := serveMetrics(web, metricsAddress, logger); err != nil {
			return err
		}
	}
	if clock := node.Store().Clock(); clock.Test {
		logger.Info("this store is on a test clock; ADVANCE CLOCK moves it", "now", clock.Now.Time().UTC())
	}
	node.Server.Serve(listener, authenticate)
	logger.Info("listening", "address", listener.Addr(), "auth", authenticate != nil, "tls", f.access.certFile != "")
	<-ctx.Done()
	return nil
}

func drain(node *target.Node, logger *slog.Logger) error {
	logger.Info("stopping")
	ctx, cancel := context.WithTimeout(context.Background(), drainTime)
	defer cancel()
	return node.Stop(ctx)
}
