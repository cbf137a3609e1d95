package operators

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/internal/console"
	"github.com/windrowml/windrow/internal/modelfile"
	"github.com/windrowml/windrow/model"
	"github.com/windrowml/windrow/pipeline"
	"github.com/windrowml/windrow/transform"
)

// ScoreKind declares the score node, which appends a model's predictions to each row.
func ScoreKind() pipeline.Kind {
	return pipeline.Kind{
		Name: "score",
		Doc: `Appends a model's results to each row. A [bundle](bundles.md) reads the raw columns that it was made for, and a
bare model reads its features. Both are matched to columns by name; without names they read ` + "`f0`, `f1`" + `, and so on.
For a bare model a null, a NaN and a category that it has not seen are missing values. Such values are counted for each
column, and the node warns of one that is null in all of the first 1,000 rows, as a misspelt key would be.

| ` + "`emit`" + ` | type | value |
| --- | --- | --- |
| ` + "`prediction`" + ` | float64, or a list for several outputs | The margin after the link function: a classifier's probability. |
| ` + "`margin`" + ` | the same | The raw score. |
| ` + "`label`" + ` | int32, or that of a bundle's labels | The index of a classifier's likeliest class, or its label. |
| ` + "`leaves`" + ` | list of int32 | The training library's index of the leaf reached in each tree. |
| ` + "`model_version`" + ` | string | The first 12 hexadecimal digits of the model file's SHA-256. |`,
		Fields: slices.Concat([]pipeline.Field{
			{Name: "model", Type: pipeline.TypeInputFile, Required: true,
				Doc: "A bundle, an XGBoost model in JSON or UBJSON, or a LightGBM model in text."},
			{Name: "features", Type: pipeline.TypeStrings,
				Doc: "The column for each feature, or for each input of a bundle, in the model's order, in place of its own names."},
			{Name: "emit", Type: pipeline.TypeStrings, Default: []string{string(model.Prediction)},
				Doc: "The columns to append, in this order."},
			{Name: "prefix", Type: pipeline.TypeString,
				Doc: "Goes before the name of each new column, so that one `score` can follow another."},
			{Name: "keep", Type: pipeline.TypeStrings,
				Doc: "The input columns to pass on, in this order. Unset passes all, and `[]` none."},
			{Name: "rounds", Type: pipeline.TypeString, Default: "best",
				Doc: "The boosting rounds to use: `all`, a number, or `best`, which stops at the best round of a model " +
					"that was stopped early and otherwise uses all."},
			{Name: "categories", Type: pipeline.TypeInputFile,
				Doc: "A JSON file such as `{\"colour\": [\"blue\", \"red\"]}` that names the codes 0, 1, ... of categorical " +
					"features, so that a model which stores only codes can read names."},
			{Name: "category_columns", Type: pipeline.TypeStrings,
				Doc: "The category columns of the pandas frame that a LightGBM model was trained on. Needed only if the " +
					"model file leaves them in doubt, and the error then says so."},
			{Name: "zeros", Type: pipeline.TypeString, Default: auto, Choices: []string{auto, string(model.ZerosValue), string(model.ZerosMissing)},
				Doc: "What 0 means to a bare model: `missing` if XGBoost trained it on a SciPy sparse matrix. " +
					"See [Zeros](bundles.md#zeros) for `auto`."},
		}, deviceFields),
		Examples: []string{
			"score: {model: models/fraud.json}",
			"score: {model: models/income.windrow, emit: [label, prediction], keep: [id]}",
			"score:\n  model: models/challenger.txt\n  emit: [prediction, label, model_version]\n  prefix: challenger_",
		},
		Prepare:      prepareScore,
		PlanOperator: planScore,
	}
}

// modelVersion is the one result that the node adds by itself.
const modelVersion = "model_version"

var emittable = []string{string(model.Prediction), string(model.Margin), string(model.Label), string(model.Leaves), modelVersion}

func planScore(_ context.Context, cfg *pipeline.Config, in pipeline.Input) (pipeline.OperatorPlan, error) {
	prepared := in.Prepared.(preparedScore)
	emit, file := prepared.emit, prepared.file
	kept, err := readKeep(cfg, in.Schema)
	if err != nil {
		return pipeline.OperatorPlan{}, err
	}
	s := scoring{version: file.Version, versionAt: slices.Index(emit, modelVersion), mem: cfg.Env().Allocator}
	if s.binding, err = prepared.bind(cfg, in); err != nil {
		return pipeline.OperatorPlan{}, err
	}
	added := s.binding.Fields()
	if s.versionAt >= 0 {
		added = slices.Insert(added, s.versionAt, arrow.Field{Name: modelVersion, Type: arrow.BinaryTypes.String})
	}
	if s.appending, err = planAppending(cfg, in.Schema, kept, added); err != nil {
		return pipeline.OperatorPlan{}, err
	}
	logWarnings(cfg, s.binding.Warnings())
	s.gaps = &gapWatch{log: cfg.Env().Logger, schema: in.Schema, empty: s.binding.Columns()}
	s.counters = newInputCounters(cfg, in.Schema, s.binding.Columns())
	device, err := planDevice(cfg, file.Ensemble())
	if err != nil {
		return pipeline.OperatorPlan{}, err
	}
	return pipeline.OperatorPlan{
		Schema: s.schema,
		Detail: describeModel(file) + "; kernel " + device.description,
		Open: func(context.Context) (pipeline.Operator, error) {
			scorer, err := device.open()
			if err != nil {
				return nil, err
			}
			return &scoreOperator{scoring: s, scorer: scorer}, nil
		},
	}, nil
}

func (p preparedScore) bind(cfg *pipeline.Config, in pipeline.Input) (*model.Binding, error) {
	options := model.Options{Features: cfg.Strings("features"), Zeros: modelfile.ParseZeros(cfg.String("zeros"))}
	for _, name := range p.emit {
		if name != modelVersion {
			options.Outputs = append(options.Outputs, model.Output(name))
		}
	}
	binding, err := matchColumns(in, func(schema *arrow.Schema) (*model.Binding, error) { return p.file.Bind(schema, options) })
	switch {
	case err == nil:
		return binding, nil
	case errors.Is(err, model.ErrSettled):
		return nil, cfg.Errorf("zeros", "%w", err)
	}
	return nil, cfg.Errorf("features", "%w", err)
}

func describeModel(file *modelfile.File) string {
	e := file.Ensemble()
	info, size := e.Info(), console.Counted(e.NumTrees(), "tree")
	if e.IsLinear() {
		size = "linear"
	} else if info.Rounds != info.SavedRounds {
		size += fmt.Sprintf(" (%d of %d rounds)", info.Rounds, info.SavedRounds)
	}
	text := fmt.Sprintf("%s %s, version %s, %s", info.Library, info.Objective, file.Version, size)
	bundle, isBundle := file.Bundle()
	if bundle.Transform != nil {
		text += ", " + describeTransform(bundle.Transform)
	}
	if isBundle {
		text = "bundle of " + text
	}
	return text
}

func describeTransform(t *transform.Transform) string {
	return console.Counted(t.Width(), "feature") + " from " + console.Counted(len(t.Inputs()), "column")
}
