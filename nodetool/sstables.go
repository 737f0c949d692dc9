package nodetool

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/mayfly-db/mayfly/cql/admin"
	"github.com/mayfly-db/mayfly/cql/inspect"
)

func sstablesCommand(connect Connect) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "sstables [KEYSPACE [TABLE...]]",
		Short:   "List each SSTable's size, tombstones, write times and expiries",
		Example: "  nodetool sstables app.sessions",
	}
	return report(cmd, onTables(cmd, connect, admin.ListSSTables), documents, describeSSTables)
}

func describeSSTables(out io.Writer, all []admin.SSTable) {
	if len(all) == 0 {
		fmt.Fprintln(out, "There are no SSTables; nodetool flush writes the memtables out.")
	}
	for files := range byTable(all, func(f admin.SSTable) admin.TableName { return f.TableName }) {
		var size int64
		for _, f := range files {
			size += f.Bytes
		}
		fmt.Fprintf(out, "%s: %s, %s\n", files[0].TableName, count(int64(len(files)), "SSTable"), humanBytes(size))
		list := newColumns(out, "  ")
		list.row("SSTable", "Level", "Size", "Live cells", "Tombstones", "Droppable", "Shadowed", "Written", "Expires", "Can go whole")
		for _, f := range files {
			list.row(f.Name, f.Level, humanBytes(f.Bytes), f.LiveCells, f.Tombstones, f.Droppable, fmt.Sprintf("%.0f%%", 100*f.Hidden),
				formatRange(formatSecond(f.Oldest), formatSecond(f.Newest)),
				formatRange(formatTime(f.FirstExpiry.Truncate(time.Second)), formatTime(f.LastExpiry.Truncate(time.Second))), fate(f))
		}
		list.end()
	}
}

// formatSecond spells a write timestamp without the fraction of its second.
func formatSecond(micros int64) string {
	if whole, _, found := strings.Cut(inspect.FormatTimestamp(micros), "."); found {
		return whole + "Z"
	}
	return inspect.FormatTimestamp(micros)
}

// formatRange spells two times, and gives their date once if they share it.
func formatRange(first, last string) string {
	if first == last {
		return first
	}
	if date, _, isTime := strings.Cut(first, "T"); isTime {
		last = strings.TrimPrefix(last, date+"T")
	}
	return first + ".." + last
}

func fate(f admin.SSTable) string {
	switch {
	case len(f.Blockers) > 0:
		return "blocked by " + strings.Join(f.Blockers, ", ")
	case f.PurgeableAt.IsZero():
		return "never (cells without TTL)"
	default:
		return formatTime(f.PurgeableAt.Truncate(time.Second))
	}
}
