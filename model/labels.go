package model

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/internal/phrase"
)

// Labels says what the [Label] output holds in place of a class's index. The zero value maps nothing.
// Its JSON form is the one that is stored.
//
// The output has the type that every class's label fits: string, bool, int64 or float64. A mix, or a
// list or an object, makes strings, in which whatever is not a string is JSON text. A null stays null.
type Labels struct {
	// Classes has one JSON value for each class.
	Classes []json.RawMessage `json:"classes"`
	// Unseen is for a score that is NaN. Unset, or if it does not fit the type, such a label is null.
	Unseen json.RawMessage `json:"unseen,omitempty"`
	// Threshold, unless it is 0, makes the class of a model with one output 1 if its prediction is above the
	// threshold, and else 0. The model then need not be a classifier.
	Threshold float64 `json:"threshold,omitempty"`
}

// NewLabels returns the labels of classes 0, 1, ...
func NewLabels[T string | bool | int64 | float64](classes ...T) Labels {
	var l Labels
	for _, class := range classes {
		text, _ := json.Marshal(class) // only NaN and infinities fail, and NewBundle refuses their empty text
		l.Classes = append(l.Classes, text)
	}
	return l
}

// ownLabels returns the labels that an ensemble was trained on, unless they are just 0, 1, ...
func ownLabels(e *boost.Ensemble) (l Labels) {
	classes, countsUp := e.Classes(), true
	for i, name := range classes.Names {
		text := []byte(name)
		if classes.Text || !json.Valid(text) {
			text, _ = json.Marshal(name)
		}
		l.Classes, countsUp = append(l.Classes, text), countsUp && string(text) == strconv.Itoa(i)
	}
	if countsUp {
		return Labels{}
	}
	return l
}

func (l Labels) clone() Labels {
	l.Classes, l.Unseen = slices.Clone(l.Classes), slices.Clone(l.Unseen)
	for i := range l.Classes {
		l.Classes[i] = slices.Clone(l.Classes[i])
	}
	return l
}

func (l Labels) check(e *boost.Ensemble) error {
	classes := max(2, e.NumOutputs())
	switch {
	case math.IsNaN(l.Threshold) || math.IsInf(l.Threshold, 0):
		return fmt.Errorf("the labels' threshold is %v", l.Threshold)
	case l.Threshold != 0 && e.NumOutputs() > 1:
		return fmt.Errorf("a threshold needs a model with one output, and this has %d", e.NumOutputs())
	case l.Threshold == 0 && !e.Info().Classifier && len(e.Classes().Names) == 0:
		return errNoClasses(e)
	case len(l.Classes) != classes:
		return fmt.Errorf("the model has %d classes, but was given %s", classes, phrase.Counted(len(l.Classes), "label"))
	case len(l.Unseen) > 0 && !json.Valid(l.Unseen):
		return errors.New("the unseen label is not a JSON value")
	}
	if class := slices.IndexFunc(l.Classes, func(label json.RawMessage) bool { return !json.Valid(label) }); class >= 0 {
		return fmt.Errorf("the label of class %d is not a JSON value", class)
	}
	return nil
}

func errNoClasses(e *boost.Ensemble) error {
	return fmt.Errorf("the model gives no label, as it does not choose one class (its objective is %s)", e.Info().Objective)
}

// labelTable holds the labels as values of one Arrow type.
type labelTable struct {
	dataType arrow.DataType
	// values has nil for a null. It lists the classes, and then the unseen label.
	values []any
}

// labelTypes are tried in order, and the last takes any value.
var labelTypes = []struct {
	dataType arrow.DataType
	parse    func(text string) (any, bool)
}{
	{arrow.FixedWidthTypes.Boolean, func(text string) (any, bool) { return text == "true", text == "true" || text == "false" }},
	{arrow.PrimitiveTypes.Int64, func(text string) (any, bool) {
		n, err := strconv.ParseInt(text, 10, 64)
		return n, err == nil
	}},
	{arrow.PrimitiveTypes.Float64, func(text string) (any, bool) {
		x, err := strconv.ParseFloat(text, 64)
		isRounded := math.Abs(x) > 1<<53 && !strings.ContainsAny(text, ".eE")
		return x, err == nil && !isRounded
	}},
	{arrow.BinaryTypes.String, func(text string) (any, bool) {
		var name string
		if json.Unmarshal([]byte(text), &name) != nil {
			return text, true
		}
		return name, true
	}},
}

// newLabelTable takes labels that have been checked.
func newLabelTable(l Labels) *labelTable {
	table := &labelTable{values: make([]any, len(l.Classes)+1)}
	for _, t := range labelTypes {
		fits := true
		for class, label := range append(slices.Clip(l.Classes), l.Unseen) {
			var text bytes.Buffer
			if table.values[class] = nil; json.Compact(&text, label) != nil || text.String() == "null" {
				continue
			}
			if value, ok := t.parse(text.String()); ok {
				table.values[class] = value
			} else if class < len(l.Classes) {
				fits = false
			}
		}
		if table.dataType = t.dataType; fits {
			break
		}
	}
	return table
}

// newArray returns the label of each class, where [noClass] has the unseen one.
func (t *labelTable) newArray(mem memory.Allocator, classes []int32) arrow.Array {
	builder := array.NewBuilder(mem, t.dataType)
	defer builder.Release()
	builder.Reserve(len(classes))
	switch builder := builder.(type) {
	case *array.BooleanBuilder:
		appendLabels(builder, t.values, classes)
	case *array.Int64Builder:
		appendLabels(builder, t.values, classes)
	case *array.Float64Builder:
		appendLabels(builder, t.values, classes)
	case *array.StringBuilder:
		appendLabels(builder, t.values, classes)
	}
	return builder.NewArray()
}

type appender[T any] interface {
	Append(T)
	AppendNull()
}

func appendLabels[T any](builder appender[T], values []any, classes []int32) {
	for _, class := range classes {
		if class == noClass {
			class = int32(len(values) - 1)
		}
		if value, ok := values[class].(T); ok {
			builder.Append(value)
		} else {
			builder.AppendNull()
		}
	}
}
