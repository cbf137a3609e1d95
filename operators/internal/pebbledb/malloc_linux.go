//go:build cgo

package pebbledb

// With cgo, Pebble's cache lives in C's heap. glibc gives each thread an arena and reuses freed memory only within it,
// so as goroutines move between threads the process creeps up to several times the cache. Arenas are handed out as
// threads start, which is before any Go code runs.

/*
#include <malloc.h>
#include <stdlib.h>

__attribute__((constructor)) static void useOneArena(void) {
#ifdef M_ARENA_MAX
	if (getenv("MALLOC_ARENA_MAX") == NULL) {
		mallopt(M_ARENA_MAX, 1);
	}
#endif
}
*/
import "C"
