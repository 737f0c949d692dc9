package nodetool

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/mayfly-db/mayfly/cql/admin"
	"github.com/mayfly-db/mayfly/cql/inspect"
	"github.com/mayfly-db/mayfly/internal/texttable"
)

func explainCommand(connect Connect) *cobra.Command {
	var options admin.ExplainArgs
	cmd := &cobra.Command{
		Use:   "explain KEYSPACE.TABLE KEY [CLUSTERING]",
		Short: "List every stored version of a partition's cells, and why each is visible or not",
		Long: "List every stored version of a partition's cells, and why each is visible or not.\n\n" +
			"KEY has no quotes. Several columns are a:b, with \\: for a colon within a value. CLUSTERING,\n" +
			"written the same way, narrows the list to some rows. Put -- before a negative number.",
		Example: "  nodetool explain app.sessions abc\n  nodetool explain app.readings sensor7:2030-01-01 42",
		Args:    wantArgs(2, 4),
	}
	cmd.Flags().Int64Var(&options.Limit, "limit", admin.DefaultVersions, "list at most `N` versions")
	return report(cmd, func(args []string) ([]admin.PartitionReport, error) {
		var rest []string
		if options.Selection, rest = cutTable(args); len(rest) == 0 || len(rest) > 2 {
			return nil, errors.New("explain takes keyspace.table, a partition key and perhaps a clustering key; several columns are a:b")
		}
		options.Key, options.Clustering = rest[0], strings.Join(rest[1:], "")
		return call(cmd, connect, admin.Explain, options)
	}, documents, func(out io.Writer, reports []admin.PartitionReport) {
		for _, r := range reports {
			describePartition(out, r.TableName, r.Explanation)
		}
	})
}

func describePartition(out io.Writer, table admin.TableName, e inspect.Explanation) {
	fmt.Fprintf(out, "Partition %s of %s (token %d) at %s\n", texttable.Escape(e.Partition), table, e.Token, formatTime(e.Now))
	if len(e.Versions) == 0 {
		fmt.Fprintln(out, "Nothing is stored there: it was never written, or it has been purged.")
		return
	}
	listVersions(out, e)
	states := map[inspect.State]int64{}
	for _, v := range e.Versions {
		states[v.State]++
	}
	fmt.Fprintf(out, "\n%s: %d visible, %d expired, %d hidden, %s\n", count(int64(len(e.Versions)), "version"),
		states[inspect.Live], states[inspect.Expired], states[inspect.Shadowed]+states[inspect.ColumnDropped], count(states[inspect.InForce], "deletion"))
	if e.Truncated {
		fmt.Fprintln(out, "There are more: give a clustering key after the partition key, or raise --limit.")
	}
}

// listVersions heads each row's versions with its name. The names go in after
// the columns are lined up, as they would widen them.
func listVersions(out io.Writer, e inspect.Explanation) {
	var aligned strings.Builder
	list := newColumns(&aligned, "  ")
	list.row("Cell", "Value", "Timestamp", "Where", "State")
	for _, v := range e.Versions {
		value := either(strings.HasSuffix(v.Kind, "deletion"), "("+v.Kind+")", cmp.Or(v.Value, "-"))
		list.row(cmp.Or(v.Column, either(v.Kind == "row marker", "(marker)", "*")), value, inspect.FormatTimestamp(v.Timestamp), v.Source, verdict(v, e.Now))
	}
	list.end()
	lines := strings.Split(aligned.String(), "\n")
	fmt.Fprintf(out, "\n%s\n", lines[0])
	for i, v := range e.Versions {
		if i == 0 || v.Row != e.Versions[i-1].Row {
			fmt.Fprintln(out, texttable.Escape(v.Row))
		}
		fmt.Fprintln(out, lines[i+1])
	}
}

func verdict(v inspect.Version, now time.Time) string {
	grace := either(v.GraceEnds.After(now), "kept until "+formatTime(v.GraceEnds), "past its grace")
	rule := either(v.ByRule != "", ", by expiry rule "+v.ByRule, "")
	switch v.State {
	case inspect.Live:
		return "VISIBLE" + either(v.Expires.IsZero(), "", " until "+formatWhen(v.Expires, now)+rule)
	case inspect.Expired:
		return fmt.Sprintf("expired at %s%s; %s", formatTime(v.Expires), rule, grace)
	case inspect.InForce:
		return "in force; " + grace
	case inspect.Shadowed:
		by := v.HiddenBy
		return fmt.Sprintf("hidden by the %s of %s in %s%s", by.Kind, inspect.FormatTimestamp(by.Timestamp), by.Source,
			either(by.Timestamp == v.Timestamp, ", which wins the tie", ""))
	default:
		return "hidden: the column was dropped"
	}
}
