package crossval_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/boost/metric"
	"github.com/windrowml/windrow/model"
	"github.com/windrowml/windrow/model/crossval"
	"github.com/windrowml/windrow/model/learn"
	"github.com/windrowml/windrow/transform"
)

// newTable has a unique id, a user shared by ten rows, and a number x. The label is random, or with signal follows x.
func newTable(t *testing.T, rows int, signal bool) crossval.Table {
	builder := array.NewRecordBuilder(memory.DefaultAllocator, arrow.NewSchema([]arrow.Field{
		{Name: "id", Type: arrow.BinaryTypes.String}, {Name: "user", Type: arrow.PrimitiveTypes.Int64}, {Name: "x", Type: arrow.PrimitiveTypes.Float64},
	}, nil))
	defer builder.Release()
	r, table := rand.New(rand.NewPCG(1, 2)), crossval.Table{Labels: make([]float64, rows)}
	for row := range rows {
		x := r.NormFloat64()
		builder.Field(0).(*array.StringBuilder).Append(fmt.Sprint("row", row))
		builder.Field(1).(*array.Int64Builder).Append(int64(row % max(1, rows/10)))
		builder.Field(2).(*array.Float64Builder).Append(x)
		if noise := r.NormFloat64(); signal && x+noise/2 > 0.5 || !signal && noise > 0 {
			table.Labels[row] = 1
		}
	}
	table.Record = builder.NewRecord()
	t.Cleanup(table.Record.Release)
	return table
}

func metricsOf(t *testing.T, names ...string) (metrics []metric.Metric) {
	for _, name := range names {
		m, err := metric.Parse(name)
		require.NoError(t, err)
		metrics = append(metrics, m)
	}
	return metrics
}

func newRunner(t *testing.T, table crossval.Table, folds int) *crossval.Runner {
	cut, err := crossval.Splitter{Scheme: crossval.Stratified, Folds: folds}.Split(table)
	require.NoError(t, err)
	return &crossval.Runner{Table: table, Folds: cut, Metrics: metricsOf(t, "auc", "logloss")}
}

func recipeOf(t *testing.T, columns string) *transform.Recipe {
	recipe, err := transform.ParseRecipe([]byte("columns: " + columns))
	require.NoError(t, err)
	return recipe
}

func trees(t *testing.T, preprocessor *crossval.Preprocessor, depth string) crossval.Candidate {
	settings, err := learn.ParseSettings(map[string]string{"n_estimators": "10", "max_depth": depth})
	require.NoError(t, err)
	return (&learn.Learner{Settings: settings, Classes: 2, Preprocessor: preprocessor}).Candidate("depth " + depth)
}

func onX(t *testing.T) *crossval.Preprocessor {
	return learn.Featurize(recipeOf(t, "{x: number}"), 2, 0)
}

// interrupted calls before at the start of each fold, whose error is the fold's.
func interrupted(c crossval.Candidate, before func(ctx context.Context, fold int) error) crossval.Candidate {
	fit := c.Fit
	c.Fit = func(ctx context.Context, parts crossval.Parts) (*model.Model, error) {
		if err := before(ctx, parts.Fold); err != nil {
			return nil, err
		}
		return fit(ctx, parts)
	}
	return c
}

func compare(t *testing.T, r *crossval.Runner, candidates ...crossval.Candidate) []crossval.Result {
	results, err := r.Compare(t.Context(), candidates)
	require.NoError(t, err)
	return results
}
