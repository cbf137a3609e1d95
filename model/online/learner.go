package online

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/util"

	"github.com/windrowml/windrow/boost/loss"
	"github.com/windrowml/windrow/internal/cell"
	"github.com/windrowml/windrow/internal/keyhash"
	"github.com/windrowml/windrow/internal/suggest"
	"github.com/windrowml/windrow/model"
	"github.com/windrowml/windrow/transform"
)

// Config says what to learn. Only Label is required.
type Config struct {
	Label string
	// Task is by default that of the serving model or of the objective, or else a guess from the first labels.
	Task Task
	// Classes lists labels in the order of the outputs. By default that is the serving model's order, or else
	// ascending. Classes that first appear later come after these.
	Classes []string
	// Ignore lists columns that are neither kept nor made into features.
	Ignore []string
	// Recipe is by default the serving model's, or else chosen afresh at each retraining.
	Recipe *transform.Recipe
	// DateOrder and TimeZone are for the automatic recipe; see [transform.SuggestOptions].
	DateOrder, TimeZone string
	Settings            Settings
}

// Learner keeps the window and what has been learnt from it. It is not safe for concurrent use.
type Learner struct {
	config Config
	// columns has the place in the input of each column of schema, which is the window's.
	schema      *arrow.Schema
	columns     []int
	labelColumn int
	readLabel   func(arrow.Array, int) label
	hasher      *keyhash.Hasher

	intake
	window window
	progress
	// requested asks for a checkpoint, and busy is the work under way.
	requested bool
	busy      *Work
	// known spares the next work from scoring rows again. It changes no result, and is not saved.
	known []scoredRun
}

// intake is the state that [Learner.Add] changes, beside the window.
type intake struct {
	Rows     int64   `json:"rows"`
	Unusable int64   `json:"unusable"`
	Classes  classes `json:"classes"`
	Thinner  thinner `json:"thinner"`
}

// New returns a learner for records of a schema, with nothing serving.
func New(schema *arrow.Schema, c Config) (l *Learner, err error) {
	if c.Settings.given == nil {
		if c.Settings, err = ParseSettings(nil); err != nil {
			return nil, err
		}
	}
	l = &Learner{config: c, hasher: keyhash.New("thin/" + strconv.FormatUint(c.Settings.trainer.Seed(), 10))}
	if err := cmp.Or(l.chooseColumns(schema), l.chooseTask()); err != nil {
		return nil, err
	}
	if err := l.checkConstraints(); err != nil {
		return nil, err
	}
	return l, nil
}

func (l *Learner) chooseColumns(schema *arrow.Schema) error {
	c := &l.config
	var names, read []string
	var fields []arrow.Field
	for i, field := range schema.Fields() {
		if names = append(names, field.Name); field.Name != c.Label && !slices.Contains(c.Ignore, field.Name) {
			field.Type, field.Nullable = cell.ValueType(field.Type), true
			fields, l.columns = append(fields, field), append(l.columns, i)
		}
	}
	if c.Recipe != nil {
		read = c.Recipe.Columns()
	}
	for _, name := range slices.Concat([]string{c.Label}, c.Ignore, read) {
		if !slices.Contains(names, name) {
			return fmt.Errorf("no column %q%s", name, suggest.Hint(name, names))
		}
	}
	for _, name := range read {
		if name == c.Label || slices.Contains(c.Ignore, name) {
			return fmt.Errorf("the recipe reads %q, which is the label or is to be ignored", name)
		}
	}
	l.schema, l.labelColumn = arrow.NewSchema(fields, nil), slices.Index(names, c.Label)
	labelType := schema.Field(l.labelColumn).Type
	if l.readLabel = labelReader(cell.ValueType(labelType)); l.readLabel == nil {
		return fmt.Errorf("the label %q has type %s, but must hold numbers, booleans or names", c.Label, cell.TypeName(labelType))
	}
	if len(fields) == 0 {
		return errors.New("there is no column to learn from, beside the label")
	}
	return nil
}

func (l *Learner) chooseTask() error {
	task, names := l.config.Task, l.config.Classes
	if !slices.Contains([]Task{"", Binary, Multiclass, Regression}, task) {
		return fmt.Errorf("the task must be binary, multiclass or regression, not %q", task)
	}
	if objective, given := l.config.Settings.trainer.Objective(); given {
		if implied := taskOf(objective); task == "" {
			task = implied
		} else if task != implied {
			return fmt.Errorf("the %v loss is for the task %s, not %s", objective, implied, task)
		}
	}
	if task == "" && len(names) == 2 {
		task = Binary
	} else if task == "" && len(names) > 2 {
		task = Multiclass
	}
	l.Classes = classes{Task: task, Settled: task == Regression}
	switch chosen := l.config.Settings.metric; {
	case chosen != nil && task != "" && chosen.Classification() == (task == Regression):
		return fmt.Errorf("the metric %v does not suit a %s task", chosen, task)
	case len(names) == 0:
		return nil
	case len(names) == 1 || len(names) > maxClasses || task == Regression || task == Binary && len(names) > 2:
		return fmt.Errorf("%d classes are listed, which does not suit the task", len(names))
	}
	spelt := model.NewLabels(names...).Classes
	for i, name := range names {
		if parseLabel(name).Word == "" && json.Valid([]byte(name)) {
			spelt[i] = json.RawMessage(name)
		}
	}
	return l.Classes.impose(spelt)
}

func taskOf(l loss.Loss) Task {
	if l.Kind == loss.Softmax {
		return Multiclass
	} else if l.Classifier() {
		return Binary
	}
	return Regression
}

