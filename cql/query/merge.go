package query

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/mayfly-db/mayfly/cql/rows"
)

// head is the next row of a partition that is being merged with others.
type head struct {
	partition int
	order     []byte // the encoding of the columns ordered by
}

// mergePartitions reads the partitions named in one order across them all. It
// holds one key for each partition, and seeks to each row in its turn.
func (r *Runner) mergePartitions() (step, error) {
	r.oneByOne = true
	var heads []head // the next to return is last
	for partition := range r.selection.Partitions {
		next, found, err := r.peek(partition)
		if err != nil {
			return stop, err
		}
		if found {
			heads = append(heads, next)
		}
	}
	slices.SortFunc(heads, r.laterFirst)
	for len(heads) > 0 {
		partition := heads[len(heads)-1].partition
		heads = heads[:len(heads)-1]
		if err := r.take(partition); err != nil || r.pageEnded() {
			return stop, err
		}
		next, found, err := r.peek(partition)
		if err != nil {
			return stop, err
		}
		if found {
			at, _ := slices.BinarySearchFunc(heads, next, r.laterFirst)
			heads = slices.Insert(heads, at, next)
		}
	}
	return nextPartition, nil
}

// laterFirst breaks ties by the order of the partitions.
func (r *Runner) laterFirst(a, b head) int {
	order := bytes.Compare(b.order, a.order)
	if r.plan.reversed {
		order = -order
	}
	return cmp.Or(order, cmp.Compare(b.partition, a.partition))
}

// peek finds a partition's next row, and leaves its position alone.
func (r *Runner) peek(partition int) (next head, found bool, err error) {
	if r.progress.positions[partition].count >= r.perPartitionLimit {
		return next, false, nil
	}
	err = r.resumePartition(partition, func(r *Runner) (step, error) {
		prefix, err := rows.Prefix(r.cursor.Row.Key, r.plan.mergeOn)
		next, found = head{partition, bytes.Clone(prefix[len(prefix.Partition()):])}, true
		return stop, err
	})
	return next, found, err
}

// take returns a partition's next row, or its next group.
func (r *Runner) take(partition int) error {
	if err := r.resumePartition(partition, (*Runner).offer); err != nil {
		return err
	}
	return r.finishGroups()
}

func (r *Runner) resumePartition(partition int, visit func(*Runner) (step, error)) error {
	r.at, r.visit = &r.progress.positions[partition], visit
	_, err := r.scanPartition(r.selection.Partitions[partition], slices.Clone(r.at.last))
	return err
}
