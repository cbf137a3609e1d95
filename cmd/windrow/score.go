package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/windrowml/windrow/cmd/windrow/internal/oneshot"
	"github.com/windrowml/windrow/internal/console"
	"github.com/windrowml/windrow/internal/modelfile"
	"github.com/windrowml/windrow/pipeline"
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
  windrow score --model fraud.json --keep-all -o scored.parquet payments.csv.gz
  windrow score --model fraud.json --check my_prediction holdout.csv
  windrow score --model digits.txt --check p0,p1,p2 holdout.csv`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 && !console.IsTerminal(cmd.InOrStdin()) {
				return nil
			}
			return oneArgument("input file")(cmd, args)
		},
		RunE: action(func(cmd *cobra.Command, args []string) error {
			if s.Input = "-"; len(args) > 0 {
				s.Input = args[0]
			}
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
	flags.StringVarP(&s.Model.Path, "model", "m", "", "XGBoost or LightGBM model `FILE`")
	flags.StringSliceVar(&s.Emit, "emit", []string{"prediction"}, "`RESULTS` to write: prediction, margin, label, leaves, model_version")
	flags.StringSliceVar(&s.Keep, "keep", nil, "input `COLUMNS` to write before the results")
	flags.BoolVar(&s.KeepAll, "keep-all", false, "write every input column before the results")
	flags.StringVar(&s.Prefix, "prefix", "", "put `TEXT` before the name of each result")
	flags.StringVarP(&s.Output, "output", "o", "", "write to `FILE`, in the format that its extension names")
	flags.StringVar(&s.OutputFormat, "output-format", "", "output `FORMAT`, such as json, csv or parquet")

	flags.StringSliceVar(&s.Check, "check", nil, "compare with your own results: one of these `COLUMNS`, or one for each class")
	flags.Float64Var(&s.Rtol, "rtol", 1e-5, "--check allows a difference of atol + `X` * |yours|")
	flags.Float64Var(&s.Atol, "atol", 1e-6, "--check allows a difference of `X` + rtol * |yours|")

	flags.StringVar(&s.Format, "format", "", "input `FORMAT`, where extension and content do not tell it")
	flags.StringToStringVar(&s.Types, "type", nil, "read columns as `COLUMN=TYPE`, such as zip=string, in place of inference")
	flags.StringVar(&s.Separator, "separator", "", "CSV: the `CHARACTER` between fields, in place of detection")
	flags.BoolVar(&s.DecimalComma, "decimal-comma", false, "CSV: numbers are written like 12,5")
	flags.BoolVar(&s.NoHeader, "no-header", false, "CSV: the first line is data, and the columns are f0, f1, ...")
	flags.StringVar(&s.OnError, "on-error", "fail", "`POLICY` for a bad record: fail or skip")
	flags.StringVar(&s.DeadLetter, "dead-letter", "", "write bad records to `FILE` with their causes, and go on")

	flags.StringSliceVar(&s.Features, "features", nil, "the `COLUMNS` for the features, in the model's order, in place of its own names")
	addLoaderFlags(flags, &s.Model)
	flags.StringVar(&s.Kernel, "kernel", "auto", "`KERNEL` to score with: auto, go, avx2 or cuda")
	flags.StringVar(&s.Device, "device", "auto", "`DEVICE` to score on: auto, cpu or cuda")
	flags.IntVar(&s.GPU, "gpu", 0, "`INDEX` of the GPU, among those that are visible")
	flags.IntVar(&s.Workers, "workers", 0, "process `N` batches side by side (default: one for each CPU)")

	flags.Lookup("type").DefValue = "" // or the help shows "[]"
	cobra.CheckErr(cmd.MarkFlagRequired("model"))
	cmd.MarkFlagsMutuallyExclusive("keep", "keep-all")
	cmd.MarkFlagsMutuallyExclusive("on-error", "dead-letter")
	return cmd
}

// checkScoreFlags covers only what planning cannot see.
func checkScoreFlags(cmd *cobra.Command, s oneshot.Score) error {
	given := cmd.Flags().Changed
	switch {
	case s.Model.Path == "" || s.Input == "":
		return refusef("the name of the model or of the input is empty")
	case given("check") && len(s.Check) == 0:
		return refusef("--check needs the name of a column")
	case !given("check") && (given("rtol") || given("atol")):
		return refusef("--rtol and --atol have no effect without --check")
	case !(s.Rtol >= 0 && s.Atol >= 0) || math.IsInf(s.Rtol+s.Atol, 0):
		return refusef("--rtol and --atol must be finite, and at least 0")
	case s.Output == "" && s.OutputFormat != "":
		return refusef("--check writes no rows, so --output-format needs --output")
	case !strings.EqualFold(s.OnError, "fail") && !strings.EqualFold(s.OnError, "skip"):
		return refusef("--on-error must be fail or skip, not %q; to keep bad records, use --dead-letter", s.OnError)
	}
	return nil
}

func score(cmd *cobra.Command, s oneshot.Score) error {
	r, err := newRunner(cmd, "node") // the user wrote no nodes
	if err != nil {
		return err
	}
	check := s.NewCheck()
	if err := r.registry.Add(check.Kind()); err != nil {
		return err
	}
	job, plan, err := planScore(cmd.Context(), r, s)
	if err != nil {
		return err
	}
	totals, err := r.execute(job, plan)
	if err != nil {
		return inTermsOfFlags(job, err)
	}
	if totals.Read == 0 && len(s.Check) == 0 {
		r.log.Warn("the input has no rows")
	}
	if totals.Rejected > 0 {
		r.log.Warn(console.Count(totals.Rejected) + " of " + console.Counted(totals.Read, "record") + " could not be scored")
	}
	switch {
	case len(s.Check) == 0:
		return nil
	case s.Output == "-" || s.DeadLetter == "-":
		return check.Report(cmd.ErrOrStderr(), totals.Rejected)
	}
	return check.Report(cmd.OutOrStdout(), totals.Rejected)
}

func planScore(ctx context.Context, r *runner, s oneshot.Score) (*pipeline.Job, *pipeline.Plan, error) {
	file, err := loadModel(ctx, s.Model)
	if err != nil {
		return nil, nil, err
	}
	ctx = modelfile.WithLoaded(ctx, file)
	job := s.Job(file, true)
	plan, err := r.plan(ctx, job)
	if err != nil && canReadAgain(s.Input) {
		// With every column in view, the error can make a suggestion.
		job = s.Job(file, false)
		plan, err = r.plan(ctx, job)
	}
	if jobErr, ok := errors.AsType[*pipeline.JobError](err); ok {
		var causes []string
		for _, problem := range jobErr.Problems {
			causes = append(causes, withoutNodes.Replace(problem.Err.Error()))
		}
		err = refusef("%s", strings.Join(causes, "\nwindrow: "))
	}
	return job, plan, err
}

// withoutNodes rewords the plan's errors that name the nodes of a job.
var withoutNodes = strings.NewReplacer(
	`which node "input" reads`, "which is the input",
	`which node "score" reads`, "which the model is read from",
	`node "output" already writes`, "the results already go to",
	"give one sink several inputs instead", "give --dead-letter another file",
)

// inTermsOfFlags rewords a run's error for a user who wrote no job file.
func inTermsOfFlags(job *pipeline.Job, err error) error {
	pairs := []string{"set on_error", "use --on-error skip or --dead-letter"}
	for _, node := range job.Nodes {
		pairs = append(pairs, fmt.Sprintf("node %q: ", node.Name), "")
	}
	return errors.New(strings.NewReplacer(pairs...).Replace(err.Error()))
}

func canReadAgain(path string) bool {
	info, err := os.Stat(path)
	return path != "-" && err == nil && info.Mode().IsRegular()
}
