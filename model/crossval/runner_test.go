package crossval_test

import (
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/model/crossval"
	"github.com/windrowml/windrow/transform"
)

// The featurizer gives each id the label that it was fitted with, so it knows any row that it has seen.
func TestLeakyFeaturizerScoresAtChanceOnRandomLabels(t *testing.T) {
	table, recipe := newTable(t, 4000, false), recipeOf(t, "{id: {target: {smooth: 0}}}")
	leaky := func(fitTo func(train crossval.Table) crossval.Table) *crossval.Preprocessor {
		return &crossval.Preprocessor{Fit: func(ctx context.Context, train crossval.Table) (*transform.Transform, *transform.Matrix, error) {
			seen := fitTo(train)
			fitted, _, err := transform.Fit(ctx, recipe, seen.Record, transform.FitOptions{Labels: seen.Labels, Classes: 2})
			require.NoError(t, err)
			binding, err := fitted.Bind(train.Record.Schema(), nil)
			require.NoError(t, err)
			inSample, err := binding.NewApplier().Apply(train.Record)
			return fitted, inSample, err
		}}
	}
	results := compare(t, newRunner(t, table, 5),
		trees(t, leaky(func(train crossval.Table) crossval.Table { return train }), "3"),
		trees(t, leaky(func(crossval.Table) crossval.Table { return table }), "3"))
	require.NoError(t, results[0].Err())
	require.InDelta(t, 0.5, results[0].Score(), 0.03)
	require.Greater(t, results[1].Score(), 0.99, "fitted outside the folds, the same featurizer must leak")
}

func TestCandidatesShareEachFoldsPreprocessing(t *testing.T) {
	var fittedRows []int
	inner := onX(t)
	counted := &crossval.Preprocessor{Fit: func(ctx context.Context, train crossval.Table) (*transform.Transform, *transform.Matrix, error) {
		fittedRows = append(fittedRows, len(train.Labels))
		return inner.Fit(ctx, train)
	}}
	results := compare(t, newRunner(t, newTable(t, 600, true), 3), trees(t, counted, "12"), trees(t, counted, "2"), trees(t, counted, "2"))
	require.Equal(t, []int{400, 400, 400}, fittedRows)
	require.Equal(t, results[1].Score(), results[2].Score())
	require.Greater(t, results[1].Score(), 0.9)
	require.Equal(t, 1, crossval.Best(results), "shallow trees overfit less, and a tie goes to the earlier")
}

func TestFailingFoldsDoNotStopTheOthers(t *testing.T) {
	runner := newRunner(t, newTable(t, 300, true), 5)
	runner.Dir = filepath.Join(t.TempDir(), "folds")
	require.NoError(t, os.MkdirAll(filepath.Join(runner.Dir, "Model1_4.windrow", "in the way"), 0o777))
	var ended []int
	runner.OnFold = func(_ int, f crossval.FoldResult) { ended = append(ended, f.Fold) }
	result := compare(t, runner, interrupted(trees(t, onX(t), "2"), func(_ context.Context, fold int) error {
		switch fold {
		case 2:
			return errors.New("no luck")
		case 3:
			panic("a bug")
		}
		return nil
	}))[0]
	require.Equal(t, []int{1, 2, 3, 4, 5}, ended)
	require.EqualError(t, result.Err(), "fold 2: no luck")
	for i, want := range map[int]string{1: "no luck", 2: "panic: a bug", 3: "Model1_4.windrow"} {
		f := result.Folds[i]
		require.ErrorContains(t, f.Err, want)
		require.True(t, math.IsNaN(f.Score))
		require.Empty(t, f.Values)
		m, err := f.Model()
		require.Nil(t, m)
		require.Error(t, err)
	}
	require.Equal(t, (result.Folds[0].Score+result.Folds[4].Score)/2, result.Score())
	require.Equal(t, -1, crossval.Best([]crossval.Result{result}))

	require.Equal(t, filepath.Join(runner.Dir, "Model1_5.windrow"), result.Folds[4].Path)
	m, err := result.Folds[4].Model()
	require.NoError(t, err)
	onAllRows, err := crossval.Measure(m, runner.Table, runner.Metrics)
	require.NoError(t, err)
	require.Greater(t, onAllRows.Values[0], 0.9, "a fold's file reads raw rows")
}

func TestOneClassInAFold(t *testing.T) {
	table := newTable(t, 40, true)
	clear(table.Labels)
	table.Labels[7] = 1
	result := compare(t, newRunner(t, table, 2), trees(t, onX(t), "2"))[0]
	require.NoError(t, result.Folds[0].Err)
	require.True(t, math.IsNaN(result.Folds[0].Score), "AUC is undefined on one class")
	require.ErrorContains(t, result.Folds[1].Err, "the training rows are all of one class")
}

func TestCancellationEndsTheRun(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	started := 0
	_, err := newRunner(t, newTable(t, 100, true), 4).Compare(ctx, []crossval.Candidate{
		interrupted(trees(t, onX(t), "2"), func(ctx context.Context, fold int) error {
			if started++; fold == 2 {
				cancel()
			}
			return ctx.Err()
		}),
	})
	require.ErrorIs(t, err, context.Canceled)
	require.Equal(t, 2, started)
}

func TestBudgetLeavesCandidatesOutOnceOneQualifies(t *testing.T) {
	runner, good := newRunner(t, newTable(t, 100, true), 2), trees(t, onX(t), "2")
	runner.Budget = time.Nanosecond
	failing := interrupted(good, func(context.Context, int) error { return errors.New("no luck") })
	endless := interrupted(good, func(ctx context.Context, _ int) error {
		<-ctx.Done()
		return ctx.Err()
	})
	results := compare(t, runner, failing, good, endless, good)
	require.Len(t, results, 2)
	require.Equal(t, 1, crossval.Best(results))
}

func TestRunnerRefusesFoldsThatAreNotRowsInOrder(t *testing.T) {
	for _, rows := range [][]int32{nil, {2, 1}, {1, 1}, {-1}, {10}} {
		runner := newRunner(t, newTable(t, 10, true), 2)
		runner.Folds[1].Validate = rows
		_, err := runner.Compare(t.Context(), nil)
		require.ErrorContains(t, err, "fold 2: each side must list", rows)
	}
}
