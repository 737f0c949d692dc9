package engine

import (
	"slices"
	"testing"
	"time"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/internal/ruled"
)

const theRule = 1

// setRule starts a version of the table's one rule; a negative period pauses it.
func (t testTable) setRule(after time.Duration) {
	t.Helper()
	t.must(t.table().AtOneInstant(t.Context(), func(now cell.Instant) error {
		version := cell.RuleVersion{From: now}
		if after >= 0 {
			version.Periods = []cell.RulePeriod{{Rule: theRule, After: after}}
		}
		specs := slices.Clone(t.Catalog().Tables)
		specs[0].Policy.Rules = append(slices.Clip(specs[0].Policy.Rules), version)
		return t.SetCatalog(Catalog{Tables: specs})
	}))
}

// putWhole writes a generation whose anchor is some time from now.
func (t testTable) putWhole(key cell.Key, anchor time.Duration) {
	t.Helper()
	t.must(t.write(key, func(w *Write) {
		w.Put(t.table(), key, &cell.Row{
			Cells: []cell.Cell{cell.New(1, []byte(session(0)), w.Timestamp, w.Now, cell.Never)},
			Generation: cell.Generation{
				Number: w.Timestamp, Since: w.Now, Rules: len(t.table().Policy().Rules),
				Anchors: []cell.Anchor{{Rule: theRule, At: w.Now.Add(anchor), Until: cell.Never}},
			},
		})
	}))
}

func TestRuleChangesNeitherReviveNorLoseRows(t *testing.T) {
	for name, between := range map[string]func(testTable){
		"in the memtable": func(testTable) {},
		"flushed":         testTable.flush,
		"after a crash":   func(table testTable) { table.flush(); table.crash() },
		"replayed":        func(table testTable) { table.crash() },
	} {
		for _, options := range []map[string]string{nil, manual} {
			t.Run(name, func(t *testing.T) {
				table := newHarness(t, small).create(TableSpec{Compaction: options})
				step := func(d time.Duration, want int) {
					t.Helper()
					between(table)
					table.advance(d)
					table.expectRows(want)
				}
				table.setRule(time.Hour)
				for n := range 300 {
					table.putWhole(inPartition(n), time.Duration(n/100)*time.Hour)
				}
				step(time.Hour-time.Millisecond, 300)
				step(time.Millisecond, 200)
				table.setRule(2 * time.Hour) // too late for the first hundred
				step(time.Hour, 200)
				table.setRule(-1)
				table.putWhole(inPartition(0), -5*time.Hour) // overdue, but paused
				step(90*time.Minute, 201)
				table.setRule(2 * time.Hour)
				step(0, 100)
				table.putWhole(inPartition(299), -5*time.Hour) // hides a version that looks live
				step(0, 99)
				step(30*time.Minute, 0)
				table.advance(time.Hour)
				if stats := table.stats(); options == nil && stats.Files > 0 {
					t.Errorf("%d files are left", stats.Files)
				}
			})
		}
	}
}

func TestAnEmptyGenerationStillHidesTheOneBefore(t *testing.T) {
	table := newHarness(t).create(TableSpec{Compaction: manual})
	table.setRule(0)
	table.putWhole(inPartition(1), time.Hour)
	table.flush()
	table.must(table.write(inPartition(1), func(w *Write) {
		w.Put(table.table(), inPartition(1), &cell.Row{Generation: cell.Generation{Number: w.Timestamp}})
	}))
	table.flush()
	table.compactFiles(1)
	table.expectRows(0)
	if table.compactFiles(0, 1); table.stats().Files > 0 {
		t.Error("the generation was kept with nothing to hide")
	}
}

// Nothing mends this table, so its rule stays pending.
func TestPurgeWithinDoesNotWaitForANewRule(t *testing.T) {
	const within = 10 * time.Minute
	h := newHarness(t)
	table := h.create(TableSpec{Uncompressed: true, PurgeWithin: within})
	table.put(scattered(1), "secret of a TTL", time.Minute)
	table.put(scattered(2), "secret of the rule", forever)
	table.put(scattered(3), "kept", forever)
	table.flush()

	now, specs := h.Now(), slices.Clone(h.Catalog().Tables)
	rules := []ruled.Rule{{ID: theRule, Created: now, Instant: ruled.Probe[cell.Instant]{
		Column: 1,
		Read: func(key cell.Key, _ *cell.Row, _ *cell.Cell) (cell.Instant, error) {
			if key.Equal(scattered(2)) {
				return now, nil
			}
			return now.Add(time.Hour), nil
		},
	}}}
	specs[0].Rules = &ruled.Set{Rules: rules, Pending: rules}
	specs[0].Policy.Hold = now
	specs[0].Policy.Rules = []cell.RuleVersion{{From: now, Periods: []cell.RulePeriod{{Rule: theRule, After: time.Minute}}}}
	h.must(h.SetCatalog(Catalog{Tables: specs}))
	for range 1 + within/time.Minute {
		h.advance(time.Minute)
	}
	if found := h.filesContaining("secret"); found != nil || h.filesContaining("kept") == nil {
		t.Errorf("the secrets are in %v", found)
	}
	if hold := table.table().Policy().Hold; hold != now {
		t.Errorf("the hold has moved by %d ms", hold-now)
	}
	table.expectRows(1)
	h.advance(time.Hour)
	table.expectRows(0)
}

func TestOnlyARuledFileThatHidesNothingLosesItsShadow(t *testing.T) {
	table := newHarness(t).create(TableSpec{Compaction: manual})
	table.setRule(time.Hour)
	for _, put := range []struct {
		row    int
		anchor time.Duration
	}{{1, 10 * time.Hour}, {1, 0}, {2, 0}} {
		table.putWhole(inPartition(put.row), put.anchor)
		table.flush()
	}
	table.restart()
	table.must(table.table().measureShadows(t.Context()))
	files := table.table().currentFiles()
	if hiding, alone := files[1].shadow.ends(), files[2].shadow.ends(); hiding != cell.Never || alone != table.Now().Add(time.Hour) {
		t.Errorf("the shadows end at %d and %d", hiding, alone)
	}
}
