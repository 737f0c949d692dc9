package compaction

import (
	"context"

	"github.com/mayfly-db/mayfly/cell"
)

// SharingKeys returns the indexes of the others that have a row under one of
// source's keys, and so may hold a version that a merge would drop.
func SharingKeys(ctx context.Context, source cell.Source, others []cell.Source) (sharing []int, err error) {
	finders := make([]cell.Finder, len(others))
	shared := make([]bool, len(others))
	defer func() {
		for i := range finders {
			finders[i].Close()
		}
	}()
	rows := source.Iterate(cell.Selection{Lower: cell.FirstKey, Upper: cell.EndKey, Bulk: true})
	defer rows.Close()
	for found := rows.SeekGE(cell.FirstKey); found && len(sharing) < len(others) && ctx.Err() == nil; found = rows.Next() {
		for i, other := range others {
			if shared[i] || !other.MayContain(rows.Key()) || !other.Summary().Contains(rows.Key()) {
				continue
			}
			if !finders[i].IsOpen() {
				finders[i].Open(other, cell.Filter{})
			}
			if shared[i] = finders[i].Seek(rows.Key()) && finders[i].Key().Equal(rows.Key()); shared[i] {
				sharing = append(sharing, i)
			} else if err := finders[i].Err(); err != nil {
				return nil, err
			}
		}
	}
	if err := rows.Err(); err != nil {
		return nil, err
	}
	return sharing, ctx.Err()
}
