package monitor

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/boost/loss"
	"github.com/windrowml/windrow/boost/metric"
	"github.com/windrowml/windrow/internal/cell"
	"github.com/windrowml/windrow/internal/match"
	"github.com/windrowml/windrow/model"
	"github.com/windrowml/windrow/model/drift"
)

// Task is what a model predicts.
type Task string

// The tasks, by their names in a job.
const (
	Binary     Task = "binary"
	Multiclass Task = "multiclass"
	Regression Task = "regression"
)

func (t Task) usualLoss() loss.Loss {
	return loss.Loss{Kind: map[Task]loss.Kind{Binary: loss.Logistic, Multiclass: loss.Softmax, Regression: loss.Squared}[t]}
}

// target says how to hold a version's predictions against labels.
type target struct {
	Task Task
	// Classes is empty if a label is the index of its class.
	Classes []string
	Metrics []string
}

// describe finds out what a track should measure. It keeps what has been measured, if that is still of use.
func (m *Monitor) describe(ctx context.Context, t *track) {
	var found *model.Model
	isExact := m.Find == nil
	t.isPending, t.saved = m.Find != nil, nil
	if t.isPending && !time.Now().Before(m.retryAt) {
		var err error
		if found, isExact, err = m.Find(ctx, t.version); err != nil {
			m.retryAt = time.Now().Add(m.RetryAfter)
			m.Log.Warn("cannot read the models, so new versions' features go unwatched for now", "error", err)
		}
		t.isPending, isExact = err != nil, isExact && err == nil
	}
	if aim := m.target(found); m.Label >= 0 && aim.Task != "" {
		if q := t.quality; q == nil || q.Task != aim.Task || !slices.Equal(q.Classes, aim.Classes) {
			t.quality = m.newQuality(aim)
		}
	} else if m.Label >= 0 && t.quality == nil {
		m.warnOnce("a version's model was not found, so its rows count as invalid; set task to measure them")
	}
	if isExact {
		t.features = m.watch(found)
	} else if !t.isPending {
		m.warnOnce("a version's model was not found, so its features go unwatched")
	}
}

func (m *Monitor) warnOnce(message string, args ...any) {
	if !m.warned[message] {
		m.warned[message] = true
		m.Log.Warn(message, args...)
	}
}

// target goes by the settings, then by a model if there is one, then by the other versions, and last by the columns.
func (m *Monitor) target(found *model.Model) target {
	var t target
	if found != nil {
		t = targetOf(found)
	} else if i := slices.IndexFunc(m.tracks, func(t *track) bool { return t.quality != nil }); i >= 0 {
		t = m.tracks[i].quality.target
	}
	if task := cmp.Or(m.Task, t.Task, m.EvidentTask()); task != t.Task {
		t = target{Task: task, Metrics: metricsFor(task.usualLoss())}
	}
	if len(m.Classes) > 0 {
		t.Classes = m.Classes
	}
	return t
}

// EvidentTask returns the task that the columns and the classes leave no doubt of, or "".
func (s *Settings) EvidentTask() Task {
	switch prediction := s.Roles[0].Prediction; {
	case s.Label < 0 || prediction < 0:
	case isList(s.Schema.Field(prediction).Type):
		return Multiclass
	case len(s.Classes) == 2 || cell.ValueType(s.Schema.Field(s.Label).Type).ID() == arrow.BOOL:
		return Binary
	}
	return ""
}

// TaskOf returns what a model predicts.
func TaskOf(m *model.Model) Task {
	bundle, _ := m.Bundle()
	switch e := m.Ensemble(); {
	case !e.Info().Classifier && bundle.Labels.Threshold == 0:
		return Regression
	case e.NumOutputs() > 1:
		return Multiclass
	}
	return Binary
}

// ClassesOf returns the labels of a model's classes as text, or nil if it has none.
func ClassesOf(m *model.Model) (names []string) {
	bundle, _ := m.Bundle()
	for _, class := range bundle.Labels.Classes {
		var name string
		if json.Unmarshal(class, &name) != nil { // a number or a boolean
			name = string(class)
		}
		names = append(names, name)
	}
	return names
}

func targetOf(m *model.Model) target {
	t := target{Task: TaskOf(m), Classes: ClassesOf(m)}
	trained, err := loss.Of(m.Ensemble())
	if err != nil || trained.Classifier() != (t.Task != Regression) {
		trained = t.Task.usualLoss()
	}
	t.Metrics = metricsFor(trained)
	return t
}

func metricsFor(l loss.Loss) (names []string) {
	for _, m := range metric.For(l) {
		names = append(names, m.String())
	}
	return names
}

// watch starts to watch those of a model's inputs that the stream has, or with no model, the listed features.
func (m *Monitor) watch(found *model.Model) *features {
	names, kinds := m.Features, map[string]drift.Kind{}
	var profile *drift.Profile
	if found != nil {
		names = nil
		for _, input := range found.Inputs() {
			names = append(names, input.Name)
		}
		if binding, err := found.Bind(m.Schema, model.Options{Features: m.Features}); err == nil {
			for _, input := range binding.DriftInputs() {
				kinds[input.Name] = input.Kind
			}
		}
		bundle, _ := found.Bundle()
		profile = bundle.Profile
	}
	f, inputs := m.newFeatures(), m.findInputs(names)
	if len(inputs) == 0 {
		return nil
	}
	for i, input := range inputs {
		inputs[i].Kind = cmp.Or(kinds[input.Name], input.Kind)
		f.sources = append(f.sources, source{Input: input.Name, Column: m.Schema.Field(input.Column).Name, index: input.Column})
	}
	if profile == nil {
		f.baseline = drift.NewBaseline(inputs)
	} else {
		f.IsTrained = true
		f.setProfile(profile)
	}
	return f
}

// findInputs matches names to columns as the score node does, but passes over those that have none.
func (m *Monitor) findInputs(names []string) (inputs []drift.Input) {
	wanted := names
	if len(m.Features) == len(names) {
		wanted = m.Features
	}
	var columns, absent []string
	for _, field := range m.Schema.Fields() {
		columns = append(columns, field.Name)
	}
	index := match.NewIndex(columns, wanted)
	for i, name := range wanted {
		if at := index.Find(name); len(at) != 1 {
			absent = append(absent, name)
		} else if kind := drift.KindOf(m.Schema.Field(at[0]).Type); kind != "" {
			inputs = append(inputs, drift.Input{Name: names[i], Column: at[0], Kind: kind})
		}
	}
	if len(absent) > 0 {
		m.warnOnce("features go unwatched, as no column has their name", "features", len(absent), "first", absent[0])
	}
	return inputs
}
