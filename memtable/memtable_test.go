package memtable_test

import (
	"encoding/binary"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/memtable"
)

func key(n int) cell.Key {
	return binary.BigEndian.AppendUint32(cell.Key(nil).AppendPartition(7, []byte("p")).AppendRegular(), uint32(n))
}

func put(t *testing.T, m *memtable.Memtable, n int, timestamp int64, expiry cell.Instant) {
	t.Helper()
	row := cell.Row{Cells: []cell.Cell{cell.New(1, []byte("v"), timestamp, 0, expiry)}}
	if err := m.Apply(key(n), row.Append(nil), new(cell.Policy)); err != nil {
		t.Fatal(err)
	}
}

// liveKeys lists the keys that a filtered iterator visits.
func liveKeys(s *memtable.Snapshot, lower, upper int, now cell.Instant, reverse bool) (found []int, skipped int) {
	it := s.Iterate(cell.Selection{Lower: key(lower), Upper: key(upper), Filter: cell.LiveAt(now)})
	defer it.Close()
	ok, step := false, it.Next
	if reverse {
		ok, step = it.SeekLT(key(upper)), it.Prev
	} else {
		ok = it.SeekGE(key(lower))
	}
	for ; ok; ok = step() {
		found = append(found, int(binary.BigEndian.Uint32(it.Key().Clustering())))
	}
	if reverse {
		slices.Reverse(found)
	}
	return found, it.Skipped()
}

func TestSnapshotsMatchAMapAsItWas(t *testing.T) {
	const keys = 5000
	random := rand.New(rand.NewPCG(1, 1))
	m, expiries := memtable.New(), map[int]cell.Instant{}
	taken := map[*memtable.Snapshot]map[int]cell.Instant{}
	for timestamp := range int64(20000) {
		n := random.IntN(keys)
		expiries[n] = cell.Instant(1 + random.IntN(100))
		put(t, m, n, timestamp, expiries[n])
		if snapshot := new(memtable.Snapshot); timestamp%997 == 0 {
			m.Snapshot(snapshot)
			taken[snapshot] = maps.Clone(expiries)
		} else if timestamp%5 == 0 {
			m.Snapshot(snapshot)
			m.Release(snapshot)
		}
	}
	for snapshot, expiries := range taken {
		for _, now := range []cell.Instant{0, 50, 99, 100} {
			lower, upper := random.IntN(keys/2), keys/2+random.IntN(keys/2)
			var want []int
			for n := lower; n < upper; n++ {
				if expiries[n] > now {
					want = append(want, n)
				}
			}
			for _, reverse := range []bool{false, true} {
				if got, _ := liveKeys(snapshot, lower, upper, now, reverse); !slices.Equal(got, want) {
					t.Fatalf("[%d, %d) at %d, reverse %v: got %d keys, want %d", lower, upper, now, reverse, len(got), len(want))
				}
			}
		}
	}
}

func TestDeadRowsArePassedInFewSteps(t *testing.T) {
	const rows = 100000
	m := memtable.New()
	for n := range rows {
		put(t, m, n, 1, cell.Never)
	}
	for n := range rows - 1 {
		put(t, m, n, 2, 10)
	}
	var snapshot memtable.Snapshot
	m.Snapshot(&snapshot)
	if found, steps := liveKeys(&snapshot, 0, rows, 10, false); len(found) != 1 || steps > 150 {
		t.Errorf("found %v in %d steps", found, steps)
	}
}

func TestEachKeyKeepsItsWinningSpan(t *testing.T) {
	const keys = 3000
	random := rand.New(rand.NewPCG(2, 2))
	m := memtable.New()
	var winners [keys]int64
	for round := range 6000 {
		start := random.IntN(keys)
		end := min(start+1+random.IntN(1<<random.IntN(2+round/600)), keys)
		span := cell.Span{Start: key(start), End: key(end)}
		span.Deletion = cell.Deletion{Scope: cell.RangeScope, Timestamp: 1 + int64(round/4) + random.Int64N(500)}
		if err := m.Apply(span.AppendKey(nil), span.Append(nil), new(cell.Policy)); err != nil {
			t.Fatal(err)
		}
		for n := start; n < end; n++ {
			winners[n] = max(winners[n], span.Timestamp)
		}
		if round%500 == 499 {
			checkSpans(t, m, winners[:])
		}
	}
}

func checkSpans(t *testing.T, m *memtable.Memtable, winners []int64) {
	t.Helper()
	var snapshot memtable.Snapshot
	m.Snapshot(&snapshot)
	var cursor cell.SpanCursor
	cursor.Open(&snapshot)
	defer cursor.Close()
	for i := range 2 * len(winners) {
		n := min(i, 2*len(winners)-1-i) // there and back
		var got int64
		if span, err := cursor.Covering(key(n)); err != nil {
			t.Fatal(err)
		} else if span != nil {
			got = span.Timestamp
		}
		if got != winners[n] {
			t.Fatalf("key %d is deleted at %d, want %d", n, got, winners[n])
		}
	}
}
