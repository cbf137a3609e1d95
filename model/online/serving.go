package online

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/kernel"
	"github.com/windrowml/windrow/boost/loss"
	"github.com/windrowml/windrow/internal/private"
	"github.com/windrowml/windrow/model"
)

// origin is the note that the learner leaves in the lineage of its models.
type origin struct {
	// Seen is the position before which lie all the rows that the model has learnt from.
	Seen int64 `json:"seen"`
	// Automatic says that nobody chose its recipe, so the next may be another.
	Automatic bool `json:"automatic,omitempty"`
	// Grown says that the learner grew all of its trees.
	Grown bool `json:"grown,omitempty"`
}

const originKey = "online"

func originOf(m *model.Model) (o origin, found bool) {
	bundle, _ := m.Bundle()
	return o, json.Unmarshal(bundle.Lineage.Notes[originKey], &o) == nil
}

// held is a model that the learner keeps.
type held struct {
	*model.Model
	seen int64
	// name is that of its stored form, once it has had one.
	name string

	// The serving model has a scorer, which the screen and Predict share. A CPU kernel needs no closing.
	scorer         func() (boost.Scorer, error)
	screen, caller *model.Predictor
}

func (h *held) compileOnUse() *held {
	const usualRows = 20_000 // that a model scores before the next replaces it
	h.scorer = sync.OnceValues(func() (boost.Scorer, error) { return kernel.ForRows(usualRows, h.Ensemble()) })
	return h
}

// compileLike shares the scorer of another model, which may be nil, if that has one for the same ensemble.
func (h *held) compileLike(other *held) *held {
	if other == nil || other.scorer == nil || other.Ensemble() != h.Ensemble() {
		return h.compileOnUse()
	}
	h.scorer = other.scorer
	return h
}

func (l *learner) serve(m *model.Model) error {
	if m == nil {
		l.serving, l.challenger = nil, nil
		return nil
	}
	if l.serving != nil {
		if same, err := l.serving.is(m); same || err != nil {
			return err
		}
	}
	if _, err := m.Bind(l.schema, model.Options{}); err != nil {
		return fmt.Errorf("the model cannot read the labelled rows, less the label and the ignored columns: %w", err)
	}
	next := l.Classes.clone()
	if err := l.adopt(&next, m); err != nil {
		return fmt.Errorf("cannot learn on from the model: %w", err)
	}
	seen := l.window.end
	if o, found := originOf(m); found {
		seen = min(seen, o.Seen)
	}
	l.Classes, l.serving = next, (&held{Model: m, seen: seen}).compileLike(l.challenger)
	l.challenger = l.serving
	return nil
}

// adopt takes a model's task and classes.
func (l *learner) adopt(c *classes, m *model.Model) error {
	e := m.Ensemble()
	objective, err := l.config.Settings.objective(&held{Model: m})
	if err != nil {
		return err
	}
	hashed := slices.ContainsFunc(private.Of(e).Outline().Features, func(f boost.Feature) bool { return f.Hashed })
	switch task := taskOf(objective); {
	case hashed && l.config.Recipe == nil:
		return errors.New("it knows its categories only by their hashes; give a recipe to retrain by")
	case e.Link().Kind != objective.Link().Kind:
		return fmt.Errorf("its link is %v, but that of the %v loss is %v", e.Link().Kind, objective, objective.Link().Kind)
	case task != Multiclass && e.NumOutputs() > 1:
		return fmt.Errorf("it has %d outputs, but the label has one value", e.NumOutputs())
	case c.Task != "" && c.Task != task:
		return fmt.Errorf("it is for the task %s, not %s", task, c.Task)
	case task == Regression:
		*c = classes{Task: task, Settled: true}
		return nil
	default:
		c.Task = task
	}
	bundle, _ := m.Bundle()
	names, count := bundle.Labels.Classes, max(e.NumOutputs(), 2)
	if len(names) == 0 && c.Settled && len(c.List) >= count {
		return nil // it knows its classes only by their order
	}
	for output := len(names); output < count; output++ {
		names = append(names, json.RawMessage(strconv.Itoa(output)))
	}
	return c.impose(names)
}

// objective returns the loss of the settings, or else of the serving model. Without either it is the squared loss.
func (s *Settings) objective(serving *held) (loss.Loss, error) {
	chosen, given := s.trainer.Objective()
	if given || serving == nil {
		return chosen, nil
	}
	before, err := loss.Of(serving.Ensemble())
	return loss.Loss{Kind: before.Kind, Slope: cmp.Or(chosen.Slope, before.Slope), Alpha: cmp.Or(chosen.Alpha, before.Alpha)}, err
}

// Predict returns the serving model's predictions, row after row, or nil if there is none. It is for a caller that
// scores in line; every record must have the same schema.
func (l *learner) Predict(record arrow.Record) ([]float64, error) {
	if l.serving == nil {
		return nil, nil
	}
	return l.serving.predict(&l.serving.caller, record)
}

// predict makes the predictor at its first use.
func (h *held) predict(predictor **model.Predictor, record arrow.Record) ([]float64, error) {
	if *predictor == nil {
		binding, errBind := h.Bind(record.Schema(), model.Options{})
		scorer, errKernel := h.scorer()
		if err := errors.Join(errBind, errKernel); err != nil {
			return nil, err
		}
		*predictor = binding.NewPredictor(scorer, nil)
	}
	results, err := (*predictor).Predict(record)
	if err != nil {
		return nil, err
	}
	values := results[0]
	if lists, ok := values.(*array.List); ok {
		values = lists.ListValues()
	}
	return values.(*array.Float64).Float64Values(), nil
}

// widen returns a softmax model with outputs for classes that appeared after it was made. It gives them next to no chance.
func widen(m *model.Model, names []json.RawMessage) (*model.Model, error) {
	const below = 10
	e := m.Ensemble()
	outputs := e.NumOutputs()
	if e.Link().Kind != boost.Softmax || outputs >= len(names) {
		return m, nil
	}
	spec, added := e.Spec(), make([]float64, len(names)-outputs)
	spec.Base = append(spec.Base, slices.Repeat([]float64{slices.Min(spec.Base) - below}, len(added))...)
	var weights []float64
	for feature := range slices.Chunk(spec.Weights, outputs) {
		weights = append(append(weights, feature...), added...)
	}
	spec.Weights, spec.Classes = weights, boost.Classes{}
	bundle, _ := m.Bundle()
	var err error
	if bundle.Ensemble, err = boost.New(spec); err != nil {
		return nil, err
	}
	bundle.Labels.Classes = names
	return model.NewBundle(bundle)
}
