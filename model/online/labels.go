package online

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/internal/cell"
	"github.com/windrowml/windrow/internal/scalar"
	"github.com/windrowml/windrow/model"
)

// Task is what a model is to predict.
type Task string

// The tasks.
const (
	Binary     Task = "binary"
	Multiclass Task = "multiclass"
	Regression Task = "regression"
)

const maxClasses, mostGuessedClasses = 1000, 20

// The causes for which a label cannot be learnt from. None names the value, so that they can be logged.
var (
	errMissing    = errors.New("the label is empty, null or NaN")
	errHuge       = errors.New("the label is infinite, or too large")
	errNotNumber  = errors.New("the label is not a number, which regression needs")
	errNegative   = errors.New("the label is negative, which the poisson loss cannot take")
	errThirdClass = errors.New("the label is neither of the two classes; state the classes, or for more set the task to multiclass or regression")
	errTooMany    = fmt.Errorf("the label is a new class, and a model can have up to %d", maxClasses)
)

// label is one value: a word, or if that is empty a number.
type label struct {
	Word   string  `json:"word,omitempty"`
	Number float64 `json:"number,omitempty"`
}

func parseLabel(text string) label {
	text = strings.TrimSpace(text)
	if strings.EqualFold(text, "true") {
		return label{Number: 1}
	} else if strings.EqualFold(text, "false") {
		return label{}
	} else if x, err := scalar.ParseFloat([]byte(text)); err == nil {
		return label{Number: x}
	} else if text == "" {
		return label{Number: math.NaN()}
	}
	return label{Word: strings.ToValidUTF8(text, "\uFFFD")}
}

// labelReader returns nil unless the type can hold labels.
func labelReader(t arrow.DataType) func(arrow.Array, int) label {
	if number := cell.Float(t); number != nil {
		return func(values arrow.Array, row int) label { return label{Number: number(values, row)} }
	}
	if text := cell.Text(t); text != nil {
		return func(values arrow.Array, row int) label { return parseLabel(text(values, row)) }
	}
	return nil
}

// jsonOf spells a label as its column does.
func jsonOf(values arrow.Array, row int, l label) json.RawMessage {
	if text := cell.Text(values.DataType()); text != nil {
		return model.NewLabels(strings.TrimSpace(text(values, row))).Classes[0]
	} else if values.DataType().ID() == arrow.BOOL {
		return strconv.AppendBool(nil, l.Number == 1)
	}
	return strconv.AppendFloat(nil, l.Number, 'f', -1, 64)
}

// class is known by its place in [classes.List], which never changes. Output is its place in the models.
type class struct {
	// Labels are the values that stand for it.
	Labels []label         `json:"labels"`
	JSON   json.RawMessage `json:"json"`
	Output int             `json:"output"`
}

// classes is what is known of the label.
type classes struct {
	// Task is empty while the labels leave it open.
	Task Task    `json:"task,omitempty"`
	List []class `json:"list,omitempty"`
	// Settled says that the task is fixed, and so are the outputs of the classes so far.
	Settled bool `json:"settled,omitempty"`

	index map[label]int32
}

const noClass = -1

func (c *classes) clone() classes {
	return classes{Task: c.Task, List: slices.Clone(c.List), Settled: c.Settled}
}

func (c *classes) find(l label) (int32, bool) {
	if len(c.List) == 2 && l.Word == "" { // with no branch on which it is
		id := int32(0)
		if math.Float64bits(l.Number) == math.Float64bits(c.List[1].Labels[0].Number) {
			id = 1
		}
		if known := &c.List[id].Labels[0]; known.Number == l.Number && known.Word == "" {
			return id, true
		}
	}
	if len(c.List) <= 4 { // quicker than a hash
		id := slices.IndexFunc(c.List, func(k class) bool { return slices.Contains(k.Labels, l) })
		return int32(id), id >= 0
	}
	if c.index == nil {
		c.index = map[label]int32{}
		for id, k := range c.List {
			for _, known := range k.Labels {
				c.index[known] = int32(id)
			}
		}
	}
	id, found := c.index[l]
	return id, found
}

func (c *classes) add(spelt json.RawMessage, l label) int32 {
	l.Word = strings.Clone(l.Word)
	c.List, c.index = append(c.List, class{Labels: []label{l}, JSON: spelt, Output: len(c.List)}), nil
	return int32(len(c.List) - 1)
}

