package main

import (
	"cmp"
	"math"

	"github.com/spf13/cobra"

	"github.com/windrowml/windrow/cmd/windrow/internal/oneshot"
	"github.com/windrowml/windrow/internal/modelfile"
	"github.com/windrowml/windrow/internal/phrase"
)

func newScoreCommand() *cobra.Command {
	var s oneshot.Score
	cmd := &cobra.Command{
		Use:   "score --model MODEL [flags] INPUT",
		Short: "Score a file, or check a model's results against your own",
		Long: `Score each row of INPUT and print one JSON line for it, in order. INPUT is JSON,
CSV, TSV, Arrow or Parquet, perhaps gzip or zstd compressed; "-" is standard input.

--check compares the predictions with a column of your own, prints a summary in
place of the rows, and exits with 1 if any row differs.`,
		Example: `  windrow score --model fraud.json --keep id payments.csv
  windrow score --model fraud.json --emit margin,prediction,leaves payments.jsonl
  windrow score --model fraud.json --reasons 3 --explain-where 'prediction > 0.9' payments.csv
  windrow score --model fraud.json --keep-all -o scored.parquet payments.csv.gz
  windrow score --model fraud.json --check my_prediction holdout.csv
  windrow score --model digits.txt --check p0,p1,p2 holdout.csv`,
		RunE: action(func(cmd *cobra.Command, _ []string) error {
			if len(s.Check) == 0 {
				s.Output = cmp.Or(s.Output, "-")
			}
			if err := checkScoreFlags(cmd, s); err != nil {
				return err
			}
			return score(cmd, s)
		}),
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVarP(&s.Model.Path, "model", "m", "", "the `FILE` of a bundle, or of an XGBoost, LightGBM, CatBoost or ONNX model")
	flags.StringSliceVar(&s.Emit, "emit", []string{"prediction"}, "`RESULTS` to write: prediction, margin, label, leaves, contributions, reasons, reason_contributions, model_version")
	flags.IntVar(&s.Reasons, "reasons", 0, "also write the `N` columns that contribute most to each score")
	flags.StringVar(&s.Direction, "reasons-direction", "", "the `WAY` that a reason moves the score: either (the default), up or down")
	flags.StringVar(&s.ExplainWhere, "explain-where", "", "explain only the rows that meet `CONDITION`, such as 'prediction > 0.9'")
	flags.StringSliceVar(&s.Keep, "keep", nil, "input `COLUMNS` to write before the results")
	flags.BoolVar(&s.KeepAll, "keep-all", false, "write every input column before the results")
	flags.StringVar(&s.Prefix, "prefix", "", "put `TEXT` before the name of each result")
	flags.StringVarP(&s.Output, "output", "o", "", "write to `FILE`, in the format that its extension names")
	flags.StringVar(&s.OutputFormat, "output-format", "", "output `FORMAT`, such as json, csv or parquet")

	flags.StringSliceVar(&s.Check, "check", nil, "compare with your own results: one of these `COLUMNS`, or one for each class")
	flags.Float64Var(&s.Rtol, "rtol", 1e-5, "--check allows a difference of atol + `X` * |yours|")
	flags.Float64Var(&s.Atol, "atol", 1e-6, "--check allows a difference of `X` + rtol * |yours|")

	takeInput(cmd, &s.Input)

	flags.StringSliceVar(&s.Features, "features", nil, "the `COLUMNS` for the features, in the model's order, in place of its own names")
	addLoaderFlags(flags, &s.Model)
	flags.StringVar(&s.Zeros, "zeros", "auto", "the `MEANING` of 0 to a bare model: auto, value, or missing if XGBoost trained it on a sparse matrix")
	flags.StringVar(&s.Kernel, "kernel", "auto", "`KERNEL` to score with: auto, go, portable, avx2, avx512, neon or cuda")
	flags.StringVar(&s.Device, "device", "auto", "`DEVICE` to score on: auto, cpu or cuda")
	flags.IntVar(&s.GPU, "gpu", 0, "`INDEX` of the GPU, among those that are visible")
	flags.IntVar(&s.Workers, "workers", 0, "process `N` batches side by side (default: one for each CPU)")

	cobra.CheckErr(cmd.MarkFlagRequired("model"))
	cmd.MarkFlagsMutuallyExclusive("keep", "keep-all")
	return cmd
}

// checkScoreFlags covers only what planning cannot see.
func checkScoreFlags(cmd *cobra.Command, s oneshot.Score) error {
	given := cmd.Flags().Changed
	switch {
	case s.Model.Path == "":
		return refusef("the name of the model is empty")
	case given("reasons") && s.Reasons < 1:
		return refusef("--reasons must be at least 1")
	case given("check") && len(s.Check) == 0:
		return refusef("--check needs the name of a column")
	case !given("check") && (given("rtol") || given("atol")):
		return refusef("--rtol and --atol have no effect without --check")
	case !(s.Rtol >= 0 && s.Atol >= 0) || math.IsInf(s.Rtol+s.Atol, 0):
		return refusef("--rtol and --atol must be finite, and at least 0")
	case s.Output == "" && s.OutputFormat != "":
		return refusef("--check writes no rows, so --output-format needs --output")
	}
	return nil
}

func score(cmd *cobra.Command, s oneshot.Score) error {
	check := s.NewCheck()
	r, err := newOneshotRunner(cmd, check.Kind())
	if err != nil {
		return err
	}
	file, err := loadModel(cmd.Context(), s.Model)
	if err != nil {
		return err
	}
	totals, err := r.runOneshot(modelfile.WithLoaded(cmd.Context(), file), s.Job(file))
	if err != nil {
		return err
	}
	if totals.Read == 0 && len(s.Check) == 0 {
		r.log.Warn("the input has no rows")
	}
	if totals.Rejected > 0 {
		r.log.Warn(phrase.Count(totals.Rejected) + " of " + phrase.Counted(totals.Read, "record") + " could not be scored")
	}
	switch {
	case len(s.Check) == 0:
		return nil
	case s.Output == "-" || s.Input.DeadLetter == "-":
		return check.Report(cmd.ErrOrStderr(), totals.Rejected)
	}
	return check.Report(cmd.OutOrStdout(), totals.Rejected)
}
