package store

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"time"

	"github.com/windrowml/windrow/model"
)

// Status is where a version stands. The first three are also the verdicts with which one is published.
type Status string

// The statuses.
const (
	// Promoted is that of a version that serves or has served.
	Promoted Status = "promoted"
	// Refused is that of a version that its trainer or a person turned down.
	Refused Status = "refused"
	// Awaiting is that of a version that serves only once a person promotes it.
	Awaiting Status = "awaiting_approval"
	// Blocked is that of a version that would have served or awaited approval, but for a hold or a change of the
	// serving version. A person can still promote it.
	Blocked Status = "blocked"
	// RolledBack is that of a version that a rollback took out of service.
	RolledBack Status = "rolled_back"
)

// Entry is what a publisher says of a version. Only the verdict is required.
type Entry struct {
	// Verdict is [Promoted], [Refused] or [Awaiting].
	Verdict Status `json:"verdict"`
	Reason  string `json:"reason,omitempty"`
	// Parent is the model_version of the model that this one continues.
	Parent string `json:"parent,omitempty"`
	// Against is the model_version of the model that this one was judged against. If another is serving by now,
	// the verdict says nothing of that one, and the version is [Blocked].
	Against string `json:"against,omitempty"`
	// Candidate names the way in which it was trained, such as "retrain".
	Candidate string `json:"candidate,omitempty"`
	// Rows is the number of labelled rows that the trainer had seen.
	Rows    int64    `json:"rows,omitempty"`
	Metrics Metrics  `json:"metrics,omitempty"`
	Folds   []Fold   `json:"folds,omitempty"`
	Offsets []Offset `json:"offsets,omitempty"`
}

// Fold is the outcome of one candidate, or of the serving model, on one fold.
type Fold struct {
	Candidate string `json:"candidate,omitempty"`
	// Fold counts from 1.
	Fold           int     `json:"fold"`
	TrainRows      int     `json:"train_rows,omitempty"`
	ValidationRows int     `json:"validation_rows,omitempty"`
	Metrics        Metrics `json:"metrics,omitempty"`
	Error          string  `json:"error,omitempty"`
}

// Metrics holds values by name. Only finite ones are stored.
type Metrics map[string]float64

// MarshalJSON leaves out what JSON has no number for.
func (m Metrics) MarshalJSON() ([]byte, error) {
	finite := maps.Collect(maps.All(m))
	maps.DeleteFunc(finite, func(_ string, x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) })
	return json.Marshal(finite)
}

// Offset says how far a trainer had read one partition of a source.
type Offset struct {
	// Source is the node, and Stream its topic or file.
	Source    string `json:"source,omitempty"`
	Stream    string `json:"stream"`
	Partition int32  `json:"partition"`
	// Next is the position of the first record that had not been read.
	Next int64 `json:"next"`
}

// Version is one published model, or one refusal. Only its status ever changes.
type Version struct {
	// Number counts from 1, and is never used twice.
	Number int `json:"number"`
	// ID is the model_version: the first 12 digits of SHA256. It is empty for a refusal that has no model.
	ID      string    `json:"model_version,omitempty"`
	SHA256  string    `json:"sha256,omitempty"`
	Size    int       `json:"size,omitempty"`
	Created time.Time `json:"created"`
	Status  Status    `json:"status"`
	Entry
}

const idDigits = 12

// String reads like "version 12 (3fa9c1d27b40)".
func (v Version) String() string {
	if v.ID == "" {
		return fmt.Sprintf("version %d", v.Number)
	}
	return fmt.Sprintf("version %d (%s)", v.Number, v.ID)
}

func (v Version) fileName() string { return fmt.Sprintf("%06d-%s%s", v.Number, v.ID, model.Extension) }