// classOf returns a label's class, which may be a new one, or noClass for an amount.
func (c *classes) classOf(l label, spell func() json.RawMessage) (int32, error) {
	switch {
	case math.IsNaN(l.Number):
		return noClass, errMissing
	case math.Abs(l.Number) > math.MaxFloat32:
		return noClass, errHuge
	case c.Task == Regression && l.Word != "":
		return noClass, errNotNumber
	case c.Task == Regression:
		return noClass, nil
	}
	switch id, found := c.find(l); {
	case found:
		return id, nil
	case c.Task == Binary && len(c.List) == 2:
		return noClass, errThirdClass
	case len(c.List) == maxClasses:
		return noClass, errTooMany
	}
	id := c.add(spell(), l)
	if c.Task == "" && c.areAmounts() {
		*c = classes{Task: Regression, Settled: true}
		return noClass, nil
	}
	return id, nil
}

// areAmounts guesses as windrow train does: two values are classes, and so are a few whole numbers.
func (c *classes) areAmounts() bool {
	fractions := false
	for _, k := range c.List {
		if l := k.Labels[0]; l.Word != "" {
			return false
		} else if l.Number != math.Trunc(l.Number) {
			fractions = true
		}
	}
	return len(c.List) > mostGuessedClasses || len(c.List) > 2 && fractions
}

// settle fixes the task, and puts the classes in ascending order, once there are two.
func (c *classes) settle() {
	if c.Settled || len(c.List) < 2 {
		return
	}
	sorted := slices.SortedFunc(slices.Values(c.List), func(a, b class) int {
		return cmp.Or(cmp.Compare(a.Labels[0].Word, b.Labels[0].Word), cmp.Compare(a.Labels[0].Number, b.Labels[0].Number))
	})
	for output, k := range sorted {
		id, _ := c.find(k.Labels[0])
		c.List[id].Output = output
	}
	if c.Task == "" && len(c.List) == 2 {
		c.Task = Binary
	}
	c.Task, c.Settled = cmp.Or(c.Task, Multiclass), true
}

// impose gives the first outputs to some named classes. Where none is a number, a class's place stands for it too.
func (c *classes) impose(names []json.RawMessage) error {
	labels := make([]label, len(names))
	for i, name := range names {
		text := string(name)
		_ = json.Unmarshal(name, &text) // anything but a string stays as it is spelt
		if labels[i] = parseLabel(text); math.IsNaN(labels[i].Number) || math.IsInf(labels[i].Number, 0) || slices.Contains(labels[:i], labels[i]) {
			return fmt.Errorf("class %d has no name of its own", i+1)
		}
	}
	byPlace, ids := !slices.ContainsFunc(labels, func(l label) bool { return l.Word == "" }), []int32{}
	for output, l := range labels {
		aliases := []label{l}
		id, found := c.find(l)
		if byPlace {
			if aliases = append(aliases, label{Number: float64(output)}); !found {
				id, found = c.find(aliases[1])
			}
		}
		if !found {
			id = c.add(nil, l)
		}
		c.List[id], c.index, ids = class{Labels: aliases, JSON: names[output], Output: output}, nil, append(ids, id)
	}
	others := slices.Clone(c.List)
	slices.SortStableFunc(others, func(a, b class) int { return a.Output - b.Output })
	for _, k := range others {
		if id, _ := c.find(k.Labels[0]); !slices.Contains(ids, id) {
			c.List[id].Output, ids = len(ids), append(ids, id)
		}
	}
	if c.Settled = true; c.Task == Binary && len(c.List) > 2 {
		return errors.New("its two classes are not those of the label")
	}
	return nil
}

// resume returns saved classes under the task and the classes that are stated now.
func (c *classes) resume(stated classes) (classes, error) {
	next := c.clone()
	switch {
	case stated.Task == "":
		return next, nil
	case c.Task != "" && c.Task != stated.Task:
		return next, fmt.Errorf("its task is %s", c.Task)
	case stated.Task == Regression && !slices.ContainsFunc(c.List, func(k class) bool { return k.Labels[0].Word != "" }):
		return stated, nil
	case stated.Task == Regression, stated.Task == Binary && len(c.List) > 2:
		return next, fmt.Errorf("its labels do not suit the task %s", stated.Task)
	}
	if next.Task = stated.Task; !c.Settled && stated.Settled {
		err := next.impose(stated.names())
		return next, err
	}
	for _, k := range stated.List {
		if id, found := next.find(k.Labels[0]); !found || next.List[id].Output != k.Output {
			return next, errors.New("its classes are others, or in another order")
		}
	}
	return next, nil
}

// names lists the classes in the order of the outputs.
func (c *classes) names() []json.RawMessage {
	names := make([]json.RawMessage, len(c.List))
	for _, k := range c.List {
		names[k.Output] = k.JSON
	}
	return names
}
