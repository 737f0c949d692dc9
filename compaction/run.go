package compaction

// Run is the files that one sorted output was cut into. A read touches at most
// one or two of them per key, so runs, not files, are what reads pay for.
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
