package nodetool

import (
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/mayfly-db/mayfly/cql/admin"
)

func flushCommand(connect Connect) *cobra.Command {
	return &cobra.Command{
		Use:     "flush [KEYSPACE [TABLE...]]",
		Short:   "Write memtables to SSTables",
		Example: "  nodetool flush app sessions",
		RunE: func(cmd *cobra.Command, args []string) error {
			_, err := call(cmd, connect, admin.Flush, selectTables(args))
			return err
		},
	}
}

func compactCommand(connect Connect) *cobra.Command {
	var ignoreGrace bool
	cmd := &cobra.Command{
		Use:     "compact [KEYSPACE [TABLE...]]",
		Short:   "Flush, then merge each table's SSTables, dropping what is dead",
		Example: "  nodetool compact app.sessions\n  nodetool compact --ignore-grace app",
	}
	chosen := formatFlag(cmd)
	cmd.Flags().BoolVar(&ignoreGrace, "ignore-grace", false, "purge tombstones without waiting for gc_grace_seconds")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		tables, err := call(cmd, connect, admin.Compact, admin.CompactArgs{Selection: selectTables(args), IgnoreGrace: ignoreGrace})
		if err != nil {
			return err
		}
		documents := make([]map[string]any, len(tables))
		for i, table := range tables {
			documents[i] = document(admin.Fields(table))
		}
		return chosen.print(cmd.OutOrStdout(), documents, func(out io.Writer) { describeCompactions(out, tables) })
	}
	return cmd
}

const graceAdvice = `To purge these now, run nodetool compact --ignore-grace.
Grace keeps a late write with an older timestamp from undoing a delete or an expiry. If
no write arrives late or sets an old USING TIMESTAMP, gc_grace_seconds = 0 is right.
`

func describeCompactions(out io.Writer, tables []admin.Rewrite) {
	if len(tables) == 0 {
		fmt.Fprintln(out, "There are no tables to compact.")
	}
	for _, table := range tables {
		describeCompaction(out, table)
	}
	if slices.ContainsFunc(tables, func(t admin.Rewrite) bool { return !t.KeptUntil.IsZero() }) {
		fmt.Fprint(out, graceAdvice)
	}
}

func describeCompaction(out io.Writer, t admin.Rewrite) {
	fmt.Fprintf(out, "Compacted %s\n", t)
	line := func(label, format string, args ...any) {
		fmt.Fprintf(out, "\t%s: %s\n", label, fmt.Sprintf(format, args...))
	}
	line("SSTables", "%d (%s) before, %d (%s) after", t.FilesIn, humanBytes(t.BytesIn), t.FilesOut, humanBytes(t.BytesOut))
	line("Expired values dropped", "%d", t.Expired)
	line("Shadowed cells dropped", "%d", t.Shadowed)
	line("Tombstones purged", "%d", t.Purged)
	line("Live cells kept", "%d", t.LiveCells)
	line("Tombstones kept", "%d", t.Kept)
	if t.MarkersKept > 0 {
		line("Expired row markers kept", "%d", t.MarkersKept)
	}
	if t.Blocked > 0 {
		line("Kept to hide data written meanwhile", "%d (compact again to purge them)", t.Blocked)
	}
	if !t.KeptUntil.IsZero() {
		line("Kept until", "%s at the latest (gc_grace_seconds = %d)", formatTime(t.KeptUntil), t.GraceSeconds)
	}
}
