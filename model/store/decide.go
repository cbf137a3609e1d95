package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// Promote makes a version serve, whatever its status, once it has been seen to load. The name is as for [State.Find].
// A hold stays as it is: it keeps trainers out, not people.
func (s *Store) Promote(ctx context.Context, name, reason string) (Version, error) {
	_, promoted, err := s.update(ctx, "promote", reason, func(state *State, event *Event) error {
		v, err := state.Find(name)
		if err != nil {
			return err
		}
		event.Version = v.Number
		if serving, _ := state.Serving(); serving.Number == v.Number {
			return errUnchanged
		}
		state.serve(v.Number)
		return s.checkLoads(ctx, v)
	})
	return promoted, err
}

// Rollback makes a version serve that has served before, and holds it there: nothing that is published is promoted
// until [Store.Release]. With no name it goes to [State.Previous]. Naming the serving version only sets the hold.
func (s *Store) Rollback(ctx context.Context, name, reason string) (Version, error) {
	_, target, err := s.update(ctx, "rollback", reason, func(state *State, event *Event) error {
		// The target is settled by the first try. After a promotion at the same moment, the previous version would
		// be the very one that the caller wants rid of.
		v, err := state.rollbackTarget(name)
		if err != nil {
			return err
		}
		name, event.Version, state.Hold = fmt.Sprint(v.Number), v.Number, event
		left := slices.Index(state.Line, v.Number) + 1
		if left == 0 {
			left = max(0, len(state.Line)-1)
		}
		for _, number := range state.Line[left:] {
			state.setStatus(number, RolledBack)
		}
		state.Line = state.Line[:left]
		state.serve(v.Number)
		return s.checkLoads(ctx, v)
	})
	return target, err
}

func (s State) rollbackTarget(name string) (Version, error) {
	if name == "" {
		if v, ok := s.Previous(); ok {
			return v, nil
		}
		return Version{}, errors.New("there is no earlier version to roll back to")
	}
	v, err := s.Find(name)
	if err == nil && v.Status != Promoted && v.Status != RolledBack {
		err = fmt.Errorf("%v has never served; promote it instead", v)
	}
	return v, err
}

// Release ends the hold of a rollback, and reports whether there was one. The serving version stays.
func (s *Store) Release(ctx context.Context, reason string) (held bool, err error) {
	_, _, err = s.update(ctx, "release", reason, func(state *State, event *Event) error {
		if state.Hold == nil {
			return errUnchanged
		}
		serving, _ := state.Serving()
		held, state.Hold, event.Version = true, nil, serving.Number
		return nil
	})
	return held && err == nil, err
}

// Reject turns down a version that has not served, which also ends its shadow or canary scoring.
func (s *Store) Reject(ctx context.Context, name, reason string) (Version, error) {
	_, rejected, err := s.update(ctx, "reject", reason, func(state *State, event *Event) error {
		v, err := state.Find(name)
		switch event.Version = v.Number; {
		case err != nil:
			return err
		case v.Status == Refused:
			return errUnchanged
		case v.Status != Awaiting && v.Status != Blocked:
			return fmt.Errorf("%v has been promoted; only a rollback undoes that", v)
		}
		state.setStatus(v.Number, Refused)
		return nil
	})
	return rejected, err
}

func (s *State) serve(number int) {
	s.setStatus(number, Promoted)
	s.Line = append(slices.DeleteFunc(s.Line, func(n int) bool { return n == number }), number)
}

func (s *Store) checkLoads(ctx context.Context, v Version) error {
	_, err := s.Load(ctx, v)
	return errors.Unwrap(err) // update names the store
}
