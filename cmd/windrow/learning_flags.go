package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/spf13/cobra"

	"github.com/windrowml/windrow/cmd/windrow/internal/oneshot"
	"github.com/windrowml/windrow/internal/modelfile"
	"github.com/windrowml/windrow/model"
	"github.com/windrowml/windrow/transform"
)

// learningFlags are those that windrow train and windrow backtest share.
type learningFlags struct {
	input        oneshot.Input
	from         modelfile.Settings
	set, device  []string
	task, recipe string
	asJSON       bool
}

// take declares all but --from, of which each command says its own, and those of the input, which come last.
func (f *learningFlags) take(cmd *cobra.Command, label *string, ignore *[]string) {
	flags := cmd.Flags()
	// These are the flags that windrow score has for a device. Each is short for a --set.
	alias := func(key, usage string) {
		flags.Func(key, usage, func(value string) error {
			f.device = append(f.device, key+"="+value)
			return nil
		})
	}
	flags.StringVar(label, "label", "", "the `COLUMN` to predict")
	flags.StringVar(&f.task, "task", "", "the `TASK`: binary, multiclass or regression (default: as the labels suggest)")
	flags.StringArrayVar(&f.set, "set", nil, "a setting as `KEY=VALUE`, such as max_depth=4; may be repeated")
	alias("device", "`DEVICE` to grow trees on: auto, cpu or cuda (default: auto)")
	alias("gpu", "`INDEX` of the GPU, among those that are visible")
	flags.BoolVar(&f.asJSON, "json", false, "print the report as one JSON object")
	flags.StringSliceVar(ignore, "ignore", nil, "`COLUMNS` that must not become features")
	flags.StringVar(&f.recipe, "recipe", "", "featurize by the recipe in `FILE`, in place of the automatic one")
	cobra.CheckErr(cmd.MarkFlagRequired("label"))
}

func (f *learningFlags) settings() []string { return slices.Concat(f.set, f.device) }

// load returns the recipe and the model, with its version, that the flags name. Either may be nil.
func (f *learningFlags) load(ctx context.Context, label string) (recipe *transform.Recipe, from *model.Model, version string, err error) {
	if f.recipe != "" {
		if recipe, err = loadRecipe(f.recipe, label); err != nil {
			return nil, nil, "", err
		}
		if recipe, err = recipe.WithDates(f.input.DateOrder, f.input.TimeZone); err != nil {
			return nil, nil, "", inRecipe(f.recipe, err)
		}
	}
	if f.from.Path == "" {
		return recipe, nil, "", nil
	}
	file, err := modelfile.Load(ctx, f.from)
	if err != nil {
		return nil, nil, "", err
	}
	if slices.ContainsFunc(file.Inputs(), func(input arrow.Field) bool { return input.Name == label }) {
		return nil, nil, "", fmt.Errorf("%s reads the label %q as a feature", f.from.Path, label)
	}
	return recipe, file.Model, file.Version, nil
}
