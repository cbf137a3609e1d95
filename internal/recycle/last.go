package recycle

import "github.com/apache/arrow/go/v15/arrow/memory"

// Last gives the memory of a released buffer to the next one, of any size, for a producer whose caller has no
// [Allocator]. Clearing and collecting a fresh buffer for each batch costs more than a short expression does.
type Last struct {
	*memory.GoAllocator
	spare chan []byte // as a result may be released by any goroutine
}

// NewLast returns one that holds nothing.
func NewLast() *Last { return &Last{memory.NewGoAllocator(), make(chan []byte, 1)} }

// ForNumbers is the function of that name, but gives r in place of Go's allocator. Any other wants its memory back.
func (r *Last) ForNumbers(mem memory.Allocator) memory.Allocator {
	if _, collected := mem.(*memory.GoAllocator); collected {
		return r
	}
	return ForNumbers(mem)
}

// Allocate does not clear the memory.
func (r *Last) Allocate(size int) []byte {
	select {
	case buffer := <-r.spare:
		if cap(buffer) >= size {
			return buffer[:size]
		}
	default:
	}
	return r.GoAllocator.Allocate(size)
}

// Free keeps a buffer, unless there is one already.
func (r *Last) Free(buffer []byte) {
	select {
	case r.spare <- buffer:
	default:
	}
}
