package nodetool

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/mayfly-db/mayfly/cql/admin"
)

func verifyCommand(connect Connect) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "verify [KEYSPACE [TABLE...]]",
		Short:   "Read every file back, and fail if any is damaged",
		Example: "  nodetool verify\n  nodetool verify app sessions",
	}
	cmd.Flags().BoolP("extended-verify", "e", false, "decode every cell, as is always done")
	cmd.Flags().BoolP("force", "f", false, "run, as is always done; Cassandra needs this")
	refuseFlag(cmd, "quick", "q", "-q (--quick)", "every file is read whole")
	var damaged int64
	advice := "nodetool clearsnapshot removes a damaged snapshot"
	report(cmd, func(args []string) ([]admin.Verdict, error) {
		verdicts, err := call(cmd, connect, admin.Verify, selectTables(args))
		for _, verdict := range verdicts {
			if damaged += int64(len(verdict.Damage)); len(verdict.Damage) > 0 && verdict.Kind != admin.SnapshotPart {
				advice = "nodetool scrub saves what it can"
			}
		}
		return verdicts, err
	}, documents, describeVerdicts)
	cmd.PostRunE = func(*cobra.Command, []string) error {
		if damaged > 0 {
			return fmt.Errorf("found %s; %s", count(damaged, "damaged file"), advice)
		}
		return nil
	}
	return cmd
}

func describeVerdicts(out io.Writer, verdicts []admin.Verdict) {
	for _, v := range verdicts {
		if v.Kind == admin.LogPart && v.SSTables == 0 {
			continue // most stores have no use for it
		}
		files := either(v.Kind == admin.StatePart, "", " ("+count(v.SSTables, "SSTable")+")")
		fmt.Fprintf(out, "%s: %s%s\n", v.Name, either(len(v.Damage) == 0, "ok", "DAMAGED"), files)
		for _, damage := range v.Damage {
			fmt.Fprintf(out, "\t%s\n", damage)
		}
	}
}

const scrubName = "scrub"

// Salvages reports whether a store is to be opened for cmd even at the cost of
// what is damaged in it.
func Salvages(cmd *cobra.Command) bool { return cmd.Name() == scrubName }

func scrubCommand(connect Connect) *cobra.Command {
	cmd := &cobra.Command{
		Use:     scrubName + " [KEYSPACE [TABLE...]]",
		Short:   "Replace each damaged file with what can be read of it",
		Example: "  nodetool scrub\n  nodetool scrub app sessions",
	}
	cmd.Flags().BoolP("skip-corrupted", "s", false, "pass over what cannot be read, as is always done")
	refuseFlag(cmd, "no-snapshot", "n", "-ns (--no-snapshot) or -n (--no-validate)", "damaged files are always found by reading, and always kept")
	refuseFlag(cmd, "jobs", "j", "-j (--jobs)", "files are read one at a time")
	return report(cmd, onTables(cmd, connect, admin.Scrub), documents, describeRepairs)
}

// consequences says what follows from a loss in each kind of part.
var consequences = map[string]string{
	admin.StatePart: "Those writes are gone, and what they deleted or overwrote can reappear. Every index was rebuilt.",
	admin.TablePart: "What the lost part deleted or overwrote can reappear. nodetool listsnapshots shows what can be restored.",
	admin.IndexPart: "No row of the table is affected.",
	admin.SchedulePart: "Some expiries may be logged twice, or never. To schedule the table afresh, " +
		"ALTER TABLE … WITH expiry_log = 0, and then set the option again.",
	admin.LogPart: "Entries of the expiry log may be gone, and sequence numbers may be used again: restart its followers.",
}

func describeRepairs(out io.Writer, repairs []admin.Repair) {
	if len(repairs) == 0 {
		fmt.Fprintln(out, "No damage was found, and nothing was changed.")
	}
	for _, r := range repairs {
		fmt.Fprintf(out, "Scrubbed %s\n\tDamage: %s\n", r.Name, r.Damage)
		if r.Original != "" {
			fmt.Fprintf(out, "\tOriginal: %s\n", r.Original)
		}
		if r.Kind != admin.StatePart {
			fmt.Fprintf(out, "\tRows saved: %d of %s\n", r.RowsSaved, either(r.Rows < 0, "an unknown number", fmt.Sprint(r.Rows)))
		}
		for _, gap := range r.Gaps {
			fmt.Fprintf(out, "\tLost: %s\n", gap)
		}
		if r.LogBytesLost != 0 {
			fmt.Fprintf(out, "\tLost: %s of the commit log\n", either(r.LogBytesLost < 0, "a whole segment", humanBytes(r.LogBytesLost)))
		}
		lost := r.LogBytesLost != 0 || len(r.Gaps) > 0
		fmt.Fprintf(out, "\t%s\n", either(lost, consequences[r.Kind], "No data was lost."))
		if r.TimeLost {
			fmt.Fprintln(out, "\tTime resumes from the last flush, or from the wall clock if that is later. What had expired by a later time can reappear.")
		}
		if r.Reindexed {
			fmt.Fprintln(out, "\tThe table's indexes were rebuilt.")
		}
	}
}
