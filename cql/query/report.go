package query

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/internal/engine"
)

// tombstoneWarning is how many tombstones one page may step over in silence, as
// under Cassandra's tombstone_warn_threshold.
const tombstoneWarning = 1000

// maxFilesNamed bounds the names in a trace.
const maxFilesNamed = 16

// report tells the client what a page cost, if it asked or if that was much. The
// readers are the table's, then those of any indexes.
func (r *Runner) report(readers ...*engine.Reader) {
	tombstones := 0
	for _, reader := range readers {
		stats := reader.Stats()
		tombstones += max(stats.Tombstones, stats.Hidden) // a row under a row deletion is in both
	}
	if tombstones > tombstoneWarning {
		r.res.Warnings = append(slices.Clip(r.res.Warnings), fmt.Sprintf(
			"Read %d live rows and %d tombstone cells for query %s (see nodetool tombstones %s)",
			r.rowsRead, tombstones, r.req.Excerpt(), r.plan.table))
	}
	if trace := r.res.Trace; trace != nil {
		name := r.plan.table.String()
		for _, reader := range readers {
			traceRead(trace, name, reader)
			name = "an index"
		}
		trace.Notef("Read %d live rows and %d tombstone cells", r.rowsRead, tombstones)
	}
}

func traceRead(trace *session.Trace, name string, reader *engine.Reader) {
	stats := reader.Stats()
	touched, total := reader.Files()
	trace.Notef("Merged data from %d memtables and %d sstables of %s, which has %d", stats.Sources-len(touched), len(touched), name, total)
	if len(touched) > maxFilesNamed {
		touched = append(touched[:maxFilesNamed], "...")
	}
	if len(touched) > 0 {
		trace.Notef("Touched %s", strings.Join(touched, ", "))
	}
	trace.Notef("Skipped %d blocks that hold only dead data", stats.BlocksSkipped)
	if stats.Hidden > 0 {
		trace.Notef("Stepped over %d rows that newer deletions or writes hide", stats.Hidden)
	}
}
