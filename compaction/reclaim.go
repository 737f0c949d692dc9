package compaction

import (
	"slices"
	"time"

	"github.com/mayfly-db/mayfly/cell"
)

// These are the expiry strategy's rules for dead data that will not go by itself.

const (
	// A file is rewritten when this share of it is dead, or this share is dead
	// or hidden; or when it has been left alone for long, and this share is.
	deadLimit    = 0.2
	wasteLimit   = 0.35
	residueLimit = 0.01
	residueAge   = 24 * time.Hour

	// blockerPatience is how long files are left alone, per tiny run's worth of
	// data that must be rewritten to be rid of the tombstones that they hold.
	blockerPatience = 10 * time.Minute
)

// reclaim rewrites the files of one run that waste too much space.
func reclaim(t *Table) *Task {
	var size, dead float64
	for _, f := range t.Files {
		size, dead = size+float64(f.Size), dead+float64(f.Size)*t.DeadShare(f)
	}
	// Waiting for a file to die is free only while the table can afford it.
	impatient := dead > deadLimit*size
	wasteful := t.Where(func(f *File) bool {
		dead := t.DeadShare(f)
		waste := dead + (1-dead)*f.Hidden
		if left, age := endOf(t, f)-t.Now, t.Now-f.Dates.First(); left > 0 && left <= age/4 && (!impatient || left <= lastMoment) {
			return false
		}
		return dead >= deadLimit || waste >= wasteLimit || waste >= residueLimit && t.Now >= f.Created.Add(residueAge)
	})
	if len(wasteful) == 0 {
		return nil
	}
	files := Runs(wasteful)[0].Files
	hidden := slices.ContainsFunc(files, func(f *File) bool { return f.Hidden > 0 })
	return &Task{Files: files, Split: true, DropHidden: hidden, Reason: "dead or overwritten data"}
}

// lastMoment is a wait, in milliseconds, that is never worth a rewrite.
const lastMoment = 5000

// endOf returns when Table.Expired will next deal with f.
func endOf(t *Table, f *File) cell.Instant {
	if f.LiveUntil > t.Now {
		return f.LiveUntil
	}
	return f.PurgeableAt(t.Policy)
}

// unblock frees tombstones that are past their grace, but kept on disk by the older
// data that they hide.
//
// If that data is little, it is merged with them at once. Otherwise each file that
// has some is rewritten alone, without all that is hidden in it, but only once it
// has lain for a while: where keys are overwritten or deleted all day, every file
// holds some tombstone, and rewriting for each would never end.
func unblock(t *Table) *Task {
	const reason = "tombstones held by older data"
	for _, f := range t.Where(func(f *File) bool { return len(f.Blockers) > 0 }) {
		blockers := t.Blockers(f)
		wait := patience(t, f, blockers)
		if wait == 0 || len(blockers) == 0 && t.Now >= f.Created.Add(wait) {
			return &Task{Files: append(blockers, f), Split: true, Reason: reason}
		}
		due := slices.DeleteFunc(blockers, func(b *File) bool {
			return t.Now < b.Created.Add(wait) || b.LiveUntil <= t.Now.Add(wait)
		})
		if len(due) > 0 {
			return &Task{Files: Runs(due)[0].Files, Split: true, DropHidden: true, Reason: reason}
		}
	}
	return nil
}

// patience returns how long f's tombstones can wait for their blockers.
func patience(t *Table, f *File, blockers []*File) time.Duration {
	cost := f.Bytes - f.Unpurged
	for _, b := range blockers {
		cost += b.Bytes
	}
	if cost <= 4*f.Unpurged {
		return 0
	}
	tinyRuns := cost * tinyPerFlush / t.FlushSize
	return min(time.Duration(tinyRuns), residueAge/blockerPatience) * blockerPatience
}
