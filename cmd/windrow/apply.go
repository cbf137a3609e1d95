package main

import (
	"github.com/spf13/cobra"

	"github.com/windrowml/windrow/cmd/windrow/internal/oneshot"
	"github.com/windrowml/windrow/pipeline"
)

func newApplyCommand() *cobra.Command {
	var input oneshot.Input
	var keep []string
	var output, outputFormat, prefix string
	cmd := &cobra.Command{
		Use:     "apply TRANSFORM INPUT [flags]",
		Short:   "Write the features that a fitted transform, or a bundle, makes of a table",
		Example: "  windrow recipe apply payments.transform payments.csv --keep fraud -o features.parquet",
		RunE: action(func(cmd *cobra.Command, args []string) error {
			r, err := newOneshotRunner(cmd)
			if err != nil {
				return err
			}
			_, err = r.runOneshot(cmd.Context(), input.Job("apply", nil,
				pipeline.Node{Name: "features", Kind: "transform", From: []string{oneshot.InputNode},
					Settings: map[string]any{"path": args[0], "keep": append([]string{}, keep...), "prefix": prefix}},
				pipeline.Node{Name: "output", Kind: "file_sink", From: []string{"features"},
					Settings: map[string]any{"path": output, "format": outputFormat}}))
			return err
		}),
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringSliceVar(&keep, "keep", nil, "input `COLUMNS` to write before the features")
	flags.StringVar(&prefix, "prefix", "", "put `TEXT` before the name of each feature")
	flags.StringVarP(&output, "output", "o", "-", "write to `FILE`, in the format that its extension names")
	flags.StringVar(&outputFormat, "output-format", "", "output `FORMAT`, such as json, csv or parquet")
	takeInput(cmd, &input)
	takeBeforeInput(cmd, "a fitted transform or a bundle")
	return cmd
}
