package main

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/spf13/cobra"

	"github.com/windrowml/windrow/cmd/windrow/internal/oneshot"
	"github.com/windrowml/windrow/cmd/windrow/internal/table"
	"github.com/windrowml/windrow/internal/phrase"
	"github.com/windrowml/windrow/internal/safefile"
	"github.com/windrowml/windrow/transform"
)

func newRecipeCommand() *cobra.Command {
	return newGroup("recipe", "Choose, fit and apply the featurizers for a table", newSuggestCommand(), newFitCommand(), newApplyCommand())
}

// labelled is an input with an optional label column.
type labelled struct {
	input       oneshot.Input
	label, task string
}

func (l *labelled) declare(cmd *cobra.Command) {
	cmd.Flags().SortFlags = false
	cmd.Flags().StringVar(&l.label, "label", "", "the `COLUMN` to predict, which is no feature, and which target encoding needs")
	cmd.Flags().StringVar(&l.task, "task", "", "the `TASK`: binary, multiclass or regression (default: as the label suggests)")
	takeInput(cmd, &l.input)
}

// read returns an empty label if none is named.
func (l *labelled) read(r *runner, request table.Request) (arrow.Record, *table.Label, error) {
	task, err := table.ParseTask(l.task)
	switch {
	case err != nil:
		return nil, nil, refusal{err}
	case l.label != "":
		request.Needed = append(slices.Clip(request.Needed), l.label)
	case task != "":
		return nil, nil, refusef("--task has no effect without --label")
	}
	rows, err := r.readTable(l.input, request)
	if err != nil || l.label == "" {
		return rows, &table.Label{}, err
	}
	label, err := r.readLabel(rows, l.label, task)
	return rows, label, err
}

func newSuggestCommand() *cobra.Command {
	var data labelled
	var model string
	var ignore []string
	cmd := &cobra.Command{
		Use:   "suggest INPUT [--label COLUMN] [flags]",
		Short: "Print a recipe for a table, with the reason for each choice",
		Example: `  windrow recipe suggest payments.csv --label fraud > recipe.yaml
  windrow recipe suggest payments.parquet --label fraud --for linear --ignore refunded`,
		RunE: action(func(cmd *cobra.Command, _ []string) error {
			if model = strings.ToLower(model); model != "trees" && model != "linear" {
				return refusef("--for must be trees or linear, not %q", model)
			}
			r, err := newOneshotRunner(cmd)
			if err != nil {
				return err
			}
			rows, label, err := data.read(r, table.Request{Needed: ignore})
			if err != nil {
				return err
			}
			if data.label != "" {
				ignore = append(ignore, data.label)
			}
			recipe, err := transform.Suggest(rows, transform.SuggestOptions{Ignore: ignore, Linear: model == "linear",
				Labelled: len(label.Values) > 0, Classes: len(label.Classes), DateOrder: data.input.DateOrder, TimeZone: data.input.TimeZone})
			if err != nil {
				return oneshot.Explain(err)
			}
			_, err = io.WriteString(cmd.OutOrStdout(), recipe.String())
			return err
		}),
	}
	cmd.Flags().StringVar(&model, "for", "trees", "the `MODEL` that the features are for: trees or linear")
	cmd.Flags().StringSliceVar(&ignore, "ignore", nil, "`COLUMNS` to leave out")
	data.declare(cmd)
	return cmd
}

func newFitCommand() *cobra.Command {
	var data labelled
	var out string
	cmd := &cobra.Command{
		Use:     "fit RECIPE INPUT --out FILE [--label COLUMN] [flags]",
		Short:   "Fit a recipe to a table, for the transform node or a bundle",
		Example: "  windrow recipe fit recipe.yaml payments.csv --label fraud --out payments.transform",
		RunE:    action(func(cmd *cobra.Command, args []string) error { return fitRecipe(cmd, args[0], &data, out) }),
	}
	cmd.Flags().StringVarP(&out, "out", "o", "", "write the fitted transform to `FILE`")
	data.declare(cmd)
	cobra.CheckErr(cmd.MarkFlagRequired("out"))
	takeBeforeInput(cmd, "a recipe")
	return cmd
}

func fitRecipe(cmd *cobra.Command, path string, data *labelled, out string) error {
	recipe, err := loadRecipe(path, data.label)
	switch {
	case err != nil:
		return err
	case out == "" || out == "-":
		return refusef("--out needs the name of a file")
	case isSameFile(out, path):
		return refusef("would overwrite %s, which is the recipe", out)
	}
	if recipe, err = recipe.WithDates(data.input.DateOrder, data.input.TimeZone); err != nil {
		return refusal{inRecipe(path, err)}
	}
	r, err := newOneshotRunner(cmd)
	if err != nil {
		return err
	}
	rows, label, err := data.read(r, table.Request{Needed: recipe.Columns(), Wanted: recipe.Inputs(), Only: true, Output: out})
	if err != nil {
		return err
	}
	fitted, _, err := transform.Fit(cmd.Context(), recipe, rows, transform.FitOptions{Labels: label.Values, Classes: len(label.Classes)})
	if err != nil {
		return inRecipe(path, err)
	}
	if err := r.warnOfUnparsable(fitted, rows); err != nil {
		return err
	}
	stored, err := fitted.MarshalBinary()
	if err != nil {
		return err
	}
	if err := safefile.WriteFile(out, stored); err != nil {
		return err
	}
	r.log.Info(fmt.Sprintf("wrote %s: %s from %s, fitted on %s", out, phrase.Counted(fitted.Width(), "feature"),
		phrase.Counted(len(fitted.Inputs()), "column"), phrase.Counted(rows.NumRows(), "row")))
	return nil
}
