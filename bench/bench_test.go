package main

import (
	"slices"
	"strings"
	"testing"
)

func TestReportRatesEachRowInItsOwnDirection(t *testing.T) {
	var r report
	for _, theirs := range []float64{1, 2, 8} {
		r.add(measure{"rate", perSecond, "peer", 3}, 4000, 1000*theirs)
		r.add(measure{"time", seconds, "peer", 2}, 0.001, 0.001*theirs)
	}
	for i, want := range [][]string{
		{"rate", "4,000/s", "peer", "2,000/s", "2×", "0.5× to 4×", "3× MISSED"},
		{"time", "1ms", "peer", "2ms", "2×", "1× to 8×", "2× met"},
	} {
		if got := r.rows[i].cells(); !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestP99(t *testing.T) {
	for count, want := range map[int]float64{1: 1, 100: 99, 101: 100, 1000: 990} {
		var latencies []float64
		for n := count; n > 0; n-- {
			latencies = append(latencies, float64(n))
		}
		if got := p99(latencies); got != want {
			t.Errorf("the p99 of 1 to %d is %v, not %v", count, want, got)
		}
	}
}

func TestDoomedRowsAreScattered(t *testing.T) {
	for _, e := range []expiry{{rows: 200_000, doomed: 140_000}, {rows: 200_000, doomed: 14_000}} {
		const stretch = 1000
		total, trial := 0, e.rows/trialShare
		for from := 0; from < e.rows; from += stretch {
			doomed := 0
			for n := from; n < from+stretch; n++ {
				if e.isDoomed(n) {
					doomed++
				}
				if e.isDoomed(e.survivor(n)) {
					t.Fatalf("survivor %d is doomed", n)
				}
			}
			if even := stretch * e.doomed / (e.rows - trial); from >= trial && (doomed < even*3/4 || doomed > even*5/4) {
				t.Errorf("%d rows from %d are doomed, not about %d", doomed, from, even)
			}
			total += doomed
		}
		if total != e.doomed {
			t.Errorf("%d rows are doomed, not %d", total, e.doomed)
		}
	}
}

func TestMissingPeerNamesTheFix(t *testing.T) {
	r := &round{peers: t.TempDir()}
	if _, err := startRedis(r, 1); err == nil || !strings.Contains(err.Error(), "install-peers") {
		t.Errorf("got %v", err)
	}
}

// The scenarios check every answer themselves; this keeps them runnable. Those
// that wait for a deadline are left out, and only Badger is needed as a peer.
func TestScenariosRun(t *testing.T) {
	for _, name := range []string{"api", "synced", "wire", "clients", "start", "graveyard-large", "graveyard-rules", "queue", "steady", "memory", "features", "csv"} {
		t.Run(name, func(t *testing.T) {
			r := &round{Context: t.Context(), report: new(report), scale: 0.001, root: t.TempDir(), noPeers: name != "api" && name != "synced"}
			if err := run(r, []string{name}, 1, ""); err != nil || len(r.report.rows) == 0 {
				t.Errorf("%d rows, error %v", len(r.report.rows), err)
			}
		})
	}
}
