package engine

import (
	"context"
	"slices"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/compaction"
	"github.com/mayfly-db/mayfly/internal/ruled"
	"github.com/mayfly-db/mayfly/memtable"
)

// Rules returns the table's TableSpec.Rules, with the policy that they belong to.
func (t *Table) Rules() (*ruled.Set, *cell.Policy) {
	config := t.config.Load()
	return config.Rules, &config.policy
}

// AtOneInstant calls change, which may call [Store.SetCatalog] to give the table
// a new Policy but must not drop a table, while the table's time stands still:
// every read and write of it is either at or before now and under the old
// policy, or at or after now and under the new. So it is with its followers.
//
// A change to expiry rules needs this. Otherwise a read could find a row
// expired, just after the instant from which it is given a longer life.
func (t *Table) AtOneInstant(ctx context.Context, change func(now cell.Instant) error) error {
	s := t.store
	return s.perform(ctx, func(context.Context) error {
		defer s.excludeWriters()()
		s.manifestMu.Lock()
		defer s.manifestMu.Unlock()
		for _, table := range t.withDerived() {
			table.mu.Lock()
			defer table.mu.Unlock()
			if table.dropped {
				return ErrDropped
			}
			defer table.outdate()
		}
		return change(s.Now())
	})
}

// outdate stops trusting the bounds that earlier rules gave. The caller holds
// t.mu and Store.manifestMu.
func (t *Table) outdate() {
	policy := t.Policy()
	t.memtable.Outdate(policy)
	frozen := slices.Clone(t.version.frozen)
	for i, m := range frozen {
		frozen[i] = new(*m) // readers may hold the original
		frozen[i].Summary().Outdate(policy)
	}
	for _, f := range t.version.files {
		f.shadow.set(cell.Never)
	}
	t.install(t.version.files, frozen).release()
}

// pickOutdated returns the rewrite of a run whose bounds the rules have
// overtaken, so that reads and compactions can again tell what in it is dead.
func (t *Table) pickOutdated() (j job) {
	for _, f := range t.currentFiles() {
		if f.reader.Summary().Outdated && (len(j.inputs) == 0 || f.Run == j.inputs[0].Run) {
			j.inputs, j.Level = append(j.inputs, f), f.Level
		}
	}
	j.Split, j.Reason = true, "expiry rules changed"
	return j
}

// supersededShare is how much of a file from before a rule must be hidden to show
// that marked rows have replaced it.
const supersededShare = 0.5

// pickSuperseded returns the removal of what marking has replaced. Those versions
// look live for ever, so every strategy must be rid of them before the marked rows
// can be skipped and dropped.
func (t *Table) pickSuperseded(rules *ruled.Set, files []*compaction.File) *compaction.Task {
	if rules == nil || rules.HasPending() || len(rules.Rules) == 0 {
		return nil
	}
	newest := int(rules.Rules[len(rules.Rules)-1].ID)
	i := slices.IndexFunc(files, func(f *compaction.File) bool {
		// One old version keeps a whole file of marked rows from going unread.
		return f.Number <= t.mender.lastFile.Load() && f.Hidden > 0 || f.Rules < newest && f.Hidden >= supersededShare
	})
	if i < 0 {
		return nil
	}
	return &compaction.Task{Files: files[i : i+1], Level: files[i].Level, DropHidden: true, Reason: "rows marked for a new expiry rule"}
}

// OldestRulesNeeded returns the oldest version of the table's rules that may have
// ended a row that it or its followers still store.
func (t *Table) OldestRulesNeeded() int {
	policy := t.Policy()
	if policy.Hold != 0 {
		return policy.Forgotten + 1
	}
	oldest := policy.Version()
	for _, table := range t.withDerived() {
		oldest = min(oldest, table.oldestNeeded(policy))
	}
	return oldest
}

func (t *Table) oldestNeeded(policy *cell.Policy) int {
	t.mu.Lock()
	defer t.mu.Unlock()
	if damageIn(t.version.files) != nil {
		return policy.Forgotten + 1
	}
	var recent memtable.Snapshot
	t.memtable.Snapshot(&recent)
	defer t.memtable.Release(&recent)
	deaths, _ := t.memtable.Deaths()
	oldest := recent.Summary().OldestNeeded(policy, deaths.First())
	for _, m := range t.version.frozen {
		oldest = min(oldest, m.Summary().OldestNeeded(policy, m.deaths.First()))
	}
	for _, f := range t.version.files {
		// What was dead when the file was written has that for its time of death.
		firstEnd := f.Deaths.First()
		if firstEnd <= f.Created {
			firstEnd = min(firstEnd, f.Dates.First())
		}
		oldest = min(oldest, f.OldestNeeded(policy, firstEnd))
	}
	return oldest
}
