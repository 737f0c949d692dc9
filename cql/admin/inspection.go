package admin

import (
	"cmp"
	"context"
	"time"

	"github.com/mayfly-db/mayfly/compaction"
	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/inspect"
	"github.com/mayfly-db/mayfly/internal/engine"
)

// inspecting returns what read makes of a snapshot of t, in which every row shows
// its deadline.
func inspecting[R any](ctx context.Context, t target, read func(context.Context, *inspect.Table) (R, error)) (result R, err error) {
	if err := t.Mend(ctx); err != nil {
		return result, err
	}
	return glancing(ctx, t, read)
}

// glancing is inspecting without the wait for a new expiry rule to reach every row.
func glancing[R any](ctx context.Context, t target, read func(context.Context, *inspect.Table) (R, error)) (result R, err error) {
	err = t.Inspect(ctx, func(ctx context.Context, snapshot engine.Inspection) error {
		result, err = read(ctx, &inspect.Table{Inspection: snapshot, Schema: t.schema, Survey: t.Survey})
		return err
	})
	return result, err
}

// inspectOnly returns the one row that read makes of the one table selected.
func inspectOnly[R any](ctx context.Context, env Env, selection Selection, read func(context.Context, target, *inspect.Table) (R, error)) ([]R, error) {
	t, err := only(env, selection)
	if err != nil {
		return nil, err
	}
	row, err := inspecting(ctx, t, func(ctx context.Context, table *inspect.Table) (R, error) { return read(ctx, t, table) })
	return []R{row}, err
}

// The usual and the greatest lengths of the lists in a report.
const (
	DefaultWorst    = 5
	DefaultVersions = 200
	maxWorst        = 100
	maxVersions     = 10000
)

func checkLength(name string, length, most int64) error {
	if length < 0 || length > most {
		return cqlerr.Invalid.Errorf("%s must be between 1 and %d, but is %d", name, most, length)
	}
	return nil
}

// TombstonesArgs are the arguments of [Tombstones].
type TombstonesArgs struct {
	Selection
	Worst int64 `cql:"top"` // how many partitions to list
}

// TombstoneReport is a table's tombstones, and what would remove them.
type TombstoneReport struct {
	TableName
	Graveyard    inspect.Graveyard `cql:"tombstones" as:"json"`
	GraceSeconds int64             `cql:"gc_grace_seconds"`
	Strategy     string            `cql:"compaction_strategy"`
	Switches

	// Held says that a first pass, for a new expiry rule or expiry log, has yet to
	// see rows that have died since it began.
	Held bool `cql:"held"`

	// Pending says that the strategy has a compaction to run.
	Pending bool `cql:"compaction_pending"`

	// WindowOpens is null while automatic work is allowed.
	Window      string    `cql:"compaction_window"`
	WindowOpens time.Time `cql:"compaction_window_opens"`
}

// Tombstones is CALL tombstones, which reads each table through.
var Tombstones = newAction("tombstones", func(ctx context.Context, env Env, args TombstonesArgs) ([]TombstoneReport, error) {
	if err := checkLength("top", args.Worst, maxWorst); err != nil {
		return nil, err
	}
	return forSelected(env, args.Selection, func(t target) (r TombstoneReport, err error) {
		window, now := env.Store.Settings().Window, env.Store.Now()
		r = TombstoneReport{
			TableName: t.name, GraceSeconds: t.graceSeconds(), Strategy: compaction.Class(t.schema.Options.Compaction),
			Switches: t.switches(env.Store), Window: formatWindow(window),
		}
		if opens := window.Opens(now); opens > now {
			r.WindowOpens = opens.Time()
		}
		if r.Pending, err = t.Pending(ctx); err != nil {
			return r, err
		}
		r.Graveyard, err = inspecting(ctx, t, func(ctx context.Context, table *inspect.Table) (inspect.Graveyard, error) {
			r.Held = table.Policy.Hold != 0
			return table.Graveyard(ctx, int(cmp.Or(args.Worst, DefaultWorst)))
		})
		return r, err
	})
})

// ExplainArgs are the arguments of [Explain], as [inspect.Table.Explain] takes them.
type ExplainArgs struct {
	Selection
	Key        string `cql:"partition"`
	Clustering string `cql:"clustering"`
	Limit      int64  `cql:"versions"`
}

// PartitionReport is the stored versions of one partition.
type PartitionReport struct {
	TableName
	Explanation inspect.Explanation `cql:"explanation" as:"json"`
}

// Explain is CALL explain, which returns one row.
var Explain = newAction("explain", func(ctx context.Context, env Env, args ExplainArgs) ([]PartitionReport, error) {
	if err := checkLength("The limit", args.Limit, maxVersions); err != nil {
		return nil, err
	}
	return inspectOnly(ctx, env, args.Selection, func(ctx context.Context, t target, table *inspect.Table) (PartitionReport, error) {
		explanation, err := table.Explain(ctx, args.Key, args.Clustering, int(cmp.Or(args.Limit, DefaultVersions)))
		return PartitionReport{t.name, explanation}, err
	})
})
