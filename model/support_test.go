package model_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/model"
)

var (
	nan         = math.NaN()
	float64Type = arrow.PrimitiveTypes.Float64
	stringType  = arrow.BinaryTypes.String
)

// checked returns an allocator that must be empty when the test ends.
func checked(t testing.TB) memory.Allocator {
	mem := memory.NewCheckedAllocator(memory.NewGoAllocator())
	t.Cleanup(func() { mem.AssertSize(t, 0) })
	return mem
}

func released[T interface{ Release() }](t testing.TB, value T) T {
	t.Cleanup(value.Release)
	return value
}

func column(t testing.TB, kind arrow.DataType, values string) arrow.Array {
	t.Helper()
	built, _, err := array.FromJSON(checked(t), kind, strings.NewReader(values), array.WithUseNumber())
	require.NoError(t, err)
	return released(t, built)
}

func dictionary(t testing.TB, entries arrow.Array, indexes string) arrow.Array {
	kind := &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: entries.DataType()}
	return released(t, array.NewDictionaryArray(kind, column(t, kind.IndexType, indexes), entries))
}

func record(t testing.TB, names []string, columns ...arrow.Array) arrow.Record {
	fields := make([]arrow.Field, len(names))
	for i, name := range names {
		fields[i] = arrow.Field{Name: name, Type: columns[i].DataType(), Nullable: true}
	}
	return released(t, array.NewRecord(arrow.NewSchema(fields, nil), columns, -1))
}

// one returns a record whose only column is x.
func one(t testing.TB, values arrow.Array) arrow.Record { return record(t, []string{"x"}, values) }

// stumps returns a model with a tree for each feature, which adds 1 if it is below 0.671, else 2.
func stumps(t testing.TB, spec boost.Spec, features ...boost.Feature) *model.Model {
	t.Helper()
	spec.Features, spec.StrictLess = features, true
	if spec.Base == nil {
		spec.Base = []float64{0}
	}
	for i := range features {
		spec.Trees = append(spec.Trees, boost.TreeSpec{Nodes: []boost.NodeSpec{
			{Feature: i, Left: 1, Right: 2, Threshold: float64(float32(0.671))},
			{Values: []float64{1}, LeafID: 1}, {Values: []float64{2}, LeafID: 2},
		}})
	}
	e, err := boost.New(spec)
	require.NoError(t, err)
	return model.New(e)
}

// spy is the plain walk, which also keeps the first column of its latest batch, and can fail.
type spy struct {
	*boost.Ensemble
	first  boost.Column
	sparse int // the number of sparse blocks
	err    error
}

func (*spy) Name() string { return "spy" }
func (*spy) Close() error { return nil }

func (s *spy) Margins(dst []float64, batch boost.Batch) error {
	if s.sparse = len(batch.Sparse); len(batch.Columns) > 0 {
		s.first = batch.Columns[0]
	}
	if s.err != nil {
		return s.err
	}
	return s.Ensemble.Margins(dst, batch)
}

// requireSaw compares the column with want, where NaN equals NaN.
func (s *spy) requireSaw(t testing.TB, want ...float64) {
	t.Helper()
	got := slices.Clone(s.first.Float64)
	for _, x := range s.first.Float32 {
		got = append(got, float64(x))
	}
	require.Zero(t, slices.Compare(want, got), "want %v, got %v", want, got)
}

func newPredictor(t testing.TB, m *model.Model, options model.Options, schema *arrow.Schema) (*model.Predictor, *spy) {
	t.Helper()
	binding, err := m.Bind(schema, options)
	require.NoError(t, err)
	scorer := &spy{Ensemble: m.Ensemble()}
	return binding.NewPredictor(scorer, checked(t)), scorer
}

func run(t testing.TB, p *model.Predictor, rows arrow.Record) []arrow.Array {
	t.Helper()
	results, err := p.Predict(rows)
	require.NoError(t, err)
	for _, result := range results {
		require.EqualValues(t, rows.NumRows(), released(t, result).Len())
	}
	return results
}

func predict(t testing.TB, m *model.Model, options model.Options, rows arrow.Record) []arrow.Array {
	t.Helper()
	p, _ := newPredictor(t, m, options, rows.Schema())
	return run(t, p, rows)
}
