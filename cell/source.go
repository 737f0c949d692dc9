package cell

import "math"

// Source is a sorted, unchanging set of rows and spans: an SSTable, or a
// snapshot of a memtable.
type Source interface {
	// Summary describes the whole source. The caller must not change it.
	Summary() *Summary

	// MayContain is a cheap test of whether the source has a row or a span in
	// key's partition. It errs only towards true.
	MayContain(key Key) bool

	// Iterate returns an unpositioned iterator, which the caller closes.
	Iterate(Selection) Iterator
}

// Iterator walks the stored entries of one source, tombstones included.
//
// A move reports whether it found an entry. After false, Err tells failure
// from exhaustion, and only a seek may follow. Next follows only a forward
// move and Prev only a backward one. Key and Value are borrowed until the
// next move.
type Iterator interface {
	// SeekGE moves to the first entry at or after key.
	SeekGE(key Key) bool
	// SeekLT moves to the last entry before key.
	SeekLT(key Key) bool
	Next() bool
	Prev() bool

	Key() Key
	Value() []byte

	// Skipped counts the blocks of entries that the Filter has passed over.
	Skipped() int

	Err() error
	Close()
}

// Selection says which entries an iterator visits.
type Selection struct {
	// Lower and Upper bound the keys, as [Lower, Upper). Callers seek only
	// within them, and leave them unchanged until the iterator is closed.
	Lower, Upper Key

	// Filter lets the iterator skip entries. It is a permission, not a
	// promise: files skip whole blocks only.
	Filter Filter

	// Bulk marks a long forward pass that should not displace cached blocks.
	Bulk bool
}

// Filter describes the entries that a reader has no use for. The zero Filter
// skips nothing.
//
// A skipped entry still hides older versions in other sources, so whoever
// filters must look up, unfiltered, each row that it means to return.
type Filter struct {
	// OnlyLive skips entries in which nothing is live at Now.
	OnlyLive bool
	Now      Instant

	// Under skips entries that this deletion wholly covers.
	Under Deletion
}

// LiveAt returns the filter that skips whatever is dead at now.
func LiveAt(now Instant) Filter { return Filter{OnlyLive: true, Now: now} }

// Skips reports whether f may skip entries that have these bounds.
func (f *Filter) Skips(newest int64, liveUntil Instant) bool {
	return f.OnlyLive && liveUntil <= f.Now || f.Under.Covers(newest)
}

// Lifetime bounds some cells and deletions in time.
type Lifetime struct {
	// Oldest and Newest are the least and the greatest write timestamp. Newest
	// also bounds the Number of a Generation.
	Oldest int64 `json:"oldest"`
	Newest int64 `json:"newest"`

	// LiveUntil is the first instant at which every cell is dead.
	LiveUntil Instant `json:"live_until"`
}

// NoLifetime bounds nothing; extending it gives the other Lifetime.
var NoLifetime = Lifetime{Oldest: math.MaxInt64, Newest: math.MinInt64}

// Extend widens l to include other.
func (l *Lifetime) Extend(other Lifetime) {
	l.Oldest = min(l.Oldest, other.Oldest)
	l.Newest = max(l.Newest, other.Newest)
	l.LiveUntil = max(l.LiveUntil, other.LiveUntil)
}

// Lifetime returns the bounds of d.
func (d Deletion) Lifetime() Lifetime { return Lifetime{Oldest: d.Timestamp, Newest: d.Timestamp} }

// Summary tells a reader whether a source is worth opening.
type Summary struct {
	Lifetime

	// First and Last bound, inclusively, the keys that the source's rows have
	// and its spans cover. Both are nil if it is empty.
	First Key `json:"first"`
	Last  Key `json:"last"`

	HasSpans bool `json:"has_spans,omitempty"`

	// Blocks is about how many a file has. It is 0 for a memtable.
	Blocks int `json:"-"`

	// HasAnchors is set if expiry rules may bound the life of some row. Rules
	// is then the Policy.Version when the bounds were worked out.
	HasAnchors bool `json:"has_anchors,omitempty"`
	Rules      int  `json:"rules,omitempty"`

	// Outdated is set once the rules have changed. A bound within the source
	// then holds only if it is not after TrustedThrough.
	Outdated       bool    `json:"-"`
	TrustedThrough Instant `json:"-"`
}

// Overlaps reports whether the source may say something of a key in
// [lower, upper).
func (s *Summary) Overlaps(lower, upper Key) bool {
	return s.First.Before(upper) && !s.Last.Before(lower)
}

// Contains reports whether the source may say something of key.
func (s *Summary) Contains(key Key) bool {
	return !key.Before(s.First) && !s.Last.Before(key)
}

// Concerns reports whether source may say something of a key in [lower, upper).
func Concerns(source Source, lower, upper Key) bool {
	return source.Summary().Overlaps(lower, upper) && (!lower.SamePartition(upper) || source.MayContain(lower))
}
