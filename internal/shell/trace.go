package shell

import (
	"fmt"

	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/internal/texttable"
)

// maxTraces is how many pages of a result have their traces shown, as they wait in
// memory until the last row is printed.
const maxTraces = 10

// printTraces prints the traces of a statement's first pages.
func (sh *Shell) printTraces(traces []*session.Trace, pages int) error {
	out := sh.remarks()
	for _, trace := range traces {
		fmt.Fprintf(out, "\nTracing session: %s\n\n", trace.ID)
		rows := [][]string{{texttable.Escape(trace.Request), "0"}}
		for _, event := range trace.Events {
			rows = append(rows, []string{texttable.Escape(event.Activity), fmt.Sprint(event.Elapsed.Microseconds())})
		}
		rows = append(rows, []string{"Request complete", fmt.Sprint(trace.Duration.Microseconds())})
		if err := texttable.New(out, []string{"activity", "source_elapsed"}).Print(rows); err != nil {
			return err
		}
	}
	if len(traces) == maxTraces && pages > maxTraces {
		fmt.Fprintf(out, "\nThose are the first %d of %d pages.\n", maxTraces, pages)
	}
	return nil
}
