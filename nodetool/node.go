package nodetool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mayfly-db/mayfly/cql/admin"
	"github.com/mayfly-db/mayfly/cql/session"
)

// work is something to do with a session.
type work = func(context.Context, session.Session) error

// step returns the work of running a procedure for its effect.
func step[A, R any](action *admin.Action[A, R], args A) work {
	return func(ctx context.Context, s session.Session) error {
		_, err := action.Run(ctx, s, args)
		return err
	}
}

// readNode returns the store's status after some steps.
func readNode(cmd *cobra.Command, connect Connect, steps ...work) (node admin.NodeStatus, err error) {
	err = connect(cmd.Context(), func(ctx context.Context, s session.Session) error {
		for _, step := range steps {
			if err := step(ctx, s); err != nil {
				return err
			}
		}
		rows, err := admin.Node.Read(ctx, s)
		if err != nil {
			return err
		}
		if len(rows) != 1 {
			return errors.New("the store did not describe itself")
		}
		node = rows[0]
		return nil
	})
	return node, err
}

// nodeDocument returns the document of some of a status's columns, or of all.
func nodeDocument(wanted ...string) func(admin.NodeStatus) any {
	return func(node admin.NodeStatus) any {
		all := document(admin.Fields(node))
		maps.DeleteFunc(all, func(name string, _ any) bool {
			return name == "key" || len(wanted) > 0 && !slices.Contains(wanted, name)
		})
		return all
	}
}

// nodeCommand returns a command, with no arguments, that reports on the status.
func nodeCommand(connect Connect, name, short string, describe func(io.Writer, admin.NodeStatus), columns ...string) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: short, Example: "  nodetool " + name + " -F json", Args: wantArgs(0, 0)}
	return report(cmd, func([]string) (admin.NodeStatus, error) { return readNode(cmd, connect) }, nodeDocument(columns...), describe)
}

func infoCommand(connect Connect) *cobra.Command {
	cmd := nodeCommand(connect, "info", "Show the store's size, memory, clock and settings", describeInfo)
	refuseFlag(cmd, "tokens", "T", "-T (--tokens)", "a store owns every token")
	return cmd
}

func describeInfo(out io.Writer, n admin.NodeStatus) {
	line := func(label, format string, args ...any) {
		fmt.Fprintf(out, "%-23s: %s\n", label, fmt.Sprintf(format, args...))
	}
	line("ID", "%s", n.ID)
	line("Data directory", "%s", cmp.Or(n.Directory, "none (in memory)"))
	line("Load", "%s in %s of %s", humanBytes(n.Bytes), count(n.SSTables, "SSTable"), count(n.Tables, "table"))
	line("Uncompressed load", "%s", humanBytes(n.RawBytes))
	line("Uptime (seconds)", "%d", n.UptimeSeconds)
	line("Heap Memory (MB)", "%.2f / %.2f", float64(n.HeapBytes)/(1<<20), float64(n.MemoryLimit)/(1<<20))
	line("Memtables", "%s", humanBytes(n.MemtableBytes))
	line("Block Cache", "%s", humanBytes(n.BlockCacheBytes))
	line("Commit log", "%s in %s, %s", humanBytes(n.LogBytes), count(n.LogSegments, "segment"),
		either(n.Directory == "", "in memory", either(n.PeriodicSync, "synced every second", "synced before each answer")))
	line("Data Center", "%s", n.DataCenter)
	line("Rack", "%s", n.Rack)
	line("Clock", "%s%s", formatTime(n.Now), either(n.TestClock, " (test clock)", ""))
	line("Compaction throughput", "%s", formatThroughput(n))
	line("Compaction window", "%s", formatWindow(n))
	line("Mode", "%s", either(n.Drained, "DRAINED (refusing writes)", "NORMAL"))
}

func statusCommand(connect Connect) *cobra.Command {
	cmd := nodeCommand(connect, "status", "Show the store as a cluster of one node", describeStatus,
		"data_center", "address", "load", "host_id", "rack", "drained")
	refuseFlag(cmd, "resolve-ip", "r", "-r (--resolve-ip)", "the only node is the one that you named")
	// Scripts name a keyspace to get its ownership, which here is always whole.
	cmd.Use, cmd.Args = "status [KEYSPACE]", wantArgs(0, 1)
	cmd.PreRunE = func(cmd *cobra.Command, args []string) (err error) {
		if len(args) > 0 {
			_, err = call(cmd, connect, admin.AutoCompaction, selectTables(args))
		}
		return err
	}
	return cmd
}

func describeStatus(out io.Writer, n admin.NodeStatus) {
	title := "Datacenter: " + n.DataCenter
	fmt.Fprintf(out, "%s\n%s\nStatus=Up/Down\n|/ State=Normal/Leaving/Joining/Moving\n", title, strings.Repeat("=", len(title)))
	table := newColumns(out, "")
	table.row("--", "Address", "Load", "Tokens", "Owns (effective)", "Host ID", "Rack")
	table.row(either(n.Drained, "DN", "UN"), n.Address, humanBytes(n.Bytes), 1, "100.0%", n.ID, n.Rack)
	table.end()
}

func versionCommand(connect Connect) *cobra.Command {
	return nodeCommand(connect, "version", "Show the store's version, and the Cassandra release that it speaks for",
		func(out io.Writer, n admin.NodeStatus) {
			fmt.Fprintf(out, "ReleaseVersion: %s\nMayflyVersion: %s\n", n.ReleaseVersion, n.Version)
		}, "release_version", "mayfly_version")
}
