package compaction

import (
	"slices"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/sstable"
)

// Strategy chooses the next compaction of one table. The engine asks after
// every flush and compaction, and as time passes, but never twice at once.
type Strategy interface {
	// Pick returns the most useful task, or nil if there is nothing to do. It
	// may be asked without the task being run. Running its tasks, while the
	// clock stands still, must lead in the end to nil.
	Pick(table *Table) *Task
}

// Splitter is a [Strategy] that sorts rows into files by when they die.
type Splitter interface {
	// Cuts returns rising instants that divide the output of a flush, or of a
	// task that asks for it. Rows that are dead by the first go to one run, with
	// the range and partition deletions; those dead by the second to the next;
	// and the rest to a last one. Deaths has the bytes by when they die; table
	// has no files.
	Cuts(table *Table, deaths cell.Timeline, totalBytes int64) []cell.Instant
}

// Table is what a [Strategy] sees. It must change none of it.
type Table struct {
	Files  []*File // oldest first
	Policy *cell.Policy
	Now    cell.Instant

	// FlushSize is about the most bytes that one flush writes. Thresholds that
	// follow from it keep their meaning in a store of any size.
	FlushSize int64
}

// File describes an SSTable.
type File struct {
	Number uint64
	Size   int64 // on disk
	Origin
	*sstable.Stats

	// Hidden estimates the share of the file that other files have overwritten
	// or deleted.
	Hidden float64
}

// Origin is what the manifest remembers of how a file was made.
type Origin struct {
	// Run is shared by the files that one sorted output was cut into.
	Run uint64 `json:"run"`

	// Level is the strategy's to use. A flush gives 0.
	Level int `json:"level,omitempty"`

	// Blockers are the files whose live cells made the purge that wrote this
	// file keep tombstones past their grace.
	Blockers []uint64 `json:"blockers,omitempty"`

	// Unpurged is the file's PurgeableBytes just after that purge: the part of
	// the estimate that another purge would not free either.
	Unpurged int64 `json:"unpurged,omitempty"`

	// DroppedColumns is how many columns the table had dropped at the time.
	DroppedColumns int `json:"dropped_columns,omitempty"`
}

// Task is a compaction to run.
type Task struct {
	Files []*File

	// Reason says, in a few words, why the task is worth running.
	Reason string

	// Level is given to the output. FileSize, if set, is the size at which to
	// cut it into files, before compression.
	Level    int
	FileSize int64

	// Split has a [Splitter] divide the output.
	Split bool

	// DropHidden also drops what files outside the task hide.
	DropHidden bool
}

// DeadShare estimates the share of f that rewriting it alone would free,
// leaving aside what other files hide.
func (t *Table) DeadShare(f *File) float64 {
	return float64(f.ExpiredBytes(t.Now)+max(f.PurgeableBytes(t.Policy, t.Now)-f.Unpurged, 0)) / float64(f.Bytes)
}

// Blockers returns the files that keep f's tombstones on disk. It returns none
// if any of them has gone or died since, as another purge may then succeed.
func (t *Table) Blockers(f *File) []*File {
	blockers := t.Where(func(other *File) bool { return slices.Contains(f.Blockers, other.Number) && other.LiveUntil > t.Now })
	if len(blockers) < len(f.Blockers) {
		return nil
	}
	return blockers
}

// Where returns the files that meet a condition.
func (t *Table) Where(condition func(*File) bool) (files []*File) {
	for _, f := range t.Files {
		if condition(f) {
			files = append(files, f)
		}
	}
	return files
}

// Expired returns the task that deals with the files in which nothing is live,
// or nil. Those that are past their grace and hide nothing are removed unread,
// and the others shrink to their tombstones. Every strategy should start here.
func (t *Table) Expired() *Task {
	// Large files shrink one at a time: merging them costs more than it saves, and
	// keeps all their values on disk until the last is done.
	var shrinking int64
	files := t.Where(func(f *File) bool {
		switch {
		case f.PurgeableAt(t.Policy) <= t.Now:
			return len(f.Expiries) > 0 || len(t.Blockers(f)) == 0
		case f.LiveUntil > t.Now || len(f.Expiries) == 0 || shrinking >= t.FlushSize/4:
			return false
		}
		shrinking += f.Size
		return true
	})
	if len(files) == 0 {
		return nil
	}
	// Tombstones of several levels could overlap the files of any one.
	task := &Task{Files: files, Reason: "wholly expired"}
	if len(files) == 1 {
		task.Level = files[0].Level
	}
	return task
}

// firstTask returns the task of the first rule that has one.
func firstTask(table *Table, rules ...func(*Table) *Task) *Task {
	for _, rule := range rules {
		if task := rule(table); task != nil {
			return task
		}
	}
	return nil
}
