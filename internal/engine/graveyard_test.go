package engine

import (
	"fmt"
	"testing"
	"time"

	"github.com/mayfly-db/mayfly/cell"
)

// Work is counted, not timed: a read must not touch most of the dead rows.
func TestGraveyardReadsSkipTheDead(t *testing.T) {
	const dead, live = 30000, 10
	kinds := map[string]func(testTable){
		"expired":  func(table testTable) { table.must(table.clock.Advance(time.Hour)) },
		"by range": func(table testTable) { table.deleteRange(inPartition(live/2), inPartition(live/2+dead)) },
		"one by one": func(table testTable) {
			for n := range dead {
				table.delete(inPartition(live/2 + n))
			}
			table.scan(false) // asks for the merge
			table.must(table.Settle(table.Context()))
		},
	}
	for kind, kill := range kinds {
		for place, flushEvery := range map[string]int{"memtable": 2 * dead, "one file": dead + live, "many files": dead / 3} {
			t.Run(kind+" in "+place, func(t *testing.T) {
				table := newHarness(t).create(TableSpec{Policy: cell.Policy{Grace: 240 * time.Hour}})
				for n := range dead + live {
					ttl := time.Duration(forever)
					if kind == "expired" && n >= live/2 && n < live/2+dead {
						ttl = time.Hour
					}
					if table.put(inPartition(n), fmt.Sprint("row ", n), ttl); (n+1)%flushEvery == 0 {
						table.flush()
					}
				}
				kill(table)
				for _, reverse := range []bool{false, true} {
					if values, stats := table.scan(reverse); len(values) != live || stats.Tombstones+stats.Hidden > dead/20 {
						t.Errorf("reverse %v: %d rows, %+v", reverse, len(values), stats)
					}
				}
			})
		}
	}
}

func TestASkippedCellStillHidesAnOlderOne(t *testing.T) {
	table := newHarness(t).create(TableSpec{Compaction: manual})
	table.put(inPartition(5000), "older and permanent", forever)
	table.flush()
	for n := range 10000 {
		table.put(inPartition(n), "newer and brief", time.Second)
	}
	table.put(inPartition(10000), "keeps the source alive", forever)
	table.advance(time.Second)
	table.expectRows(1)
	table.flush()
	table.expectRows(1)
}

func TestAQueuesHeadStaysCheapToFind(t *testing.T) {
	const backlog = 20000
	for _, options := range []map[string]string{nil, manual} {
		table := newHarness(t, small).create(TableSpec{Policy: defaultGrace, Compaction: options})
		for n := range backlog {
			table.put(inPartition(n), fmt.Sprint(n), forever)
		}
		table.flush()
		steps := 0
		for n := range backlog / 4 {
			r, err := table.table().Read(t.Context(), table.Now())
			table.must(err)
			if r.Scan(cell.FirstKey, cell.EndKey, false); !r.Next() || !r.Key().Equal(inPartition(n)) {
				t.Fatalf("message %d is not at the head", n)
			}
			steps += r.Stats().Hidden
			r.Close()
			table.delete(inPartition(n))
		}
		if perRead := steps / (backlog / 4); perRead > 50 {
			t.Errorf("%v: a read stepped over %d rows on average", options, perRead)
		}

		// The next read begins past the deleted messages, and meets none.
		for n := range 100 {
			table.delete(inPartition(backlog/4 + n))
		}
		table.scan(false)
		if _, stats := table.scan(false); stats.Hidden > 0 {
			t.Errorf("%v: a read still stepped over %d rows", options, stats.Hidden)
		}

		// A stretch that reads jump over can be written to again.
		table.put(inPartition(7), "again", forever)
		if values, _ := table.scan(false); values[0] != "again" {
			t.Errorf("the head is %s", values[0])
		}
	}
}

func TestAScanOfDeletedPartitionsFlushesThem(t *testing.T) {
	table := newHarness(t).create(TableSpec{Policy: defaultGrace})
	for n := range 2 * minHidden {
		key := scattered(n)
		table.put(key, "deleted", forever)
		table.deleteRange(key, key[:len(key):len(key)].AppendEnd())
	}
	table.put(scattered(-1), "live", forever)
	table.scan(false)
	table.must(table.Settle(t.Context()))
	if values, stats := table.scan(false); len(values) != 1 || stats.Hidden > 0 {
		t.Errorf("got %d rows after stepping over %d", len(values), stats.Hidden)
	}
}
