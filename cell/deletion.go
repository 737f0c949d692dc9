package cell

import (
	"bytes"
	"cmp"
)

// Scope is how much a [Deletion] was asked to delete.
type Scope uint8

// The scopes, from narrow to wide. The zero Scope deletes nothing.
const (
	RowScope Scope = iota + 1
	RangeScope
	PartitionScope
)

// Deletion hides every cell in its scope that was written at or before its
// timestamp. The zero Deletion is no deletion.
type Deletion struct {
	Scope     Scope
	Timestamp int64
	Date      Instant // when the store took the DELETE; grace runs from it
}

// Exists reports whether d deletes anything.
func (d Deletion) Exists() bool { return d.Scope != 0 }

// Covers reports whether d hides a write with the given timestamp.
func (d Deletion) Covers(timestamp int64) bool {
	return d.Exists() && timestamp <= d.Timestamp
}

// Supersedes reports whether d makes other redundant where both apply.
func (d Deletion) Supersedes(other Deletion) bool {
	if !d.Exists() || !other.Exists() {
		return d.Exists()
	}
	return cmp.Or(
		cmp.Compare(d.Timestamp, other.Timestamp),
		cmp.Compare(d.Scope, other.Scope),
		cmp.Compare(d.Date, other.Date),
	) > 0
}

// Span is a range or partition deletion over the keys in [Start, End), which
// lie in one partition. The spans of one source never overlap: a deletion that
// a newer one partly covers is stored in pieces.
type Span struct {
	Start, End Key
	Deletion
}

// Contains reports whether key lies in s.
func (s *Span) Contains(key Key) bool {
	return bytes.Compare(s.Start, key) <= 0 && bytes.Compare(key, s.End) < 0
}

// Clone returns a span that shares no memory with s.
func (s *Span) Clone() Span {
	return Span{Start: bytes.Clone(s.Start), End: bytes.Clone(s.End), Deletion: s.Deletion}
}
