package operators

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/windrowml/windrow/internal/modelfile"
	"github.com/windrowml/windrow/model"
	"github.com/windrowml/windrow/model/store"
)

// firstUsable offers the serving version, and then those before it, until one is taken. A job that restarts thus has
// the model that it kept when it refused a newer one. If none is taken, the error is that of the serving version.
func firstUsable(state store.State, take func(store.Version) error) (first error) {
	for _, number := range slices.Backward(state.Line) {
		v, _ := state.Numbered(number)
		err := take(v)
		if err == nil {
			return nil
		}
		first = cmp.Or(first, err)
	}
	return first
}

// useVersion loads a version for use. Its errors name the store and the version.
func useVersion(ctx context.Context, from *store.Store, v store.Version, use func(*modelfile.File) error) error {
	m, err := from.Load(ctx, v)
	if err != nil {
		return err
	}
	if err := use(&modelfile.File{Model: m, Version: v.ID, SHA256: v.SHA256}); err != nil {
		return fmt.Errorf("store %s: %v: %w", from, v, err)
	}
	return nil
}

// peek is firstUsable for planning, which may read a directory but dials nothing.
func (p storePlan) peek(ctx context.Context, take func(*modelfile.File) error) error {
	if p.location == "" || !store.IsDirectory(p.location) {
		return nil
	}
	from := store.New(p.location, store.Directory(p.location))
	state, err := from.State(ctx)
	if err != nil {
		return err
	}
	return firstUsable(state, func(v store.Version) error { return useVersion(ctx, from, v, take) })
}

// checkDirectory finds, while planning, a store that the node could not start from.
func (s *scoring) checkDirectory(ctx context.Context) error {
	if s.known != nil {
		if _, err := s.match(s.known, s.storeOptions()); err == nil {
			return nil
		}
	}
	return s.store.peek(ctx, func(file *modelfile.File) error {
		_, err := s.match(file, s.storeOptions())
		return err
	})
}

func (s *scoring) storeOptions() model.Options {
	if s.main.File != nil { // the features are the fallback's
		return model.Options{}
	}
	return model.Options{Features: s.main.options.Features}
}

// storeFollower keeps slots in step with a store. It is for one goroutine at a time.
type storeFollower struct {
	*scoring
	from        *store.Store
	serving     *slot
	challengers []*slot
	// failures has the last fault of each slot, so that it is logged once, and a model that is unfit is read once.
	failures           map[*slot]failure
	hadModel, troubled bool
}

type failure struct {
	version string
	err     error
}

// begin fills the slots before the first row. Only a fallback excuses a store that cannot be read or used.
func (f *storeFollower) begin(ctx context.Context) error {
	state, err := f.from.State(ctx)
	if err == nil {
		err = firstUsable(state, func(v store.Version) error { return f.fill(ctx, f.serving, v) })
		if err != nil && f.first != nil {
			err = nil // fill has logged it
		}
		if err == nil && f.serving.version() == "" {
			f.serving.log.Info("the store has no model yet, so results are null until it does", "store", f.from.String())
		}
	}
	if err != nil && f.first == nil {
		return err
	}
	f.see(ctx, state, err)
	return nil
}

// see reports whether there is nothing to try again.
func (f *storeFollower) see(ctx context.Context, state store.State, err error) (done bool) {
	serving, serves := state.Serving()
	if err == nil && f.hadModel && !serves {
		err = fmt.Errorf("store %s has become empty", f.from)
	}
	switch log := f.serving.log; {
	case err != nil && !f.troubled:
		log.Warn("cannot read the store, and kept the model", "kept", cmp.Or(f.serving.version(), "none"), "cause", err)
	case err == nil && f.troubled:
		log.Info("can read the store again", "store", f.from.String())
	}
	if f.troubled = err != nil; f.troubled {
		return true
	}
	f.hadModel = serves
	done = !serves || isSettled(f.fill(ctx, f.serving, serving))
	challenger, challenges := state.Challenger()
	for _, into := range f.challengers {
		if !challenges {
			into.swap(nil)
		} else if err := f.fill(ctx, into, challenger); err != nil {
			into.swap(nil) // the one that it has may have been rejected
			done = done && isSettled(err)
		}
	}
	return done
}

func isSettled(err error) bool {
	_, isUnfit := errors.AsType[unfit](err)
	return err == nil || isUnfit || errors.Is(err, store.ErrDamaged)
}

// fill puts a version in a slot, or else logs why not.
func (f *storeFollower) fill(ctx context.Context, into *slot, v store.Version) error {
	if into.version() == v.ID {
		return nil
	}
	last := f.failures[into]
	if last.version == v.String() && isSettled(last.err) {
		return last.err
	}
	from := fmt.Sprintf("%s@%d", f.from, v.Number)
	next, err := f.running(ctx, v, modelOrigin{from, v.Created})
	if err == nil {
		into.swap(next)
	} else if ctx.Err() == nil {
		if f.failures[into] = (failure{v.String(), err}); last.version != v.String() {
			into.refuse(from, err)
		}
	}
	return err
}

// running shares a challenger that is promoted or plays two roles.
func (f *storeFollower) running(ctx context.Context, v store.Version, origin modelOrigin) (next *runningModel, err error) {
	for _, other := range f.challengers {
		if other.version() == v.ID {
			return other.acquire(), nil
		}
	}
	err = useVersion(ctx, f.from, v, func(file *modelfile.File) error {
		next, err = f.start(file, f.storeOptions(), origin)
		return err
	})
	return next, err
}
