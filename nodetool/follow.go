package nodetool

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mayfly-db/mayfly/cql/admin"
	"github.com/mayfly-db/mayfly/cql/expirylog"
	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/internal/texttable"
)

// withFollow lets the expiry command stream the expiry log instead of its report.
func withFollow(cmd *cobra.Command, connect Connect) *cobra.Command {
	follow := cmd.Flags().BoolP("follow", "f", false, "print the expiry log, and each new entry until interrupted")
	after := cmd.Flags().Int64("after", 0, "with --follow, start after this `sequence` number")
	cmd.MarkFlagsMutuallyExclusive("follow", "dry-run")
	printReport := cmd.RunE
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		switch chosen := format(cmd.Flag("format").Value.String()); {
		case !*follow && cmd.Flags().Changed("after"):
			return errors.New("--after needs --follow")
		case !*follow:
			return printReport(cmd, args)
		case chosen == formatYAML:
			return errors.New("--follow prints a line for each entry, as text or json")
		default:
			from := admin.LogPosition{Tables: selectTables(args).Tables, After: *after}
			return connect(cmd.Context(), func(ctx context.Context, s session.Session) error {
				return followLog(ctx, s, from, chosen, cmd.OutOrStdout())
			})
		}
	}
	return cmd
}

// followLog takes an interruption as its ordinary end.
func followLog(ctx context.Context, s session.Session, from admin.LogPosition, chosen format, out io.Writer) error {
	for entry, err := range admin.FollowExpiryLog(ctx, s, from) {
		if err == nil {
			err = printEntry(out, entry, chosen)
		}
		if err != nil && ctx.Err() == nil {
			return err
		}
	}
	return nil
}

func printEntry(out io.Writer, e expirylog.Entry, chosen format) error {
	line := texttable.Escape(fmt.Sprintf("%d  %s  %s.%s  %s  %s  [%s]",
		e.Sequence, formatTime(e.ExpiredAt), e.Keyspace, e.Table, e.Cause, e.Key, strings.Join(e.Columns, ", ")))
	if chosen == formatJSON {
		fields := document(admin.Fields(e))
		fields["key"] = json.RawMessage(e.Key)
		encoded, err := json.Marshal(fields)
		if err != nil {
			return err
		}
		line = texttable.EscapeJSON(string(encoded))
	}
	_, err := fmt.Fprintln(out, line)
	return err
}
