package operators

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/internal/column"
	"github.com/windrowml/windrow/internal/hint"
	"github.com/windrowml/windrow/internal/modelfile"
	"github.com/windrowml/windrow/internal/suggest"
	"github.com/windrowml/windrow/model/store"
	"github.com/windrowml/windrow/operators/internal/expression"
	"github.com/windrowml/windrow/pipeline"
)

// preparedScore is what needs no schema.
type preparedScore struct {
	emit  []string
	store storePlan
	// main is from model or fallback. Like a trial's model, it has no File if that setting is not given.
	main   modelSetting
	trials map[string]modelSetting
	// known tells what the node's models read and give: it is the main one, or else that of a directory store, or nil.
	known *modelfile.File
}

func prepareScore(ctx context.Context, cfg *pipeline.Config, schemes []store.Scheme) (pipeline.Preparation, error) {
	p := preparedScore{trials: map[string]modelSetting{}}
	var emitErr, storeErr, loadErr error
	p.emit, emitErr = readEmit(cfg)
	p.store, storeErr = planStore(cfg, schemes)
	if storeErr == nil {
		storeErr = checkOrigin(cfg, p.store)
	}
	p.main, loadErr = loadMain(ctx, cfg)
	for _, name := range []string{canarySetting, shadowSetting} {
		var err error
		p.trials[name], err = loadTrial(ctx, cfg, name)
		loadErr = errors.Join(loadErr, err)
	}
	if p.known = p.main.File; p.known == nil && storeErr == nil {
		// Whatever is wrong with the store is found when the node is planned.
		_ = p.store.peek(ctx, func(file *modelfile.File) error {
			p.known = file
			return nil
		})
	}
	wants := func(later []arrow.Field) []arrow.Field { return p.wants(cfg, later) }
	return pipeline.Preparation{Value: p, Wants: wants}, errors.Join(emitErr, storeErr, loadErr, checkDevice(cfg))
}

func checkOrigin(cfg *pipeline.Config, plan storePlan) error {
	switch hasStore := plan.location != ""; {
	case !hasStore && !cfg.IsSet("model"):
		return cfg.Errorf("model", "model is required, or else store")
	case hasStore && cfg.IsSet("model"):
		return cfg.Errorf("model", "set model or store, not both; a model for the time before the store has one goes under fallback")
	case !hasStore && cfg.IsSet("fallback"):
		return cfg.Errorf("fallback", "fallback has no effect without store")
	case !hasStore || cfg.IsSet("fallback"):
		return nil
	}
	for _, name := range []string{"rounds", "categories", "category_columns", "zeros"} {
		if cfg.IsSet(name) {
			return cfg.Errorf(name, "%s is for a model file, and has no effect on a store's bundles", name)
		}
	}
	return nil
}

// wants lists the models' inputs, the keys of trials, the kept columns, and what later nodes want other than the results.
func (p preparedScore) wants(cfg *pipeline.Config, later []arrow.Field) []arrow.Field {
	wants := modelWants(cfg, p.known, cfg.Strings("features"))
	for _, name := range []string{canarySetting, shadowSetting} {
		trial := p.trials[name]
		wants = slices.Concat(wants, modelWants(cfg, trial.File, trial.options.Features), wantAnyType(cfg.Object(name).Strings("key")))
	}
	later = slices.Concat(expression.Wants(cfg.String(whereSetting)), later)
	return append(wants, passedWants(cfg, later, func(name string) bool {
		result, ok := strings.CutPrefix(name, cfg.String("prefix"))
		if cfg.IsSet(shadowSetting) {
			result = strings.TrimPrefix(result, shadowPrefix)
		}
		return ok && slices.Contains(p.emit, result)
	})...)
}

func modelWants(cfg *pipeline.Config, file *modelfile.File, features []string) []arrow.Field {
	if file == nil {
		return nil
	}
	bundle, _ := file.Bundle()
	if e := file.Ensemble(); bundle.Transform == nil && len(features) == 0 && e.NumFeatures() > column.MaxColumns && e.Feature(0).Name == "" {
		return nil // no source has so many columns, so they come from a transform
	}
	inputs := file.Inputs()
	wants := renamed(inputs, features)
	if bundle.Transform != nil {
		wants = rawWants(cfg, wants)
	} else if len(wants) == len(inputs) {
		for i := range wants {
			// Such names match by value in a column of any type, so the column need not turn 42 into "42".
			if names := file.Ensemble().Feature(i).Categories; len(names) > 0 && !slices.ContainsFunc(names, isText) {
				wants[i] = hint.Open(wants[i].Name)
			}
		}
	}
	return wants
}

// isText reports whether a category's name is neither a decimal number nor a boolean.
func isText(name string) bool {
	if _, err := strconv.ParseFloat(name, 64); err == nil {
		return strings.Trim(name, "0123456789+-.eE") != ""
	}
	return !strings.EqualFold(name, "true") && !strings.EqualFold(name, "false")
}

func readEmit(cfg *pipeline.Config) ([]string, error) {
	emit := cfg.Strings("emit")
	for i := range emit {
		name := strings.ToLower(strings.TrimSpace(emit[i]))
		switch emit[i] = name; {
		case !slices.Contains(emittable, name):
			return nil, cfg.Errorf("emit", "emit: %q is not one of %s%s", name, strings.Join(emittable, ", "), suggest.Hint(name, emittable))
		case slices.Contains(emit[:i], name):
			return nil, cfg.Errorf("emit", "emit: %s is listed twice", name)
		}
	}
	emit, err := withReasons(cfg, emit)
	if err != nil {
		return nil, err
	}
	if len(emit) == 0 || slices.Equal(emit, []string{modelVersion}) {
		return nil, cfg.Errorf("emit", "emit: list at least one of the model's results, such as prediction")
	}
	if (cfg.IsSet(canarySetting) || cfg.IsSet(shadowSetting)) && !slices.Contains(emit, modelVersion) {
		emit = append(emit, modelVersion)
	}
	return emit, nil
}
