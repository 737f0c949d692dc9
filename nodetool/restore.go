package nodetool

import (
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mayfly-db/mayfly/cql/admin"
)

func restoreCommand(connect Connect) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "restore TAG [KEYSPACE[.TABLE]...]",
		Short: "Bring back a snapshot's tables, in place of any of their names",
		Long: "Bring back a snapshot's tables, with their keyspaces, types, indexes and expiry rules.\n" +
			"A table that exists is replaced, and is first kept in an automatic snapshot.",
		Example: "  nodetool restore nightly\n  nodetool restore nightly app.sessions",
		Args:    wantArgs(1, math.MaxInt),
	}
	return report(cmd, func(args []string) ([]admin.Restored, error) {
		return call(cmd, connect, admin.Restore, admin.RestoreArgs{Tag: args[0], Tables: selectTables(args[1:]).Tables})
	}, documents, describeRestored)
}

func describeRestored(out io.Writer, tables []admin.Restored) {
	for _, t := range tables {
		fmt.Fprintf(out, "Restored %s as of %s\n", t.TableName, formatTime(t.AsOf))
		if len(t.Indexes) > 0 {
			fmt.Fprintf(out, "\tIndexes: %s\n", strings.Join(t.Indexes, ", "))
		}
		if len(t.Rules) > 0 {
			fmt.Fprintf(out, "\tExpiry rules, as they were then: %s\n", strings.Join(t.Rules, ", "))
		}
		if t.ExpiryLog {
			fmt.Fprintln(out, "\tWhat has expired since then is logged, even if it was before.")
		}
		switch {
		case t.Undo != "":
			fmt.Fprintf(out, "\tTo undo this within a day: nodetool restore %s %s\n", t.Undo, t.TableName)
		case t.Replaced:
			fmt.Fprintln(out, "\tThe table that it replaced was not kept.")
		}
	}
	fmt.Fprintln(out, "What was deleted, overwritten or given a shorter life since then can reappear. Deadlines have not moved.")
}
