package nodetool

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/mayfly-db/mayfly/cql/admin"
)

func histogramsCommand(connect Connect) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "tablehistograms [KEYSPACE [TABLE...]]",
		Aliases: []string{"cfhistograms"},
		Short:   "Show percentiles of latency, partition size, and SSTables and tombstones per read",
		Example: "  nodetool tablehistograms app sessions",
	}
	return report(cmd, onTables(cmd, connect, admin.Histograms), documents, describeHistograms)
}

func describeHistograms(out io.Writer, all []admin.Percentile) {
	for rows := range byTable(all, func(p admin.Percentile) admin.TableName { return p.TableName }) {
		fmt.Fprintf(out, "%s/%s histograms\n", rows[0].Keyspace, rows[0].Table)
		histogramLine(out, rows[0], func(f admin.Field) string { return f.Tag.Get("label") })
		histogramLine(out, rows[0], func(f admin.Field) string { return f.Tag.Get("unit") })
		for _, row := range rows {
			histogramLine(out, row, func(f admin.Field) string {
				if value, ok := f.Value.(float64); ok {
					return fmt.Sprintf("%.2f", value)
				}
				return fmt.Sprint(f.Value)
			})
		}
		fmt.Fprintln(out)
	}
}

// histogramLine has the widths of Cassandra's.
func histogramLine(out io.Writer, row admin.Percentile, text func(admin.Field) string) {
	layout := "%-10s"
	for _, field := range admin.Fields(row) {
		if field.Tag.Get("label") != "" {
			fmt.Fprintf(out, layout, text(field))
			layout = "%18s"
		}
	}
	fmt.Fprintln(out)
}
