package operators

import (
	"slices"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"github.com/windrowml/windrow/model"
	"github.com/windrowml/windrow/operators/internal/expression"
	"github.com/windrowml/windrow/pipeline"
)

const (
	reasonsSetting   = "reasons"
	directionSetting = "reasons_direction"
	whereSetting     = "explain_where"
)

var explainFields = []pipeline.Field{
	{Name: reasonsSetting, Type: pipeline.TypeInt, Min: 1, Default: 3,
		Doc: "The most [reasons](explanations.md) that a row gets. Setting it adds `reasons` to `emit`."},
	{Name: directionSetting, Type: pipeline.TypeString, Default: string(model.Either),
		Choices: []string{string(model.Either), string(model.Up), string(model.Down)},
		Doc:     "Whether reasons are the columns that move the margin most in either direction, or only those that raise it, or lower it."},
	{Name: whereSetting, Type: pipeline.TypeString,
		Doc: "A [condition](expressions.md) on the input and the other results, such as `prediction > 0.9`. " +
			"Other rows have null reasons and contributions, and cost nothing to explain. Times are read in UTC."},
}

func explains(name string) bool { return model.Output(name).Explains() }

// withReasons adds reasons to emit if their number is set, and refuses settings that would have no effect.
func withReasons(cfg *pipeline.Config, emit []string) ([]string, error) {
	if cfg.IsSet(reasonsSetting) && !slices.Contains(emit, string(model.Reasons)) {
		emit = append(emit, string(model.Reasons))
	}
	switch {
	case cfg.IsSet(directionSetting) && !slices.Contains(emit, string(model.Reasons)) && !slices.Contains(emit, string(model.ReasonContributions)):
		return nil, cfg.Errorf(directionSetting, "%s has no effect without reasons", directionSetting)
	case cfg.IsSet(whereSetting) && !slices.ContainsFunc(emit, explains):
		return nil, cfg.Errorf(whereSetting, "%s has no effect without reasons or contributions", whereSetting)
	}
	return emit, nil
}

// explainCondition picks the rows to explain. It reads the results other than explanations, and then the input.
type explainCondition struct {
	program *expression.Program
	schema  *arrow.Schema
	// inputs lists the input's columns that no result hides.
	inputs []int
}

// planCondition returns nil if every row is explained.
func (s *scoring) planCondition() (c *explainCondition, err error) {
	if !s.cfg.IsSet(whereSetting) {
		return nil, nil
	}
	c = &explainCondition{}
	var fields []arrow.Field
	for _, field := range s.results {
		if !explains(field.Name) {
			field.Name = s.cfg.String("prefix") + field.Name
			fields = append(fields, field)
		}
	}
	results := arrow.NewSchema(fields, nil)
	for i, field := range s.in.Schema.Fields() {
		if !results.HasField(field.Name) {
			fields, c.inputs = append(fields, field), append(c.inputs, i)
		}
	}
	c.schema = arrow.NewSchema(fields, nil)
	options := expression.Options{Counter: expressionCounter(s.cfg)}
	if c.program, err = compileCondition(s.cfg.String(whereSetting), pipeline.Input{Schema: c.schema, Unread: s.in.Unread}, options); err != nil {
		return nil, s.cfg.Errorf(whereSetting, "%s: %w", whereSetting, err)
	}
	return c, nil
}

// explainChooser is one worker's part of a condition.
type explainChooser struct {
	*explainCondition
	evaluator *expression.Evaluator
	chosen    []int32
}

func (c *explainCondition) newChooser() *explainChooser {
	if c == nil {
		return nil
	}
	return &explainChooser{explainCondition: c, evaluator: c.program.NewEvaluator()}
}

func (c *explainChooser) predict(predictor *model.Predictor, in arrow.Record) ([]arrow.Array, error) {
	if c == nil {
		return predictor.Predict(in)
	}
	return predictor.PredictWhere(in, func(results []arrow.Array) []int32 {
		columns := slices.DeleteFunc(slices.Clone(results), func(a arrow.Array) bool { return a == nil })
		for _, index := range c.inputs {
			columns = append(columns, in.Column(index))
		}
		both := array.NewRecord(c.schema, columns, in.NumRows())
		defer both.Release()
		c.chosen = c.evaluator.Select(c.chosen[:0], both, nil)
		return c.chosen
	})
}
