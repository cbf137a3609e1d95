package training

import (
	"encoding/json"
	"io"
	"math"
	"slices"

	"github.com/windrowml/windrow/cmd/windrow/internal/table"
	"github.com/windrowml/windrow/model"
	"github.com/windrowml/windrow/model/crossval"
	"github.com/windrowml/windrow/model/learn"
)

// Report is what windrow train prints. Its JSON form is part of the command's contract.
type Report struct {
	Model     string     `json:"model"`
	Task      table.Task `json:"task"`
	Objective string     `json:"objective"`
	Label     string     `json:"label"`
	Classes   []string   `json:"classes,omitempty"`
	Rows      int        `json:"rows"`
	Features  int        `json:"features"`
	// Unused lists the columns that the model does not read.
	Unused   []string          `json:"unused_columns"`
	Settings map[string]string `json:"settings"`
	// Rounds counts a linear model's epochs.
	Rounds      int    `json:"rounds"`
	Stop        string `json:"stop"`
	HeldOutRows int    `json:"held_out_rows"`
	// Device grew the last tree. A linear model has none.
	Device string `json:"device,omitempty"`
	// Validation is the chosen candidate's, and nil without folds.
	Validation *validation        `json:"validation"`
	Candidates []validation       `json:"candidates,omitempty"`
	Importance []learn.Importance `json:"importance"`

	linear  bool
	metrics []string
}

type validation struct {
	Name         string            `json:"name,omitempty"`
	Chosen       bool              `json:"chosen"`
	Split        crossval.Scheme   `json:"split"`
	Metric       string            `json:"metric"`
	Score        number            `json:"score"`
	EveryFoldRan bool              `json:"every_fold_ran"`
	Means        map[string]number `json:"metrics"`
	Confusion    [][]float64       `json:"confusion,omitempty"`
	Folds        []fold            `json:"folds"`
}

type fold struct {
	Fold           int               `json:"fold"`
	TrainRows      int               `json:"train_rows"`
	ValidationRows int               `json:"validation_rows"`
	Score          number            `json:"score"`
	Metrics        map[string]number `json:"metrics,omitempty"`
	Model          string            `json:"model,omitempty"`
	Error          string            `json:"error,omitempty"`
}

// number is null in JSON unless it is finite.
type number float64

func (n number) MarshalJSON() ([]byte, error) {
	if math.IsNaN(float64(n)) || math.IsInf(float64(n), 0) {
		return []byte("null"), nil
	}
	return json.Marshal(float64(n))
}

// Report describes the outcome, whose model was written to path.
func (o *Outcome) Report(path string) Report {
	p, e := o.plan, o.Model.Ensemble()
	r := Report{
		Model: path, Task: p.label.Task, Objective: e.Info().Objective, Label: p.Label, Classes: p.label.Classes,
		Rows: len(p.table.Labels), Features: e.NumFeatures(), Unused: o.unusedColumns(), Settings: p.Trials[o.chosen].Settings.Given(),
		Rounds: o.Rounds, Stop: o.Stop, HeldOutRows: o.HeldOut, Device: o.Device, Importance: o.Importance, linear: e.IsLinear(),
	}
	if len(p.ClassNames) > 0 {
		r.Classes = p.ClassNames
	}
	for _, m := range p.metrics {
		r.metrics = append(r.metrics, m.String())
	}
	for i, result := range o.results {
		v := r.describe(result)
		if v.Split, v.Chosen = p.splitter.Scheme, i == o.chosen; v.Chosen {
			r.Validation = &v
		}
		if len(p.Trials) > 1 {
			r.Candidates = append(r.Candidates, v)
		}
	}
	return r
}

func (o *Outcome) unusedColumns() []string {
	rows := o.plan.table.Record
	binding, err := o.Model.Bind(rows.Schema(), model.Options{})
	unused := []string{}
	if err != nil { // the model was just trained on these columns
		return unused
	}
	used := make([]bool, rows.NumCols())
	for _, column := range binding.Columns() {
		used[column] = true
	}
	for i, isUsed := range used {
		if name := rows.ColumnName(i); !isUsed && !slices.Contains([]string{o.plan.Label, o.plan.Weight}, name) {
			unused = append(unused, name)
		}
	}
	return unused
}

func (r *Report) describe(result crossval.Result) validation {
	summary, err := result.Summary()
	v := validation{
		Name: result.Name, Metric: r.metrics[0], Score: number(result.Score()), EveryFoldRan: err == nil,
		Means: map[string]number{}, Confusion: summary.Confusion,
	}
	for i, name := range r.metrics {
		v.Means[name] = number(result.Mean(i))
	}
	for _, f := range result.Folds {
		row := fold{Fold: f.Fold, TrainRows: f.TrainRows, ValidationRows: f.ValidationRows, Score: number(f.Score), Model: f.Path, Metrics: map[string]number{}}
		for i, value := range f.Values {
			row.Metrics[r.metrics[i]] = number(value)
		}
		if f.Err != nil {
			row.Error = f.Err.Error()
		}
		v.Folds = append(v.Folds, row)
	}
	return v
}

// WriteJSON writes one object on one line.
func (r Report) WriteJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(r)
}
