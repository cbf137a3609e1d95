// Package reuse keeps working memory from one call to the next.
package reuse

import (
	"slices"
	"sync"
)

// Resize returns a buffer of length n in the memory of another, if that is large enough. It does not keep the content.
func Resize[T any](buffer []T, n int) []T { return slices.Grow(buffer[:0], n)[:n] }

// SetLen is [Resize] that keeps the content, as items with buffers of their own need.
func SetLen[T any](items []T, n int) []T { return slices.Grow(items, max(0, n-len(items)))[:n] }

// Stock holds idle work areas. Unlike a sync.Pool, the collector does not empty it, so a caller that has met its peak
// of concurrency never allocates again. The zero value is empty, and it is safe for concurrent use.
type Stock[T any] struct {
	mu    sync.Mutex
	items []T
}

// Take returns the item that was put last, or the zero value.
func (s *Stock[T]) Take() (item T) {
	s.mu.Lock()
	if last := len(s.items) - 1; last >= 0 {
		item, s.items = s.items[last], s.items[:last]
	}
	s.mu.Unlock()
	return item
}

// Put adds an item.
func (s *Stock[T]) Put(item T) {
	s.mu.Lock()
	s.items = append(s.items, item)
	s.mu.Unlock()
}

// Clear drops all items.
func (s *Stock[T]) Clear() {
	s.mu.Lock()
	s.items = nil
	s.mu.Unlock()
}
