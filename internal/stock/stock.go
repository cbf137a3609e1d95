// Package stock keeps work areas between calls. Unlike a sync.Pool, the collector does not empty it, so
// a caller that has met its peak of concurrency never allocates again.
package stock

import "sync"

// Of holds idle items. The zero value is empty, and it is safe for concurrent use.
type Of[T any] struct {
	mu    sync.Mutex
	items []*T
}

// Take returns the item that was put last, or nil.
func (s *Of[T]) Take() (item *T) {
	s.mu.Lock()
	if last := len(s.items) - 1; last >= 0 {
		item, s.items = s.items[last], s.items[:last]
	}
	s.mu.Unlock()
	return item
}

// Put adds an item.
func (s *Of[T]) Put(item *T) {
	s.mu.Lock()
	s.items = append(s.items, item)
	s.mu.Unlock()
}

// Clear drops all items.
func (s *Of[T]) Clear() {
	s.mu.Lock()
	s.items = nil
	s.mu.Unlock()
}
