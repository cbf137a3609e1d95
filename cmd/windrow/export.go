package main

import (
	"github.com/spf13/cobra"

	"github.com/windrowml/windrow/cmd/windrow/internal/export"
	"github.com/windrowml/windrow/internal/modelfile"
	"github.com/windrowml/windrow/internal/safefile"
)

func newExportCommand() *cobra.Command {
	var settings modelfile.Settings
	var out string
	cmd := &cobra.Command{
		Use:   "export MODEL [--out FILE]",
		Short: "Write a model as XGBoost JSON",
		Long: `Write the trees or weights of MODEL as JSON that XGBoost loads. XGBoost has no
featurizers, so a warning says when it must be given features in place of raw columns.`,
		Example: "  windrow model export fraud.windrow --out fraud.json",
		Args:    modelArgument(&settings),
		RunE: action(func(cmd *cobra.Command, _ []string) error {
			r, err := newRunner(cmd)
			if err != nil {
				return err
			}
			if isSameFile(settings.Path, out) {
				return refusef("--out is %s, which is the model itself; choose another name", out)
			}
			file, err := loadModel(cmd.Context(), settings)
			if err != nil {
				return err
			}
			document, warnings, err := export.XGBoost(file.Model)
			if err != nil {
				return refusal{err}
			}
			for _, warning := range warnings {
				r.log.Warn(warning)
			}
			if document = append(document, '\n'); out != "" && out != "-" {
				return safefile.WriteFile(out, document)
			}
			_, err = cmd.OutOrStdout().Write(document)
			return err
		}),
	}
	cmd.Flags().StringVarP(&settings.Path, "model", "m", "", "the model `FILE`, in place of the argument")
	cmd.Flags().StringVarP(&out, "out", "o", "", "write to `FILE`, in place of standard output")
	addLoaderFlags(cmd.Flags(), &settings)
	return cmd
}
