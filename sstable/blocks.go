package sstable

import (
	"math"

	"github.com/cockroachdb/pebble/v2/sstable"

	"github.com/mayfly-db/mayfly/cell"
)

// Each block has two properties, both intervals that start at zero.
const (
	liveProperty    = "mayfly.live"    // the instants at which something is live
	writtenProperty = "mayfly.written" // the timestamps up to the newest
)

// timestampOrdinal maps timestamps to unsigned numbers in the same order. It
// drops the last bit, to leave room for an interval's exclusive end.
func timestampOrdinal(timestamp int64) uint64 { return (uint64(timestamp) ^ 1<<63) >> 1 }

// intervalEnd maps the entry being added to [0, end). Pebble shows mappers no
// values, so the writer sets it before each entry.
type intervalEnd struct{ end uint64 }

func (m *intervalEnd) MapPointKey(sstable.InternalKey, []byte) (sstable.BlockInterval, error) {
	return sstable.BlockInterval{Upper: m.end}, nil
}

func (m *intervalEnd) MapRangeKeys(sstable.Span) (sstable.BlockInterval, error) {
	return sstable.BlockInterval{}, nil
}

func (m *intervalEnd) collector(name string) func() sstable.BlockPropertyCollector {
	return func() sstable.BlockPropertyCollector { return sstable.NewBlockIntervalCollector(name, m, nil) }
}

// countingFilter counts the blocks that it excludes.
type countingFilter struct {
	*sstable.BlockIntervalFilter
	skipped *int
}

func newCountingFilter(name string, skipped *int) *countingFilter {
	return &countingFilter{sstable.NewBlockIntervalFilter(name, 0, 0, nil), skipped}
}

func (f *countingFilter) Intersects(property []byte) (bool, error) {
	intersects, err := f.BlockIntervalFilter.Intersects(property)
	if !intersects {
		*f.skipped++
	}
	return intersects, err
}

// blockFilters is a cell.Filter in Pebble's terms.
type blockFilters struct {
	live, written *countingFilter
	inUse         []sstable.BlockPropertyFilter
}

func (b *blockFilters) set(filter cell.Filter) []sstable.BlockPropertyFilter {
	b.inUse = b.inUse[:0]
	if filter.OnlyLive {
		b.live.SetInterval(uint64(filter.Now), math.MaxUint64)
		b.inUse = append(b.inUse, b.live)
	}
	if filter.Under.Exists() {
		b.written.SetInterval(timestampOrdinal(filter.Under.Timestamp), math.MaxUint64)
		b.inUse = append(b.inUse, b.written)
	}
	return b.inUse
}
