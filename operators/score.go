package operators

import (
	"context"
	"fmt"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/internal/console"
	"github.com/windrowml/windrow/internal/modelfile"
	"github.com/windrowml/windrow/model"
	"github.com/windrowml/windrow/pipeline"
)

// ScoreKind declares the score node, which appends a tree model's predictions to each row.
func ScoreKind() pipeline.Kind {
	return pipeline.Kind{
		Name: "score",
		Doc: `Appends a tree model's results to each row. Features are matched to columns by name, and a model without
names reads ` + "`f0`, `f1`" + `, and so on. A null, a NaN and a category that the model has not seen are missing values.
The node warns of a feature that is null in all of the first 1,000 rows, as a misspelt key would be. It also logs how many
unseen categories each column has had: at the first, then at most once a minute, and at the end.

| ` + "`emit`" + ` | type | value |
| --- | --- | --- |
| ` + "`prediction`" + ` | float64, or a list for several outputs | The margin after the link function: a classifier's probability. |
| ` + "`margin`" + ` | the same | The raw score. |
| ` + "`label`" + ` | int32 | The index of a classifier's likeliest class. |
| ` + "`leaves`" + ` | list of int32 | The training library's index of the leaf reached in each tree. |
| ` + "`model_version`" + ` | string | The first 12 hexadecimal digits of the model file's SHA-256. |`,
		Fields: slices.Concat([]pipeline.Field{
			{Name: "model", Type: pipeline.TypeInputFile, Required: true,
				Doc: "An XGBoost model in JSON or UBJSON, or a LightGBM model in text."},
			{Name: "features", Type: pipeline.TypeStrings,
				Doc: "The column for each feature, in the model's order, in place of the model's own names."},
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
		}, deviceFields),
		Examples: []string{
			"score: {model: models/fraud.json}",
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

	s := scoring{kept: kept, version: file.Version, versionAt: slices.Index(emit, modelVersion), mem: cfg.Env().Allocator}
	options := model.Options{Features: cfg.Strings("features")}
	for _, name := range emit {
		if name != modelVersion {
			options.Outputs = append(options.Outputs, model.Output(name))
		}
	}
	if s.binding, err = file.Bind(in.Schema, options); err != nil {
		return pipeline.OperatorPlan{}, cfg.Errorf("features", "%w", err)
	}
	if s.schema, err = s.outputSchema(cfg, in.Schema); err != nil {
		return pipeline.OperatorPlan{}, err
	}
	s.gaps = &gapWatch{log: cfg.Env().Logger, schema: in.Schema, empty: s.binding.Columns()}
	s.unseen = &unseenWatch{log: cfg.Env().Logger, schema: in.Schema, columns: s.binding.Columns()}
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

// readKeep returns the indexes of the input columns that are passed on.
func readKeep(cfg *pipeline.Config, schema *arrow.Schema) ([]int, error) {
	var kept []int
	if !cfg.IsSet("keep") {
		for i := range schema.NumFields() {
			kept = append(kept, i)
		}
		return kept, nil
	}
	seen := map[string]bool{}
	for _, name := range cfg.Strings("keep") {
		index, err := cfg.Column("keep", schema, name)
		if err != nil {
			return nil, err
		}
		if seen[name] {
			return nil, cfg.Errorf("keep", "keep: %q is listed twice", name)
		}
		seen[name], kept = true, append(kept, index)
	}
	return kept, nil
}

func (s *scoring) outputSchema(cfg *pipeline.Config, in *arrow.Schema) (*arrow.Schema, error) {
	var fields []arrow.Field
	for _, index := range s.kept {
		fields = append(fields, in.Field(index))
	}
	added := s.binding.Fields()
	if s.versionAt >= 0 {
		added = slices.Insert(added, s.versionAt, arrow.Field{Name: modelVersion, Type: arrow.BinaryTypes.String})
	}
	for _, field := range added {
		field.Name = cfg.String("prefix") + field.Name
		if slices.ContainsFunc(fields, func(f arrow.Field) bool { return f.Name == field.Name }) {
			return nil, cfg.Errorf("prefix", "the input already has a column %q; set prefix to rename the new one, or keep to drop the old", field.Name)
		}
		fields = append(fields, field)
	}
	return arrow.NewSchema(fields, nil), nil
}

func describeModel(file *modelfile.File) string {
	e := file.Ensemble()
	info := e.Info()
	text := fmt.Sprintf("%s %s, version %s, %s", info.Library, info.Objective, file.Version, console.Counted(e.NumTrees(), "tree"))
	if info.Rounds != info.SavedRounds {
		text += fmt.Sprintf(" (%d of %d rounds)", info.Rounds, info.SavedRounds)
	}
	return text
}
