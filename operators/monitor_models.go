package operators

import (
	"context"
	"errors"
	"time"

	"github.com/windrowml/windrow/internal/modelfile"
	"github.com/windrowml/windrow/model"
	"github.com/windrowml/windrow/model/store"
	"github.com/windrowml/windrow/pipeline"
)

const (
	// findTimeout bounds the time for which a store that does not answer holds up the job.
	findTimeout = 10 * time.Second
	// mostGone bounds the memory of versions that were looked for in vain.
	mostGone = 10_000
)

// modelFinder finds the model of a version that a row names, in a file or a store.
type modelFinder struct {
	path string
	file *modelfile.File // as last read, or nil
	plan storePlan

	store *store.Store
	// gone spares the store a question for each late label of a version that it has dropped.
	gone map[string]bool
}

func planModelFinder(cfg *pipeline.Config, in pipeline.Input, schemes []store.Scheme) (f modelFinder, err error) {
	f.path, f.file = cfg.String("model"), in.Prepared.(*modelfile.File)
	f.plan, err = planStore(cfg, schemes)
	return f, err
}

func (f *modelFinder) open() (err error) {
	if f.gone = map[string]bool{}; f.plan.location != "" {
		f.store, err = f.plan.open()
	}
	return err
}

func (f *modelFinder) close() error {
	if f.store == nil {
		return nil
	}
	return f.store.Close()
}

// find is [monitor.Settings.Find].
func (f *modelFinder) find(ctx context.Context, version string) (m *model.Model, isExact bool, err error) {
	if f.file != nil {
		if m = f.file.Model; f.file.Version == version {
			return m, true, nil
		}
	}
	if f.gone[version] {
		return m, false, nil
	}
	if f.store != nil {
		stored, isExact, err := f.findStored(ctx, version)
		if err != nil {
			return m, false, err
		} else if isExact {
			return stored, true, nil
		} else if stored != nil {
			m = stored
		}
	}
	if f.file != nil { // score follows its file, which may have been replaced
		if file, err := modelfile.Load(ctx, modelfile.Settings{Path: f.path}); err == nil && file.Version == version {
			f.file = file
			return file.Model, true, nil
		}
	}
	if len(f.gone) >= mostGone {
		clear(f.gone)
	}
	f.gone[version] = true
	return m, false, nil
}

// findStored returns the serving model, if any, in place of one that is gone.
func (f *modelFinder) findStored(ctx context.Context, version string) (m *model.Model, isExact bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, findTimeout)
	defer cancel()
	state, err := f.store.State(ctx)
	if err != nil {
		return nil, false, err
	}
	v, err := state.Find(version)
	if isExact = err == nil && v.ID == version && version != ""; !isExact {
		var isServing bool
		if v, isServing = state.Serving(); !isServing {
			return nil, false, nil
		}
	}
	if m, err = f.store.Load(ctx, v); errors.Is(err, store.ErrDamaged) {
		return nil, false, nil
	}
	return m, isExact, err
}
