package crossval

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/windrowml/windrow/boost/metric"
	"github.com/windrowml/windrow/model"
)

// Candidate is one way of training.
type Candidate struct {
	Name string
	// Preprocessor may be nil.
	Preprocessor *Preprocessor
	// Fit returns a model of raw rows, so it puts Parts.Transform in front of what it trains. It
	// must keep nothing from one fold to the next.
	Fit func(ctx context.Context, parts Parts) (*model.Model, error)
}

// Runner runs candidates on the folds of a table.
type Runner struct {
	Table Table
	Folds []Fold
	// Metrics are computed for each fold. The first gives the score.
	Metrics []metric.Metric
	// Dir, if set, gets each fold's model as Model<candidate>_<fold>.windrow, both counted from 1.
	// Otherwise the models stay in memory.
	Dir string
	// Budget, unless it is 0, is the time for all candidates. When it runs out, the candidate under way
	// and those after it are left out, but never before one has qualified; see [Result.Qualifies].
	Budget time.Duration
	// OnFold, if set, is called as each fold ends. The candidate is an index, from 0.
	OnFold func(candidate int, fold FoldResult)
}

var errOutOfTime = errors.New("the time budget has run out")

// Compare returns the results of the candidates that the budget allowed, in order. Its error is for
// a bad Runner or a cancelled context, never for a fold.
func (r *Runner) Compare(ctx context.Context, candidates []Candidate) ([]Result, error) {
	if err := r.check(); err != nil {
		return nil, err
	}
	limited := ctx
	if r.Budget > 0 {
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeoutCause(ctx, r.Budget, errOutOfTime)
		defer cancel()
	}
	var results []Result
	run := comparison{Runner: r, candidates: candidates, kept: map[fitKey]prepared{}}
	for i := range candidates {
		within := ctx
		if slices.ContainsFunc(results, Result.Qualifies) {
			within = limited
		}
		result, err := run.candidate(within, i)
		if errors.Is(err, errOutOfTime) {
			break
		}
		if err != nil {
			return nil, err
		}
		results = append(results, result)
	}
	return results, nil
}

func (r *Runner) check() error {
	if err := r.Table.Check(); err != nil {
		return err
	}
	if len(r.Folds) == 0 || len(r.Metrics) == 0 {
		return errors.New("cross-validation needs at least one fold and one metric")
	}
	for i, fold := range r.Folds {
		for _, side := range [][]int32{fold.Train, fold.Validate} {
			if !ascendsBelow(side, len(r.Table.Labels)) {
				return fmt.Errorf("fold %d: each side must list some of the table's %d rows, in order", i+1, len(r.Table.Labels))
			}
		}
	}
	if r.Dir != "" {
		return os.MkdirAll(r.Dir, 0o777)
	}
	return nil
}

func ascendsBelow(rows []int32, count int) bool {
	previous := int32(-1)
	for _, row := range rows {
		if row <= previous {
			return false
		}
		previous = row
	}
	return len(rows) > 0 && int(previous) < count
}

// comparison is the state of one call of Compare.
type comparison struct {
	*Runner
	candidates []Candidate
	kept       map[fitKey]prepared
}

type fitKey struct {
	preprocessor *Preprocessor
	fold         int
}

func (c *comparison) candidate(ctx context.Context, index int) (Result, error) {
	result := Result{Name: c.candidates[index].Name, Metrics: slices.Clone(c.Metrics)}
	for i, fold := range c.Folds {
		if ctx.Err() != nil {
			return Result{}, context.Cause(ctx)
		}
		began := time.Now()
		f := FoldResult{Fold: i + 1, TrainRows: len(fold.Train), ValidationRows: len(fold.Validate)}
		if err := guard(func() error { return c.fold(ctx, index, &f) }); err != nil {
			if ctx.Err() != nil {
				return Result{}, context.Cause(ctx)
			}
			f = FoldResult{Fold: f.Fold, TrainRows: f.TrainRows, ValidationRows: f.ValidationRows, Score: math.NaN(), Err: err}
		}
		f.Elapsed = time.Since(began)
		if result.Folds = append(result.Folds, f); c.OnFold != nil {
			c.OnFold(index, f)
		}
	}
	return result, nil
}

func (c *comparison) fold(ctx context.Context, index int, result *FoldResult) error {
	fold := c.Folds[result.Fold-1]
	parts := Parts{Fold: result.Fold, Train: Part{Table: c.Table.take(fold.Train)}, Validation: Part{Table: c.Table.take(fold.Validate)}}
	defer parts.Train.Record.Release()
	defer parts.Validation.Record.Release()
	if err := c.preprocess(ctx, index, &parts); err != nil {
		return err
	}
	m, err := c.candidates[index].Fit(ctx, parts)
	if err != nil {
		return err
	}
	if result.Measures, err = Measure(m, parts.Validation.Table, c.Metrics); err != nil {
		return err
	}
	if result.Score = result.Values[0]; c.Dir == "" {
		result.model = m
		return nil
	}
	result.Path = filepath.Join(c.Dir, fmt.Sprintf("Model%d_%d%s", index+1, result.Fold, model.Extension))
	return m.Save(result.Path)
}

func (c *comparison) preprocess(ctx context.Context, index int, parts *Parts) error {
	preprocessor := c.candidates[index].Preprocessor
	if preprocessor == nil {
		return nil
	}
	key := fitKey{preprocessor, parts.Fold}
	p, found := c.kept[key]
	if !found {
		p = preprocessor.prepareFold(ctx, parts.Train.Table, parts.Validation.Table)
	}
	delete(c.kept, key)
	if slices.ContainsFunc(c.candidates[index+1:], func(later Candidate) bool { return later.Preprocessor == preprocessor }) {
		c.kept[key] = p
	}
	parts.Transform, parts.Train.Features, parts.Validation.Features = p.transform, p.train, p.validation
	return p.err
}
