package compaction

import (
	"cmp"
	"slices"

	"github.com/mayfly-db/mayfly/cell"
)

// expiry keeps rows that die together in the same files, so that most dead data
// is unlinked and never rewritten. It merges only to keep the number of runs
// down, and rewrites only a file that would otherwise hold dead data for long.
type expiry struct {
	tiers // for rows that never expire, and for tiny runs
}

const (
	// A window of expiry is at most this part of its rows' lifespan. Each waits
	// for its last row, so about half as much of the table is dead at any time.
	windowsPerLife = 10

	// Up to fewRuns, merging runs that will die anyway is wasted work. Past it,
	// merges that pay well are run, and past maxRuns whichever pay best.
	fewRuns = 40
	maxRuns = 80

	// A flush is divided into about this many runs at most, and none under a tiny
	// part of a full flush.
	maxCuts      = 20
	tinyPerFlush = 128
)

func newExpiry(o *Options) Strategy { return &expiry{defaultTiers(o)} }

func (e *expiry) Pick(table *Table) *Task {
	return firstTask(table, (*Table).Expired, e.mergeTiers, e.mergeWindow, reclaim, unblock)
}

// Cuts ends a run where its window does, if it is large enough by then; and a
// smaller one too where the next rows live twice as long.
func (e *expiry) Cuts(t *Table, deaths cell.Timeline, totalBytes int64) (cuts []cell.Instant) {
	_, dead := deaths.Through(t.Now)
	tiny := t.FlushSize / tinyPerFlush
	large := max((totalBytes-dead)/maxCuts, tiny)
	var opened cell.Instant
	var size int64
	for i, step := range deaths {
		if size == 0 {
			opened = step.First
		}
		size += step.Bytes
		next := cell.Never
		if i+1 < len(deaths) {
			next = deaths[i+1].Last
		}
		windowEnded := next > max(opened+(opened-t.Now)/windowsPerLife, t.Now)
		if windowEnded && (size >= large || size >= tiny && (next-t.Now)/2 > step.Last-t.Now) {
			cuts, size = append(cuts, max(step.Last, t.Now)), 0
		}
	}
	return cuts
}

// mortalRun is a run that will go by itself, from start to end: by expiry or, if
// nothing in it is live, as its grace runs out.
type mortalRun struct {
	*Run
	born, start, end cell.Instant
	dead             bool
}

func (r mortalRun) lifespan() float64 { return float64(max(r.end-r.born, 1)) }

func classify(t *Table) (tiered []*Run, mortal []mortalRun) {
	for _, run := range Runs(t.Files) {
		m := mortalRun{Run: run, end: greatest(run, func(f *File) cell.Instant { return f.LiveUntil })}
		if m.end == cell.Never || run.Size < t.FlushSize/tinyPerFlush/2 {
			tiered = append(tiered, run)
			continue
		}
		m.born = greatest(run, func(f *File) cell.Instant { return f.Dates.Last() })
		m.start = min(run.Files[0].Deaths.First(), m.end)
		if m.dead = m.end <= t.Now; m.dead {
			m.end = t.Policy.GraceEnd(m.born)
			m.start = min(t.Policy.GraceEnd(min(run.Files[0].Dates.First(), m.born)), m.end)
		}
		mortal = append(mortal, m)
	}
	return tiered, mortal
}

func (e *expiry) mergeTiers(t *Table) *Task {
	tiered, _ := classify(t)
	tiers := e.tiers
	tiers.smallSize = t.FlushSize / tinyPerFlush
	return tiers.merge(tiered)
}

// mergeWindow returns, when there are too many runs, the most worthwhile merge
// within one window. If there must be one and none fits, the windows widen.
func (e *expiry) mergeWindow(t *Table) *Task {
	_, runs := classify(t)
	if len(runs) <= fewRuns {
		return nil
	}
	slices.SortStableFunc(runs, func(a, b mortalRun) int { return cmp.Compare(a.Size, b.Size) })
	for width := 1.0 / windowsPerLife; ; width *= 2 {
		var best []*Run
		bestWorth := 0.0
		for _, first := range runs {
			if merge, worth := e.bestMergeFrom(first, runs, width, t.Now); worth > bestWorth {
				best, bestWorth = merge, worth
			}
		}
		if best != nil {
			return MergeRuns(best, "same expiry window")
		}
		if len(runs) <= maxRuns {
			return nil
		}
	}
}

// bestMergeFrom considers the runs, smallest first, that fit a window which opens
// with first and is the given part of its lifespan.
//
// A merge is worth the runs that it saves, for as long as they would have lived,
// per byte. The runs count twice over: otherwise merging two fresh runs is always
// the cheapest way back under the limit, and each byte is rewritten many times.
func (e *expiry) bestMergeFrom(first mortalRun, runs []mortalRun, width float64, now cell.Instant) (best []*Run, bestWorth float64) {
	lifespan := first.lifespan()
	remaining := max(float64(first.end-now)/lifespan, 1.0/windowsPerLife)
	var window []*Run
	var size int64
	for _, run := range runs {
		// A window that suits long-lived rows is too wide for brief ones.
		tooBrief := run.lifespan()*width*windowsPerLife < lifespan/2
		if tooBrief || run.dead != first.dead || run.start < first.start || float64(run.end-first.start) > width*lifespan || len(window) == e.maxRuns {
			continue
		}
		saved := float64(len(window))
		window, size = append(window, run.Run), size+run.Size
		paysWell := len(window) >= e.minRuns && 2*run.Size <= size
		if worth := saved * saved * remaining / float64(size); worth > bestWorth && (paysWell || len(runs) > maxRuns) {
			best, bestWorth = window, worth
		}
	}
	return best, bestWorth
}
