package operators

import (
	"context"
	"fmt"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/internal/modelfile"
	"github.com/windrowml/windrow/internal/phrase"
	"github.com/windrowml/windrow/model"
	"github.com/windrowml/windrow/model/store"
	"github.com/windrowml/windrow/pipeline"
	"github.com/windrowml/windrow/transform"
)

// ScoreKind declares the score node, which appends a model's predictions to each row.
// The schemes are the places other than a directory in which its store may be.
func ScoreKind(schemes ...store.Scheme) pipeline.Kind {
	return pipeline.Kind{
		Name: "score",
		Doc: `Appends a model's results to each row. A [bundle](bundles.md) reads the raw columns that it was made for, and a
bare model reads its features. Both are matched to columns by name; without names they read ` + "`f0`, `f1`" + `, and so on.
For a bare model a null, a NaN and a category that it has not seen are missing values. Such values are counted for each
column, and the node warns of one that is null in all of the first 1,000 rows, as a misspelt key would be.

The node [follows](store.md#following) a store or a file, and swaps models between batches. It refuses a new model that
does not fit, and keeps the old. Until a store has a model, and without a fallback, every result is null.

| ` + "`emit`" + ` | type | value |
| --- | --- | --- |
| ` + "`prediction`" + ` | float64, or a list for several outputs | The margin after the link function: a classifier's probability. |
| ` + "`margin`" + ` | the same | The raw score. |
| ` + "`label`" + ` | int32, or that of a bundle's labels | The index of a classifier's likeliest class, or its label. |
| ` + "`leaves`" + ` | list of int32 | The training library's index of the leaf reached in each tree. |
| ` + "`contributions`" + ` | list of float64, or a list of them for several outputs | Each feature's [SHAP value](explanations.md), then the bias. |
| ` + "`reasons`" + ` | list of string | The raw columns that contribute most, largest first. |
| ` + "`reason_contributions`" + ` | list of float64 | What each of the reasons contributes. |
| ` + "`model_version`" + ` | string | The first 12 hexadecimal digits of the model file's SHA-256. |`,
		Fields: slices.Concat([]pipeline.Field{
			{Name: "model", Type: pipeline.TypeInputFile,
				Doc: "A bundle, or a model from XGBoost (JSON or UBJSON), LightGBM (text), CatBoost (JSON) or ONNX. Set this or `store`."},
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
		}, explainFields, storeFields(false, "Score with whichever version serves in this store."), followFields, trialFields, deviceFields),
		Examples: []string{
			"score: {model: models/fraud.json}",
			"score: {model: models/income.windrow, emit: [label, prediction], keep: [id]}",
			"score:\n  model: models/challenger.txt\n  emit: [prediction, label, model_version]\n  prefix: challenger_",
			"score: {model: models/fraud.json, reasons: 3, explain_where: prediction > 0.9}",
			"score: {store: models/fraud, fallback: models/fraud.json, emit: [prediction, model_version]}",
			"score:\n  store: kafka://localhost:9092/fraud-models\n  canary: {key: card, fraction: 0.05}",
		},
		Prepare: func(ctx context.Context, cfg *pipeline.Config) (pipeline.Preparation, error) {
			return prepareScore(ctx, cfg, schemes)
		},
		PlanOperator: planScore,
	}
}

// modelVersion is the one result that the node adds by itself.
const modelVersion = "model_version"

var emittable = []string{
	string(model.Prediction), string(model.Margin), string(model.Label), string(model.Leaves),
	string(model.Contributions), string(model.Reasons), string(model.ReasonContributions), modelVersion,
}

// scoring is what planning settled about a score node.
type scoring struct {
	preparedScore
	appending
	cfg *pipeline.Config
	in  pipeline.Input
	// results are the columns that every model must give, without model_version.
	results []arrow.Field
	// first is the model of the file or the fallback, or nil.
	first          *boundModel
	canary, shadow *trial
	unscored       *pipeline.Counter
	condition      *explainCondition
}

func planScore(ctx context.Context, cfg *pipeline.Config, in pipeline.Input) (pipeline.OperatorPlan, error) {
	s := &scoring{preparedScore: in.Prepared.(preparedScore), cfg: cfg, in: in}
	kept, err := readKeep(cfg, in.Schema)
	if err != nil {
		return pipeline.OperatorPlan{}, err
	}
	if err := s.planModels(ctx); err != nil {
		return pipeline.OperatorPlan{}, err
	}
	if s.condition, err = s.planCondition(); err != nil {
		return pipeline.OperatorPlan{}, err
	}
	added := slices.Clone(s.results)
	if at := slices.Index(s.emit, modelVersion); at >= 0 {
		added = slices.Insert(added, at, arrow.Field{Name: modelVersion, Type: arrow.BinaryTypes.String, Nullable: s.mayLackModel()})
	}
	if s.shadow != nil {
		for _, field := range slices.Clone(added) {
			added = append(added, arrow.Field{Name: shadowPrefix + field.Name, Type: field.Type, Nullable: true})
		}
	}
	if s.appending, err = planAppending(cfg, in.Schema, kept, added); err != nil {
		return pipeline.OperatorPlan{}, err
	}
	if s.mayLackModel() {
		s.unscored = cfg.Counter(cfg.String("prefix")+s.results[0].Name, pipeline.CauseNull)
	}
	return pipeline.OperatorPlan{Schema: s.schema, Detail: s.describe(), Open: s.open}, nil
}

func (s *scoring) mayLackModel() bool { return s.main.File == nil }

func (s *scoring) planModels(ctx context.Context) (err error) {
	if s.results, err = s.settleResults(); err != nil {
		return err
	}
	if s.main.File != nil {
		if s.first, err = s.bind(s.main.File, s.main.options); err != nil {
			return s.main.placed(err)
		}
		logWarnings(s.cfg, s.first.binding.Warnings())
	} else if err := s.checkDirectory(ctx); err != nil {
		return s.cfg.Errorf("store", "%w", err)
	}
	if s.canary, err = s.planTrial(canarySetting); err != nil {
		return err
	}
	s.shadow, err = s.planTrial(shadowSetting)
	return err
}

func (s *scoring) describe() string {
	if s.store.location == "" {
		return s.first.String()
	}
	if s.first == nil {
		return "store " + s.store.location + "; null results while it has no model"
	}
	return "store " + s.store.location + "; while it has no model, " + s.first.String()
}

func describeModel(file *modelfile.File) string {
	e := file.Ensemble()
	info, size := e.Info(), phrase.Counted(e.NumTrees(), "tree")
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
	return phrase.Counted(t.Width(), "feature") + " from " + phrase.Counted(len(t.Inputs()), "column")
}
