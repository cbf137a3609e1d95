package online

import (
	"github.com/windrowml/windrow/boost/metric"
	"github.com/windrowml/windrow/model"
)

// The names in a result. Serving, or Constant while there is no model, is what the candidates must beat.
const (
	Constant      = "constant"
	Serving       = "serving"
	CarryOn       = "carry on"
	Refit         = "refit"
	Retrain       = "retrain"
	RetrainRecent = "retrain recent"
)

// Decision is the outcome of a checkpoint.
type Decision struct {
	// Model is the bundle to promote, or nil for a refusal. It is the very model that the last fold measured.
	Model *model.Model
	// Reason is one line for people, which quotes no data.
	Reason  string
	Trigger Trigger
	// Rows counts the labelled rows so far.
	Rows int64
	// Metrics are those of each result. Candidates are judged by the first.
	Metrics []metric.Metric
	// Results is empty if no fold could run. The serving model or the constant comes first.
	Results []Result
	// Best is the best candidate's result, promoted or not, and nil if none ran every fold.
	Best *Result
	// Warnings are the trainer's, for the log.
	Warnings []string
}

// Result is how one candidate did.
type Result struct {
	Name string
	// Means has the mean over the folds of each metric. Like any value of a metric, it is NaN where undefined.
	Means []float64
	Folds []Fold
	// Err is that of the fold that failed, which is then the last.
	Err error
	// Dropped says that it fell so far behind another that it did not run its later folds.
	Dropped bool
}

// Fold is one step forward: the model learns from TrainRows more rows, and is measured on the next ValidationRows.
type Fold struct {
	TrainRows, ValidationRows int
	// Values has one for each metric, unless there is an error.
	Values []float64
	Err    error
}
