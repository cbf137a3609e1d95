package online

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"math"
	"strconv"

	"github.com/windrowml/windrow/boost/loss"
	"github.com/windrowml/windrow/boost/train"
	"github.com/windrowml/windrow/model"
	"github.com/windrowml/windrow/model/crossval"
	"github.com/windrowml/windrow/model/internal/fitting"
	"github.com/windrowml/windrow/model/learn"
	"github.com/windrowml/windrow/transform"
)

// trainer makes models from tables, for the classes and the serving model of one [Work].
type trainer struct {
	settings     *Settings
	loss         loss.Loss
	trees        train.Config
	oldestWeight float64
	// names is empty for regression.
	names    []json.RawMessage
	recorded map[string]string
	isLinear bool
	// keepsLabels says that an imported model has every class, so its label output need not change its type.
	keepsLabels bool
	// columns are the window's.
	columns  []string
	warnings []string
	// compiled is a model whose scorer is at hand: the serving one, and in the last fold the one that may replace it.
	compiled *held

	// A retraining has the features of recipe, or else those of fixed, or else automatic ones.
	recipe  *transform.Recipe
	fixed   *model.Model
	suggest transform.SuggestOptions
}

func (w *work) newTrainer() (t *trainer, err error) {
	c := w.config
	t = &trainer{
		settings: &c.Settings, trees: c.Settings.trees, names: w.classes.names(), recorded: maps.Clone(c.Settings.given),
		isLinear: c.Settings.trainer.Linear(), recipe: c.Recipe, compiled: w.serving,
		suggest: transform.SuggestOptions{Classes: len(w.classes.List), DateOrder: c.DateOrder, TimeZone: c.TimeZone},
	}
	if t.loss, err = c.Settings.objective(w.serving); err != nil {
		return nil, err
	}
	if t.oldestWeight = c.Settings.oldestWeight; w.independence < 0.25 {
		t.suitSeries()
	}
	if w.classes.Task == Multiclass {
		t.loss = loss.Loss{Kind: loss.Softmax, Classes: len(t.names)}
		if !c.Settings.has("reg_lambda") { // the classes share the rows' hessians between them
			t.trees.Lambda = max(2*t.trees.Lambda/float64(len(t.names)), 1)
		}
	} else if w.classes.Task == Binary && !t.loss.Classifier() {
		t.loss.Kind = loss.Logistic
	}
	for _, key := range []string{"device", "gpu", "nthread"} { // none changes the model
		delete(t.recorded, key)
	}
	for _, field := range w.schema.Fields() {
		t.columns = append(t.columns, field.Name)
	}
	if w.serving != nil {
		if err := t.inherit(w.serving.Model); err != nil {
			return nil, err
		}
	}
	t.nameConstraints()
	return t, nil
}

// suitSeries changes the defaults for a time series. There any slow feature can stand in for the date, so no tree may
// count on all of them; many rows say the same, so steps are smaller; and nothing holds still, so old rows count less.
func (t *trainer) suitSeries() {
	for name, change := range map[string]struct {
		setting *float64
		to      float64
	}{
		"colsample_bytree": {&t.trees.ColSampleByTree, 0.7}, "learning_rate": {&t.trees.LearningRate, 0.2},
		"reg_lambda": {&t.trees.Lambda, 5}, "oldest_weight": {&t.oldestWeight, 0.25},
	} {
		if !t.settings.has(name) {
			*change.setting = change.to
		}
	}
}

// inherit takes from the serving model what the settings leave open: its kind, its constraints and its features.
func (t *trainer) inherit(m *model.Model) (err error) {
	bundle, _ := m.Bundle()
	if !t.settings.has("booster") {
		t.isLinear = m.Ensemble().IsLinear()
	}
	if text, found := bundle.Lineage.Settings[monotoneKey]; found && !t.settings.has(monotoneKey) {
		if t.recorded[monotoneKey], err = text, t.trees.Set(monotoneKey, text); err != nil {
			return err
		}
	}
	switch o, _ := originOf(m); {
	case t.recipe != nil, o.Automatic:
	case bundle.Lineage.Recipe != "":
		t.recipe, err = transform.ParseRecipe([]byte(bundle.Lineage.Recipe))
	default:
		t.fixed, t.keepsLabels = m, len(t.names) <= max(m.Ensemble().NumOutputs(), 2)
	}
	return err
}

