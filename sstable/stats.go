package sstable

import "github.com/mayfly-db/mayfly/cell"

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
	LargestRow int   `json:"largest_row"`

	// Expiries has the live cells that have a TTL, and the bytes of their
	// values, by expiry.
	Expiries cell.Timeline `json:"expiries,omitempty"`

	// Deaths and Dates both have all that is or will be a tombstone, and the
	// bytes that purging it frees besides values: Deaths by when it is dead,
	// and Dates by when its grace starts.
	Deaths cell.Timeline `json:"deaths,omitempty"`
	Dates  cell.Timeline `json:"dates,omitempty"`

	// Samples are the keys of up to MaxSamples rows, evenly spaced by bytes.
	Samples []cell.Key `json:"samples,omitempty"`

	Filter filterShape `json:"filter"`
}

// MaxSamples bounds Stats.Samples.
const MaxSamples = 64

// FilterBytes returns the size of the file's partition filter.
func (s *Stats) FilterBytes() int64 { return int64(s.Filter.Blocks) * filterBlockBytes }

// ExpiredBytes estimates the bytes of values that have expired by now.
func (s *Stats) ExpiredBytes(now cell.Instant) int64 {
	_, bytes := s.Expiries.Through(now)
	return bytes
}

// PurgeableBytes estimates the other bytes that a purge at now would free.
func (s *Stats) PurgeableBytes(policy *cell.Policy, now cell.Instant) int64 {
	_, dead := s.Deaths.Through(now)
	_, pastGrace := s.Dates.Through(now.Add(-policy.Grace))
	return min(dead, pastGrace)
}

// HasPurgeable reports whether the file may have a tombstone past its grace.
func (s *Stats) HasPurgeable(policy *cell.Policy, now cell.Instant) bool {
	return s.Deaths.First() <= now && policy.PastGrace(s.Dates.First(), now)
}

// PurgeableAt returns the first instant at which all of the file is dead and
// past its grace, which may be cell.Never.
func (s *Stats) PurgeableAt(policy *cell.Policy) cell.Instant {
	return max(s.LiveUntil, policy.GraceEnd(s.Dates.Last()))
}

// Estimate returns the file's census at now, as if it were the only source.
func (s *Stats) Estimate(policy *cell.Policy, now cell.Instant) cell.Census {
	census := s.Census
	expired, _ := s.Expiries.Through(now)
	census.LiveCells -= expired
	census.ExpiredCells += expired
	pastGrace, _ := s.Dates.Through(now.Add(-policy.Grace))
	census.Droppable, census.GraceEnds = min(pastGrace, census.Tombstones()), 0
	if census.Droppable < census.Tombstones() {
		census.GraceEnds = policy.GraceEnd(s.Dates.Last())
	}
	return census
}
