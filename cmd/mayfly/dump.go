package main

import (
	"context"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/internal/texttable"
	"github.com/mayfly-db/mayfly/internal/transfer"
	"github.com/mayfly-db/mayfly/internal/transfer/dump"
)

func dumpCommand() *cobra.Command {
	var store storeFlags
	var selection transfer.Selection
	cmd := &cobra.Command{
		Use:   "dump [KEYSPACE...]",
		Short: "Write the schema and the live cells, with their deadlines, as JSON Lines",
		Example: `  mayfly dump --data ./store > all.jsonl
  mayfly dump --host db.example.com:9042 app | zstd > app.jsonl.zst`,
		RunE: func(cmd *cobra.Command, keyspaces []string) error {
			store.options.MustExist, selection.Keyspaces = true, keyspaces
			return withEndpoint(cmd, &store, func(ctx context.Context, from transfer.Endpoint) error {
				return dump.Write(ctx, from, selection, cmd.OutOrStdout())
			})
		},
	}
	addEndpoint(cmd.Flags(), &store)
	addSkip(cmd.Flags(), &selection)
	return cmd
}

func addEndpoint(flags *pflag.FlagSet, store *storeFlags) {
	store.addTarget(flags)
	flags.Func("host", "use the server at `HOST[:PORT]`", store.server.setHost)
	store.server.add(flags, "")
}

func addSkip(flags *pflag.FlagSet, selection *transfer.Selection) {
	flags.StringArrayVar(&selection.Skip, "skip", nil, "leave out the table, index, view or function `KEYSPACE.NAME` (can be repeated)")
}

func withEndpoint(cmd *cobra.Command, store *storeFlags, work func(context.Context, transfer.Endpoint) error) error {
	ctx, stop := untilStopped(cmd.Context())
	defer stop()
	return store.with(ctx, cmd.ErrOrStderr(), func(s session.Session) error {
		return work(ctx, endpoint(s, cmd.ErrOrStderr()))
	})
}

func endpoint(s session.Session, messages io.Writer) transfer.Endpoint {
	// Every request in flight fails at once, and one line says as much as a hundred.
	var warned atomic.Int64
	return transfer.Endpoint{Session: s, Warn: func(err error) {
		if period := time.Now().Unix() / 30; warned.Swap(period) != period {
			fmt.Fprintln(messages, "Will try again:", texttable.EscapeLines(err.Error()))
		}
	}}
}

func rowsOf(rows int64, tables int) string {
	return humanize.Comma(rows) + " " + english.PluralWord(int(rows), "row", "") + " of " + english.Plural(tables, "table", "")
}
