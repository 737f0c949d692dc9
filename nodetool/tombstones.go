package nodetool

import (
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mayfly-db/mayfly/cql/admin"
	"github.com/mayfly-db/mayfly/cql/inspect"
)

func tombstonesCommand(connect Connect) *cobra.Command {
	var options admin.TombstonesArgs
	cmd := &cobra.Command{
		Use:     "tombstones [KEYSPACE[.TABLE]...]",
		Short:   "Say what made a table's tombstones, why they are still on disk, and what would help",
		Example: "  nodetool tombstones app.sessions",
	}
	cmd.Flags().Int64VarP(&options.Worst, "top", "t", admin.DefaultWorst, "list the `N` partitions with the most tombstones")
	return report(cmd, func(args []string) ([]admin.TombstoneReport, error) {
		options.Selection = selectTables(args)
		return call(cmd, connect, admin.Tombstones, options)
	}, tombstoneDocuments, func(out io.Writer, tables []admin.TombstoneReport) {
		for i, table := range tables {
			fmt.Fprint(out, either(i > 0, "\n", ""))
			describeTombstones(out, table)
		}
	})
}

func tombstoneDocuments(tables []admin.TombstoneReport) any {
	all := make([]map[string]any, len(tables))
	for i, table := range tables {
		all[i] = document(admin.Fields(table))
		all[i]["tombstone_count"], all[i]["reasons"] = table.Graveyard.Census.Tombstones(), reasonsFor(table)
	}
	return all
}

func describeTombstones(out io.Writer, t admin.TombstoneReport) {
	g := &t.Graveyard
	fmt.Fprintf(out, "%s at %s: %s, %s, %s\n", t.TableName, formatTime(g.Now),
		count(g.Census.Tombstones(), "tombstone"), count(g.Census.LiveCells, "live cell"), count(g.Shadowed, "shadowed cell"))
	reasons := reasonsFor(t)
	if g.Census.Tombstones() > 0 {
		describeCauses(section(out, "By cause"), g)
		describeWorst(section(out, "Worst partitions"), g)
		list := section(out, "Why they are still on disk")
		for _, r := range reasons {
			list.row(r.Tombstones, r.Detail)
		}
		list.end()
	}
	if g.Bytes > 0 {
		describeForecast(section(out, "When compaction can give the space back, of "+humanBytes(g.Bytes)+" before compression"), g)
	}
	if remedies := remediesFor(t, reasons); len(remedies) > 0 {
		list := section(out, "What would help")
		for _, r := range remedies {
			list.row(r.Command)
			list.row("    " + r.Effect)
		}
		list.end()
	}
}

func section(out io.Writer, title string) columns {
	fmt.Fprintf(out, "\n%s\n", title)
	return newColumns(out, "  ")
}

func describeCauses(list columns, g *inspect.Graveyard) {
	c := &g.Census
	for _, cause := range []struct {
		count       int64
		name, where string
	}{
		{c.ExpiredCells, "Expired cells", "a TTL, or the deadline of an expiry rule, that has passed"},
		{c.DeletedCells, "Deleted cells", "DELETE of a column or element, or a null in INSERT or UPDATE"},
		{c.CollectionDeletions, "Collection deletions", "setting or deleting a whole collection; SET c = c + ... leaves none"},
		{c.RowDeletions, "Row deletions", "DELETE of one row"},
		{c.RangeDeletions, "Range deletions", "DELETE of a range of rows"},
		{c.PartitionDeletions, "Partition deletions", "DELETE of a partition"},
	} {
		if cause.count > 0 {
			list.row(cause.name, cause.count, fmt.Sprintf("%3.0f%%", percent(cause.count, c.Tombstones())), cause.where)
		}
	}
	list.end()
}

func describeWorst(list columns, g *inspect.Graveyard) {
	list.row("Tombstones", "Live cells", "Key")
	for _, p := range g.Worst {
		list.row(p.Tombstones, p.LiveCells, p.Key)
	}
	list.end()
}

const chartWidth = 30

func describeForecast(list columns, g *inspect.Graveyard) {
	var freed int64
	for _, release := range g.Forecast {
		freed = release.Bytes
		share := min(percent(freed, g.Bytes), 100)
		filled := int(math.Round(share / 100 * chartWidth))
		wait, when := "now", ""
		if release.At.After(g.Now) {
			wait, when = "in "+formatWait(release.At.Sub(g.Now)), formatTime(release.At)
		}
		list.row(wait, strings.Repeat("█", filled)+strings.Repeat("·", chartWidth-filled), fmt.Sprintf("%3.0f%%", share), humanBytes(freed), when)
	}
	list.end()
	if rest := g.Bytes - freed; rest > 0 {
		list.row("The other " + humanBytes(rest) + " is live and has no TTL.")
		list.end()
	}
}
