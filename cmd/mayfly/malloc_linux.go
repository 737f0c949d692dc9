package main

// The block cache is in C's memory. By default glibc gives each thread an arena,
// and what one frees no other can use: under a long load they took 40 MB more than
// a cache of 80 MiB. The Go runtime starts threads before any Go code runs, and
// their arenas stay in use, so this has to be a constructor.

/*
#include <malloc.h>
#include <stdlib.h>

__attribute__((constructor)) static void use_one_arena(void) {
#ifdef M_ARENA_MAX
	if (!getenv("MALLOC_ARENA_MAX")) mallopt(M_ARENA_MAX, 1);
#endif
}
*/
import "C"
