// Package engine is Mayfly's log-structured merge tree.
//
// A [Store] owns a directory: a commit log, and for each [Table] a memtable and
// SSTables. A [Write] goes to the log and the memtable. A flush turns memtables
// into SSTables, a compaction merges those, and each takes effect by replacing
// the manifest. A [Reader] sees one snapshot of a table.
//
// Stores and Tables are safe for concurrent use; a Write or a Reader belongs to
// one goroutine, which must close it. Locks are taken in this order:
//
//	Store.catalogMu, snapshots.mu, Store.sweepMu, Table.compactMu, Table.planMu,
//	Store.flushMu, partition locks, Store.commitMu, Store.manifestMu, Table.mu
package engine
