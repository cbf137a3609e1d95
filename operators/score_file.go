package operators

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/windrowml/windrow/internal/filestamp"
	"github.com/windrowml/windrow/internal/modelfile"
	"github.com/windrowml/windrow/model"
	"github.com/windrowml/windrow/pipeline"
)

// modelSetting is a model that a job names by its file.
type modelSetting struct {
	*modelfile.File
	cfg      *pipeline.Config
	name     string
	settings modelfile.Settings
	options  model.Options
	// stamp is from before the file was read, so that no later change is missed. It is nil for anything but a plain file.
	stamp os.FileInfo
}

func loadMain(ctx context.Context, cfg *pipeline.Config) (modelSetting, error) {
	m := modelSetting{
		cfg: cfg, name: "model",
		settings: modelfile.Settings{Rounds: cfg.String("rounds"), Categories: cfg.String("categories"), CategoryColumns: cfg.Strings("category_columns")},
		options:  model.Options{Features: cfg.Strings("features"), Zeros: modelfile.ParseZeros(cfg.String("zeros"))},
	}
	if !cfg.IsSet(m.name) {
		m.name = "fallback"
	}
	return m.load(ctx)
}

func (m modelSetting) load(ctx context.Context) (_ modelSetting, err error) {
	if !m.cfg.IsSet(m.name) {
		return m, nil
	}
	m.settings.Path = m.cfg.String(m.name)
	m.stamp = filestamp.Of(m.settings.Path)
	m.File, err = modelfile.Load(ctx, m.settings)
	if failure, ok := errors.AsType[*modelfile.Error](err); ok {
		if failure.Setting == "model" {
			failure.Setting = m.name
			if strings.Contains(filepath.ToSlash(m.settings.Path), "kafka:/") {
				failure.Err = fmt.Errorf("%s takes a file; a topic goes under store", m.name)
			}
		}
		return m, m.cfg.Errorf(failure.Setting, "%w", failure.Err)
	}
	return m, err
}

// origin prefers a bundle's own time, as copying a file changes the file's.
func (m modelSetting) origin(file *modelfile.File, stamp os.FileInfo) modelOrigin {
	bundle, _ := file.Bundle()
	origin := modelOrigin{from: m.settings.Path, created: bundle.Lineage.Created}
	if origin.created.IsZero() && stamp != nil {
		origin.created = stamp.ModTime()
	}
	return origin
}

// placed points an error of binding at its setting.
func (m modelSetting) placed(err error) error {
	if errors.Is(err, model.ErrSettled) {
		return m.cfg.Errorf("zeros", "%w", err)
	}
	return m.cfg.Errorf("features", "%w", err)
}

// followFile loads the file whenever it has changed and then stood still for one poll, until ctx ends.
func (s *scoring) followFile(ctx context.Context, m modelSetting, into *slot) {
	tick := time.NewTicker(s.store.poll)
	defer tick.Stop()
	for tried, seen := m.stamp, m.stamp; ; {
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
		}
		before := seen
		if seen = filestamp.Of(m.settings.Path); !filestamp.Same(seen, before) || filestamp.Same(seen, tried) {
			continue
		}
		if seen == nil {
			tried = nil
			into.refuse(m.settings.Path, errors.New("the file is gone"))
			continue
		}
		file, err := modelfile.Load(ctx, m.settings)
		if !filestamp.Same(filestamp.Of(m.settings.Path), seen) {
			continue
		}
		if tried = seen; err == nil && file.Version == into.version() {
			continue
		}
		var next *runningModel
		if err == nil {
			next, err = s.start(file, m.options, m.origin(file, seen))
		}
		if err != nil {
			into.refuse(m.settings.Path, err)
		} else {
			into.swap(next)
		}
	}
}
