package online

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/apache/arrow/go/v15/arrow"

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

func newLearner(schema *arrow.Schema, c Config) (l *learner, err error) {
	if c.Settings.given == nil {
		if c.Settings, err = ParseSettings(nil); err != nil {
			return nil, err
		}
	}
	l = &learner{config: c, hasher: keyhash.New("thin/" + strconv.FormatUint(c.Settings.trainer.Seed(), 10))}
	if err := cmp.Or(l.chooseColumns(schema), l.chooseTask()); err != nil {
		return nil, err
	}
	if err := l.checkConstraints(); err != nil {
		return nil, err
	}
	return l, nil
}

func (l *learner) chooseColumns(schema *arrow.Schema) error {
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

func (l *learner) chooseTask() error {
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
