package compaction

import (
	"cmp"
	"slices"
)

// Run is the files that one sorted output was cut into. A read touches one or
// two of them per key, so runs, not files, are what reads pay for.
type Run struct {
	Files []*File
	Size  int64
}

// Runs groups files by run, in the order of their first files.
func Runs(files []*File) []*Run {
	var runs []*Run
	byNumber := map[uint64]*Run{}
	for _, file := range files {
		run := byNumber[file.Run]
		if run == nil {
			run = new(Run)
			byNumber[file.Run], runs = run, append(runs, run)
		}
		run.Files = append(run.Files, file)
		run.Size += file.Size
	}
	return runs
}

// MergeRuns returns the task that merges runs.
func MergeRuns(runs []*Run, reason string) *Task {
	task := &Task{Reason: reason}
	for _, run := range runs {
		task.Files = append(task.Files, run.Files...)
	}
	return task
}

// greatest returns the greatest value that any of r's files has.
func greatest[T cmp.Ordered](r *Run, of func(*File) T) T {
	value := of(r.Files[0])
	for _, f := range r.Files[1:] {
		value = max(value, of(f))
	}
	return value
}

func bySize(runs []*Run) []*Run {
	return slices.SortedStableFunc(slices.Values(runs), func(a, b *Run) int { return cmp.Compare(a.Size, b.Size) })
}

func sizeOf(files []*File) (size int64) {
	for _, f := range files {
		size += f.Size
	}
	return size
}
