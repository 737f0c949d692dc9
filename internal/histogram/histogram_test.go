package histogram_test

import (
	"math"
	"testing"

	"github.com/mayfly-db/mayfly/internal/histogram"
)

func TestQuantilesAreWithinAQuarter(t *testing.T) {
	var r histogram.Recorder
	for value := range int64(100000) {
		r.Record(value + 1)
	}
	s := r.Snapshot()
	for _, q := range []float64{0.00001, 0.00007, 0.01, 0.5, 0.75, 0.99, 1} {
		if got, exact := float64(s.Quantile(q)), math.Round(q*100000); got < exact || got > exact*1.25 {
			t.Errorf("quantile %v is %v, exactly %v", q, got, exact)
		}
	}
	r.Record(math.MaxInt64)
	if s.Mean() != 50000.5 || r.Snapshot().Quantile(1) != math.MaxInt64 {
		t.Errorf("mean %v, maximum %v", s.Mean(), r.Snapshot().Quantile(1))
	}
}
