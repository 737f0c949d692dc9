//go:build cgo && linux

package main

/*
#include <malloc.h>

static void limit_arenas(int count) {
#ifdef M_ARENA_MAX
	mallopt(M_ARENA_MAX, count);
#endif
}
*/
import "C"

// limitArenas bounds the pools of glibc's allocator, which holds the block cache.
// By default each thread gets its own, and what one frees no other can use: under
// a long load they took 50 MB more than a cache of 80 MiB.
func limitArenas(count int) { C.limit_arenas(C.int(count)) }
