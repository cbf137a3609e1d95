package operators

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/internal/hint"
	"github.com/windrowml/windrow/internal/match"
	"github.com/windrowml/windrow/internal/modelfile"
	"github.com/windrowml/windrow/internal/phrase"
	"github.com/windrowml/windrow/model"
	"github.com/windrowml/windrow/model/learn"
	"github.com/windrowml/windrow/model/online"
	"github.com/windrowml/windrow/pipeline"
)

// preparedTrain is the learner's configuration. Its Ignore needs the schema, and is left to settle.
type preparedTrain struct {
	online.Config
	imported *modelfile.File // or nil
	device   string
}

func prepareTrain(ctx context.Context, cfg *pipeline.Config) (pipeline.Preparation, error) {
	p := preparedTrain{Config: online.Config{
		Label: cfg.String("label"), Task: online.Task(cfg.String("task")), Classes: cfg.Strings("classes"),
		DateOrder: cfg.String("date_order"), TimeZone: cfg.String("time_zone"),
	}}
	_, err := readDates(cfg)
	err = errors.Join(err, p.readSettings(cfg), p.loadFiles(ctx, cfg))
	return pipeline.Preparation{Value: p, Wants: func(later []arrow.Field) []arrow.Field {
		if p.imported != nil {
			later = append(later, modelWants(cfg, p.imported, nil)...)
		}
		for _, name := range append(p.askedFor(cfg), p.Label) {
			later = append(later, hint.Open(name))
		}
		return append(later, wantAnyType(cfg.Strings("ignore"))...)
	}}, err
}

func (p *preparedTrain) loadFiles(ctx context.Context, cfg *pipeline.Config) (err error) {
	if cfg.IsSet("model") {
		if p.imported, err = modelfile.Load(ctx, modelfile.Settings{Path: cfg.String("model")}); err != nil {
			return cfg.Errorf("model", "%w", err)
		}
		if p.imported, err = withFeatureNames(p.imported, cfg.Strings("features")); err != nil {
			return cfg.Errorf("features", "features: %w", err)
		}
	}
	if cfg.IsSet("recipe") {
		if p.Recipe, err = modelfile.LoadRecipe(cfg.String("recipe"), p.Label); err == nil {
			p.Recipe, err = p.Recipe.WithDates(p.DateOrder, p.TimeZone)
		}
		if err != nil {
			return cfg.Errorf("recipe", "%w", err)
		}
	}
	return nil
}

// withFeatureNames names the features of a model that knows them only by their order, so that whoever loads it from
// the store reads the same columns.
func withFeatureNames(file *modelfile.File, names []string) (*modelfile.File, error) {
	bundle, _ := file.Bundle()
	e := bundle.Ensemble
	var own []string
	for _, input := range file.Inputs() {
		own = append(own, input.Name)
	}
	if len(names) == 0 || bundle.Transform != nil || !match.Unnamed(own) {
		return file, nil
	}
	if len(names) != e.NumFeatures() {
		return file, fmt.Errorf("the model has %s and no names for them, so list one column for each", phrase.Counted(int64(e.NumFeatures()), "feature"))
	}
	spec, named := e.Spec(), *file
	for i, name := range names {
		spec.Features[i].Name = name
	}
	var err error
	if bundle.Ensemble, err = boost.New(spec); err == nil {
		named.Model, err = model.NewBundle(bundle)
	}
	if err != nil {
		return file, err
	}
	return &named, nil
}

func (p *preparedTrain) readSettings(cfg *pipeline.Config) error {
	values := map[string]string{"device": cfg.String("device"), "gpu": strconv.Itoa(cfg.Int("gpu"))}
	onDevice, err := learn.ParseSettings(values)
	if err != nil {
		return cfg.Errorf("device", "%w", err)
	}
	p.device = onDevice.DescribeDevice()
	keys, texts := cfg.StringMap("settings")
	values["nthread"] = "1" // the other cores are for scoring
	for i, key := range keys {
		switch name := strings.ToLower(key); name {
		case "device", "gpu":
			return cfg.ErrorfAt("settings", key, "%s belongs beside settings, one level up", name)
		case "nthread", "n_jobs", "n-jobs":
			delete(values, "nthread")
		}
		values[key] = texts[i]
	}
	if p.Settings, err = online.ParseSettings(values); err == nil {
		return nil
	}
	// The key at fault is one without which the error is another, or none. The error names it, where it can.
	slices.SortStableFunc(keys, func(a, b string) int { return strings.Count(err.Error(), b) - strings.Count(err.Error(), a) })
	for _, key := range keys {
		others := maps.Clone(values)
		delete(others, key)
		if _, without := online.ParseSettings(others); without == nil || without.Error() != err.Error() {
			return cfg.ErrorfAt("settings", key, "settings: %w", err)
		}
	}
	return cfg.Errorf("settings", "settings: %w", err)
}

