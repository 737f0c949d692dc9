package nodetool

import (
	"fmt"
	"io"
	"iter"
	"slices"

	"github.com/spf13/cobra"

	"github.com/mayfly-db/mayfly/cql/admin"
	"github.com/mayfly-db/mayfly/internal/texttable"
)

const keyspaceRule = "----------------"

func tableStatsCommand(connect Connect) *cobra.Command {
	var report statsReport
	var exact bool
	cmd := &cobra.Command{
		Use:     "tablestats [KEYSPACE[.TABLE]...]",
		Aliases: []string{"cfstats"},
		Short:   "Count live cells and tombstones, and show the space they use (also cfstats)",
		Example: "  nodetool cfstats app.sessions\n  nodetool cfstats -H -F table app",
	}
	chosen := formatFlag(cmd, formatTable)
	cmd.Flags().BoolVarP(&report.human, "human-readable", "H", false, "print sizes in KiB, MiB and GiB")
	cmd.Flags().BoolVar(&report.countsOnly, "counts", false, "print only the counts of cells and tombstones")
	cmd.Flags().BoolVar(&exact, "exact", false, "read a large table through rather than estimate its counts")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		report.tables, err = call(cmd, connect, admin.Measure, admin.MeasureArgs{Selection: selectTables(args), Exact: exact})
		if err != nil {
			return err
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
	tables            []admin.TableStats // in order of name
	human, countsOnly bool
}

// keyspaces yields each keyspace's name and tables.
func (r *statsReport) keyspaces() iter.Seq2[string, []admin.TableStats] {
	return func(yield func(string, []admin.TableStats) bool) {
		for rest := r.tables; len(rest) > 0; {
			n := 1
			for n < len(rest) && rest[n].Keyspace == rest[0].Keyspace {
				n++
			}
			if !yield(rest[0].Keyspace, rest[:n]) {
				return
			}
			rest = rest[n:]
		}
	}
}

func (r *statsReport) fields(table admin.TableStats) []admin.Field {
	if r.countsOnly {
		return admin.Fields(table.Counts)
	}
	return slices.Concat(admin.Fields(table.Counts), admin.Fields(table.Usage))
}

// lines returns the label and the value of each figure of a table.
func (r *statsReport) lines(table admin.TableStats) (labels, values []string) {
	for _, field := range r.fields(table) {
		label := field.Tag.Get("label")
		if label == "" {
			continue
		}
		value := formatValue(field, r.human)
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
	fmt.Fprintf(out, "Total number of tables: %d\n%s\n", len(r.tables), keyspaceRule)
	for keyspace, tables := range r.keyspaces() {
		fmt.Fprintf(out, "Keyspace: %s\n", keyspace)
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

func (r *statsReport) describeTable(out io.Writer, indent, name string, table admin.TableStats) {
	fmt.Fprintf(out, "%sTable: %s\n", indent, name)
	labels, values := r.lines(table)
	for i, label := range labels {
		fmt.Fprintf(out, "%s%s: %s\n", indent, label, values[i])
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
	return texttable.New(out, header).Print(rows)
}

// document nests the figures as Cassandra's nodetool does: by keyspace, then
// under "tables" by table.
func (r *statsReport) document() map[string]any {
	all := map[string]any{"total_number_of_tables": len(r.tables)}
	for keyspace, tables := range r.keyspaces() {
		byName := make(map[string]any)
		for _, table := range tables {
			byName[table.Table] = document(r.fields(table))
		}
		summary := document(admin.Fields(total(tables)))
		summary["tables"] = byName
		all[keyspace] = summary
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
