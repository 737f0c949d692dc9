package main

import "testing"

func TestThirdsIgnoreTheStartAndSpikes(t *testing.T) {
	if middle, last := thirds([]float64{1, 2, 3, 10, 90, 10, 12, 11, 90}); middle != 10 || last != 12 {
		t.Errorf("got %v and %v, want 10 and 12", middle, last)
	}
}
