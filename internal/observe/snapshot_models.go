package observe

import "time"

// The roles of a score node's models.
const (
	Serving = "serving"
	Canary  = "canary"
	Shadow  = "shadow"
)

// Scoring describes a score node.
type Scoring struct {
	// Models has one entry for each role that the node has, Serving first.
	Models []Model `json:"models"`
	// Swaps are the latest changes of model, oldest first. The models that the job started with are not among them.
	Swaps []Swap `json:"swaps,omitempty"`
}

// Model is one role of a score node, and the model that plays it.
type Model struct {
	Role string `json:"role"`
	// Fraction is the share of keys that a canary or a shadow scores.
	Fraction float64 `json:"fraction,omitempty"`
	// Version is empty while no model plays the role. From is its file, or STORE@NUMBER.
	Version string `json:"version"`
	From    string `json:"from,omitempty"`
	// Created is when the store took the model, or else when its bundle was made, or else when its file was written.
	Created time.Time `json:"created,omitzero"`
	// Loaded is when it took the role.
	Loaded time.Time `json:"loaded,omitzero"`
	// Swaps counts the role's changes of model, and Refusals the new models that did not fit.
	Swaps    int64 `json:"swaps"`
	Refusals int64 `json:"refusals"`
	// Scores is nil until the role has scored a row, and if the node emits neither prediction nor margin.
	Scores *Scores `json:"scores,omitempty"`
}

// Swap is one change of model. Old or New is empty for none.
type Swap struct {
	Time time.Time `json:"time"`
	Role string    `json:"role"`
	Old  string    `json:"old"`
	New  string    `json:"new"`
}

// Measure says what a score is.
type Measure string

// A classifier with one output gives a Probability, and one with several a Confidence: the probability of its likeliest
// class. Anything else is a Value, which is the first output's if there are several.
const (
	Probability Measure = "probability"
	Confidence  Measure = "confidence"
	Value       Measure = "value"
)

// Scores is the distribution of one role's scores.
type Scores struct {
	Measure Measure `json:"measure"`
	// Count and Sum are of all scores so far.
	Count int64   `json:"count"`
	Sum   float64 `json:"sum"`
	// Bins counts the last 10,000 scores in equal steps from Low to High, which are 0 and 1 unless the measure is Value.
	// A Value's range leaves out its wildest 0.5% at each end, which count in the outer bins.
	Low  float64 `json:"low"`
	High float64 `json:"high"`
	Bins []int64 `json:"bins"`
	// Quantiles are of the same scores, rounded to float32.
	Quantiles []Quantile `json:"quantiles"`
	// Classes counts all rows so far by their likeliest class, under Confidence. After 50 classes, the rest are one.
	Classes []Class `json:"classes,omitempty"`
}

// Quantile is the score that a share of the scores do not exceed.
type Quantile struct {
	Share float64 `json:"share"`
	Score float64 `json:"score"`
}

// Class counts the rows for which a class was the likeliest.
type Class struct {
	Name string `json:"name"`
	Rows int64  `json:"rows"`
}

// Training describes a train node.
type Training struct {
	Learner
	// Results counts the checkpoints that this process has published, by their status then.
	Results map[string]int64 `json:"results"`
	// Failures counts the times that learning was held up by an error.
	Failures int64 `json:"failures"`
	// Checkpoints are the store's latest, oldest first, whichever process made them.
	Checkpoints []TrainingCheckpoint `json:"checkpoints,omitempty"`
}

// Learner is the state of a train node's learner.
type Learner struct {
	// Leads is false in a copy of the job that leaves training to another.
	Leads bool `json:"leads"`
	// Rows had a usable label. Skipped left the window before the learner had looked at them.
	Rows       int64 `json:"rows"`
	Skipped    int64 `json:"skipped"`
	WindowRows int64 `json:"window_rows"`
}

// TrainingCheckpoint is one decision on whether to replace the model.
type TrainingCheckpoint struct {
	// Number is the store's. Version is the model_version, which a refusal lacks.
	Number  int       `json:"number"`
	Version string    `json:"version,omitempty"`
	Time    time.Time `json:"time"`
	// Status is the store's at present: "promoted", "refused", "awaiting_approval", "blocked" or "rolled_back".
	Status string `json:"status"`
	Reason string `json:"reason"`
	// Candidate names the best way of training, and Metrics are its means over the folds.
	Candidate string             `json:"candidate,omitempty"`
	Metrics   map[string]float64 `json:"metrics,omitempty"`
	Rows      int64              `json:"rows"`
	// Folds begin with those of the serving model, or of the constant that stands in for one.
	Folds []Fold `json:"folds,omitempty"`
}

// Fold is how one candidate did on one fold, which counts from 1.
type Fold struct {
	Candidate      string             `json:"candidate"`
	Fold           int                `json:"fold"`
	TrainRows      int                `json:"train_rows"`
	ValidationRows int                `json:"validation_rows"`
	Metrics        map[string]float64 `json:"metrics,omitempty"`
	Error          string             `json:"error,omitempty"`
}

// Monitoring describes a monitor node.
type Monitoring struct {
	// History has the latest 2,000 measurements, oldest first. Quality has those of the last round of reports.
	History []Quality `json:"history,omitempty"`
	Quality []Quality `json:"quality,omitempty"`
	// Drift has the features of one live version, most drifted first and at most 200.
	Drift []Drift `json:"drift,omitempty"`
	// ErrorRises counts the times that the error of live predictions was found to have risen.
	ErrorRises int64 `json:"error_rises"`
}

// Quality is one metric over a version's last labelled rows.
type Quality struct {
	Time    time.Time `json:"time"`
	Version string    `json:"version"`
	// Role is "live" or "shadow".
	Role   string  `json:"role"`
	Metric string  `json:"metric"`
	Value  float64 `json:"value"`
	Rows   int64   `json:"rows"`
}

// Drift is how far one feature has moved.
type Drift struct {
	Time    time.Time `json:"time"`
	Version string    `json:"version"`
	Feature string    `json:"feature"`
	PSI     float64   `json:"psi"`
	Drifted bool      `json:"drifted"`
	// Detail names the bin that moved most. It may quote a category, so it must reach no metric.
	Detail string `json:"detail"`
}
