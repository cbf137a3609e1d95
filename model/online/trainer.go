package online

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/linear"
	"github.com/windrowml/windrow/boost/loss"
	"github.com/windrowml/windrow/boost/train"
	"github.com/windrowml/windrow/model"
	"github.com/windrowml/windrow/model/crossval"
	"github.com/windrowml/windrow/model/learn"
	"github.com/windrowml/windrow/transform"
)

// trainer makes models from tables, for the classes and the serving model of one [Work].
type trainer struct {
	settings *Settings
	loss     loss.Loss
	trees    train.Config
	// names is empty for regression.
	names    []json.RawMessage
	recorded map[string]string
	isLinear bool
	// keepsLabels says that an imported model has every class, so its label output need not change its type.
	keepsLabels bool
	// columns are the window's.
	columns  []string
	warnings []string

	// A retraining has the features of recipe, or else those of fixed, or else automatic ones.
	recipe  *transform.Recipe
	fixed   *model.Model
	suggest transform.SuggestOptions
}

func (w *Work) newTrainer() (t *trainer, err error) {
	c := w.config
	t = &trainer{
		settings: &c.Settings, trees: c.Settings.trees, names: w.classes.names(), recorded: maps.Clone(c.Settings.given),
		isLinear: c.Settings.trainer.Linear(), recipe: c.Recipe,
		suggest: transform.SuggestOptions{Classes: len(w.classes.List), DateOrder: c.DateOrder, TimeZone: c.TimeZone},
	}
	if t.loss, err = c.Settings.objective(w.serving); err != nil {
		return nil, err
	}
	// In a time series any slow feature can stand in for the date, so no tree may count on all of them.
	if w.independence < 0.25 && !c.Settings.has("colsample_bytree") {
		t.trees.ColSampleByTree = 0.7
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

// features returns some rows as a model's ensemble reads them.
func features(m *model.Model, rows crossval.Table) (boost.Dataset, error) {
	binding, err := m.Bind(rows.Record.Schema(), model.Options{})
	if err != nil {
		return boost.Dataset{}, err
	}
	data, err := binding.Dataset(rows.Record)
	data.Labels, data.Weights = rows.Labels, rows.Weights
	return data, err
}

// retrain trains a new model, in which newer rows weigh more.
func (t *trainer) retrain(ctx context.Context, rows crossval.Table) (*model.Model, error) {
	rows.Weights = byRecency(rows.Weights, t.settings.oldestWeight)
	var parts model.Bundle
	var data boost.Dataset
	var err error
	if t.fixed != nil {
		parts, _ = t.fixed.Bundle()
		data, err = features(t.fixed, rows)
	} else {
		parts, data, err = t.featurize(ctx, rows)
	}
	if err != nil {
		return nil, err
	}
	if parts.Ensemble, err = t.fit(ctx, t.treesFor(parts.Transform), data); err != nil {
		return nil, err
	}
	return t.bundle(parts, origin{Automatic: t.fixed == nil && t.recipe == nil})
}

// byRecency multiplies weights by factors that grow evenly on a log scale from the oldest row, and average 1.
func byRecency(weights []float64, oldest float64) []float64 {
	out, step, factor := make([]float64, len(weights)), math.Pow(oldest, -1/float64(len(weights))), 1.0
	if oldest < 1 {
		factor = oldest * -math.Log(oldest) / (1 - oldest)
	}
	for row, weight := range weights {
		out[row], factor = weight*factor, factor*step
	}
	return out
}

func (t *trainer) featurize(ctx context.Context, rows crossval.Table) (parts model.Bundle, data boost.Dataset, err error) {
	recipe := t.recipe
	if recipe == nil {
		options := t.suggest
		options.Linear, options.Labels = t.isLinear, rows.Labels
		if recipe, err = transform.Suggest(rows.Record, options); err != nil {
			return parts, data, err
		}
	}
	fitted, part, err := learn.Featurize(recipe, len(t.names), t.settings.trainer.Seed()).Prepare(ctx, rows)
	return model.Bundle{Transform: fitted, Lineage: model.Lineage{Recipe: recipe.String()}}, part.Features, err
}

func (t *trainer) fit(ctx context.Context, config train.Config, data boost.Dataset) (*boost.Ensemble, error) {
	var validation *boost.Dataset
	if t.isLinear && t.settings.linear.EarlyStopping > 0 || !t.isLinear && t.trees.NeedsValidation() {
		data, validation = t.holdOut(data)
	}
	if t.isLinear {
		return ensembleOfLinear(linear.Fit(ctx, t.settings.linear, data, linear.Options{Loss: t.loss, Validation: validation}))
	}
	config = t.sized(config, data.Labels)
	result, err := train.Fit(ctx, config, data, train.Options{Loss: t.loss, Validation: validation, Device: t.settings.trainer.Device()})
	if err == nil {
		t.warnings = append(t.warnings, result.Warnings...)
	}
	return ensembleOfTrees(result, err)
}

// sized grows the trees' number, depth and bins with the rows, up to XGBoost's defaults. Given settings stand.
func (t *trainer) sized(config train.Config, labels []float64) train.Config {
	rows := float64(len(labels))
	if len(t.names) > 0 { // where one class has nearly all the rows, the others set the limit
		counts := make([]int, len(t.names))
		for _, class := range labels {
			counts[int(class)]++
		}
		rows = min(rows, float64(1+5*(len(labels)-slices.Max(counts))))
	}
	if !t.settings.has("n_estimators") {
		config.Rounds = min(8+int(0.7*math.Sqrt(rows)), config.Rounds, int(t.settings.maxRounds))
	}
	if !t.settings.has("max_depth") { // a level for each tripling
		config.MaxDepth = min(max(int(math.Log(rows/10)/math.Log(3)), 4), config.MaxDepth)
	}
	if !t.settings.has("max_bin") {
		config.MaxBins = min(max(len(labels)/16, 32), config.MaxBins)
	}
	return config
}

// holdOut parts the newest rows from the rest, for early stopping.
func (t *trainer) holdOut(data boost.Dataset) (boost.Dataset, *boost.Dataset) {
	share, _ := strconv.ParseFloat(cmp.Or(t.settings.given["validation_fraction"], "0.1"), 64) // it has been checked
	rows := make([]int32, data.Rows)
	for i := range rows {
		rows[i] = int32(i)
	}
	cut := data.Rows - int(math.Ceil(share*float64(data.Rows)))
	validation := data.Subset(rows[cut:])
	return data.Subset(rows[:cut]), &validation
}

func ensembleOfTrees(r *train.Result, err error) (*boost.Ensemble, error) {
	if err != nil {
		return nil, err
	}
	return r.Ensemble, nil
}

func ensembleOfLinear(r *linear.Result, err error) (*boost.Ensemble, error) {
	if err != nil {
		return nil, err
	}
	return r.Ensemble, nil
}
