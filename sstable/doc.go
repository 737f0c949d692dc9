// Package sstable stores rows and spans in immutable, sorted files, with the
// statistics that let a read or a compaction leave most of them unopened.
//
// A [Writer] makes a file and a [Reader] is a [cell.Source] over one. Each
// block and index block records how long anything in it lives, so that a
// filtered scan jumps over the dead. The container is Pebble's sstable, and
// every call into it is in this package; docs/format/sstable.md gives the rest.
//
// Readers are safe for concurrent use. The caller closes each Writer, Reader
// and iterator, and syncs the directory after making a file.
package sstable

import "github.com/mayfly-db/mayfly/cell"

// formatVersion covers the entries, keys and rows inside Pebble's container.
const formatVersion = 1

// A file ends with entries about itself, which sort after rows and spans.
var (
	filterKeyPrefix = cell.Key{0xF0}
	statsKey        = cell.Key{0xF1}
)
