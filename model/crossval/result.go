package crossval

import (
	"fmt"
	"math"
	"time"

	"github.com/windrowml/windrow/boost/format"
	"github.com/windrowml/windrow/boost/metric"
	"github.com/windrowml/windrow/model"
)

// FoldResult is the outcome of one candidate on one fold. With an error it has no model and no measures.
type FoldResult struct {
	// Fold counts from 1.
	Fold                      int
	TrainRows, ValidationRows int
	Measures
	// Score is the first metric's value. It is NaN after an error, and where the metric is undefined.
	Score   float64
	Err     error
	Elapsed time.Duration
	// Path is the model's file, if the runner has a directory.
	Path  string
	model *model.Model
}

// Model returns the fold's model, from its file if it has one.
func (f FoldResult) Model() (*model.Model, error) {
	if f.Path != "" {
		return model.Load(f.Path, format.Options{})
	}
	return f.model, f.Err
}

// Result is the outcome of one candidate on every fold.
type Result struct {
	Name    string
	Metrics []metric.Metric
	Folds   []FoldResult
}

// Mean is the unweighted mean of metric i over the folds in which it is not NaN. It is NaN only if there are none.
func (r Result) Mean(i int) float64 {
	sum, count := 0.0, 0.0
	for _, f := range r.Folds {
		if f.Err == nil && !math.IsNaN(f.Values[i]) {
			sum, count = sum+f.Values[i], count+1
		}
	}
	return sum / count
}

// Score is the mean of the first metric. A run in which a fold failed can still have one.
func (r Result) Score() float64 { return r.Mean(0) }

// Err is the error of the first fold that failed, and nil if every fold ran.
func (r Result) Err() error {
	for _, f := range r.Folds {
		if f.Err != nil {
			return fmt.Errorf("fold %d: %w", f.Fold, f.Err)
		}
	}
	return nil
}

// Qualifies reports whether the candidate may be chosen: every fold ran, and the score is finite.
func (r Result) Qualifies() bool {
	return r.Err() == nil && !math.IsNaN(r.Score()) && !math.IsInf(r.Score(), 0)
}

// Best returns the index of the qualifying result with the best score, the earliest on a tie, or -1.
func Best(results []Result) int {
	best := -1
	for i, r := range results {
		if r.Qualifies() && (best < 0 || r.Metrics[0].Better(r.Score(), results[best].Score())) {
			best = i
		}
	}
	return best
}

// Summary stands for a run in which every fold ran.
type Summary struct {
	// Score is the mean, which is the run's quality. The best fold's own score is partly luck.
	Score float64
	// Measures has each metric's mean, and the confusion matrix and class losses of the fold whose
	// score is nearest the mean.
	Measures
	// Best is the fold with the best score, whose model can be used without training again.
	Best FoldResult
}

// Summary sums the folds up. If one failed, it returns a NaN score and [Result.Err].
func (r Result) Summary() (Summary, error) {
	if err := r.Err(); err != nil {
		return Summary{Score: math.NaN()}, err
	}
	s, typical := Summary{Score: r.Score(), Best: r.Folds[0]}, r.Folds[0]
	for _, f := range r.Folds {
		if r.Metrics[0].Better(f.Score, s.Best.Score) {
			s.Best = f
		}
		distance, nearest := math.Abs(f.Score-s.Score), math.Abs(typical.Score-s.Score)
		if distance < nearest || math.IsNaN(nearest) && !math.IsNaN(distance) {
			typical = f
		}
	}
	s.Confusion, s.ClassLogLoss = typical.Confusion, typical.ClassLogLoss
	for i := range r.Metrics {
		s.Values = append(s.Values, r.Mean(i))
	}
	return s, nil
}
