package nodetool

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mayfly-db/mayfly/cql/admin"
)

func flushCommand(connect Connect) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "flush [KEYSPACE [TABLE...]]",
		Short:   "Write memtables to SSTables",
		Example: "  nodetool flush app sessions",
	}
	return report(cmd, onTables(cmd, connect, admin.Flush), documents, silent)
}

func compactCommand(connect Connect) *cobra.Command {
	var options admin.CompactArgs
	cmd := &cobra.Command{
		Use:     "compact [KEYSPACE [TABLE...]]",
		Short:   "Flush, then merge each table's SSTables, dropping what is dead",
		Example: "  nodetool compact app.sessions\n  nodetool compact --ignore-grace app\n  nodetool compact --partition abc app sessions",
	}
	cmd.Flags().BoolVar(&options.IgnoreGrace, "ignore-grace", false, "purge tombstones without waiting for gc_grace_seconds")
	cmd.Flags().StringVar(&options.Partition, "partition", "", "merge only the SSTables that hold this `KEY`; several columns are a:b")
	const noRanges = "compact a whole table, or one partition with --partition"
	refuseFlag(cmd, "split-output", "s", "-s (--split-output) or -st (--start-token)", "the output is always cut into files of bounded size; "+noRanges)
	refuseFlag(cmd, "start-token", "", "--start-token", noRanges)
	refuseFlag(cmd, "end-token", "e", "-et (--end-token)", noRanges)
	refuseFlag(cmd, "user-defined", "", "--user-defined", noRanges)
	return report(cmd, func(args []string) ([]admin.Rewrite, error) {
		if cmd.Flags().Changed("partition") && options.Partition == "" {
			return nil, errors.New("--partition needs a key")
		}
		options.Selection = selectTables(args)
		return call(cmd, connect, admin.Compact, options)
	}, documents, describeCompactions)
}

func garbageCollectCommand(connect Connect) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "garbagecollect [KEYSPACE [TABLE...]]",
		Short:   "Flush, then rewrite each SSTable on its own, which needs little free space",
		Example: "  nodetool garbagecollect app sessions",
	}
	refuseFlag(cmd, "granularity", "g", "-g (--granularity)", "overwritten and deleted cells always go, as with -g CELL")
	refuseFlag(cmd, "jobs", "j", "-j (--jobs)", "files are rewritten one at a time, oldest first, so that newer tombstones can go too")
	return report(cmd, onTables(cmd, connect, admin.GarbageCollect), documents, describeCompactions)
}

func stopCommand(connect Connect) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "stop [COMPACTION]",
		Short:   "Stop the compactions in progress",
		Long:    "Stop the compactions in progress, except those that keep a purge_within deadline.\nAn automatic one starts over unless disableautocompaction comes first.",
		Example: "  nodetool stop COMPACTION",
		Args:    wantArgs(0, 1),
	}
	refuseFlag(cmd, "compaction-id", "i", "-id (--compaction-id)", "stop takes all compactions; disableautocompaction stops one table's")
	return report(cmd, func(args []string) ([]admin.Task, error) {
		if len(args) > 0 && !strings.EqualFold(args[0], admin.CompactionTask) {
			return nil, fmt.Errorf("the type %s is not supported: the only type is COMPACTION, which covers garbagecollect too", args[0])
		}
		return call(cmd, connect, admin.Stop, struct{}{})
	}, documents, func(out io.Writer, tasks []admin.Task) {
		if len(tasks) == 0 {
			fmt.Fprintln(out, "No compaction is running.")
		}
		for _, task := range tasks {
			fmt.Fprintf(out, "Asked compaction %d of %s (%s) to stop.\n", task.ID, task.TableName, task.Reason)
		}
	})
}

func drainCommand(connect Connect) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "drain",
		Short:   "Flush every table, and refuse writes until the store is opened again",
		Example: "  nodetool drain",
		Args:    wantArgs(0, 0),
	}
	return report(cmd, func([]string) (admin.NodeStatus, error) {
		return readNode(cmd, connect, step(admin.Drain, struct{}{}))
	}, nodeDocument("drained", "commitlog_bytes"), silent)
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
		line("Kept to hide data outside the merge", "%d (nodetool compact purges them)", t.Blocked)
	}
	if !t.KeptUntil.IsZero() {
		line("Kept until", "%s at the latest (gc_grace_seconds = %d)", formatTime(t.KeptUntil), t.GraceSeconds)
	}
}
