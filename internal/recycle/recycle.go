// Package recycle lets a job decode each batch of numbers into the memory of an earlier one.
//
// Decoded numbers are a third of a scoring job's garbage, and a used buffer needs no clearing and is likely to be in
// cache. Text is left to the garbage collector: Arrow's strings point into their buffer, and one that is kept as a map
// key must not change.
package recycle

import (
	"math/bits"
	"sync"
	"unsafe"

	"github.com/apache/arrow/go/v15/arrow/memory"
)

// Buffers outside these sizes are not worth keeping.
const smallest, largest = 1 << 10, 1 << 20

// Allocator is Go's allocator, except to [ForNumbers]. Its zero value is ready, and it is safe for concurrent use.
type Allocator struct {
	memory.GoAllocator
	numbers numbers
}

// ForNumbers returns where to get a buffer that the caller overwrites, and that nothing reads once it is released.
// That is mem itself, unless mem is an [Allocator].
func ForNumbers(mem memory.Allocator) memory.Allocator {
	if a, ok := mem.(*Allocator); ok {
		return &a.numbers
	}
	return mem
}

// numbers keeps freed buffers by capacity, in powers of two. It does not clear them.
type numbers struct {
	fresh   memory.GoAllocator
	classes [bits.UintSize]sync.Pool // of pointers to the first byte, since a slice would be boxed
}

func class(size int) int { return bits.Len(uint(size - 1)) }

func kept(size int) bool { return size >= smallest && size <= largest }

func (n *numbers) Allocate(size int) []byte {
	if !kept(size) {
		return n.fresh.Allocate(size)
	}
	c := class(size)
	if first, ok := n.classes[c].Get().(*byte); ok {
		return unsafe.Slice(first, 1<<c)[:size]
	}
	return n.fresh.Allocate(1 << c)[:size]
}

func (n *numbers) Reallocate(size int, b []byte) []byte {
	moved := n.Allocate(size)
	copy(moved, b)
	n.Free(b)
	return moved
}

func (n *numbers) Free(b []byte) {
	if size := cap(b); kept(size) && size == 1<<class(size) {
		n.classes[class(size)].Put(unsafe.SliceData(b))
	}
}
