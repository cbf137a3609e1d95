package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/spf13/cobra"

	"github.com/windrowml/windrow/cmd/windrow/internal/oneshot"
	"github.com/windrowml/windrow/cmd/windrow/internal/table"
	"github.com/windrowml/windrow/cmd/windrow/internal/training"
	"github.com/windrowml/windrow/model"
)

// trainFlags holds the flags of windrow train, and then what they name.
type trainFlags struct {
	training.Request
	learning learningFlags
	try      []string
	out      string
	lineage  model.Lineage
}

func newTrainCommand() *cobra.Command {
	var f trainFlags
	cmd := &cobra.Command{
		Use:   "train INPUT --label COLUMN --out FILE [flags]",
		Short: "Train a model on a table of raw rows, and cross-validate it",
		Long: `Choose featurizers for the columns of INPUT, measure the model by cross-validation,
train it on all rows, and write a bundle that scores raw rows. Settings have XGBoost's
names and defaults; a misspelt one gets a suggestion.`,
		Example: `  windrow train payments.csv --label fraud --out fraud.windrow
  windrow train payments.csv --label fraud --out fraud.windrow --time at --gap 30d
  windrow train sales.parquet --label units --out units.windrow --set objective=poisson --try max_depth=4,6,8
  windrow train sms.jsonl --label spam --out spam.windrow --set booster=gblinear --folds 0`,
		RunE: action(func(cmd *cobra.Command, _ []string) error { return f.train(cmd) }),
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	f.learning.take(cmd, &f.Label, &f.Ignore)
	flags.StringVarP(&f.out, "out", "o", "", "write the bundle to `FILE`, by custom NAME"+model.Extension)
	flags.StringVar(&f.Weight, "weight", "", "the `COLUMN` of row weights")
	flags.StringSliceVar(&f.ClassNames, "class-names", nil, "`LABELS` for the bundle to emit, one for each class in ascending order")
	flags.StringVar(&f.learning.from.Path, "from", "", "continue the model or bundle in `FILE`, with its features")

	flags.IntVar(&f.Folds, "folds", 5, "cross-validate on `K` folds; 0 fits once, with no validation")
	flags.StringVar(&f.Split, "split", "", "`SCHEME` of the folds: shuffled, stratified, grouped or forward (default: stratified for classes)")
	flags.StringSliceVar(&f.Group, "group", nil, "keep rows with the same values in `COLUMNS` in one fold")
	flags.StringVar(&f.Time, "time", "", "validate forward in the time of `COLUMN`; --split forward alone goes by the rows' order")
	flags.StringVar(&f.Gap, "gap", "", "leave a label's `DELAY` between training and validation: rows, or with --time a duration such as 30d")
	flags.StringVar(&f.Metric, "metric", "", "the `METRIC` to choose by, such as auc or recall_at_fpr@0.01")
	flags.StringArrayVar(&f.try, "try", nil, "compare `KEY=A,B,...` on the same folds, and train the best; repeat it for a grid")
	flags.DurationVar(&f.Budget, "budget", 0, "stop trying further settings after `DURATION`")
	flags.StringVar(&f.FoldDir, "fold-dir", "", "keep each fold's bundle in `DIR`")
	takeInput(cmd, &f.learning.input)
	cobra.CheckErr(cmd.MarkFlagRequired("out"))
	cmd.MarkFlagsMutuallyExclusive("recipe", "from", "ignore")
	cmd.MarkFlagsMutuallyExclusive("from", "class-names")
	return cmd
}

func (f *trainFlags) train(cmd *cobra.Command) error {
	task, err := f.settle(cmd)
	if err != nil {
		return refusal{err}
	}
	r, err := newOneshotRunner(cmd)
	if err != nil {
		return err
	}
	rows, err := r.readTable(f.learning.input, table.Request{Needed: f.Columns(), Wanted: f.Wanted(), Only: f.Recipe != nil, Output: f.out})
	if err != nil {
		return err
	}
	label, err := r.readLabel(rows, f.Label, task)
	if err != nil {
		return err
	}
	plan, err := training.NewPlan(f.Request, rows, label)
	if err != nil {
		return oneshot.Explain(err)
	}
	return untilSignal(cmd.Context(), f.out, func(ctx context.Context) error { return f.run(ctx, r, plan, rows) })
}

// settle checks the flags and loads the files that they name, so that a slip costs no training.
func (f *trainFlags) settle(cmd *cobra.Command) (task table.Task, err error) {
	given := cmd.Flags().Changed
	switch {
	case f.Label == "":
		return "", errors.New("--label needs the name of a column")
	case f.Weight == f.Label || f.Time == f.Label || slices.Contains(f.Group, f.Label):
		return "", fmt.Errorf("the label %q cannot also be the weight, the time or the group", f.Label)
	case f.Folds == 0 && slices.ContainsFunc([]string{"try", "metric", "budget", "fold-dir"}, given):
		return "", errors.New("--try, --metric, --budget and --fold-dir need folds")
	case f.Budget < 0:
		return "", errors.New("--budget cannot be negative")
	case isSameFile(f.out, f.learning.recipe):
		return "", fmt.Errorf("would overwrite %s, which is the recipe", f.out)
	}
	if err := cmp.Or(checkWritable(f.out), f.Check()); err != nil {
		return "", err
	}
	if f.Trials, err = training.ParseTrials(f.learning.settings(), f.try); err != nil {
		return "", err
	}
	f.DateOrder, f.TimeZone = f.learning.input.DateOrder, f.learning.input.TimeZone
	f.lineage = model.Lineage{Version: version(), Command: cmd.CommandPath()}
	if f.Recipe, f.From, f.lineage.Parent, err = f.learning.load(cmd.Context(), f.Label); err != nil {
		return "", err
	}
	task, err = table.ParseTask(f.learning.task)
	return cmp.Or(task, training.ImpliedTask(f.Trials[0], f.From)), err
}

func (f *trainFlags) run(ctx context.Context, r *runner, plan *training.Plan, rows arrow.Record) error {
	meter := &training.Meter{Log: r.log}
	if r.stderr.Live() && r.level <= slog.LevelInfo {
		meter.Screen = r.stderr
	}
	outcome, err := plan.Run(ctx, meter, r.log)
	if err != nil {
		return oneshot.Explain(err)
	}
	for _, warning := range outcome.Warnings {
		r.log.Warn(warning)
	}
	if parts, _ := outcome.Model.Bundle(); parts.Transform != nil {
		if err := r.warnOfUnparsable(parts.Transform, rows); err != nil {
			return err
		}
	}
	f.lineage.Sources = []model.Source{{Role: "data", Name: filepath.Base(f.learning.input.Path), Rows: rows.NumRows(), SHA256: digestOf(f.learning.input.Path)}}
	bundle, err := outcome.Bundle(f.lineage)
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return err
	}
	if err := bundle.Save(f.out); err != nil {
		return err
	}
	if f.learning.asJSON {
		return outcome.Report(f.out).WriteJSON(r.cmd.OutOrStdout())
	}
	return outcome.Report(f.out).WriteText(r.cmd.OutOrStdout())
}
