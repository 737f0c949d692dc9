package nodetool

import (
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/mayfly-db/mayfly/cql/admin"
	"github.com/mayfly-db/mayfly/internal/texttable"
)

func expiryCommand(connect Connect) *cobra.Command {
	var options admin.ExpiryArgs
	cmd := &cobra.Command{
		Use:   "expiry [KEYSPACE[.TABLE]...]",
		Short: "List default TTLs and expiry rules, and count what is about to expire",
		Example: "  nodetool expiry app.sessions\n" +
			"  nodetool expiry --dry-run 'CREATE EXPIRY old ON app.jobs (finished) AFTER 30d'",
	}
	cmd.Flags().StringVar(&options.DryRun, "dry-run", "", "count what this CREATE, ALTER or RESUME EXPIRY `statement` would remove")
	report(cmd, func(args []string) ([]admin.ExpiryReport, error) {
		options.Selection = selectTables(args)
		return call(cmd, connect, admin.Expiry, options)
	}, documents, func(out io.Writer, tables []admin.ExpiryReport) {
		for i, table := range tables {
			fmt.Fprint(out, either(i > 0, "\n", ""))
			describeExpiry(out, table, options.DryRun != "")
		}
		if options.DryRun != "" && len(tables) == 0 {
			fmt.Fprintln(out, "The statement would change nothing.")
		}
	})
	return withFollow(cmd, connect)
}

func describeExpiry(out io.Writer, t admin.ExpiryReport, dryRun bool) {
	f := &t.Forecast
	fmt.Fprintf(out, "%s at %s: %s, %s\n", t.TableName, formatTime(f.Now), count(f.Live.Rows, "live row"), count(f.Live.Cells, "live cell"))
	if dryRun {
		fmt.Fprintf(out, "The statement would remove %s and %s now. Nothing was changed.\n",
			count(f.Steps[0].Rows, "row"), count(f.Steps[0].Cells, "cell"))
	}
	fmt.Fprintf(out, "Default TTL: %s\n", either(t.DefaultTTL == 0, "none", formatWait(time.Duration(t.DefaultTTL)*time.Second)))
	header := []any{"Expiring", "Cells", "Rows"}
	for _, rule := range t.Rules {
		fmt.Fprintf(out, "Rule: %s%s\n", texttable.Escape(rule.String()), either(rule.Pending, " (in force; still marking older rows)", ""))
		header = append(header, "By rule "+rule.Name)
	}
	list := newColumns(out, "  ")
	list.row(header...)
	for i, step := range f.Steps {
		if i == 0 && !dryRun {
			continue
		}
		line := []any{either(step.Within == "now", "now", "next "+step.Within), step.Cells, step.Rows}
		for _, rule := range t.Rules {
			line = append(line, step.ByRule[rule.Name])
		}
		list.row(line...)
	}
	list.end()
}
