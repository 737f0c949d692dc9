// Package cell defines what Mayfly stores and the rules that give it meaning.
//
// A table is a sorted map from [Key] to [Row], plus the [Span] deletions that
// cover ranges of keys. Several versions of a row may be stored, each in its
// own [Source]. Three rules, each written here and nowhere else, turn them into
// an answer: which version of a cell wins ([Cell.Supersedes]), whether it is
// live ([Cell.Live]), and when its tombstone may go ([Policy.PastGrace]).
//
// The first rule never consults the clock and is associative and commutative.
// That is why versions can be merged in any order and at any time, by a read or
// by a compaction, without changing an answer.
//
// Nothing here is safe for concurrent mutation. Decoded values borrow the bytes
// that they came from.
package cell
