// Package compaction decides which files to merge, and merges them.
//
// [Merge] is the one place where stored data is discarded. It reconciles its
// inputs, drops the values of expired cells, and purges the tombstones that
// are past their grace and hide nothing outside it. Flushes and exact counts
// are the same merge, with purging off.
//
// A [Strategy] picks files from their metadata and does no I/O. It decides how
// much is rewritten and how soon space comes back, and never what a read
// returns. [Register] adds one that tables can name.
package compaction
