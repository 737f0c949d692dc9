package sstable

import (
	"bytes"

	"github.com/mayfly-db/mayfly/cell"
)

// Stats describes a file, and how it will die.
type Stats struct {
	cell.Summary

	// Created is the store's time when the file was written; Census holds then.
	Created cell.Instant `json:"created"`
	Census  cell.Census  `json:"census"`

	Rows       int64 `json:"rows"` // collection elements included
	Spans      int64 `json:"spans"`
	Partitions int64 `json:"partitions"`
	Bytes      int64 `json:"bytes"` // before compression

	// Expiries has the live cells that have a TTL, and the bytes of their
	// values, by expiry.
	Expiries cell.Timeline `json:"expiries,omitempty"`

	// Dates has all that is or will be a tombstone, and the bytes that purging
	// it frees besides values, by the date that its grace runs from.
	Dates cell.Timeline `json:"dates,omitempty"`

	Filter filterShape `json:"filter"`
}

// FilterBytes returns the size of the file's partition filter.
func (s *Stats) FilterBytes() int64 { return int64(s.Filter.Blocks) * filterBlockBytes }

// Estimate returns the file's census at now, as if it were the only source.
func (s *Stats) Estimate(policy *cell.Policy, now cell.Instant) cell.Census {
	census := s.Census
	expired, _ := s.Expiries.Through(now)
	census.LiveCells -= expired
	census.ExpiredCells += expired
	pastGrace, _ := s.Dates.Through(now.Add(-policy.Grace))
	census.Droppable = min(pastGrace, census.Tombstones())
	census.GraceEnds = 0
	if census.Droppable < census.Tombstones() {
		census.GraceEnds = policy.GraceEnd(s.Dates.Last())
	}
	return census
}

// surveyor gathers a file's Stats from its rows and spans.
type surveyor struct {
	stats   Stats
	counter cell.Counter
	tokens  []int64
	lastRow cell.Key
	lastEnd cell.Key
}

func newSurveyor(policy *cell.Policy, now cell.Instant) surveyor {
	return surveyor{
		stats:   Stats{Summary: cell.Summary{Lifetime: cell.NoLifetime}, Created: now},
		counter: cell.Counter{Policy: policy, Now: now},
	}
}

func (s *surveyor) row(key cell.Key, row *cell.Row, lifetime cell.Lifetime, size int) {
	s.stats.Rows++
	s.counter.Row(row)
	s.include(key, lifetime, size)
	s.lastRow = append(s.lastRow[:0], key...)

	// Cells mostly share their expiry, so each run of them is added at once.
	var mortal, cells, values int64
	overhead, lastDate := int64(size), row.Deletion.Date
	for i := range row.Cells {
		c := &row.Cells[i]
		overhead -= int64(len(c.Value))
		if c.Expiry == cell.Never {
			continue
		}
		lastDate = max(lastDate, c.Date)
		counted := s.counter.Policy.Counts(c)
		if counted || c.Kind == cell.Cleared {
			mortal++
		}
		if !c.Live(s.stats.Created) {
			continue
		}
		if values += int64(len(c.Value)); counted {
			cells++
		}
		if i+1 == len(row.Cells) || row.Cells[i+1].LiveUntil() != c.Expiry {
			s.stats.Expiries.Add(s.stats.Created, c.Expiry, cells, values)
			cells, values = 0, 0
		}
	}
	if row.Deletion.Exists() {
		mortal++
	}
	if lifetime.LiveUntil != cell.Never {
		s.stats.Dates.Add(s.stats.Created, lastDate, mortal, overhead)
	} else if mortal > 0 || lastDate > 0 {
		s.stats.Dates.Add(s.stats.Created, lastDate, mortal, mortal*tombstoneBytes)
	}
}

// tombstoneBytes is about what a tombstone takes in a row that outlives it.
const tombstoneBytes = 12

func (s *surveyor) span(span *cell.Span, size int) {
	s.stats.Spans++
	s.stats.HasSpans = true
	s.counter.Span(span)
	s.include(span.Start, span.Lifetime(), size)
	s.lastEnd = append(s.lastEnd[:0], span.End...)
	s.stats.Dates.Add(s.stats.Created, span.Date, 1, int64(size))
}

func (s *surveyor) include(key cell.Key, lifetime cell.Lifetime, size int) {
	s.stats.Extend(lifetime)
	s.stats.Bytes += int64(size)
	if s.stats.First == nil {
		s.stats.First = bytes.Clone(key)
	}
	if token := key.Token(); len(s.tokens) == 0 || token != s.tokens[len(s.tokens)-1] {
		s.tokens = append(s.tokens, token)
	}
}

// finish completes the Stats and returns the partition filter.
func (s *surveyor) finish() (filter []byte) {
	s.stats.Census, s.stats.Partitions = s.counter.Census, int64(len(s.tokens))
	if s.stats.Last = s.lastRow; s.lastRow.Before(s.lastEnd) {
		s.stats.Last = s.lastEnd
	}
	s.stats.Filter = filterShape{MinToken: s.tokens[0], MaxToken: s.tokens[len(s.tokens)-1]}
	return buildFilter(s.tokens, &s.stats.Filter)
}
