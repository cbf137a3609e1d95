package store

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"time"
)

const (
	historyLength  = 200
	maxReasonBytes = 4 << 10
	maxTries       = 200
)

// errUnchanged is how a change says that the store is already as wanted.
var errUnchanged = errors.New("nothing to change")

// update applies a change to the newest state, as often as it takes to get in first. It returns a state that holds the
// change, and the event's version. After an error from the backend, the change may still have been made.
func (s *Store) update(ctx context.Context, action, reason string, change func(*State, *Event) error) (State, Version, error) {
	id := rand.Text()[:16]
	var version Version
	for try := range maxTries {
		old, state, err := s.readIndex(ctx)
		if err != nil {
			return state, version, s.named(err)
		}
		if slices.ContainsFunc(state.History, func(e Event) bool { return e.ID == id }) {
			return state, version, nil
		}
		event := Event{ID: id, Time: time.Now().UTC().Truncate(time.Millisecond), Action: action, Reason: shorten(reason)}
		err = change(&state, &event)
		if version, _ = state.Numbered(event.Version); errors.Is(err, errUnchanged) {
			return state, version, nil
		} else if err != nil {
			return state, Version{}, s.named(err)
		}
		state.History = append(state.History[max(0, len(state.History)-historyLength+1):], event)
		next, err := encodeIndex(state)
		if err != nil {
			return state, Version{}, s.named(err)
		}
		swapped, err := s.backend.SwapIndex(ctx, old, next)
		if err == nil && swapped {
			return state, version, nil
		}
		if err == nil {
			err = pause(ctx, time.Duration(try+1)*time.Millisecond)
		}
		if err != nil {
			return state, Version{}, s.named(err)
		}
	}
	return State{}, Version{}, s.named(errors.New("other writers keep getting in first"))
}

func shorten(reason string) string {
	if len(reason) <= maxReasonBytes {
		return reason
	}
	return strings.ToValidUTF8(reason[:maxReasonBytes], "") + "…"
}
