package trainer

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/windrowml/windrow/model"
	"github.com/windrowml/windrow/model/store"
)

const (
	storeTimeout = time.Minute
	// startTimeout is how long a store that does not answer may hold up the start of the job.
	startTimeout = 5 * time.Second
)

// follow tells the learner which version serves, and reports whether it knows. Until then it must not work, as a
// candidate would be judged against the wrong model, or against none.
func (t *Trainer) follow(ctx context.Context) (inStep bool, err error) {
	if !t.storeChanged.Swap(false) {
		return true, nil
	}
	defer func() {
		if !inStep {
			t.storeChanged.Store(true)
		}
	}()
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	v, err := t.findServing(ctx)
	switch {
	case err != nil:
		return false, err
	case v.Number != 0 && v.Number == t.serving.Number && v.ID == t.serving.ID:
		return true, nil
	}
	var m *model.Model
	if v.Number != 0 {
		if m, err = t.Store.Load(ctx, v); err != nil {
			return false, err
		}
	}
	if err := t.serve(m, v); err != nil {
		return false, err
	}
	if m != nil {
		t.Log.Info("learning on from the version that serves", "version", v.Number, "model_version", v.ID)
	}
	return true, nil
}

// findServing returns the zero version if none serves, and there is none to import.
func (t *Trainer) findServing(ctx context.Context) (store.Version, error) {
	state, err := t.Store.State(ctx)
	t.reportVersions(state.Versions...) // a short job may end before the watch has looked
	if v, serves := state.Serving(); err != nil || serves || t.Imported == nil || state.Hold != nil {
		return v, err
	}
	entry := store.Entry{Verdict: store.Promoted, Against: noModel, Candidate: "imported", Reason: "imported from " + t.ImportedName}
	v, err := t.Store.Publish(ctx, t.Imported, entry, t.Keep)
	if err == nil && v.Status != store.Promoted {
		err = errors.New("the store changed while the model was imported")
	}
	return v, err
}

func (t *Trainer) serve(m *model.Model, v store.Version) (err error) {
	if t.locked(func() { err = t.learner.Serve(m) }); err != nil {
		return fmt.Errorf("%v serves, but %w; promote another version, or train into a new store", v, err)
	}
	t.serving, t.replay = v, replay{model: m, movedAt: time.Now()}
	return nil
}
