package store

import (
	"bytes"
	"context"
	"time"
)

// Watch looks at the store at once and then at intervals, until ctx ends. It calls see with the first state, with each
// one that differs from the last, and with the error that begins an outage, after which any state counts as new.
// If see returns false, it is called again at the next look, whether or not anything has changed.
func (s *Store) Watch(ctx context.Context, every time.Duration, see func(State, error) (done bool)) {
	var last []byte
	var done, failing bool
	tick := time.NewTicker(every)
	defer tick.Stop()
	for {
		data, err := s.backend.ReadIndex(ctx)
		if ctx.Err() != nil {
			return
		}
		if !done || failing != (err != nil) || !bytes.Equal(data, last) {
			var state State
			if last, failing = data, err != nil; !failing {
				state, err = decodeIndex(data)
			}
			done = see(state, s.named(err))
		}
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
		}
	}
}
