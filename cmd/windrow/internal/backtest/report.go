package backtest

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"

	"github.com/windrowml/windrow/internal/phrase"
	"github.com/windrowml/windrow/model/online"
)

// Report is the outcome of a backtest. Its JSON form is what --json prints.
type Report struct {
	Label   string            `json:"label"`
	Task    online.Task       `json:"task"`
	Classes []json.RawMessage `json:"classes,omitempty"`
	Delay   int64             `json:"delay"`
	// Of Rows, Scored had both a prediction and a usable label.
	Rows   int64 `json:"rows"`
	Scored int64 `json:"scored_rows"`
	// Metrics are over the scored rows, and Stretches has them for each part of the stream.
	Metrics     scores       `json:"metrics"`
	Stretches   []*Stretch   `json:"stretches"`
	Promotions  int          `json:"promotions"`
	Checkpoints []Checkpoint `json:"checkpoints"`
	Learner     online.Stats `json:"learner"`
	// Warnings are for the log.
	Warnings []string `json:"-"`

	stretchRows int64
	unusable    []unusable
}

// scores leaves out the metrics that are undefined.
type scores map[string]float64

func (s scores) set(name string, value float64) {
	if !math.IsNaN(value) && !math.IsInf(value, 0) {
		s[name] = value
	}
}

// Stretch is a run of rows, counted from 1.
type Stretch struct {
	First   int64  `json:"first_row"`
	Last    int64  `json:"last_row"`
	Scored  int64  `json:"scored_rows"`
	Metrics scores `json:"metrics"`

	// sums has the log loss and the hits, or the squared and the absolute errors.
	sums [2]float64
	// chances is the product of those that the log loss still lacks, as one logarithm can do for many.
	chances float64
}

func (s *Stretch) addAmount(miss float64) {
	s.Scored, s.sums[0], s.sums[1] = s.Scored+1, s.sums[0]+float64(miss*miss), s.sums[1]+math.Abs(miss)
}

func (s *Stretch) addClass(chance, hit float64) {
	const leastChance, leastProduct = 1e-15, 1e-200
	s.Scored, s.sums[1], s.chances = s.Scored+1, s.sums[1]+hit, s.chances*max(chance, leastChance)
	if s.chances < leastProduct {
		s.settle()
	}
}

func (s *Stretch) settle() { s.sums[0], s.chances = s.sums[0]-math.Log(s.chances), 1 }

func (s *Stretch) absorb(other *Stretch) {
	other.settle()
	s.Last, s.Scored, s.sums = other.Last, s.Scored+other.Scored, [2]float64{s.sums[0] + other.sums[0], s.sums[1] + other.sums[1]}
}

// Checkpoint is one decision of the learner's.
type Checkpoint struct {
	// Row is the first that a promoted model serves, and Labels counts those that were known.
	Row        int64          `json:"row"`
	Labels     int64          `json:"labels"`
	Trigger    online.Trigger `json:"trigger"`
	Promoted   bool           `json:"promoted"`
	Best       string         `json:"best,omitempty"`
	Reason     string         `json:"reason"`
	Candidates []Candidate    `json:"candidates,omitempty"`
}

// Candidate is one way of training at a checkpoint, or the serving model.
type Candidate struct {
	Name    string `json:"name"`
	Metrics scores `json:"metrics"`
	Folds   []Fold `json:"folds"`
	// Dropped says that it fell too far behind to run its later folds.
	Dropped bool `json:"dropped,omitempty"`
}

// Fold is one of a candidate's folds.
type Fold struct {
	TrainRows      int    `json:"train_rows"`
	ValidationRows int    `json:"validation_rows"`
	Metrics        scores `json:"metrics,omitempty"`
	Error          string `json:"error,omitempty"`
}

type unusable struct {
	cause        error
	first, count int64
}

// mostStretches bounds the memory and the table. Past it, neighbours are merged.
const mostStretches = 20

func newReport(label string, delay int64) *Report {
	return &Report{Label: label, Delay: delay, Checkpoints: []Checkpoint{}, stretchRows: 500}
}

func (r *Report) stretchOf(row int64) *Stretch {
	if row == mostStretches*r.stretchRows {
		for i := range mostStretches / 2 {
			r.Stretches[i] = r.Stretches[2*i]
			r.Stretches[i].absorb(r.Stretches[2*i+1])
		}
		r.Stretches, r.stretchRows = r.Stretches[:mostStretches/2], 2*r.stretchRows
	}
	if row == int64(len(r.Stretches))*r.stretchRows {
		r.Stretches = append(r.Stretches, &Stretch{First: row + 1, chances: 1})
	}
	return r.Stretches[len(r.Stretches)-1]
}

