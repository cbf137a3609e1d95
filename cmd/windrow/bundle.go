package main

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/windrowml/windrow/cmd/windrow/internal/bundler"
	"github.com/windrowml/windrow/internal/modelfile"
	"github.com/windrowml/windrow/internal/phrase"
	"github.com/windrowml/windrow/model"
)

func newBundleCommand() *cobra.Command {
	var options bundler.Options
	var out, zeros string
	cmd := &cobra.Command{
		Use:   "bundle MODEL --out FILE",
		Short: "Put a model, its preprocessing and its labels in one file",
		Long: `Write a bundle, which scores raw columns: MODEL with the transforms and labels of
DLR metadata, or with a transform from "windrow recipe fit", or with class names.`,
		Example: `  windrow model bundle fraud.json --metadata compiled.meta --columns amount,merchant,at -o fraud.windrow
  windrow model bundle spam.json --transform spam.transform --class-names ham,spam -o spam.windrow`,
		Args: modelArgument(&options.Model),
		RunE: action(func(cmd *cobra.Command, _ []string) error {
			options.Zeros = modelfile.ParseZeros(zeros)
			options.Lineage = model.Lineage{Version: version(), Command: cmd.CommandPath(), Created: time.Now().UTC().Truncate(time.Second)}
			return writeBundle(cmd, options, out)
		}),
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVarP(&options.Model.Path, "model", "m", "", "the model `FILE`, in place of the argument")
	flags.StringVarP(&out, "out", "o", "", "write the bundle to `FILE`, by custom NAME"+model.Extension)
	flags.StringVar(&options.Metadata, "metadata", "", "DLR metadata, a JSON `FILE` with input transforms, labels or both")
	flags.StringVar(&options.Transform, "transform", "", "a `FILE` from \"windrow recipe fit\", or a bundle to take the transform from")
	flags.StringSliceVar(&options.Columns, "columns", nil, "`NAMES` for the metadata's columns or the model's features, in order (default: f0, f1, ...)")
	flags.StringVar(&options.Sample, "columns-from", "", "take those names from a data `FILE`")
	flags.StringSliceVar(&options.ClassNames, "class-names", nil, "the `LABELS` of classes 0, 1, ...")
	flags.StringVar(&zeros, "zeros", "auto", "the `MEANING` of 0: auto, value, or missing if XGBoost trained on a sparse matrix")
	addLoaderFlags(flags, &options.Model)
	cobra.CheckErr(cmd.MarkFlagRequired("out"))
	cmd.MarkFlagsMutuallyExclusive("columns", "columns-from")
	return cmd
}

func writeBundle(cmd *cobra.Command, options bundler.Options, out string) error {
	r, err := newRunner(cmd)
	if err != nil {
		return err
	}
	if out == "" || out == "-" {
		return refusef("--out must name a file")
	}
	bundle, warnings, err := bundler.Make(cmd.Context(), options)
	if err != nil {
		return refusal{err}
	}
	for _, input := range []string{options.Model.Path, options.Model.Categories, options.Metadata, options.Transform, options.Sample} {
		if isSameFile(input, out) {
			return refusef("--out is %s, which the bundle is made from; choose another name", input)
		}
	}
	for _, warning := range warnings {
		r.log.Warn(warning)
	}
	if err := bundle.Save(out); err != nil {
		return err
	}
	cmd.PrintErrf("Wrote %s, which reads %s. For more: windrow model inspect %[1]s\n", out, phrase.Counted(len(bundle.Inputs()), "column"))
	return nil
}
