package main

import (
	"slices"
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

// The scenarios check every answer themselves; this keeps them runnable.
func TestEmbeddedScenariosRun(t *testing.T) {
	r := &round{Context: t.Context(), report: new(report), scale: 0.001, root: t.TempDir()}
	if err := run(r, []string{"api", "synced"}, 1, ""); err != nil || len(r.report.rows) != 5 {
		t.Errorf("%d rows, error %v", len(r.report.rows), err)
	}
}
