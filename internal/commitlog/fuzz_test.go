package commitlog

import (
	"errors"
	"slices"
	"testing"

	"github.com/mayfly-db/mayfly/cell"
)

// FuzzSegment overwrites part of a synced segment and cuts it short. Replay must
// give back every record, or else report damage.
func FuzzSegment(f *testing.F) {
	f.Add(uint16(600), []byte{0, 0, 0, 0, 0, 0, 0}, uint16(0))
	f.Add(uint16(0), []byte{}, uint16(40))
	f.Fuzz(func(t *testing.T, at uint16, patch []byte, cut uint16) {
		content, _ := afterCrash(t)
		want, _, _ := replayBytes(t, content)
		copy(content[int(at)%len(content):], patch)
		records, _, err := replayBytes(t, content[:len(content)-int(cut)%len(content)])
		if !errors.Is(err, cell.ErrCorrupt) && (err != nil || len(records) != recordCount || !slices.Equal(records, want)) {
			t.Fatalf("replayed %q, %v", records, err)
		}
	})
}