// askedFor lists the columns that the job names as features, itself or through its files.
func (p *preparedTrain) askedFor(cfg *pipeline.Config) []string {
	names := cfg.Strings("features")
	if p.Recipe != nil {
		names = append(names, p.Recipe.Columns()...)
	}
	if p.imported != nil {
		for _, input := range p.imported.Inputs() {
			names = append(names, input.Name)
		}
	}
	return names
}

// settle chooses the columns, and checks all that needs them.
func (p *preparedTrain) settle(cfg *pipeline.Config, in pipeline.Input) error {
	features, ignore := cfg.Strings("features"), cfg.Strings("ignore")
	_, labelErr := cfg.Column("label", in.Schema, p.Label)
	_, featuresErr := findColumns(cfg, "features", in.Schema, features)
	_, ignoreErr := findColumns(cfg, "ignore", in.Schema, ignore)
	err := errors.Join(labelErr, featuresErr, ignoreErr)
	if p.Recipe != nil {
		_, recipeErr := findColumns(cfg, "recipe", in.Schema, p.Recipe.Columns())
		err = errors.Join(err, recipeErr)
	}
	for _, name := range features {
		if name == p.Label || slices.Contains(ignore, name) {
			err = errors.Join(err, cfg.ErrorfAt("features", name, "features: %q is the label, or is to be ignored", name))
		}
	}
	if err != nil {
		return err
	}
	asked, unfit := p.askedFor(cfg), idsAndResults(in)
	for _, field := range in.Schema.Fields() {
		isLeftOut := cfg.IsSet("features") || p.Recipe != nil || slices.Contains(unfit, field.Name)
		if field.Name != p.Label && (slices.Contains(ignore, field.Name) || isLeftOut && !slices.Contains(asked, field.Name)) {
			p.Ignore = append(p.Ignore, field.Name)
		}
	}
	return p.check(cfg, in.Schema)
}

// idsAndResults names the columns that are no features unless they are asked for. A model that read a score would
// need itself in order to run.
func idsAndResults(in pipeline.Input) []string {
	names := []string{"id"}
	for _, join := range in.Upstream("join_labels") {
		names = append(names, join.Strings("id")...)
	}
	addResults := func(prefix string, results []string) {
		for _, result := range results {
			result = strings.ToLower(strings.TrimSpace(result))
			names = append(names, prefix+result, prefix+shadowPrefix+result)
		}
	}
	scorers := in.Upstream("score")
	for _, score := range scorers {
		addResults(score.String("prefix"), append(score.Strings("emit"), modelVersion))
	}
	// Of rows that another job has scored, only the names tell.
	for _, field := range in.Schema.Fields() {
		prefix, isVersion := strings.CutSuffix(field.Name, modelVersion)
		if field.Name == string(model.Prediction) {
			prefix = ""
		} else if !isVersion {
			continue
		}
		if !slices.ContainsFunc(scorers, func(score *pipeline.Config) bool { return score.String("prefix") == prefix }) {
			addResults(prefix, emittable)
		}
	}
	return names
}

// check adds one setting at a time, so that an error points at the one that does not fit.
func (p *preparedTrain) check(cfg *pipeline.Config, schema *arrow.Schema) (err error) {
	c := online.Config{Label: p.Label, Ignore: p.Ignore}
	var learner *online.Learner
	for _, step := range []struct {
		setting string
		add     func()
	}{
		{"label", func() {}},
		{"recipe", func() { c.Recipe = p.Recipe }},
		{"classes", func() { c.Task, c.Classes = p.Task, p.Classes }},
		{"settings", func() { c = p.Config }},
	} {
		step.add()
		if learner, err = online.New(schema, c); err != nil {
			return cfg.Errorf(step.setting, "%w", err)
		}
	}
	if p.imported != nil {
		if err := learner.Serve(p.imported.Model); err != nil {
			return cfg.Errorf("model", "%w", err)
		}
	}
	return nil
}

func (p *preparedTrain) describe(schema *arrow.Schema) string {
	text := fmt.Sprintf("learns %s from %d of %d columns", p.Label, schema.NumFields()-1-len(p.Ignore), schema.NumFields()-1)
	if len(p.Ignore) > 0 {
		const mostShown = 8
		text += ", not from " + strings.Join(p.Ignore[:min(len(p.Ignore), mostShown)], ", ")
		if len(p.Ignore) > mostShown {
			text += ", ..."
		}
	}
	return text + "; " + p.device
}
