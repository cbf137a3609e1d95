package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/windrowml/windrow/cmd/windrow/internal/backtest"
	"github.com/windrowml/windrow/cmd/windrow/internal/table"
	"github.com/windrowml/windrow/cmd/windrow/internal/training"
	"github.com/windrowml/windrow/internal/phrase"
	"github.com/windrowml/windrow/internal/safefile"
	"github.com/windrowml/windrow/model/online"
)

type backtestFlags struct {
	learningFlags
	run backtest.Run
}

func newBacktestCommand() *cobra.Command {
	var f backtestFlags
	cmd := &cobra.Command{
		Use:   "backtest INPUT --label COLUMN [flags]",
		Short: "Replay a file as a stream, to see how the train node would do on it",
		Long: `Predict each row of INPUT in order, and learn its label --delay rows later. Only
models that a checkpoint has promoted predict, so the first rows get null. The same
rows and settings give the same result.`,
		Example: `  windrow backtest payments.csv --label fraud --delay 500
  windrow backtest payments.csv --label fraud --from fraud.json --predictions predictions.jsonl
  windrow backtest sales.parquet --label units --set objective=poisson --set checkpoint_rows=1000 --json`,
		RunE: action(func(cmd *cobra.Command, _ []string) error {
			if err := f.settleRun(cmd); err != nil {
				return refusal{err}
			}
			return f.backtest(cmd)
		}),
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	f.take(cmd, &f.run.Label, &f.run.Ignore)
	flags.Int64Var(&f.run.Delay, "delay", 1, "learn a row's label `ROWS` later; 1 is before the next row")
	flags.StringVar(&f.run.Output, "predictions", "", "write a JSON line with each row's prediction to `FILE`")
	flags.StringSliceVar(&f.run.Classes, "classes", nil, "the `LABELS` in the order of the outputs (default: the model's, or ascending)")
	flags.StringVar(&f.from.Path, "from", "", "start with the model or bundle in `FILE` serving")
	takeInput(cmd, &f.input)
	return cmd
}

func (f *backtestFlags) settleRun(cmd *cobra.Command) error {
	const longestDelay = 1 << 40
	switch {
	case f.run.Label == "":
		return errors.New("--label needs the name of a column")
	case f.run.Delay < 0 || f.run.Delay > longestDelay:
		return fmt.Errorf("--delay must be from 0 to %d", int64(longestDelay))
	case isSameFile(f.run.Output, f.recipe) || isSameFile(f.run.Output, f.from.Path):
		return fmt.Errorf("would overwrite %s, which the recipe or the model is read from", f.run.Output)
	}
	f.run.Delay = max(f.run.Delay, 1) // a label never comes before its own prediction
	task, errTask := table.ParseTask(f.task)
	values, errSet := training.ParseSet(f.settings())
	var errSettings, errFiles error
	f.run.Settings, errSettings = online.ParseSettings(values)
	f.run.Recipe, f.run.From, _, errFiles = f.load(cmd.Context(), f.run.Label)
	f.run.Task, f.run.DateOrder, f.run.TimeZone = online.Task(task), f.input.DateOrder, f.input.TimeZone
	return cmp.Or(errTask, errSet, errSettings, errFiles)
}

func (f *backtestFlags) backtest(cmd *cobra.Command) error {
	defer putOffCollections(backtestGarbage)()
	r, err := newOneshotRunner(cmd, f.run.Kind())
	if err != nil {
		return err
	}
	keep, discard, err := f.openPredictions(cmd)
	if err != nil {
		return refusal{err}
	}
	defer discard()
	totals, err := r.runOneshot(cmd.Context(), f.run.Job(f.input))
	if err != nil {
		return err
	}
	report, err := f.run.Report()
	if err != nil {
		return err
	}
	if err := keep(); err != nil {
		return err
	}
	if totals.Rejected > 0 {
		r.log.Warn(phrase.Count(totals.Rejected) + " of " + phrase.Counted(totals.Read, "record") + " could not be read, and have no prediction")
	}
	for _, warning := range report.Warnings {
		r.log.Warn(warning)
	}
	out := cmd.OutOrStdout()
	if f.run.Output == "-" || f.input.DeadLetter == "-" {
		out = cmd.ErrOrStderr()
	}
	if f.asJSON {
		return report.WriteJSON(out)
	}
	return report.WriteText(out)
}

// openPredictions starts the file of predictions. A regular file is replaced only by keep.
func (f *backtestFlags) openPredictions(cmd *cobra.Command) (keep func() error, discard func(), err error) {
	path, to := f.run.Output, cmd.OutOrStdout()
	keep, discard = func() error { return nil }, func() {}
	switch info, err := os.Stat(path); {
	case path == "":
		return keep, discard, nil
	case path == "-":
	case err == nil && !info.Mode().IsRegular():
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return nil, nil, err
		}
		to, discard = file, func() { file.Close() }
	default:
		file, err := safefile.Replace(path, 0o666)
		if err != nil {
			return nil, nil, err
		}
		to, keep, discard = file, file.Commit, func() { file.Close(); os.Remove(file.Name()) }
	}
	buffer, commit := bufio.NewWriterSize(to, 1<<16), keep
	f.run.Predictions = buffer
	return func() error {
		if err := buffer.Flush(); err != nil {
			return err
		}
		return commit()
	}, discard, nil
}
