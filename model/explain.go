package model

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"github.com/windrowml/windrow/internal/featurecolumn"
	"github.com/windrowml/windrow/internal/reuse"
	"github.com/windrowml/windrow/internal/shap"
)

// Direction says which contributions may be reasons.
type Direction string

// The directions. The zero value means Either.
const (
	Either Direction = "either"
	Up     Direction = "up"
	Down   Direction = "down"
)

const (
	defaultReasons = 3
	// maxContributions is the most in one batch: a gibibyte.
	maxContributions = 1 << 27
	// valuesAtOnce bounds the work area for reasons.
	valuesAtOnce = 1 << 16
)

// Explains reports whether an output comes from SHAP values, and so is null in rows that [Predictor.PredictWhere] leaves out.
func (o Output) Explains() bool {
	return o == Contributions || o == Reasons || o == ReasonContributions
}

// explaining is a binding's part in explanations.
type explaining struct {
	*shap.Explainer
	// names has the raw column of each of byInput's columns.
	names     []string
	byInput   shap.Columns
	reasons   int
	direction Direction
}

func (b *Binding) bindExplanations(options Options) (err error) {
	x := &b.explaining
	x.reasons, x.direction = cmp.Or(options.Reasons, defaultReasons), cmp.Or(options.Direction, Either)
	switch {
	case x.reasons < 0:
		return fmt.Errorf("the number of reasons is %d", x.reasons)
	case x.direction != Either && x.direction != Up && x.direction != Down:
		return fmt.Errorf("the direction of reasons is %q, not one of either, up and down", x.direction)
	case !slices.ContainsFunc(b.outputs, Output.Explains):
		return nil
	}
	places, placeOf := make([]int32, len(b.bound)), map[string]int32{}
	for i, field := range b.bound {
		info, _ := featurecolumn.Describe(field)
		name := cmp.Or(info.Input, field.Name)
		if _, ok := placeOf[name]; !ok {
			placeOf[name], x.names = int32(len(x.names)), append(x.names, name)
		}
		places[i] = placeOf[name]
	}
	e, column := b.model.Ensemble(), 0
	x.byInput = shap.Columns{Of: make([]int32, e.NumFeatures()), Count: len(x.names)}
	for feature := range x.byInput.Of {
		if t := b.model.parts.Transform; t != nil {
			column = t.Feature(feature).Input
		} else if column+1 < len(b.firsts) && b.firsts[column+1] == feature {
			column++
		}
		x.byInput.Of[feature] = places[column]
	}
	x.Explainer, err = shap.New(e)
	return err
}

// reason is what one raw column adds to a row's margin.
type reason struct {
	column       int
	contribution float64
}

// explanations holds a predictor's buffers.
type explanations struct {
	worker *shap.Worker
	// chosen lists the rows to explain, and ends has the end in reasons of each.
	chosen, ends []int32
	reasons      []reason
	values, sums []float64
}

// explain fills in the results that are explanations.
func (p *Predictor) explain(results []arrow.Array) (err error) {
	if p.worker == nil {
		p.worker = p.binding.explaining.NewWorker()
	}
	if slices.Contains(p.binding.outputs, Reasons) || slices.Contains(p.binding.outputs, ReasonContributions) {
		p.findReasons()
	}
	for i, output := range p.binding.outputs {
		switch output {
		case Contributions:
			if results[i], err = p.contributions(p.binding.fields[i].Type); err != nil {
				return err
			}
		case Reasons:
			names := array.NewStringBuilder(p.mem)
			for _, r := range p.reasons {
				names.Append(p.binding.explaining.names[r.column])
			}
			results[i] = p.listsInChosen(names.NewArray())
			names.Release()
		case ReasonContributions:
			values := array.NewFloat64Builder(p.mem)
			for _, r := range p.reasons {
				values.Append(r.contribution)
			}
			results[i] = p.listsInChosen(values.NewArray())
			values.Release()
		}
	}
	return nil
}

func (p *Predictor) contributions(t arrow.DataType) (arrow.Array, error) {
	e := p.binding.model.Ensemble()
	width, lists := e.NumFeatures()+1, len(p.chosen)*e.NumOutputs()
	if lists > maxContributions/width {
		return nil, fmt.Errorf("%d rows of %d contributions are more than the %d that a batch may hold: lower batch_rows, or ask for reasons",
			len(p.chosen), width*e.NumOutputs(), maxContributions)
	}
	items, err := newArray(p.mem, t.(*arrow.ListType).Elem(), lists, width, func(dst []float64) error {
		p.worker.Explain(dst, p.batch, p.chosen, shap.Columns{Count: e.NumFeatures()})
		return nil
	})
	if err != nil {
		return nil, err
	}
	perRow := e.NumOutputs()
	if perRow == 1 {
		perRow = width
	}
	return newLists(p.mem, items, p.batch.Rows, p.chosen, func(i int) int32 { return int32((i + 1) * perRow) }), nil
}

func (p *Predictor) listsInChosen(items arrow.Array) arrow.Array {
	return newLists(p.mem, items, p.batch.Rows, p.chosen, func(i int) int32 { return p.ends[i] })
}

func (p *Predictor) findReasons() {
	x, e := &p.binding.explaining, p.binding.model.Ensemble()
	outputs, width := e.NumOutputs(), x.byInput.Count+1
	p.reasons, p.ends = p.reasons[:0], p.ends[:0]
	for rows := range slices.Chunk(p.chosen, 1+valuesAtOnce/(outputs*width)) {
		p.values = reuse.Resize(p.values, len(rows)*outputs*width)
		p.worker.Explain(p.values, p.batch, rows, x.byInput)
		for i, row := range rows {
			values := p.ofTheAnswer(p.values[i*outputs*width:][:outputs*width], p.margins[int(row)*outputs:][:outputs])
			p.reasons = x.appendTop(p.reasons, values[:width-1])
			p.ends = append(p.ends, int32(len(p.reasons)))
		}
	}
}

// ofTheAnswer reduces a row's values to those of its likeliest class, or to the mean over outputs that are not classes.
func (p *Predictor) ofTheAnswer(values, margins []float64) []float64 {
	e, width := p.binding.model.Ensemble(), len(values)/len(margins)
	if len(margins) > 1 && e.Info().Classifier {
		var class [1]int32
		p.binding.writeLikeliest(class[:], margins)
		return values[int(class[0])*width:]
	}
	p.sums = reuse.Resize(p.sums, width)
	clear(p.sums)
	for i, value := range values {
		p.sums[i%width] += value / float64(len(margins))
	}
	return p.sums
}

// appendTop appends the largest contributions. A tie goes to the earlier column.
func (x *explaining) appendTop(reasons []reason, values []float64) []reason {
	start := len(reasons)
	for column, value := range values {
		if value > 0 && x.direction != Down || value < 0 && x.direction != Up {
			reasons = append(reasons, reason{column, value})
		}
	}
	slices.SortFunc(reasons[start:], func(a, b reason) int {
		return cmp.Or(cmp.Compare(math.Abs(b.contribution), math.Abs(a.contribution)), a.column-b.column)
	})
	return reasons[:start+min(x.reasons, len(reasons)-start)]
}
