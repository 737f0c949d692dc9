package admin

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/cql/expirylog"
	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/internal/engine"
	"github.com/mayfly-db/mayfly/sstable"
)

// The kinds of [Part].
const (
	StatePart    = "state" // the commit log, the manifest, the catalog and the clock
	TablePart    = "table"
	IndexPart    = "index"
	SchedulePart = "schedule" // what a table's expiry log has yet to record
	LogPart      = "expiry log"
	SnapshotPart = "snapshot"
)

// Part names some of a store's files.
type Part struct {
	Name string `cql:"name"`
	Kind string `cql:"kind"`
}

var statePart = Part{"commit log and state files", StatePart}

// storedPart is a part that is a table to the engine.
type storedPart struct {
	*engine.Table
	kind string
}

func (p storedPart) part() Part { return Part{p.Name(), p.kind} }

// partGroup is a table with those hidden behind it. The expiry log's has no owner.
type partGroup struct {
	owner *schema.Table
	parts []storedPart
}

func (g *partGroup) add(store *engine.Store, id engine.TableID, kind string) {
	if stored := store.Table(id); stored != nil {
		g.parts = append(g.parts, storedPart{stored, kind})
	}
}

// selectParts takes in the expiry log if no table is named.
func selectParts(env Env, selection Selection) ([]partGroup, error) {
	groups, err := forSelected(env, selection, func(t target) (partGroup, error) {
		group := partGroup{t.schema, []storedPart{{t.Table, TablePart}}}
		for _, index := range t.schema.Indexes {
			group.add(env.Store, engine.TableID(index.StorageID), IndexPart)
		}
		group.add(env.Store, engine.TableID(t.schema.ExpiryLog.StorageID), SchedulePart)
		return group, nil
	})
	if err != nil || len(selection.Tables) > 0 {
		return groups, err
	}
	var log partGroup
	for _, spec := range expirylog.Specs() {
		log.add(env.Store, spec.ID, LogPart)
	}
	return append(groups, log), nil
}

// Verdict is what reading a part's files found.
type Verdict struct {
	Part
	SSTables int64    `cql:"sstables"`
	Damage   []string `cql:"damage"`
}

// Verify is CALL verify, which reads back the store's own files and those of
// some tables; if none is named, the snapshots too. Damage is in its rows, and is
// not an error.
var Verify = newAction("verify", func(ctx context.Context, env Env, selection Selection) ([]Verdict, error) {
	groups, err := selectParts(env, selection)
	if err != nil {
		return nil, err
	}
	damage, err := env.Store.VerifyState(ctx)
	if err != nil {
		return nil, err
	}
	verdicts := []Verdict{{Part: statePart, Damage: messages(damage)}}
	for _, group := range groups {
		found, err := group.verify(ctx)
		if err != nil {
			return nil, err
		}
		verdicts = append(verdicts, found...)
	}
	if len(selection.Tables) > 0 {
		return verdicts, nil
	}
	snapshots, err := env.Store.VerifySnapshots(ctx)
	for _, found := range snapshots {
		verdicts = append(verdicts, Verdict{Part{"snapshot " + found.Tag, SnapshotPart}, int64(found.Files), messages(found.Damage)})
	}
	return verdicts, err
})

func (g *partGroup) verify(ctx context.Context) (verdicts []Verdict, err error) {
	for _, p := range g.parts {
		files, damage, err := p.Verify(ctx)
		if errors.Is(err, engine.ErrDropped) {
			continue
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", p.Name(), err)
		}
		verdicts = append(verdicts, Verdict{p.part(), int64(files), messages(damage)})
	}
	return verdicts, nil
}

func messages(errs []error) []string {
	texts := make([]string, len(errs))
	for i, err := range errs {
		texts[i] = err.Error()
	}
	return texts
}

// Repair is what was done about one damaged file.
type Repair struct {
	Part
	Damage string `cql:"damage"`

	// Original is where the file was kept. It is empty if the file was missing,
	// or was written again from memory.
	Original string `cql:"original"`

	// Rows is how many the SSTable had, or -1 if that is unknown. Gaps says where
	// those that were not saved lay.
	Rows      int64    `cql:"rows"`
	RowsSaved int64    `cql:"rows_saved"`
	Gaps      []string `cql:"gaps"`

	// LogBytesLost is -1 if it is unknown.
	LogBytesLost int64 `cql:"commitlog_bytes_lost"`

	// TimeLost says that the store's time may have gone back.
	TimeLost bool `cql:"time_lost"`

	// Reindexed says that the indexes of the file's table were rebuilt.
	Reindexed bool `cql:"indexes_rebuilt"`
}

// Scrub is CALL scrub, which replaces each damaged file with what can be read of
// it. It answers with a row for each.
var Scrub = newAction("scrub", func(ctx context.Context, env Env, selection Selection) ([]Repair, error) {
	groups, err := selectParts(env, selection)
	if err != nil {
		return nil, err
	}
	state, err := env.Store.ScrubState(ctx)
	if err != nil {
		return nil, err
	}
	rows := repairRows(statePart, state, false)
	for _, group := range groups {
		repairs, err := group.scrub(ctx, env)
		if err != nil {
			return nil, err
		}
		rows = append(rows, repairs...)
	}
	return rows, nil
})

func (g *partGroup) scrub(ctx context.Context, env Env) (rows []Repair, err error) {
	indexed := g.owner != nil && len(g.owner.Indexes) > 0
	scrubParts := func() error {
		for _, p := range g.parts {
			repairs, err := env.Registry.Scrub(ctx, p.Table)
			if err != nil && !errors.Is(err, engine.ErrDropped) {
				return fmt.Errorf("%s: %w", p.Name(), err)
			}
			rows = append(rows, repairRows(p.part(), repairs, indexed)...)
		}
		return nil
	}
	if !indexed {
		err = scrubParts()
		return rows, err
	}
	verdicts, err := g.verify(ctx)
	if err != nil || !slices.ContainsFunc(verdicts, func(v Verdict) bool { return len(v.Damage) > 0 }) {
		return nil, err
	}
	err = env.Registry.Reindexing(ctx, func(t *schema.Table) bool { return t.StorageID == g.owner.StorageID }, scrubParts)
	return rows, err
}

func repairRows(part Part, repairs []engine.Repair, reindexed bool) (rows []Repair) {
	for _, r := range repairs {
		row := Repair{
			Part: part, Damage: r.Damage.Error(), Original: r.Original, Rows: r.Rows, RowsSaved: r.RowsSaved,
			Gaps: []string{}, LogBytesLost: r.LogBytesLost, TimeLost: r.LostTime(), Reindexed: reindexed,
		}
		for _, gap := range r.Gaps {
			row.Gaps = append(row.Gaps, describeGap(gap))
		}
		rows = append(rows, row)
	}
	return rows
}

func describeGap(gap sstable.Gap) string {
	if cell.IsSpanKey(gap.After) {
		return "any range and partition deletions there"
	}
	bound := func(key cell.Key, otherwise string) string {
		if cell.IsSpanKey(key) || len(key) < len(cell.Key{}.AppendToken(0)) {
			return otherwise
		}
		return fmt.Sprint("token ", key.Token())
	}
	return fmt.Sprintf("rows from %s to %s", bound(gap.After, "the start"), bound(gap.Before, "the end"))
}
