package nodetool

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/mayfly-db/mayfly/cql/admin"
)

func resetClockCommand(connect Connect) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "resetclock",
		Short: "Take the store's time back to the wall clock's",
		Long: "Take the store's time back to the wall clock's, after that was once far in the future.\n" +
			"What expired too early, and has not been compacted, is live again. Writes wait meanwhile.",
		Example: "  nodetool resetclock",
		Args:    wantArgs(0, 0),
	}
	return report(cmd, func([]string) ([]admin.ClockReset, error) {
		return call(cmd, connect, admin.ResetClock, struct{}{})
	}, documents, describeClockResets)
}

func describeClockResets(out io.Writer, resets []admin.ClockReset) {
	for _, r := range resets {
		if r.From.Equal(r.To) {
			fmt.Fprintln(out, "The store's time was not ahead of the wall clock.")
			continue
		}
		fmt.Fprintf(out, "The store's time went back %s, from %s to %s.\n", formatWait(r.From.Sub(r.To)), formatTime(r.From), formatTime(r.To))
		fmt.Fprintf(out, "Cells and deletions written in between, and now dated to the present: %d\n", r.Retimed)
		fmt.Fprintln(out, "What expired in between can reappear, unless a flush or a compaction has dropped it.")
		fmt.Fprintln(out, "What was deleted stays deleted, unless it also expired in between and a compaction then purged its tombstone.")
	}
}
