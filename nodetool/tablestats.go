package nodetool

import (
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mayfly-db/mayfly/cql/admin"
	"github.com/mayfly-db/mayfly/internal/texttable"
)

const keyspaceRule = "----------------"

func tableStatsCommand(connect Connect) *cobra.Command {
	var report statsReport
	var exact, invert bool
	var order sortOrder
	cmd := &cobra.Command{
		Use:     "tablestats [KEYSPACE[.TABLE]...]",
		Aliases: []string{"cfstats"},
		Short:   "Count live cells and tombstones, and show the space they use (also cfstats)",
		Example: "  nodetool cfstats app.sessions\n  nodetool cfstats -H -F table app\n  nodetool cfstats -s tombstone_count -t 3",
	}
	chosen := formatFlag(cmd, formatTable)
	humanFlag(cmd, &report.human)
	cmd.Flags().BoolVar(&report.countsOnly, "counts", false, "print only the counts of cells and tombstones")
	cmd.Flags().BoolVar(&exact, "exact", false, "read a large table through rather than estimate its counts")
	cmd.Flags().BoolVarP(&invert, "ignore", "i", false, "print every table but those named")
	order.addFlags(cmd)
	refuseFlag(cmd, "sstable-location-check", "l", "-l (--sstable-location-check)", "a store has one directory")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if err := order.check(cmd); err != nil {
			return err
		}
		selection := selectTables(args)
		selection.Invert = invert
		if report.tables, err = call(cmd, connect, admin.Measure, admin.MeasureArgs{Selection: selection, Exact: exact}); err != nil {
			return err
		}
		if order.key != "" {
			report.sortedFrom, report.tables = len(report.tables), order.apply(report.tables)
		}
		if *chosen == formatTable {
			return report.printTable(cmd.OutOrStdout())
		}
		return chosen.print(cmd.OutOrStdout(), report.document(), report.describe)
	}
	return cmd
}

// statsReport is the answer to tablestats.
type statsReport struct {
	tables            []admin.TableStats
	human, countsOnly bool

	// sortedFrom is how many tables there were to sort, or 0 if they are in order
	// of name.
	sortedFrom int
}

// keyspaces yields each keyspace's tables.
func (r *statsReport) keyspaces() iter.Seq[[]admin.TableStats] {
	return runs(r.tables, func(a, b admin.TableStats) bool { return a.Keyspace == b.Keyspace })
}

func (r *statsReport) fields(table admin.TableStats) []admin.Field {
	if r.countsOnly {
		return admin.Fields(table.Counts)
	}
	return slices.Concat(admin.Fields(table.Counts), admin.Fields(table.Layout), admin.Fields(table.Usage))
}

// lines returns the label and the value of each figure of a table. The value
// of one that does not apply to it is empty.
func (r *statsReport) lines(table admin.TableStats) (labels, values []string) {
	for _, field := range r.fields(table) {
		label := field.Tag.Get("label")
		if label == "" {
			continue
		}
		value := formatValue(field, r.human)
		if value == "[]" {
			value = ""
		}
		if table.Estimated && field.Tag.Get("unit") == "cells" {
			value += " (estimate)"
		}
		labels, values = append(labels, label), append(values, value)
	}
	return labels, values
}

func (r *statsReport) describe(out io.Writer) {
	if r.countsOnly {
		for _, table := range r.tables {
			r.describeTable(out, "", table.String(), table)
		}
		return
	}
	if r.sortedFrom > 0 {
		r.describeSorted(out)
		return
	}
	fmt.Fprintf(out, "Total number of tables: %d\n%s\n", len(r.tables), keyspaceRule)
	for tables := range r.keyspaces() {
		fmt.Fprintf(out, "Keyspace: %s\n", tables[0].Keyspace)
		for _, field := range admin.Fields(total(tables)) {
			fmt.Fprintf(out, "\t%s: %s\n", field.Tag.Get("label"), formatValue(field, r.human))
		}
		for _, table := range tables {
			r.describeTable(out, "\t\t", table.Table, table)
			fmt.Fprintln(out)
		}
		fmt.Fprintln(out, keyspaceRule)
	}
}

func (r *statsReport) describeSorted(out io.Writer) {
	fmt.Fprintf(out, "Total number of tables: %d", r.sortedFrom)
	if len(r.tables) < r.sortedFrom {
		fmt.Fprintf(out, " (showing top %d)", len(r.tables))
	}
	fmt.Fprintf(out, "\n%s\n", keyspaceRule)
	for _, table := range r.tables {
		r.describeTable(out, "\t", table.String(), table)
		fmt.Fprintln(out)
	}
	fmt.Fprintln(out, keyspaceRule)
}

func (r *statsReport) describeTable(out io.Writer, indent, name string, table admin.TableStats) {
	fmt.Fprintf(out, "%sTable: %s\n", indent, name)
	labels, values := r.lines(table)
	for i, label := range labels {
		if values[i] != "" {
			fmt.Fprintf(out, "%s%s: %s\n", indent, label, values[i])
		}
	}
}

// printTable gives each table a column, as there are more figures than fit
// across a screen.
func (r *statsReport) printTable(out io.Writer) error {
	header := []string{"Table"}
	var rows [][]string
	labels, _ := r.lines(admin.TableStats{})
	for _, label := range labels {
		rows = append(rows, []string{label})
	}
	for _, table := range r.tables {
		header = append(header, table.String())
		_, values := r.lines(table)
		for i, value := range values {
			rows[i] = append(rows[i], value)
		}
	}
	rows = slices.DeleteFunc(rows, func(row []string) bool { return len(row) > 1 && strings.Join(row[1:], "") == "" })
	return texttable.New(out, header).Print(rows)
}

// document nests the figures as Cassandra's nodetool does: by keyspace, then
// under "tables" by table. Sorted tables are a list, which keeps their order.
func (r *statsReport) document() map[string]any {
	if r.sortedFrom > 0 {
		var tables []map[string]any
		for _, table := range r.tables {
			tables = append(tables, document(slices.Concat(admin.Fields(table.TableName), r.fields(table))))
		}
		return map[string]any{"total_number_of_tables": r.sortedFrom, "tables": tables}
	}
	all := map[string]any{"total_number_of_tables": len(r.tables)}
	for tables := range r.keyspaces() {
		byName := make(map[string]any)
		for _, table := range tables {
			byName[table.Table] = document(r.fields(table))
		}
		summary := document(admin.Fields(total(tables)))
		summary["tables"] = byName
		all[tables[0].Keyspace] = summary
	}
	return all
}

// keyspaceTotals sums the traffic of a keyspace's tables.
type keyspaceTotals struct {
	Reads        int64   `cql:"read_count" label:"Read Count"`
	ReadLatency  float64 `cql:"read_latency_ms" label:"Read Latency" unit:"ms"`
	Writes       int64   `cql:"write_count" label:"Write Count"`
	WriteLatency float64 `cql:"write_latency_ms" label:"Write Latency" unit:"ms"`
}

func total(tables []admin.TableStats) keyspaceTotals {
	var sum keyspaceTotals
	for _, table := range tables {
		sum.Reads += table.Reads
		sum.ReadLatency += table.ReadLatency * float64(table.Reads)
		sum.Writes += table.Writes
		sum.WriteLatency += table.WriteLatency * float64(table.Writes)
	}
	sum.ReadLatency /= float64(max(sum.Reads, 1))
	sum.WriteLatency /= float64(max(sum.Writes, 1))
	return sum
}
