package main

import (
	"context"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/windrowml/windrow/cmd/windrow/internal/inspect"
	"github.com/windrowml/windrow/internal/modelfile"
)

func newInspectCommand() *cobra.Command {
	var settings modelfile.Settings
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "inspect MODEL",
		Short:   "Describe a model or a bundle: its objective, trees, features and lineage",
		Example: "  windrow model inspect fraud.json\n  windrow model inspect fraud.json --json | jq -r '.features[].name'",
		Args:    oneArgument("model file"),
		RunE: action(func(cmd *cobra.Command, args []string) error {
			settings.Path = args[0]
			file, err := loadModel(cmd.Context(), settings)
			if err != nil {
				return err
			}
			summary, err := inspect.Summarize(file)
			if err != nil {
				return err
			}
			if asJSON {
				return summary.WriteJSON(cmd.OutOrStdout())
			}
			return summary.WriteText(cmd.OutOrStdout())
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	addLoaderFlags(cmd.Flags(), &settings)
	return cmd
}

// modelArgument takes the model's path as the one argument, unless --model has given it.
func modelArgument(settings *modelfile.Settings) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if settings.Path != "" {
			args = append(args, settings.Path)
		}
		if err := oneArgument("model file")(cmd, args); err != nil {
			return err
		}
		settings.Path = args[0]
		return nil
	}
}

// addLoaderFlags declares the flags that decide how a model is read.
func addLoaderFlags(flags *pflag.FlagSet, settings *modelfile.Settings) {
	flags.StringVar(&settings.Rounds, "rounds", "best", "use `N` boosting rounds, all, or best: up to the best one of a model that was stopped early")
	flags.StringVar(&settings.Categories, "categories", "", "JSON `FILE` that lists each feature's category names, for a model that stores only codes")
	flags.StringSliceVar(&settings.CategoryColumns, "category-columns", nil, "a LightGBM model's pandas category `COLUMNS`, if its file leaves them in doubt")
}

// loadModel refuses a bad model as planning a job with it would.
func loadModel(ctx context.Context, settings modelfile.Settings) (*modelfile.File, error) {
	file, err := modelfile.Load(ctx, settings, storeSchemes...)
	if err != nil {
		return nil, refusal{err}
	}
	return file, nil
}
