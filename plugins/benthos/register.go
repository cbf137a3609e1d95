// Package benthos adds Windrow's operators to Benthos as batch processors: windrow_transform, windrow_score and
// windrow_train. docs/plugins.md says how they behave, and cmd/windrow-benthos is a ready program.
//
// Each processor is one [pipeline.Step], which all of a pipeline's threads share. Its fields are made from the node's own
// declaration, so the two cannot drift apart. Importing the package registers nothing.
package benthos

import (
	"fmt"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/windrowml/windrow/model/store"
	"github.com/windrowml/windrow/operators"
	"github.com/windrowml/windrow/pipeline"
)

// Register adds the three processors to an environment, such as [service.GlobalEnvironment].
// The schemes are the places other than a directory in which a model store may be.
func Register(env *service.Environment, schemes ...store.Scheme) error {
	for _, c := range []component{transformComponent(), scoreComponent(schemes), trainComponent(schemes)} {
		name := "windrow_" + c.kind.Name
		err := env.RegisterBatchProcessor(name, c.spec.Fields(configFields(c.fields)...).Categories("AI", "Mapping").Stable(),
			func(conf *service.ParsedConfig, res *service.Resources) (service.BatchProcessor, error) {
				return newProcessor(c, conf, res)
			})
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

// component is one kind of processor.
type component struct {
	kind pipeline.Kind
	// fields are those of the node's settings that pass to it as they are. The spec has the processor's own.
	fields []pipeline.Field
	spec   *service.ConfigSpec
}

// learns reports whether the node has state and no results.
func (c component) learns() bool { return c.kind.Terminal }

const conventions = `

Each message is one JSON object. One that cannot be used is flagged with an error and goes on unchanged, and the rest of its
batch is not affected. Batch the input: the processor takes a batch in one call.`

func schemaField() *service.ConfigField {
	return service.NewStringMapField(schemaName).
		Example(map[string]any{"amount": "float64", "merchant": "string", "user.age": "int32"})
}

func appendingFields() []*service.ConfigField {
	return []*service.ConfigField{
		schemaField().Optional().Description("The fields to read, with their types. Unset, they are those that the model reads when the processor starts."),
		service.NewStringListField(keepName).Optional().Description("The top-level fields to pass on beside the results. Unset or empty, all pass."),
	}
}

func transformComponent() component {
	kind := operators.TransformKind()
	return component{kind, without(kind.Fields, keepName), service.NewConfigSpec().
		Summary("Adds to each message the features that a fitted Windrow transform, a bundle or DLR metadata makes.").
		Description("A dense feature is a number, or `\"NaN\"` if it is missing. A wide one, such as the words of a text, is an object of `indexes` and `values`."+conventions).
		Fields(appendingFields()...).
		Example("Make a bundle's features", "The message keeps only its id.", `
pipeline:
  processors:
    - windrow_transform:
        path: models/income.windrow
        keep: [id]
`)}
}

func scoreComponent(schemes []store.Scheme) component {
	kind := operators.ScoreKind(schemes...)
	return component{kind, without(kind.Fields, keepName), service.NewConfigSpec().
		Summary("Adds to each message the results of a Windrow bundle, or of a model from XGBoost, LightGBM, CatBoost or ONNX.").
		Description("The processor follows its file or store, and swaps models between batches. It refuses a new model that does not fit, and keeps the old."+conventions).
		Fields(appendingFields()...).
		LintRule(`root = match {
  this.exists("model") && this.exists("store") => ["set model or store, not both; a model for the time before the store has one goes under fallback"],
  !this.exists("model") && !this.exists("store") => ["model is required, or else store"],
  this.exists("fallback") && !this.exists("store") => ["fallback has no effect without store"],
}`).
		Example("Score with a model file", "Each message gains `prediction` and `label`.", `
pipeline:
  processors:
    - windrow_score:
        model: models/fraud.json
        emit: [prediction, label]
`).
		Example("Follow a store", "Results are null until `windrow_train` has published a model.", `
pipeline:
  processors:
    - windrow_score:
        store: models/fraud
        schema: {amount: float64, merchant: string}
        emit: [prediction, model_version]
`)}
}

func trainComponent(schemes []store.Scheme) component {
	kind := operators.TrainKind(schemes...)
	return component{kind, without(kind.Fields, "gather"), service.NewConfigSpec().
		Summary("Learns from labelled messages in the background, and publishes a model when cross-validation shows that it beats the one that serves.").
		Description("Messages go on unchanged. All threads feed one learner, so run one copy of the pipeline for each store."+conventions).
		Fields(
			schemaField().Description("The label and the fields to learn from, with their types."),
			service.NewStringField(stateDirName).Optional().Description("A directory in which each batch is saved before it goes on. "+
				"Without it, every start has an empty window of rows; published models stay in the store."),
		).
		LintRule(`root = if this.schema.or({}).length() == 0 { ["schema is required"] }`).
		Example("Keep a model up to date", "A `windrow_score` that names the same store swaps to each new model.", `
pipeline:
  processors:
    - windrow_train:
        store: models/fraud
        state_dir: state/fraud
        label: fraud
        schema: {amount: float64, merchant: string, fraud: bool}
        settings: {max_depth: 4}
`)}
}