func (r *Report) addRows(first int64, truth, predictions []float64, bad []online.Unusable, regression bool) {
	for _, row := range bad {
		at := slices.IndexFunc(r.unusable, func(u unusable) bool { return u.cause.Error() == row.Cause.Error() })
		if at < 0 {
			at, r.unusable = len(r.unusable), append(r.unusable, unusable{cause: row.Cause, first: first + int64(row.Row) + 1})
		}
		r.unusable[at].count, truth[row.Row] = r.unusable[at].count+1, math.NaN()
	}
	width := len(predictions) / len(truth)
	for row, y := range truth {
		s := r.stretchOf(first + int64(row))
		switch s.Last = first + int64(row) + 1; {
		case width == 0 || math.IsNaN(y):
		case regression:
			s.addAmount(predictions[row*width] - y)
		default:
			s.addClass(judge(predictions[row*width:][:width], int(y)))
		}
	}
}

// judge returns the chance that a class was given, and 1 if it was the likeliest.
func judge(prediction []float64, class int) (chance, hit float64) {
	switch p := prediction[0]; {
	case len(prediction) == 1: // with no branch on the class, which is hard to foresee
		likeliest := 0
		if p > 1-p {
			likeliest = 1
		}
		return [2]float64{1 - p, p}[class], float64(1 ^ likeliest ^ class)
	case class >= len(prediction): // the model does not know it yet
		return 0, 0
	case slices.Index(prediction, slices.Max(prediction)) == class:
		hit = 1
	}
	return prediction[class], hit
}

func (r *Report) addCheckpoint(d *online.Decision, predicted int64) {
	named := func(values []float64) scores {
		s := scores{}
		for i, value := range values {
			s.set(d.Metrics[i].String(), value)
		}
		return s
	}
	c := Checkpoint{Row: predicted + 1, Labels: d.Rows, Trigger: d.Trigger, Promoted: d.Model != nil, Reason: d.Reason}
	for _, warning := range d.Warnings {
		if !slices.Contains(r.Warnings, warning) {
			r.Warnings = append(r.Warnings, warning)
		}
	}
	if d.Best != nil {
		c.Best = d.Best.Name
	}
	for _, result := range d.Results {
		candidate := Candidate{Name: result.Name, Metrics: named(result.Means), Dropped: result.Dropped}
		for _, f := range result.Folds {
			fold := Fold{TrainRows: f.TrainRows, ValidationRows: f.ValidationRows, Metrics: named(f.Values)}
			if f.Err != nil {
				fold.Error = f.Err.Error()
			}
			candidate.Folds = append(candidate.Folds, fold)
		}
		c.Candidates = append(c.Candidates, candidate)
	}
	if r.Checkpoints = append(r.Checkpoints, c); c.Promoted {
		r.Promotions++
	}
}

func (r *Report) metricNames() []string {
	if r.Task == online.Regression {
		return []string{"rmse", "mae"}
	}
	return []string{"logloss", "accuracy"}
}

func (r *Report) finish(rows int64, stats online.Stats) {
	r.Rows, r.Task, r.Learner = rows, stats.Task, stats
	var whole Stretch
	for _, s := range r.Stretches {
		whole.absorb(s)
		s.Metrics = r.means(s)
	}
	r.Scored, r.Metrics = whole.Scored, r.means(&whole)
	for _, u := range r.unusable {
		r.Warnings = append(r.Warnings, fmt.Sprintf("%s not learnt from or scored, first row %d: %v", phrase.Counted(u.count, "row"), u.first, u.cause))
	}
	switch last := len(r.Checkpoints) - 1; {
	case r.Scored > 0, stats.Rows == 0:
	case last < 0:
		r.Warnings = append(r.Warnings, "no row was scored: the input ended before the first checkpoint; it needs more rows, or a shorter --delay")
	default:
		r.Warnings = append(r.Warnings, "no row was scored; at the last checkpoint, "+r.Checkpoints[last].Reason)
	}
}

func (r *Report) means(s *Stretch) scores {
	means, names, first := scores{}, r.metricNames(), s.sums[0]/float64(s.Scored)
	if r.Task == online.Regression {
		first = math.Sqrt(first)
	}
	means.set(names[0], first)
	means.set(names[1], s.sums[1]/float64(s.Scored))
	return means
}