// bundle makes a model of some parts, with a lineage of the learner's.
func (t *trainer) bundle(b model.Bundle, o origin) (*model.Model, error) {
	note, err := json.Marshal(o)
	if err != nil {
		return nil, err
	}
	if !t.keepsLabels {
		b.Labels.Classes = t.names
	}
	b.Lineage = model.Lineage{
		Recipe: b.Lineage.Recipe, Warnings: b.Lineage.Warnings, Metrics: b.Lineage.Metrics, Settings: t.recorded,
		Notes: map[string]json.RawMessage{originKey: note},
	}
	return model.NewBundle(b)
}

// retrain trains a new model.
func (t *trainer) retrain(ctx context.Context, l lesson) (*model.Model, error) {
	var parts model.Bundle
	var part crossval.Part
	var err error
	if t.fixed != nil {
		parts, _ = t.fixed.Bundle()
		part, err = fitting.Read(t.fixed, l.Table)
	} else {
		parts, part, err = t.featurize(ctx, l.Table)
	}
	if err != nil {
		return nil, err
	}
	job := t.sized(t.job(parts.Transform), l.evidence)
	out, err := job.Run(ctx, part)
	if err != nil {
		return nil, err
	}
	parts.Ensemble, t.warnings = out.Ensemble, append(t.warnings, out.Warnings...)
	return t.bundle(parts, origin{Automatic: t.fixed == nil && t.recipe == nil, Grown: !t.isLinear})
}

// job returns the settings for a model with some featurizers, which may be nil. Early stopping goes by the newest rows.
func (t *trainer) job(featurizers *transform.Transform) fitting.Job {
	job := fitting.Job{Linear: t.settings.linear, Trees: t.trees, Loss: t.loss, Holdout: crossval.Splitter{Scheme: crossval.Forward}}
	job.Fraction, _ = strconv.ParseFloat(cmp.Or(t.settings.given["validation_fraction"], "0.1"), 64) // it has been checked
	job.Trees.Monotone = fitting.ReadBy(t.trees.Monotone, t.columns, featurizers)
	return job
}

func (t *trainer) featurize(ctx context.Context, rows crossval.Table) (parts model.Bundle, part crossval.Part, err error) {
	recipe := t.recipe
	if recipe == nil {
		options := t.suggest
		options.Linear, options.Labelled = t.isLinear, true
		if recipe, err = transform.Suggest(rows.Record, options); err != nil {
			return parts, part, err
		}
	}
	fitted, part, err := learn.Featurize(recipe, len(t.names), t.settings.trainer.Seed()).Prepare(ctx, rows)
	return model.Bundle{Transform: fitted, Lineage: model.Lineage{Recipe: recipe.String()}}, part, err
}

// sized grows the trees' number, depth and bins with the rows. Given settings stand.
func (t *trainer) sized(job fitting.Job, evidence int) fitting.Job {
	job.IsLinear, job.Device, job.Trees.Rounds = t.isLinear, t.settings.trainer.Device(), t.rounds(evidence)
	if !t.settings.has("max_depth") { // a level for each tripling
		job.Trees.MaxDepth = min(max(int(math.Log(float64(evidence)/5)/math.Log(3)), 4), job.Trees.MaxDepth)
	}
	if !t.settings.has("max_bin") {
		job.Trees.MaxBins = min(max(evidence/8, 32), 128*t.richness())
	}
	return job
}

// richness is 2 where a label, being an amount or one of many classes, has more to teach than one of two.
func (t *trainer) richness() int {
	if len(t.names) == 2 {
		return 1
	}
	return 2
}

// rounds is the size of a retrained model.
func (t *trainer) rounds(evidence int) int {
	if t.settings.has("n_estimators") {
		return t.trees.Rounds
	}
	return min(t.richness()*min(12+int(0.4*math.Sqrt(float64(evidence))), 50), int(t.settings.maxRounds))
}
