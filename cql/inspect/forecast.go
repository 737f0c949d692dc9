package inspect

import (
	"time"

	"github.com/mayfly-db/mayfly/cell"
)

// Release says how many bytes in all a compaction could free at a time, if
// nothing more were written.
type Release struct {
	At    time.Time `json:"at"`
	Bytes int64     `json:"bytes"`
}

// maxReleases is how many times a forecast gives after the present.
const maxReleases = 6

// forecast sorts the bytes that a merge keeps by when they are no longer needed.
type forecast struct {
	policy *cell.Policy
	now    cell.Instant

	needed int64 // now
	later  cell.Timeline

	scratch cell.Row
}

// row gives a value until its expiry, and shares the rest of an entry's size
// evenly among its parts, each until its tombstone is past its grace.
func (f *forecast) row(row *cell.Row, size int64) {
	row = foresee(f.policy, row, &f.scratch)
	parts := int64(len(row.Cells))
	for i := range row.Cells {
		value := int64(len(row.Cells[i].Value))
		f.add(row.Cells[i].Expiry, value)
		size -= value
	}
	if row.Deletion.Exists() {
		share := size / (parts + 1)
		f.add(f.policy.GraceEnd(row.Deletion.Date), share)
		size -= share
	}
	for i := range row.Cells {
		c, share := &row.Cells[i], size/(parts-int64(i))
		f.add(max(c.Expiry, f.policy.GraceEnd(c.Date)), share)
		size -= share
	}
}

func (f *forecast) add(until cell.Instant, bytes int64) {
	if until <= f.now || bytes == 0 {
		return
	}
	if f.needed += bytes; until != cell.Never {
		f.later.Add(f.now, until, 0, bytes)
	}
}

// releases starts with the present, when all of total that is not needed can go.
// Of many later times, it gives those that divide the bytes evenly.
func (f *forecast) releases(total int64) []Release {
	free := max(total-f.needed, 0)
	releases := []Release{{f.now.Time(), free}}
	_, all := f.later.Through(cell.Never)
	var sum int64
	for _, step := range f.later {
		part := sum * maxReleases / all
		if sum += step.Bytes; len(f.later) <= maxReleases || sum*maxReleases/all > part {
			releases = append(releases, Release{step.Last.Time(), free + sum})
		}
	}
	return releases
}
