package compaction

import (
	"context"

	"github.com/mayfly-db/mayfly/cell"
)

// SharingKeys returns the indexes of the others that have a row under one of
// source's keys, and so may hold a version that a merge would drop. It decodes
// nothing, and treats pace as a merge does Job.Pace.
func SharingKeys(ctx context.Context, source cell.Source, others []cell.Source, pace func(int64) error) (sharing []int, err error) {
	if len(others) == 0 {
		return nil, nil
	}
	reading := pacer{ctx: ctx, pace: pace}
	finders := make([]cell.Finder, len(others))
	shared := make([]bool, len(others))
	defer func() {
		for i := range finders {
			finders[i].Close()
		}
	}()
	rows := source.Iterate(cell.Selection{Lower: cell.FirstKey, Upper: cell.EndKey, Bulk: true})
	defer rows.Close()
	for found := rows.SeekGE(cell.FirstKey); found && len(sharing) < len(others); found = rows.Next() {
		key := rows.Key()
		if err := reading.add(len(key) + len(rows.Value())); err != nil {
			return nil, err
		}
		for i, other := range others {
			if shared[i] || !other.MayContain(key) || !other.Summary().Contains(key) {
				continue
			}
			if !finders[i].IsOpen() {
				finders[i].Open(other, cell.Filter{})
			}
			if shared[i] = finders[i].Seek(key) && finders[i].Key().Equal(key); shared[i] {
				sharing = append(sharing, i)
			} else if err := finders[i].Err(); err != nil {
				return nil, err
			}
		}
	}
	return sharing, rows.Err()
}

// Covering returns the indexes of the others in which a tombstone of source, of
// any age, hides a cell that is live at now.
func Covering(ctx context.Context, source cell.Source, others []cell.Source, policy *cell.Policy, now cell.Instant) ([]int, error) {
	if len(others) == 0 {
		return nil, nil
	}
	job := Job{Inputs: []cell.Source{source}, Outside: others, Policy: policy, Now: now, Purge: true, IgnoreGrace: true, allBlockers: true}
	report, err := Merge(ctx, job, &countingOutput{counter: cell.Counter{Policy: policy, Now: now}})
	return report.Blockers, err
}
