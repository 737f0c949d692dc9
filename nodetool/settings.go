package nodetool

import (
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/mayfly-db/mayfly/cql/admin"
)

func autoCompactionCommand(connect Connect) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "statusautocompaction [KEYSPACE [TABLE...]]",
		Short:   "Say whether automatic compaction is running",
		Example: "  nodetool statusautocompaction -a app",
	}
	all := cmd.Flags().BoolP("all", "a", false, "list each table")
	return report(cmd, onTables(cmd, connect, admin.AutoCompaction), switchDocuments, func(out io.Writer, tables []admin.TableSwitches) {
		if !*all {
			fmt.Fprintln(out, overallStatus(tables))
			return
		}
		list := newColumns(out, "")
		list.row("Keyspace", "Table", "Status")
		for _, t := range tables {
			list.row(t.Keyspace, t.Table, overallStatus([]admin.TableSwitches{t})+either(t.Disabled, " (by its compaction options)", ""))
		}
		list.end()
	})
}

func overallStatus(tables []admin.TableSwitches) string {
	switch {
	case !slices.ContainsFunc(tables, func(t admin.TableSwitches) bool { return !t.Running() }):
		return "running"
	case slices.ContainsFunc(tables, admin.TableSwitches.Running):
		return "partially running"
	default:
		return "not running"
	}
}

func switchDocuments(tables []admin.TableSwitches) any {
	all := make([]map[string]any, len(tables))
	for i, table := range tables {
		all[i] = document(admin.Fields(table))
		all[i]["running"] = table.Running()
	}
	return all
}

// switchCommand returns enableautocompaction or disableautocompaction.
func switchCommand(verb, state string) func(Connect) *cobra.Command {
	return func(connect Connect) *cobra.Command {
		disable := state == "off"
		cmd := &cobra.Command{
			Use:     verb + "autocompaction [KEYSPACE [TABLE...]]",
			Short:   "Switch automatic compaction " + state + ", across restarts",
			Example: "  nodetool " + verb + "autocompaction app sessions",
		}
		return report(cmd, func(args []string) ([]admin.TableSwitches, error) {
			return call(cmd, connect, admin.SetAutoCompaction, admin.SwitchArgs{Selection: selectTables(args), Disable: disable})
		}, switchDocuments, func(out io.Writer, tables []admin.TableSwitches) {
			for _, t := range tables {
				if t.Disabled && !disable {
					fmt.Fprintf(out, "%s stays off: its compaction options say 'enabled': 'false', which ALTER TABLE changes.\n", t.TableName)
				}
			}
		})
	}
}

const throughputColumn = "compaction_throughput_mib"

func getThroughputCommand(connect Connect) *cobra.Command {
	cmd := nodeCommand(connect, "getcompactionthroughput", "Show how fast a compaction may read", describeThroughput, throughputColumn)
	refuseFlag(cmd, "precise-mib", "d", "-d (--precise-mib)", "the figure is always precise")
	return cmd
}

func describeThroughput(out io.Writer, n admin.NodeStatus) {
	fmt.Fprintf(out, "Current compaction throughput: %s\n", formatThroughput(n))
}

func formatThroughput(n admin.NodeStatus) string {
	return strconv.FormatFloat(n.Throughput, 'f', -1, 32) + " MiB/s" + either(n.Throughput == 0, " (no limit)", "")
}

func setThroughputCommand(connect Connect) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "setcompactionthroughput MIB_PER_SECOND",
		Short:   "Limit how fast a compaction reads, across restarts; 0 is no limit",
		Example: "  nodetool setcompactionthroughput 16",
		Args:    wantArgs(1, 1),
	}
	return report(cmd, func(args []string) (admin.NodeStatus, error) {
		limit, err := strconv.ParseFloat(args[0], 64)
		if err != nil {
			return admin.NodeStatus{}, fmt.Errorf("the throughput is a number of MiB per second, such as 16, and not %s", args[0])
		}
		return readNode(cmd, connect, step(admin.SetThroughput, admin.ThroughputArgs{MiB: limit}))
	}, nodeDocument(throughputColumn), describeThroughput)
}

var windowColumns = []string{"compaction_window", "compaction_window_open"}

func getWindowCommand(connect Connect) *cobra.Command {
	return nodeCommand(connect, "getcompactionwindow", "Show when automatic compaction may start", describeWindow, windowColumns...)
}

func describeWindow(out io.Writer, n admin.NodeStatus) {
	fmt.Fprintf(out, "Current compaction window: %s\n", formatWindow(n))
}

func formatWindow(n admin.NodeStatus) string {
	if n.Window == admin.NoWindow {
		return n.Window + " (any time of day)"
	}
	return n.Window + " UTC" + either(n.WindowOpen, " (open now)", " (closed now)")
}

func setWindowCommand(connect Connect) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "setcompactionwindow HH:MM-HH:MM|off",
		Short: "Keep automatic compaction to a daily window in UTC, across restarts",
		Long: "Keep automatic compaction to a daily window in UTC, across restarts.\n" +
			"It holds back neither a purge_within deadline nor work that reads or writes are waiting for.",
		Example: "  nodetool setcompactionwindow 01:00-05:00\n  nodetool setcompactionwindow off",
		Args:    wantArgs(1, 1),
	}
	return report(cmd, func(args []string) (admin.NodeStatus, error) {
		return readNode(cmd, connect, step(admin.SetWindow, admin.WindowArgs{Window: args[0]}))
	}, nodeDocument(windowColumns...), describeWindow)
}
