package serve

import (
	"io"
	"sync/atomic"
)

const (
	// heldBodies is how many bodies of the largest size may be in memory at once.
	heldBodies = 32
	// A call of up to smallBytes is never refused for the size of others, and its buffers are kept for a later one.
	smallBytes = 64 << 10
	// valueBytes is about the most that a number takes in a reply.
	valueBytes = 24
)

// budget bounds the bytes in the bodies and replies of the calls under way.
type budget struct {
	limit int64
	held  atomic.Int64
}

// share is one call's part of a budget.
type share struct {
	of   *budget
	held int64
}

// take counts the bytes even if it refuses them.
func (s *share) take(bytes int) error {
	s.held += int64(bytes)
	if s.of.held.Add(int64(bytes)) > s.of.limit && s.held > smallBytes {
		return errMemoryFull
	}
	return nil
}

func (s *share) release() {
	s.of.held.Add(-s.held)
	s.held = 0
}

// meteredBody counts bytes as they arrive, so a client that only announces a large body takes no room from others.
type meteredBody struct {
	io.Reader
	share *share
}

func (m meteredBody) Read(p []byte) (int, error) {
	n, err := m.Reader.Read(p)
	if full := m.share.take(n); full != nil {
		return n, full
	}
	return n, err
}
