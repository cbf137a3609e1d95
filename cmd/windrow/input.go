package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/windrowml/windrow/cmd/windrow/internal/oneshot"
	"github.com/windrowml/windrow/cmd/windrow/internal/progress"
	"github.com/windrowml/windrow/internal/console"
	"github.com/windrowml/windrow/internal/phrase"
	"github.com/windrowml/windrow/pipeline"
)

// takeInput gives a command its one argument, INPUT, and the flags that say how that is read. Both are checked and in
// place by the time that the command runs.
func takeInput(cmd *cobra.Command, in *oneshot.Input) {
	flags := cmd.Flags()
	flags.StringVar(&in.Format, "format", "", "input `FORMAT`, where extension and content do not tell it")
	flags.StringToStringVar(&in.Types, "type", nil, "read columns as `COLUMN=TYPE`, such as zip=string, in place of inference")
	flags.StringVar(&in.InferFrom, "infer-from", "", "infer types from this `PART` of the input: start (the default) or all")
	flags.StringVar(&in.Separator, "separator", "", "CSV: the `CHARACTER` between fields, in place of detection")
	decimalComma := flags.Bool("decimal-comma", false, "CSV: numbers are written like 12,5; with =false, 1,234 is a thousand and more")
	flags.BoolVar(&in.KeepEmptyRows, "keep-empty-rows", false, "CSV: read rows of bare separators at the end as rows of nulls")
	flags.BoolVar(&in.NoHeader, "no-header", false, "CSV: the first line is data, and the columns are f0, f1, ...")
	flags.StringVar(&in.DateOrder, "date-order", "", "the `ORDER` of a date like 03/04/2020: dmy or mdy")
	flags.StringVar(&in.TimeZone, "time-zone", "", "the `ZONE` of times that have no offset, such as Europe/Paris (default UTC)")
	flags.StringVar(&in.OnError, "on-error", "fail", "`POLICY` for a bad record: fail or skip")
	flags.StringVar(&in.DeadLetter, "dead-letter", "", "write bad records to `FILE` with their causes, and go on")
	flags.Lookup("type").DefValue = "" // or the help shows "[]"
	cmd.MarkFlagsMutuallyExclusive("on-error", "dead-letter")
	// The readers' advice names settings as a job file has them, so that spelling works too.
	flags.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		return pflag.NormalizedName(strings.ReplaceAll(name, "_", "-"))
	})

	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 && !console.IsTerminal(cmd.InOrStdin()) {
			return nil
		}
		return oneArgument("input file")(cmd, args)
	}
	cmd.PreRunE = func(_ *cobra.Command, args []string) error {
		if in.Path = "-"; len(args) > 0 {
			in.Path = args[0]
		}
		if flags.Changed("decimal-comma") {
			in.DecimalComma = strconv.FormatBool(*decimalComma)
		}
		switch {
		case in.Path == "":
			return refusef("the name of the input is empty")
		case !strings.EqualFold(in.OnError, "fail") && !strings.EqualFold(in.OnError, "skip"):
			return refusef("--on-error must be fail or skip, not %q; to keep bad records, use --dead-letter", in.OnError)
		}
		return nil
	}
}

// takeBeforeInput gives a command that has had [takeInput] another argument, which comes first.
func takeBeforeInput(cmd *cobra.Command, what string) {
	checkInput, noteInput := cmd.Args, cmd.PreRunE
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 || checkInput(cmd, args[1:]) != nil {
			return fmt.Errorf("%s takes %s and an input file, but got %s", cmd.Name(), what, phrase.Counted(len(args), "argument"))
		}
		return nil
	}
	cmd.PreRunE = func(cmd *cobra.Command, args []string) error { return noteInput(cmd, args[1:]) }
}

// newOneshotRunner is for a job that is made from flags, and that may use kinds of its own.
func newOneshotRunner(cmd *cobra.Command, kinds ...pipeline.Kind) (*runner, error) {
	r, err := newRunner(cmd, "node") // the user wrote no nodes
	if err != nil {
		return nil, err
	}
	return r, r.registry.Add(kinds...)
}

// runOneshot plans and runs a job that is made from flags.
func (r *runner) runOneshot(ctx context.Context, job *pipeline.Job) (progress.Totals, error) {
	plan, err := r.plan(ctx, job)
	if jobErr, ok := errors.AsType[*pipeline.JobError](err); ok {
		var causes []string
		for _, problem := range jobErr.Problems {
			causes = append(causes, oneshot.Explain(problem).Error())
		}
		err = refusef("%s", strings.Join(causes, "\nwindrow: "))
	}
	if err != nil {
		return progress.Totals{}, err
	}
	stats, err := r.execute(plan)
	if err != nil {
		return progress.Totals{}, oneshot.Explain(err)
	}
	progress.LogCounts(stats, r.log, slog.LevelDebug)
	return progress.Sum(stats), nil
}
