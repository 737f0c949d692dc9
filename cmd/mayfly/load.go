package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/internal/engine"
	"github.com/mayfly-db/mayfly/internal/transfer"
	"github.com/mayfly-db/mayfly/internal/transfer/dump"
	"github.com/mayfly-db/mayfly/internal/transfer/migrate"
)

type loadFlags struct {
	store   storeFlags
	edited  bool
	choices migrate.Options // for Cassandra
}

func loadCommand() *cobra.Command {
	var f loadFlags
	cmd := &cobra.Command{
		Use:   "load [FILE]",
		Short: "Add a dump to a store or a Cassandra cluster",
		Example: `  mayfly load --data ./copy all.jsonl
  zstd -dc app.jsonl.zst | mayfly load --host 127.0.0.1:9042`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 || args[0] == "-" {
				return f.run(cmd, "<stdin>", cmd.InOrStdin())
			}
			file, err := os.Open(args[0]) // first, so that a wrong name creates no store
			if err != nil {
				return err
			}
			defer file.Close()
			return f.run(cmd, args[0], file)
		},
	}
	addEndpoint(cmd.Flags(), &f.store)
	f.store.addTestClock(cmd.Flags())
	cmd.Flags().BoolVar(&f.edited, "ignore-checksums", false, "load a dump that has been edited")
	addClusterChoices(cmd.Flags(), &f.choices)
	addSkip(cmd.Flags(), &f.choices.Selection)
	return cmd
}

func (f *loadFlags) run(cmd *cobra.Command, name string, in io.Reader) error {
	if isTerminal(in) {
		return fmt.Errorf("name a dump, or pipe one in; see %s --help", cmd.CommandPath())
	}
	return withEndpoint(cmd, &f.store, func(ctx context.Context, into transfer.Endpoint) error {
		if into.Cluster() != nil {
			return f.loadCluster(ctx, into, name, in, cmd.ErrOrStderr())
		}
		if c := f.choices; c.Replication != "" || c.RulesAsTTLs || c.DropOptions || c.CapTTLs || c.Skip != nil {
			return errors.New("--replication, --rules-as-ttls, --drop-options, --cap-ttls and --skip are for loading into Cassandra")
		}
		loaded, err := dump.Load(ctx, into, in, f.edited)
		switch {
		case err != nil && loaded.Rows > 0:
			return fmt.Errorf("%s: %w\nSome rows may have been loaded. Loading them again does no harm.", name, err)
		case err != nil:
			return fmt.Errorf("%s: %w", name, err)
		}
		fmt.Fprintf(cmd.ErrOrStderr(), "Loaded %s.\n", rowsOf(int64(loaded.Rows), loaded.Tables))
		return nil
	})
}

// loadCluster migrates from a temporary store. So a damaged dump, or anything that
// the cluster cannot express, stops it before any data moves.
func (f *loadFlags) loadCluster(ctx context.Context, into transfer.Endpoint, name string, in io.Reader, messages io.Writer) (err error) {
	dir, err := os.MkdirTemp("", "mayfly-load-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	staging := storeFlags{options: engine.Options{Dir: dir}, sync: "periodic"}
	return staging.with(ctx, messages, func(staged session.Session) error {
		if _, err := dump.Load(ctx, endpoint(staged, messages), in, f.edited); err != nil {
			return fmt.Errorf("%s: %w\nNothing has been copied.", name, err)
		}
		migration := migrateFlags{options: f.choices}
		return migration.migrate(ctx, staged, into.Session, &progress{messages: messages})
	})
}
