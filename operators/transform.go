package operators

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/internal/featurecolumn"
	"github.com/windrowml/windrow/internal/match"
	"github.com/windrowml/windrow/internal/modelfile"
	"github.com/windrowml/windrow/internal/phrase"
	"github.com/windrowml/windrow/pipeline"
	"github.com/windrowml/windrow/transform"
)

// TransformKind declares the transform node, which appends the features that a fitted transform or DLR metadata makes.
func TransformKind() pipeline.Kind {
	return pipeline.Kind{
		Name: "transform",
		Doc: `Appends features to each row: a float32 column for each dense feature, and one column for each wide group, such as
the words of a text, which holds ` + "`{\"indexes\": [3, 9], \"values\": [1, 0.5]}`" + `. A missing value is NaN, and an index that is
not listed is 0. Bad values are counted for each column. A ` + "`score`" + ` node after it reads these columns as they are; see
[bundles.md](bundles.md#the-transform-node).`,
		Fields: []pipeline.Field{
			{Name: "path", Type: pipeline.TypeInputFile, Required: true,
				Doc: "A transform from `windrow recipe fit`, a bundle whose transform is to be used, or [DLR metadata](dlr.md)."},
			{Name: "columns", Type: pipeline.TypeStrings,
				Doc: "The column for each input, in order, in place of the transform's own names. DLR metadata has none: " +
					"unset, it reads `f0`, `f1`, ... if it has a `Map` that tells their number."},
			{Name: "prefix", Type: pipeline.TypeString,
				Doc: "Goes before the name of each new column, as a feature may have the name of the column that it is made from."},
			{Name: "keep", Type: pipeline.TypeStrings,
				Doc: "The input columns to pass on, in this order. Unset passes all, and `[]` none."},
		},
		Examples: []string{
			"transform: {path: models/income.windrow, keep: [id]}",
			"transform:\n  path: compiled.meta\n  columns: [amount, merchant, at, note]\n  prefix: x_",
		},
		Prepare:      prepareTransform,
		PlanOperator: planTransform,
	}
}

// preparedTransform is what needs no schema.
type preparedTransform struct {
	transform *transform.Transform
	// listed is empty, or has the user's column for each input.
	listed   []string
	features []arrow.Field
}

func prepareTransform(_ context.Context, cfg *pipeline.Config) (pipeline.Preparation, error) {
	file, err := modelfile.LoadPreprocessing(cfg.String("path"))
	if err != nil {
		return pipeline.Preparation{}, cfg.Errorf("path", "%w", err)
	}
	p := preparedTransform{transform: file.Fitted, listed: cfg.Strings("columns")}
	if file.DLR != nil {
		if !file.DLR.HasInput() {
			return pipeline.Preparation{}, cfg.Errorf("path", "%s has no input transforms", cfg.String("path"))
		}
		if p.transform, err = nameDLRColumns(file.DLR, p.listed); err != nil {
			return pipeline.Preparation{}, cfg.Errorf("columns", "%w", err)
		}
		p.listed = nil
	}
	logWarnings(cfg, file.Warnings)
	if p.features, err = featureFields(p.transform); err != nil {
		return pipeline.Preparation{}, cfg.Errorf("path", "%w", err)
	}
	return pipeline.Preparation{Value: p, Wants: func(later []arrow.Field) []arrow.Field { return p.wants(cfg, later) }}, nil
}

func nameDLRColumns(metadata *transform.DLR, columns []string) (*transform.Transform, error) {
	if len(columns) > 0 {
		return metadata.Transform(columns)
	}
	if count, exact := metadata.Columns(); exact {
		return metadata.Transform(modelfile.StandInColumns(count))
	}
	return nil, errors.New("DLR metadata knows its columns only by position, so list them in order under columns")
}

// wants lists the inputs, and what later nodes want other than features, by whichever name a model may know those.
func (p preparedTransform) wants(cfg *pipeline.Config, later []arrow.Field) []arrow.Field {
	isFeature := func(name string) bool {
		i := match.StandInIndex(name)
		return i >= 0 && i < p.transform.Width()
	}
	// A transform may have millions of features, so only the names that are asked for are kept.
	made := map[string]bool{}
	for _, want := range later {
		if !isFeature(want.Name) {
			made[featurecolumn.Respell(want.Name)] = false
		}
	}
	note := func(name string) {
		if _, asked := made[featurecolumn.Respell(name)]; asked {
			made[featurecolumn.Respell(name)] = true
		}
	}
	for i := 0; i < p.transform.Width() && len(made) > 0; i++ {
		note(p.transform.Feature(i).Name)
	}
	for _, field := range p.features {
		note(cfg.String("prefix") + field.Name)
	}
	return append(rawWants(cfg, renamed(p.transform.Inputs(), p.listed)), passedWants(cfg, later, func(name string) bool {
		return isFeature(name) || made[featurecolumn.Respell(name)]
	})...)
}

func planTransform(_ context.Context, cfg *pipeline.Config, in pipeline.Input) (pipeline.OperatorPlan, error) {
	p := in.Prepared.(preparedTransform)
	kept, err := readKeep(cfg, in.Schema)
	if err != nil {
		return pipeline.OperatorPlan{}, err
	}
	inputs := match.Inputs{Listed: p.listed, Reader: "transform", Noun: "input", Setting: "columns"}
	for _, field := range p.transform.Inputs() {
		inputs.Names = append(inputs.Names, field.Name)
	}
	o := &transformOperator{mem: cfg.Env().Allocator}
	columns, err := matchColumns(in, inputs.Find)
	if err == nil {
		o.binding, err = p.transform.Bind(in.Schema, columns)
	}
	if err != nil {
		return pipeline.OperatorPlan{}, cfg.Errorf("columns", "%w", err)
	}
	if o.appending, err = planAppending(cfg, in.Schema, kept, p.features); err != nil {
		return pipeline.OperatorPlan{}, err
	}
	logWarnings(cfg, o.binding.Warnings())
	o.gaps = &gapWatch{log: cfg.Env().Logger, schema: in.Schema, empty: slices.Clone(columns)}
	o.counters = newInputCounters(cfg, in.Schema, columns)
	return pipeline.OperatorPlan{
		Schema: o.schema,
		Detail: describeTransform(p.transform) + describeSparse(cfg.String("prefix"), p.features),
		Open:   func(context.Context) (pipeline.Operator, error) { return o, nil },
	}, nil
}

func describeSparse(prefix string, features []arrow.Field) (text string) {
	for _, field := range features {
		if info, _ := featurecolumn.Describe(field); info.Width > 0 {
			text += fmt.Sprintf("; %s holds %s", phrase.Text(prefix+field.Name), phrase.Count(info.Width))
		}
	}
	return text
}
