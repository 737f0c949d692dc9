package lab

import (
	"cmp"
	"context"
	"math"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/compaction"
	"github.com/mayfly-db/mayfly/internal/engine"
	"github.com/mayfly-db/mayfly/internal/lab/workload"
)

// recorder is the [engine.Observer] of one run. The store works in the
// foreground, so one goroutine makes all the calls.
type recorder struct {
	run       *Run
	present   map[uint64]*File
	diskBytes int64

	values, tombstones delays
	err                error
}

func newRecorder(run *Run) *recorder { return &recorder{run: run, present: map[uint64]*File{}} }

func dayOf(at cell.Instant) float64 {
	return float64(at-cell.InstantOf(workload.Start)) / float64(workload.Day.Milliseconds())
}

// ReadEnded counts a read.
func (r *recorder) ReadEnded(stats engine.ReadStats) {
	r.run.Reads++
	r.run.SourcesRead += int64(stats.Sources)
	r.run.TombstonesMet += int64(stats.Tombstones + stats.Hidden)
}

// FilesChanged counts a flush or a compaction.
func (r *recorder) FilesChanged(change engine.FileChange) {
	fate, written := Merged, &r.run.CompactedBytes
	if change.Reason == "" {
		written = &r.run.FlushedBytes
	}
	if len(change.Added) == 0 {
		fate = Dropped
	}
	day := dayOf(change.At)
	for _, f := range change.Removed {
		r.present[f.Number].Ended, r.present[f.Number].Fate = day, fate
		delete(r.present, f.Number)
		r.diskBytes -= f.Size
	}
	for _, f := range change.Added {
		file := &File{Table: change.Table, Number: f.Number, Bytes: f.Bytes, DiskBytes: f.Size, Origin: cmp.Or(change.Reason, "flush"), Born: day}
		file.noteDecay(f, change.At)
		r.present[f.Number], r.run.Files = file, append(r.run.Files, file)
		r.diskBytes += f.Size
		*written += f.Bytes
	}
	r.run.WrittenBytes += change.Written

	// What has left the disk is what was there before, less what is there after.
	left := newExpired(change.Policy, change.At)
	r.err = cmp.Or(r.err, left.add(change.Before, 1), left.add(change.After, -1))
	r.values.add(left.values)
	r.tombstones.add(left.tombstones)
}

// glance notes how dead a table's files are.
func (r *recorder) glance(_ context.Context, table engine.Inspection) error {
	for _, f := range table.Files {
		r.present[f.Number].noteDecay(f, table.Now)
	}
	return r.err
}

func (f *File) noteDecay(described *compaction.File, now cell.Instant) {
	_, tombstoneBytes := described.Deaths.Through(now)
	live := max(1-float64(described.ExpiredBytes(now)+tombstoneBytes)/float64(max(described.Bytes, 1)), 0)
	dead := math.Round(10*(1-live*(1-described.Hidden))) / 10
	if len(f.Decay) == 0 || dead > f.Decay[len(f.Decay)-1].Dead {
		f.Decay = append(f.Decay, Decay{dayOf(now), dead})
	}
}

// countWaiting counts the expired cells that a table still has, as a run ends.
func (r *recorder) countWaiting(_ context.Context, table engine.Inspection) error {
	waiting := newExpired(table.Policy, table.Now)
	err := cmp.Or(waiting.add(table.Memtables, 1), waiting.add(table.SSTables, 1))
	r.values.waiting += r.values.add(waiting.values)
	r.tombstones.waiting += r.tombstones.add(waiting.tombstones)
	return err
}

// finish completes the run, which what the store does later leaves alone.
func (r *recorder) finish(now cell.Instant) error {
	for _, f := range r.present {
		f.Ended, f.Fate = dayOf(now), Kept
	}
	r.run.Values, r.run.Tombstones = r.values.summary(), r.tombstones.summary()
	r.run = new(Run) // closing the store may flush
	return r.err
}
