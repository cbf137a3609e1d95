// Package training is the work of windrow train once the table is read: it compares the settings by
// cross-validation, trains the best on every row, and reports on both.
package training

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/boost/loss"
	"github.com/windrowml/windrow/boost/metric"
	"github.com/windrowml/windrow/cmd/windrow/internal/table"
	"github.com/windrowml/windrow/model"
	"github.com/windrowml/windrow/model/crossval"
	"github.com/windrowml/windrow/model/learn"
	"github.com/windrowml/windrow/transform"
)

// Request is what the flags ask for.
type Request struct {
	Folding
	Label, Weight, Metric string
	Ignore, ClassNames    []string
	Trials                []Trial
	// Recipe is nil for the automatic one, and From unless a model is continued.
	Recipe              *transform.Recipe
	From                *model.Model
	DateOrder, TimeZone string
	Budget              time.Duration
	FoldDir             string
}

// Columns lists those that the flags name.
func (r *Request) Columns() []string {
	names := slices.Concat([]string{r.Label, r.Weight, r.Time}, r.Group, r.Ignore)
	if r.Recipe != nil {
		names = append(names, r.Recipe.Columns()...)
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" })
}

// Wanted lists the columns that the recipe or the model to continue will read, with the types that suit it.
func (r *Request) Wanted() (inputs []arrow.Field) {
	switch {
	case r.From != nil:
		inputs = r.From.Inputs()
	case r.Recipe != nil:
		inputs = r.Recipe.Inputs()
	}
	// Dates are wanted as text, but folds need them as times.
	return slices.DeleteFunc(slices.Clone(inputs), func(input arrow.Field) bool {
		return input.Name == r.Time && input.Type.ID() == arrow.STRING
	})
}

// Plan is a request that has been checked against its table.
type Plan struct {
	Request
	table    crossval.Table
	label    *table.Label
	splitter crossval.Splitter
	folds    []crossval.Fold
	metrics  []metric.Metric
	learners []*learn.Learner    // by trial
	recipes  []*transform.Recipe // by trial
}

// NewPlan finds what would fail whatever the folds, before any training starts.
func NewPlan(r Request, rows arrow.Record, label *table.Label) (p *Plan, err error) {
	if r.From != nil && len(label.Classes) > 0 {
		if err := alignClasses(label, r.From); err != nil {
			return nil, err
		}
	}
	p = &Plan{Request: r, label: label, table: crossval.Table{Record: rows, Labels: label.Values}}
	if r.Weight != "" {
		if p.table.Weights, err = table.ReadNumbers(rows, r.Weight); err != nil {
			return nil, fmt.Errorf("--weight: %w", err)
		}
	}
	if p.splitter, err = r.splitter(&p.table, len(label.Classes), r.Trials[0].Settings.Seed()); err != nil {
		return nil, err
	}
	if err := p.makeLearners(); err != nil {
		return nil, err
	}
	if r.Folds == 0 {
		return p, nil
	}
	if p.folds, err = p.splitter.Split(p.table); err != nil {
		return nil, fmt.Errorf("%w; choose other folds, or none with --folds 0", err)
	}
	return p, p.chooseMetrics()
}

// makeLearners gives trials with the same booster one recipe, and so one fit of it in each fold.
func (p *Plan) makeLearners() error {
	labels, err := labelsOf(p.label, p.ClassNames)
	if err != nil {
		return err
	}
	for _, trial := range p.Trials {
		l := &learn.Learner{Settings: trial.Settings, Classes: len(p.label.Classes), Labels: labels, From: p.From, Holdout: p.splitter}
		recipe := p.Recipe
		twin := slices.IndexFunc(p.learners, func(other *learn.Learner) bool { return other.Settings.Linear() == trial.Settings.Linear() })
		switch {
		case p.From != nil:
			recipe = recipeOf(p.From)
		case twin >= 0:
			recipe, l.Preprocessor = p.recipes[twin], p.learners[twin].Preprocessor
		case recipe == nil:
			if recipe, err = p.suggest(trial.Settings.Linear()); err != nil {
				return err
			}
			fallthrough
		default:
			l.Preprocessor = learn.Featurize(recipe, l.Classes, p.splitter.Seed)
		}
		if recipe != nil {
			l.Columns = recipe.Listed()
		}
		if err := l.Check(p.table); err != nil {
			return err
		}
		p.learners, p.recipes = append(p.learners, l), append(p.recipes, recipe)
	}
	return nil
}

// recipeOf returns the recipe in a model's lineage, or nil if it has none that can be read.
func recipeOf(m *model.Model) *transform.Recipe {
	bundle, _ := m.Bundle()
	recipe, err := transform.ParseRecipe([]byte(bundle.Lineage.Recipe))
	if err != nil {
		return nil
	}
	return recipe
}

func (p *Plan) suggest(linear bool) (*transform.Recipe, error) {
	ignore := slices.Concat([]string{p.Label}, p.Group, p.Ignore)
	if p.Weight != "" {
		ignore = append(ignore, p.Weight)
	}
	return transform.Suggest(p.table.Record, transform.SuggestOptions{
		Ignore: ignore, Linear: linear, Labelled: true, Classes: len(p.label.Classes), DateOrder: p.DateOrder, TimeZone: p.TimeZone,
	})
}

// chooseMetrics takes those that suit the first trial's loss, and puts --metric first, or else a fitting eval_metric.
func (p *Plan) chooseMetrics() error {
	objective, err := p.learners[0].Loss()
	if err != nil {
		return err
	}
	hasClasses := len(p.label.Classes) > 0
	if objective.Classifier() && !hasClasses {
		objective = loss.Loss{}
	}
	name := cmp.Or(p.Metric, p.Trials[0].Settings.Metric())
	if p.metrics = metric.For(objective); name == "" {
		return nil
	}
	chosen, err := metric.Parse(name)
	switch {
	case err != nil:
		return fmt.Errorf("--metric: %w", err)
	case chosen.Classification() != hasClasses && p.Metric == "":
		return nil
	case chosen.Classification() != hasClasses:
		return fmt.Errorf("--metric: %v does not suit a %s task", chosen, p.label.Task)
	}
	p.metrics = chosen.Before(p.metrics)
	return nil
}

// Outcome is a trained model, with what was measured on the way.
type Outcome struct {
	*learn.Fitted
	plan    *Plan
	results []crossval.Result // of the trials that ran; none without folds
	chosen  int
}

// Run compares the trials and trains the best on all rows. Its log gets what is doubtful about the folds.
func (p *Plan) Run(ctx context.Context, meter *Meter, log *slog.Logger) (*Outcome, error) {
	o := &Outcome{plan: p}
	meter.start(len(p.Trials)*len(p.folds) + 1)
	defer meter.stop()
	for _, l := range p.learners {
		l.Progress = meter.advance
	}
	var err error
	if len(p.folds) > 0 {
		if o.results, err = p.compare(ctx, meter, log); err != nil {
			return nil, err
		}
		if o.chosen, err = choose(o.results); err != nil {
			return nil, err
		}
		if left := len(p.Trials) - len(o.results); left > 0 {
			log.Warn(fmt.Sprintf("the budget of %v ran out, so %d of the %d candidates were not measured", p.Budget, left, len(p.Trials)))
		}
	}
	meter.begin(len(p.Trials)*len(p.folds), "all rows")
	o.Fitted, err = p.learners[o.chosen].Fit(ctx, p.table)
	return o, err
}

func (p *Plan) compare(ctx context.Context, meter *Meter, log *slog.Logger) ([]crossval.Result, error) {
	if len(p.folds) < p.Folds {
		log.Warn(fmt.Sprintf("only %d of the %d folds have rows both to train on and to validate on", len(p.folds), p.Folds))
	}
	p.warnOfOneClass(log)
	place := func(trial, fold int) string {
		if len(p.Trials) == 1 {
			return fmt.Sprintf("fold %d of %d", fold, len(p.folds))
		}
		return fmt.Sprintf("candidate %d of %d, fold %d of %d", trial+1, len(p.Trials), fold, len(p.folds))
	}
	candidates := make([]crossval.Candidate, len(p.Trials))
	for i, trial := range p.Trials {
		candidates[i] = p.learners[i].Candidate(trial.Name)
		fit := candidates[i].Fit
		candidates[i].Fit = func(ctx context.Context, parts crossval.Parts) (*model.Model, error) {
			meter.begin(i*len(p.folds)+parts.Fold-1, place(i, parts.Fold))
			return fit(ctx, parts)
		}
	}
	runner := crossval.Runner{Table: p.table, Folds: p.folds, Metrics: p.metrics, Dir: p.FoldDir, Budget: p.Budget}
	runner.OnFold = func(trial int, f crossval.FoldResult) {
		if f.Err != nil {
			log.Warn(place(trial, f.Fold) + " failed: " + f.Err.Error())
		}
	}
	return runner.Compare(ctx, candidates)
}

func (p *Plan) warnOfOneClass(log *slog.Logger) {
	var found []int
	for i, fold := range p.folds {
		rows, labels := fold.Validate, p.table.Labels
		if len(p.label.Classes) > 0 && !slices.ContainsFunc(rows, func(row int32) bool { return labels[row] != labels[rows[0]] }) {
			found = append(found, i+1)
		}
	}
	if len(found) == 0 {
		return
	}
	others := ""
	if len(found) > 1 {
		others = fmt.Sprintf(", like %d more", len(found)-1)
	}
	log.Warn(fmt.Sprintf("fold %d is validated on rows of one class%s, so metrics such as auc leave it out; try fewer folds", found[0], others))
}

// choose lets a lone candidate through if any of its folds ran, as there is nothing to prefer to it.
func choose(results []crossval.Result) (int, error) {
	best := crossval.Best(results)
	switch {
	case best >= 0:
		return best, nil
	case len(results) > 1:
		return 0, errors.New("no candidate ran on every fold and got a score, so none can be chosen")
	case slices.ContainsFunc(results[0].Folds, func(f crossval.FoldResult) bool { return f.Err == nil }):
		return 0, nil
	}
	return 0, fmt.Errorf("every fold failed; %w", results[0].Err())
}

// Bundle returns the model with a lineage: the given one, and the recipe, settings and mean scores.
func (o *Outcome) Bundle(lineage model.Lineage) (*model.Model, error) {
	bundle, _ := o.Model.Bundle()
	if recipe := o.plan.recipes[o.chosen]; recipe != nil {
		lineage.Recipe = recipe.String()
	}
	lineage.Settings, lineage.Metrics = bundle.Lineage.Settings, map[string]float64{}
	delete(lineage.Settings, "nthread") // it never changes the model, so it should not change the file
	if len(o.results) > 0 && o.results[o.chosen].Err() == nil {
		for i, m := range o.plan.metrics {
			lineage.Metrics["cv_"+m.String()] = o.results[o.chosen].Mean(i)
		}
	}
	bundle.Lineage = lineage
	return model.NewBundle(bundle)
}
