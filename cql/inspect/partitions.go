package inspect

import (
	"context"
	"errors"

	"github.com/mayfly-db/mayfly/internal/engine"
	"github.com/mayfly-db/mayfly/internal/histogram"
)

var errEnough = errors.New("the sample is large enough")

// PartitionSizes returns the distributions of the partitions' bytes, before
// compression, and of their cells and tombstones. Of a large table it reads only
// the start, which is a fair sample because partitions are in order of a hash.
func (t *Table) PartitionSizes(ctx context.Context) (bytes, cells histogram.Snapshot, err error) {
	total := t.sourceBytes()
	advance, finish := t.Survey("partition sizes", min(total, engine.ExactCountLimit))
	defer finish()

	var sizes, counts histogram.Recorder
	out := partitionCounter{each: func(p *partitionCount) {
		sizes.Record(p.bytes)
		counts.Record(p.LiveCells + p.Tombstones())
	}}
	// The sample ends with a whole partition, however large that is.
	sampled := int64(-1)
	_, err = t.countPartitions(ctx, &out, func(done int64) error {
		if advance(done); done < engine.ExactCountLimit {
			return nil
		}
		if count := sizes.Snapshot().Count; sampled < 0 {
			sampled = count
		} else if count > sampled {
			out.each = func(*partitionCount) {}
			return errEnough
		}
		return nil
	})
	if errors.Is(err, errEnough) {
		err = nil
	}
	return sizes.Snapshot(), counts.Snapshot(), err
}
