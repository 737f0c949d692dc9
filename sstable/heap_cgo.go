//go:build cgo

package sstable

// CacheIsOffHeap reports whether Pebble keeps cached blocks where the garbage
// collector, and so its memory limit, does not count them.
const CacheIsOffHeap = true