// Unusable is a row whose label cannot be learnt from.
type Unusable struct {
	// Row is its index in the record. The Cause never quotes the label.
	Row   int
	Cause error
}

// Add takes rows in the order in which their labels became known. It copies what it keeps, and
// returns the rows that it had to leave out.
func (l *Learner) Add(record arrow.Record) (unusable []Unusable, err error) {
	return l.AddScored(record, nil, nil)
}

// AddScored is [Learner.Add] for rows that [Learner.Predict] has scored, while a model was serving. It learns the
// same, but sooner. The predictions must not change afterwards.
func (l *Learner) AddScored(record arrow.Record, by *model.Model, predictions []float64) (unusable []Unusable, err error) {
	first := l.window.end
	// A piece that is far over a segment's size could not be dropped bit by bit.
	s, count := &l.config.Settings, record.NumRows()
	rowBytes := 1 + util.TotalRecordSize(record)/max(count, 1)
	most := max(min(s.windowRows, s.windowMB<<20/rowBytes)/segmentShares, 1)
	labels, err := decoded(record.Column(l.labelColumn))
	if err != nil {
		return nil, err
	}
	for from := int64(0); from < count; from += most {
		piece, chosen := l.choose(labels, int(from), int(min(from+most, count)), &unusable)
		if len(chosen) == 0 {
			continue
		}
		if piece.record, err = copyRows(l.schema, record, l.columns, chosen); err != nil {
			return nil, err
		}
		if err := l.window.add(piece, s.windowRows, s.windowMB<<20); err != nil {
			return nil, err
		}
	}
	if l.serving != nil && by == l.serving.Model && l.window.end-first == count && int64(len(predictions)) == count*int64(by.Ensemble().NumOutputs()) {
		l.known = slices.DeleteFunc(l.known, func(run scoredRun) bool { return run.To <= l.window.start })
		l.known = append(l.known, scoredRun{span{first, l.window.end}, by, predictions})
	}
	return unusable, nil
}

// choose reads some labels, and returns the rows to keep.
func (l *Learner) choose(labels arrow.Array, from, to int, unusable *[]Unusable) (*segment, []int32) {
	most := to - from
	s, chosen := newSegment(most), make([]int32, 0, most)
	objective, _ := l.config.Settings.objective(l.serving)
	for row := from; row < to; row++ {
		value, class, err := label{}, int32(noClass), errMissing
		if labels.IsValid(row) {
			value = l.readLabel(labels, row)
			class, err = l.Classes.classOf(value, func() json.RawMessage { return jsonOf(labels, row, value) })
		}
		if err == nil && objective.Kind == loss.Poisson && value.Number < 0 {
			err = errNegative
		}
		if err != nil {
			*unusable, l.Unusable = append(*unusable, Unusable{row, err}), l.Unusable+1
			continue
		}
		if weight := l.Thinner.weigh(class, l.config.Settings.thinRatio, l.hasher, l.Rows); weight > 0 {
			s.numbers, s.weights, s.classes = append(s.numbers, value.Number), append(s.weights, weight), append(s.classes, class)
			chosen = append(chosen, int32(row))
		}
		l.Rows++
	}
	if len(chosen) < most { // or the window would hold the room of the thinned rows
		s.numbers, s.weights, s.classes = slices.Clone(s.numbers), slices.Clone(s.weights), slices.Clone(s.classes)
	}
	return s, chosen
}

// Stats counts what has become of the rows since the learner began.
type Stats struct {
	// Task is empty until it is known.
	Task Task `json:"task,omitempty"`
	// Rows had a usable label, and Unusable did not. Of Rows, thinning left Kept.
	Rows     int64 `json:"rows"`
	Unusable int64 `json:"unusable"`
	Kept     int64 `json:"kept"`
	// SetAside were in bursts of flipped or wild labels that have ended.
	SetAside int64 `json:"set_aside"`
	// Skipped left the window before any work had looked at them: the learner fell behind.
	Skipped     int64 `json:"skipped"`
	WindowRows  int64 `json:"window_rows"`
	WindowBytes int64 `json:"window_bytes"`
	Updates     int64 `json:"updates"`
	Drifts      int64 `json:"drifts"`
	Checkpoints int64 `json:"checkpoints"`
}

// Stats returns the counts as of the last call of [Learner.Add] or [Learner.Finish].
func (l *Learner) Stats() Stats {
	return Stats{
		Task: l.Classes.Task, Rows: l.Rows, Unusable: l.Unusable, Kept: l.window.end, SetAside: l.Screen.SetAside, Skipped: l.Skipped,
		WindowRows: l.window.end - l.window.start, WindowBytes: l.window.bytes(), Updates: l.Updates, Drifts: l.Drifts, Checkpoints: l.Checkpoints,
	}
}

// Truth returns the labels of rows that have been added as the models' outputs stand for them: an amount, or
// the place of a class. It is NaN for an unusable label. Places are final once there is a model.
func (l *Learner) Truth(record arrow.Record) ([]float64, error) {
	labels, err := decoded(record.Column(l.labelColumn))
	if err != nil {
		return nil, err
	}
	truth := slices.Repeat([]float64{math.NaN()}, labels.Len())
	for row := range truth {
		if labels.IsNull(row) {
			continue
		}
		value := l.readLabel(labels, row)
		if id, found := l.Classes.find(value); found {
			truth[row] = float64(l.Classes.List[id].Output)
		} else if l.Classes.Task == Regression && value.Word == "" && math.Abs(value.Number) <= math.MaxFloat32 {
			truth[row] = value.Number
		}
	}
	return truth, nil
}
