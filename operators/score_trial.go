package operators

import (
	"context"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/internal/keyhash"
	"github.com/windrowml/windrow/model"
	"github.com/windrowml/windrow/pipeline"
)

const (
	canarySetting = "canary"
	shadowSetting = "shadow"
	shadowPrefix  = "shadow_"
)

var trialFields = []pipeline.Field{
	{Name: canarySetting, Type: pipeline.TypeObject, Fields: trialSettings(canarySetting, nil),
		Doc: "Give a fraction of the keys the results of a [challenger](store.md#shadow-and-canary). It adds `model_version` to `emit`."},
	{Name: shadowSetting, Type: pipeline.TypeObject, Fields: trialSettings(shadowSetting, 1.0),
		Doc: "Also append a challenger's results, as `shadow_prediction` and so on. It adds `model_version` to `emit`."},
}

func trialSettings(name string, fraction any) []pipeline.Field {
	return []pipeline.Field{
		{Name: "fraction", Type: pipeline.TypeFloat, Required: fraction == nil, Default: fraction, Min: 0, Max: 1,
			Doc: "The share of keys that the challenger scores."},
		{Name: "key", Type: pipeline.TypeStrings, Doc: "The column, or the columns, that make the key. Needed unless `fraction` is 0 or 1."},
		{Name: "salt", Type: pipeline.TypeString, Default: name, Doc: "Any text. Another salt picks other keys."},
		{Name: "model", Type: pipeline.TypeInputFile, Doc: "The challenger's file. Unset, it is the store's version that awaits approval."},
		{Name: "features", Type: pipeline.TypeStrings, Doc: "The column for each feature of that file."},
	}
}

// trial is a challenger's part in a score node.
type trial struct {
	key      []int
	fraction float64
	salt     string
	setting  modelSetting
	// first is nil if the challenger comes from the store.
	first *boundModel
}

func loadTrial(ctx context.Context, node *pipeline.Config, name string) (modelSetting, error) {
	cfg := node.Object(name)
	return modelSetting{cfg: cfg, name: "model", options: model.Options{Features: cfg.Strings("features")}}.load(ctx)
}

// planTrial returns nil if the node has no such setting.
func (s *scoring) planTrial(name string) (t *trial, err error) {
	if !s.cfg.IsSet(name) {
		return nil, nil
	}
	cfg := s.cfg.Object(name)
	t = &trial{fraction: cfg.Float("fraction"), salt: cfg.String("salt"), setting: s.trials[name]}
	if cfg.IsSet("key") {
		t.key, err = findKey(cfg, s.in.Schema)
	}
	switch {
	case err != nil:
		return nil, err
	case len(t.key) == 0 && t.fraction > 0 && t.fraction < 1:
		return nil, cfg.Errorf("fraction", "%s: a fraction needs a key, so that each customer or card stays with one model", name)
	case t.setting.File == nil && s.store.location == "":
		return nil, s.cfg.Errorf(name, "%s needs a model of its own, or a store to take one from", name)
	case t.setting.File == nil && cfg.IsSet("features"):
		return nil, cfg.Errorf("features", "%s: features has no effect without model", name)
	case t.setting.File == nil:
		return t, nil
	}
	if t.first, err = s.bind(t.setting.File, t.setting.options); err != nil {
		return nil, cfg.Errorf("model", "%s: %w", name, err)
	}
	logWarnings(cfg, t.first.binding.Warnings())
	return t, nil
}

// chooser picks a trial's rows, for one worker.
type chooser struct {
	*trial
	hasher *keyhash.Hasher
	hashes []float64
	chosen []int32
}

func (t *trial) newChooser() *chooser {
	if t == nil {
		return nil
	}
	return &chooser{trial: t, hasher: keyhash.New(t.salt)}
}

// choose returns rows in order. The next call reuses the slice.
func (c *chooser) choose(in arrow.Record) []int32 {
	if c.hashes, c.chosen = c.hashes[:0], c.chosen[:0]; c.fraction > 0 && c.fraction < 1 {
		key := make([]arrow.Array, len(c.key))
		for i, index := range c.key {
			key[i] = in.Column(index)
		}
		c.hashes = c.hasher.Append(c.hashes, key...)
	}
	for row := range int32(in.NumRows()) {
		if c.fraction == 1 || c.fraction > 0 && c.hashes[row] < c.fraction {
			c.chosen = append(c.chosen, row)
		}
	}
	return c.chosen
}
