package nodetool

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/mayfly-db/mayfly/cql/admin"
	"github.com/mayfly-db/mayfly/cql/session"
)

// workload is the answer to compactionstats.
type workload struct {
	node    admin.NodeStatus
	pending []admin.TableSwitches
	tasks   []admin.Task
	human   bool
}

func compactionStatsCommand(connect Connect) *cobra.Command {
	var w workload
	cmd := &cobra.Command{
		Use:     "compactionstats",
		Short:   "Show the compactions in progress, and the tables that wait for one",
		Example: "  nodetool compactionstats -H",
		Args:    wantArgs(0, 0),
	}
	humanFlag(cmd, &w.human)
	refuseFlag(cmd, "vtable", "V", "-V (--vtable)", "use -F json, or SELECT * FROM system_mayfly.tasks")
	return report(cmd, func([]string) (_ *workload, err error) {
		w.node, err = readNode(cmd, connect, w.read)
		return &w, err
	}, (*workload).document, describeWorkload)
}

func humanFlag(cmd *cobra.Command, human *bool) {
	cmd.Flags().BoolVarP(human, "human-readable", "H", false, "print sizes in KiB, MiB and GiB")
}

func formatBytes(n int64, human bool) string { return either(human, humanBytes(n), fmt.Sprint(n)) }

func (w *workload) read(ctx context.Context, s session.Session) (err error) {
	if w.pending, err = admin.Backlog.Run(ctx, s, admin.Selection{}); err != nil {
		return err
	}
	w.tasks, err = admin.Tasks.Read(ctx, s)
	slices.SortFunc(w.tasks, func(a, b admin.Task) int { return cmp.Compare(a.ID, b.ID) })
	return err
}

func (w *workload) document() any {
	all := nodeDocument(append([]string{"compactions_completed", "bytes_compacted", throughputColumn}, windowColumns...)...)(w.node)
	return map[string]any{"totals": all, "pending_tasks": switchDocuments(w.pending), "tasks": documents(w.tasks)}
}

func describeWorkload(out io.Writer, w *workload) {
	totals := newColumns(out, "")
	totals.row("pending tasks", len(w.pending))
	for _, t := range w.pending {
		totals.row("- "+t.String(), either(t.Running(), either(w.node.WindowOpen, "due", "waiting for the window"), "automatic compaction is off"))
	}
	totals.row("compactions completed", w.node.Compactions)
	totals.row("compressed data compacted", formatBytes(w.node.CompactedBytes, w.human))
	totals.row("compaction throughput (MiB/s)", either(w.node.Throughput == 0, "throttling disabled (0)", fmt.Sprint(float32(w.node.Throughput))))
	totals.row("compaction window", formatWindow(w.node))
	totals.end()
	if len(w.tasks) == 0 {
		return
	}
	fmt.Fprintln(out)
	list := newColumns(out, "")
	list.row("id", "compaction type", "keyspace", "table", "completed", "total", "unit", "progress", "reason")
	for _, t := range w.tasks {
		list.row(t.ID, t.Kind, t.Keyspace, t.Table, formatBytes(t.Done, w.human), formatBytes(t.Total, w.human), "bytes",
			fmt.Sprintf("%.2f%%", percent(t.Done, t.Total)), t.Reason)
	}
	list.end()
}

func historyCommand(connect Connect) *cobra.Command {
	var human bool
	cmd := &cobra.Command{
		Use:     "compactionhistory",
		Short:   "List the latest compactions, newest first, and why each ran",
		Example: "  nodetool compactionhistory -H",
		Args:    wantArgs(0, 0),
	}
	humanFlag(cmd, &human)
	fetch := func([]string) (history []admin.Compaction, err error) {
		err = connect(cmd.Context(), func(ctx context.Context, s session.Session) error {
			history, err = admin.History.Read(ctx, s)
			return err
		})
		slices.SortFunc(history, func(a, b admin.Compaction) int { return cmp.Compare(b.ID, a.ID) })
		return history, err
	}
	document := func(history []admin.Compaction) any { return map[string]any{"CompactionHistory": documents(history)} }
	return report(cmd, fetch, document, func(out io.Writer, history []admin.Compaction) { describeHistory(out, history, human) })
}

func describeHistory(out io.Writer, history []admin.Compaction, human bool) {
	fmt.Fprintln(out, "Compaction History:")
	if len(history) == 0 {
		fmt.Fprintln(out, "There is no compaction history")
		return
	}
	list := newColumns(out, "")
	list.row("id", "keyspace_name", "columnfamily_name", "compacted_at", "bytes_in", "bytes_out", "sstables", "expired", "shadowed", "purged", "reason")
	for _, c := range history {
		list.row(c.ID, cmp.Or(c.Keyspace, "-"), c.Table, c.At.UTC().Format("2006-01-02T15:04:05.000Z"),
			formatBytes(c.BytesIn, human), formatBytes(c.BytesOut, human), fmt.Sprintf("%d>%d", c.FilesIn, c.FilesOut),
			c.Expired, c.Shadowed, c.Purged, c.Reason)
	}
	list.end()
}
