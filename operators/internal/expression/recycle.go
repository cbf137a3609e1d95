package expression

import (
	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/windrowml/windrow/internal/recycle"
)

// recycler gives the memory of a released result to the next one. Clearing and collecting a fresh buffer for each
// batch costs more than a short expression does.
type recycler struct {
	*memory.GoAllocator
	spare chan []byte // as a result may be released by any goroutine
}

func newRecycler() *recycler { return &recycler{memory.NewGoAllocator(), make(chan []byte, 1)} }

// insteadOf returns the recycler only in place of Go's allocator, as any other wants its memory back.
func (r *recycler) insteadOf(mem memory.Allocator) memory.Allocator {
	if _, collected := mem.(*memory.GoAllocator); collected {
		return r
	}
	return recycle.ForNumbers(mem)
}

// Allocate does not clear the memory.
func (r *recycler) Allocate(size int) []byte {
	select {
	case buffer := <-r.spare:
		if cap(buffer) >= size {
			return buffer[:size]
		}
	default:
	}
	return r.GoAllocator.Allocate(size)
}

func (r *recycler) Free(buffer []byte) {
	select {
	case r.spare <- buffer:
	default:
	}
}
