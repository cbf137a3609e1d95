// Package columnar reads and writes Arrow IPC and Parquet through Arrow's own library.
//
// That library trusts its input: a damaged length makes it panic or ask for any amount of memory. So lengths are
// checked before it sees them, its allocations are capped, its panics become errors, and its arrays are validated.
package columnar

import (
	"errors"
	"fmt"
	"sync"

	"github.com/apache/arrow/go/v15/arrow/memory"
)

const (
	// MaxBatchBytes limits one record batch of an Arrow file, and any one buffer once decompressed.
	MaxBatchBytes = 2<<30 - 1
	maxBatchRows  = 1<<31 - 1
)

// The library's messages are not passed on, as they may quote the data.
var errDamaged = errors.New("damaged, or uses a feature that is not supported")

// guard turns a panic of the library into an error about what, and must be deferred.
func guard(what string, err *error) {
	if recover() != nil {
		*err = fmt.Errorf("%s: %w", what, errDamaged)
	}
}

// cappedAllocator refuses absurd sizes. Its memory is the garbage collector's, since the library loses track of
// buffers when it fails halfway.
type cappedAllocator struct {
	memory.GoAllocator
	mu     sync.Mutex
	each   int
	budget int64
}

// maxExpansion returns the most that stored bytes could decompress to. Zstd reaches about 32,768 to 1.
func maxExpansion(stored int64, limit int) int {
	return int(min(int64(limit), 16<<20+min(stored, 1<<32)<<15))
}

func (a *cappedAllocator) spend(size int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.budget -= int64(size); size < 0 || size > a.each || a.budget < 0 {
		panic(errDamaged)
	}
}

func (a *cappedAllocator) Allocate(size int) []byte {
	a.spend(size)
	return a.GoAllocator.Allocate(size)
}

func (a *cappedAllocator) Reallocate(size int, b []byte) []byte {
	a.spend(size)
	return a.GoAllocator.Reallocate(size, b)
}
