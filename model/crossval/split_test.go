package crossval_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/model/crossval"
)

func TestEveryRowIsValidatedOnceAndTrainedOnElsewhere(t *testing.T) {
	table := newTable(t, 1000, true)
	for _, s := range []crossval.Splitter{
		{Scheme: crossval.Shuffled, Folds: 7}, {Scheme: crossval.Stratified, Folds: 7}, {Scheme: crossval.Grouped, Folds: 7, Keys: []string{"user"}},
	} {
		folds, err := s.Split(table)
		require.NoError(t, err)
		require.Len(t, folds, 7)
		validated := make([]int, 1000)
		for _, fold := range folds {
			all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(fold.Train, fold.Validate))))
			require.Len(t, all, 1000)
			require.Len(t, fold.Train, 1000-len(fold.Validate))
			for _, row := range fold.Validate {
				validated[row]++
			}
		}
		require.Equal(t, slices.Repeat([]int{1}, 1000), validated, s.Scheme)

		again, err := s.Split(table)
		require.NoError(t, err)
		require.Equal(t, folds, again)
		s.Seed++
		other, err := s.Split(table)
		require.NoError(t, err)
		require.NotEqual(t, folds, other)
	}
}

func TestStratifiedFoldsShareARareClass(t *testing.T) {
	table := newTable(t, 1000, true)
	clear(table.Labels)
	copy(table.Labels[40:], slices.Repeat([]float64{1}, 10))
	folds, err := crossval.Splitter{Scheme: crossval.Stratified, Folds: 5}.Split(table)
	require.NoError(t, err)
	for _, fold := range folds {
		rare := 0.0
		for _, row := range fold.Validate {
			rare += table.Labels[row]
		}
		require.Len(t, fold.Validate, 200)
		require.Equal(t, 2.0, rare)
	}
}

func TestGroupsStayTogetherAndEmptyFoldsAreDropped(t *testing.T) {
	const users = 4
	folds, err := crossval.Splitter{Scheme: crossval.Grouped, Folds: 30, Keys: []string{"user"}}.Split(newTable(t, 10*users, true))
	require.NoError(t, err)
	require.LessOrEqual(t, len(folds), users)
	for _, fold := range folds {
		for _, held := range fold.Validate {
			require.False(t, slices.ContainsFunc(fold.Train, func(row int32) bool { return row%users == held%users }))
		}
	}
}

func TestForwardFolds(t *testing.T) {
	table := newTable(t, 9, true)
	split := func(gap float64) []crossval.Fold {
		folds, err := crossval.Splitter{Scheme: crossval.Forward, Folds: 2, Gap: gap}.Split(table)
		require.NoError(t, err)
		return folds
	}
	type rows = []int32
	require.Equal(t, []crossval.Fold{{Train: rows{0, 1, 2}, Validate: rows{3, 4, 5}}, {Train: rows{0, 1, 2, 3, 4, 5}, Validate: rows{6, 7, 8}}}, split(0))
	require.Equal(t, []crossval.Fold{{Train: rows{0}, Validate: rows{3, 4, 5}}, {Train: rows{0, 1, 2, 3}, Validate: rows{6, 7, 8}}}, split(2))
	require.Equal(t, []crossval.Fold{{Train: rows{0, 1, 2}, Validate: rows{6, 7, 8}}}, split(3))

	// Rows 5 and 6 are at the same time, so neither may be trained on to predict the other.
	table.Times = []float64{90, 80, 70, 60, 50, 30, 30, 20, 10}
	require.Equal(t, []crossval.Fold{{Train: rows{7, 8}, Validate: rows{3, 4, 6}}, {Train: rows{3, 4, 5, 6, 7, 8}, Validate: rows{0, 1, 2}}}, split(0))
	require.Equal(t, []crossval.Fold{{Train: rows{8}, Validate: rows{3, 4, 6}}, {Train: rows{4, 5, 6, 7, 8}, Validate: rows{0, 1, 2}}}, split(15))
}

func TestSplitRefuses(t *testing.T) {
	for want, damage := range map[string]func(*crossval.Splitter, *crossval.Table){
		"from 2 to 1000, not 1":           func(s *crossval.Splitter, _ *crossval.Table) { s.Folds = 1 },
		"fewer rows (10) than folds (11)": func(s *crossval.Splitter, _ *crossval.Table) { s.Folds = 11 },
		`the scheme "random" is not`:      func(s *crossval.Splitter, _ *crossval.Table) { s.Scheme = "random" },
		"only for forward folds":          func(s *crossval.Splitter, _ *crossval.Table) { s.Gap = 1 },
		"need key columns":                func(s *crossval.Splitter, _ *crossval.Table) { s.Scheme = crossval.Grouped },
		`name of the key "usr"`:           func(s *crossval.Splitter, _ *crossval.Table) { s.Scheme, s.Keys = crossval.Grouped, []string{"usr"} },
		"too few groups":                  func(s *crossval.Splitter, _ *crossval.Table) { s.Scheme, s.Keys = crossval.Grouped, []string{"user"} },
		"no more time than the gap":       func(s *crossval.Splitter, _ *crossval.Table) { s.Scheme, s.Gap = crossval.Forward, 9 },
		"row 3: the label is NaN":         func(_ *crossval.Splitter, t *crossval.Table) { t.Labels[2] = math.NaN() },
		"1 times for 10 rows":             func(_ *crossval.Splitter, t *crossval.Table) { t.Times = []float64{1} },
		"row 1: the weight is -1":         func(_ *crossval.Splitter, t *crossval.Table) { t.Weights = slices.Repeat([]float64{-1}, 10) },
	} {
		s, table := crossval.Splitter{Scheme: crossval.Shuffled, Folds: 2}, newTable(t, 10, true)
		damage(&s, &table)
		_, err := s.Split(table)
		require.ErrorContains(t, err, want)
	}
}

func TestHoldOutTakesTheShareThatWasAskedFor(t *testing.T) {
	table := newTable(t, 1000, true)
	for _, scheme := range []crossval.Scheme{crossval.Shuffled, crossval.Stratified, crossval.Forward} {
		for share, want := range map[float64]int{0.0001: 1, 0.15: 150, 0.4: 400, 0.5: 500} {
			fold, err := crossval.Splitter{Scheme: scheme}.HoldOut(table, share)
			require.NoError(t, err)
			require.Len(t, fold.Validate, want, scheme)
			require.Len(t, fold.Train, 1000-want, scheme)
		}
	}

	fold, err := crossval.Splitter{Scheme: crossval.Forward, Gap: 10}.HoldOut(table, 0.3)
	require.NoError(t, err)
	require.Equal(t, []int32{689, 700}, []int32{slices.Max(fold.Train), slices.Min(fold.Validate)})

	fold, err = crossval.Splitter{Scheme: crossval.Grouped, Keys: []string{"user"}}.HoldOut(table, 0.4)
	require.NoError(t, err)
	require.InDelta(t, 400, len(fold.Validate), 50)
	users, held := table.Record.Column(table.Record.Schema().FieldIndices("user")[0]), map[string]bool{}
	for _, row := range fold.Validate {
		held[users.ValueStr(int(row))] = true
	}
	require.False(t, slices.ContainsFunc(fold.Train, func(row int32) bool { return held[users.ValueStr(int(row))] }))
}
