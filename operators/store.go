package operators

import (
	"time"

	"github.com/windrowml/windrow/model/store"
	"github.com/windrowml/windrow/pipeline"
)

// storeFields declares the settings of a node that uses a model store. The text says what the node does with it.
func storeFields(required bool, use string) []pipeline.Field {
	return []pipeline.Field{
		{Name: "store", Type: pipeline.TypeString, Required: required,
			Doc: use + " A [store](store.md) is a directory, or a compacted topic as `kafka://HOST:PORT/TOPIC`."},
		{Name: "poll", Type: pipeline.TypeDuration, Default: "500ms", Min: "1ms",
			Doc: "How often to look for a new model."},
	}
}

// storePlan is a checked store setting. Its location is empty if the setting was not given.
type storePlan struct {
	location string
	poll     time.Duration
	schemes  []store.Scheme
}

// planStore reads the settings of [storeFields]. It dials and creates nothing.
func planStore(cfg *pipeline.Config, schemes []store.Scheme) (storePlan, error) {
	p := storePlan{location: cfg.String("store"), poll: cfg.Duration("poll"), schemes: schemes}
	if p.location == "" {
		return p, nil
	}
	if store.IsDirectory(p.location) {
		if p.location = cfg.Path(p.location); !store.IsDirectory(p.location) {
			p.location = "./" + p.location // which resolving has dropped
		}
	}
	s, err := p.open()
	if err != nil {
		return storePlan{}, cfg.Errorf("store", "store: %w", err)
	}
	return p, s.Close()
}

// open returns the store, which the caller closes.
func (p storePlan) open() (*store.Store, error) { return store.Open(p.location, p.schemes...) }
