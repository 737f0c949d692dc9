package sstable

import (
	"bytes"
	"slices"

	"github.com/mayfly-db/mayfly/cell"
)

const (
	// tombstoneBytes is about what a tombstone takes in a row that outlives it.
	tombstoneBytes = 12

	// maxSampleBytes bounds the samples of a file whose keys are long.
	maxSampleBytes = 16 << 10
)

// surveyor gathers a file's Stats from its rows and spans.
type surveyor struct {
	stats   Stats
	counter cell.Counter
	tokens  []int64
	lastRow cell.Key
	lastEnd cell.Key

	// A row is sampled each time another sampleEvery bytes have passed.
	sampleEvery, nextSample int64
}

func newSurveyor(policy *cell.Policy, now cell.Instant) surveyor {
	return surveyor{
		stats:       Stats{Summary: cell.Summary{Lifetime: cell.NoLifetime}, Created: now},
		counter:     cell.Counter{Policy: policy, Now: now},
		sampleEvery: 16,
	}
}

func (s *surveyor) row(key cell.Key, row *cell.Row, lifetime cell.Lifetime, size int) {
	s.stats.Rows++
	s.stats.LargestRow = max(s.stats.LargestRow, size)
	s.counter.Row(row)
	s.include(key, lifetime, size)
	s.lastRow = append(s.lastRow[:0], key...)
	if s.stats.Bytes > s.nextSample {
		s.sample(key)
	}

	var tombstones, mortal, cells, values int64
	overhead, death := int64(size), s.stats.Created
	for i := range row.Cells {
		c := &row.Cells[i]
		if overhead -= int64(len(c.Value)); c.Expiry == cell.Never {
			continue
		}
		counted := s.counter.Policy.Counts(c)
		if mortal++; counted || c.Kind == cell.Cleared {
			tombstones++
		}
		if !c.Live(s.stats.Created) {
			continue
		}
		if values += int64(len(c.Value)); counted {
			cells++
		}
		// Cells mostly share their expiry, so each run of them is added at once.
		if i+1 == len(row.Cells) || row.Cells[i+1].LiveUntil() != c.Expiry {
			s.stats.Expiries.Add(s.stats.Created, c.Expiry, cells, values)
			death, cells, values = max(death, c.Expiry), 0, 0
		}
	}
	if row.Deletion.Exists() {
		tombstones, mortal = tombstones+1, mortal+1
	}
	if lifetime.LiveUntil == cell.Never {
		overhead = mortal * tombstoneBytes
	}
	if mortal > 0 || len(row.Cells) == 0 {
		s.tombstones(death, row.Date(), tombstones, overhead)
	}
}

func (s *surveyor) span(span *cell.Span, size int) {
	s.stats.Spans++
	s.stats.HasSpans = true
	s.counter.Span(span)
	s.include(span.Start, span.Lifetime(), size)
	s.lastEnd = append(s.lastEnd[:0], span.End...)
	s.tombstones(s.stats.Created, span.Date, 1, int64(size))
}

func (s *surveyor) tombstones(death, date cell.Instant, count, size int64) {
	s.stats.Deaths.Add(s.stats.Created, death, count, size)
	s.stats.Dates.Add(s.stats.Created, date, count, size)
}

func (s *surveyor) include(key cell.Key, lifetime cell.Lifetime, size int) {
	s.stats.Extend(lifetime)
	s.stats.Bytes += int64(size)
	if s.stats.First == nil {
		s.stats.First = bytes.Clone(key)
	}
	if token := key.Token(); len(s.tokens) == 0 || token != s.tokens[len(s.tokens)-1] {
		if len(s.tokens) == cap(s.tokens) {
			s.tokens = slices.Grow(s.tokens, len(s.tokens)) // append would copy them five times over
		}
		s.tokens = append(s.tokens, token)
	}
}

// sample adds a key. When there are too many, every other one goes.
func (s *surveyor) sample(key cell.Key) {
	if samples := s.stats.Samples; len(samples) == MaxSamples || len(samples)*len(key) > maxSampleBytes {
		for i := 0; i < len(samples); i += 2 {
			samples[i/2] = samples[i]
		}
		s.stats.Samples, s.sampleEvery = samples[:(len(samples)+1)/2], max(2*s.sampleEvery, 2*s.stats.Bytes/MaxSamples)
	}
	s.stats.Samples = append(s.stats.Samples, bytes.Clone(key))
	s.nextSample = s.stats.Bytes + s.sampleEvery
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
