package operators

import (
	"context"
	"errors"
	"slices"

	"github.com/windrowml/windrow/internal/private"
	"github.com/windrowml/windrow/model/online"
	"github.com/windrowml/windrow/model/store"
	"github.com/windrowml/windrow/operators/internal/rowcodec"
	"github.com/windrowml/windrow/operators/internal/trainer"
	"github.com/windrowml/windrow/pipeline"
)

// TrainKind declares the train node, which learns from labelled rows and publishes to a model store.
// The schemes are those of the stores that it can write, beside directories.
func TrainKind(schemes ...store.Scheme) pipeline.Kind {
	return pipeline.Kind{
		Name: "train",
		Doc: `Learns from labelled rows in the background, and publishes a model when cross-validation shows that it beats the one
that serves. [learning.md](learning.md#the-train-node) has the rules. It passes no rows on, but those whose label is missing or
does not suit the task can be read as ` + "`NODE.malformed_labels`" + `.`,
		Fields: slices.Concat([]pipeline.Field{
			{Name: "label", Type: pipeline.TypeString, Required: true, Doc: "The column to predict."},
		}, storeFields(true, "Where to publish, and to find the model that serves."), []pipeline.Field{
			{Name: "task", Type: pipeline.TypeString, Choices: []string{string(online.Binary), string(online.Multiclass), string(online.Regression)},
				Doc: "By default that of the serving model, or else a guess from the first labels."},
			{Name: "classes", Type: pipeline.TypeStrings,
				Doc: "The labels of classes 0, 1, ... By default they are the serving model's, or else in ascending order."},
			{Name: "model", Type: pipeline.TypeInputFile,
				Doc: "A model to start from. It is published as the first version, unless one serves already."},
			{Name: "features", Type: pipeline.TypeStrings,
				Doc: "The columns to learn from. By default, all but the label, ids and the results of `score`. For a `model` without feature names, its features in order."},
			{Name: "ignore", Type: pipeline.TypeStrings, Doc: "Further columns not to learn from."},
			{Name: "recipe", Type: pipeline.TypeInputFile,
				Doc: "A [recipe](features.md) of features. By default the serving model's features are kept, or else chosen automatically."},
		}, dateFields, []pipeline.Field{
			{Name: "settings", Type: pipeline.TypeStringMap,
				Doc: "The [learner's settings](learning.md), and those of its trees or linear model, as `--set` takes them. `nthread` is 1 unless it is given."},
			{Name: "interval", Type: pipeline.TypeDuration, Default: "10m", Min: "0s",
				Doc: "The longest time between checkpoints while rows come, or `0s` for none by time."},
			{Name: "approval", Type: pipeline.TypeString, Default: auto, Choices: []string{auto, manual},
				Doc: "With `manual`, a model that wins serves only after `windrow model promote`."},
			{Name: "gather", Type: pipeline.TypeBool, Default: false,
				Doc: "Lets the job have [several copies](scaling.md#training): one of them trains, on the rows of all. Without it, a second copy is refused."},
			{Name: "keep", Type: pipeline.TypeInt, Default: store.DefaultKeep, Min: 0,
				Doc: "How many versions of each sort the store retains, or 0 for all."},
			{Name: "device", Type: pipeline.TypeString, Default: auto, Choices: []string{auto, cpu, cuda},
				Doc: "Where to grow trees, in the [CUDA build](gpu.md). The model is the same."},
			{Name: "gpu", Type: pipeline.TypeInt, Default: 0, Min: 0, Doc: "The index of the GPU, among those that are visible."},
		}),
		Examples: []string{
			"train: {store: models/fraud, label: fraud, task: binary}",
			"train:\n  store: kafka://localhost:9092/price-models\n  label: price\n  model: models/price.json\n  ignore: [listed_at]\n" +
				"  approval: manual\n  settings: {max_depth: 4, window_rows: 200000}",
		},
		Terminal: true,
		Prepare:  prepareTrain,
		PlanOperator: func(_ context.Context, cfg *pipeline.Config, in pipeline.Input) (pipeline.OperatorPlan, error) {
			return planTrain(cfg, in, schemes)
		},
	}
}

const manual = "manual"

const trainsAlone = `would train in each on a part of the rows; stop every copy, and give the node "gather: true" and a store that all can read`

func planTrain(cfg *pipeline.Config, in pipeline.Input, schemes []store.Scheme) (pipeline.OperatorPlan, error) {
	p := in.Prepared.(preparedTrain)
	location, storeErr := planStore(cfg, schemes)
	if err := errors.Join(storeErr, p.settle(cfg, in), checkFairRows(cfg, in)); err != nil {
		return pipeline.OperatorPlan{}, err
	}
	o := &trainOperator{cfg: cfg, resumes: in.Resumes, null: cfg.Counter(p.Label, pipeline.CauseNull), malformed: cfg.Counter(p.Label, "malformed")}
	o.label = in.Schema.FieldIndices(p.Label)[0]
	schema, alone := in.Schema, trainsAlone
	if cfg.Bool("gather") {
		var err error
		if schema, err = rowcodec.Schema(in.Schema); err != nil {
			return pipeline.OperatorPlan{}, cfg.Errorf("gather", "gather: %w; drop it with select", err)
		}
		o.outbox, alone = trainer.NewOutbox(schema), ""
		private.Of(cfg).Gathers = true
	}
	return pipeline.OperatorPlan{
		Alone:   alone,
		Outputs: []pipeline.Output{{Name: "malformed_labels", Schema: in.Schema, Optional: true}},
		Detail:  p.describe(in.Schema),
		Open: func(ctx context.Context) (pipeline.Operator, error) {
			if err := o.open(ctx, p, schema, location); err != nil {
				return nil, err
			}
			return o, nil
		},
	}, nil
}
