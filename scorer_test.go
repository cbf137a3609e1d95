package windrow_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow"
	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/internal/conformance"
	"github.com/windrowml/windrow/internal/randbundle"
	"github.com/windrowml/windrow/internal/testenv"
	"github.com/windrowml/windrow/model"
	"github.com/windrowml/windrow/model/crossval"
	"github.com/windrowml/windrow/model/learn"
	"github.com/windrowml/windrow/transform"
)

const fraudModel = "examples/models/fraud.json"

func TestScoreGivesTheLibrariesAnswers(t *testing.T) {
	var exact, refused int
	for _, c := range conformance.Fixtures(t) {
		scorer, err := windrow.NewScorer(model.New(c.Ensemble))
		require.NoError(t, err)
		var rows []float32
		for row := range c.Batch.Rows {
			for _, column := range c.Batch.Columns {
				rows = append(rows, float32(column.Float64[row]))
			}
		}
		got, err := scorer.Score(nil, rows)
		if hashes(c.Ensemble) {
			require.ErrorContains(t, err, "is of type string, which a float32 cannot hold; use ScoreRecord", c.Name)
			refused++
			continue
		}
		require.NoError(t, err, c.Name)
		if c.Ensemble.Inputs() == boost.Float32 { // the others tell apart values that a float32 does not
			c.RequireClose(t, c.Name, c.Outputs, got)
			exact++
		}
		require.Len(t, got, len(c.Outputs), c.Name)
	}
	require.Greater(t, exact, 20)
	require.Positive(t, refused)
}

func hashes(e *boost.Ensemble) bool {
	for i := range e.NumFeatures() {
		if e.Feature(i).Hashed && e.Uses(i) {
			return true
		}
	}
	return false
}

// numbers returns rows of a count, a code and an amount with gaps, also as a record of the types that such columns have.
func numbers(count int) ([]float32, arrow.Record) {
	r := rand.New(rand.NewPCG(1, 2))
	builder := array.NewRecordBuilder(memory.DefaultAllocator, arrow.NewSchema([]arrow.Field{
		{Name: "count", Type: arrow.PrimitiveTypes.Int64}, {Name: "code", Type: arrow.PrimitiveTypes.Int64, Nullable: true},
		{Name: "amount", Type: arrow.PrimitiveTypes.Float64, Nullable: true}}, nil))
	defer builder.Release()
	var rows []float32
	for range count {
		row := []float32{float32(r.IntN(3)), float32(10 * r.IntN(4)), r.Float32()}
		builder.Field(0).(*array.Int64Builder).Append(int64(row[0]))
		builder.Field(1).(*array.Int64Builder).AppendValues([]int64{int64(row[1])}, []bool{row[1] != 30})
		builder.Field(2).(*array.Float64Builder).AppendValues([]float64{float64(row[2])}, []bool{row[2] < 0.9})
		for i := range row {
			if field := builder.Field(i); field.IsNull(field.Len() - 1) {
				row[i] = float32(math.NaN())
			}
		}
		rows = append(rows, row...)
	}
	return rows, builder.NewRecord()
}

// numberModels read the columns of numbers: as a bundle with a transform, bare, and with zeros as missing values.
func numberModels(t *testing.T, record arrow.Record) map[string]*model.Model {
	labels := make([]float64, record.NumRows())
	for row := range labels {
		code := record.Column(1).(*array.Int64)
		labels[row] = float64((record.Column(0).(*array.Int64).Value(row) + code.Value(row)/10) % 3)
	}
	fit := func(text string) *model.Model {
		recipe, err := transform.ParseRecipe([]byte(text))
		require.NoError(t, err)
		settings, err := learn.ParseSettings(map[string]string{"n_estimators": "5", "nthread": "1"})
		require.NoError(t, err)
		learner := learn.Learner{Settings: settings, Classes: 3, Preprocessor: learn.Featurize(recipe, 3, 0)}
		fitted, err := learner.Fit(context.Background(), crossval.Table{Record: record, Labels: labels})
		require.NoError(t, err)
		return fitted.Model
	}
	plain := fit("columns: {count: number, code: number, amount: number}").Ensemble()
	zeros, err := model.NewBundle(model.Bundle{Ensemble: plain, Zeros: model.ZerosMissing})
	require.NoError(t, err)
	return map[string]*model.Model{
		"bundle": fit("columns: {count: scale, code: one_hot, amount: [impute, scale]}"), "bare": model.New(plain), "zeros": zeros,
	}
}

func predictWithModel(t *testing.T, m *model.Model, record arrow.Record) []float64 {
	binding, err := m.Bind(record.Schema(), model.Options{})
	require.NoError(t, err)
	columns, err := binding.NewPredictor(walk{m.Ensemble()}, nil).Predict(record)
	require.NoError(t, err)
	if lists, ok := columns[0].(*array.List); ok {
		columns[0] = lists.ListValues()
	}
	return columns[0].(*array.Float64).Float64Values()
}

type walk struct{ *boost.Ensemble }

func (walk) Name() string { return "walk" }
func (walk) Close() error { return nil }

func TestRowsAndRecordsAgreeInAnyBatchesAndAllocateNothing(t *testing.T) {
	const count, width, outputs = 2500, 3, 3
	rows, record := numbers(count)
	defer record.Release()
	given := slices.Clone(rows)
	for name, m := range numberModels(t, record) {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "m.windrow")
			require.NoError(t, m.Save(path))
			scorer, err := windrow.Open(path)
			require.NoError(t, err)
			require.Equal(t, []string{"count", "code", "amount"}, scorer.Inputs())
			want := predictWithModel(t, m, record)

			var callers sync.WaitGroup
			for _, size := range []int{1, 7, 1024, count} {
				callers.Go(func() {
					var fromRows, fromRecord []float64
					for start := 0; start < count; start += size {
						end := min(start+size, count)
						slice := record.NewSlice(int64(start), int64(end))
						fromRows, _ = scorer.Score(fromRows, rows[start*width:end*width])
						fromRecord, _ = scorer.ScoreRecord(fromRecord, slice)
						slice.Release()
					}
					assert.True(t, slices.Equal(want, fromRows), "rows, %d at a time", size)
					assert.True(t, slices.Equal(want, fromRecord), "records of %d", size)
				})
			}
			callers.Wait()

			dst := make([]float64, 0, count*outputs)
			assert.Zero(t, testenv.Allocations(func() { _, _ = scorer.Score(dst, rows[:width]) }), "one row")
			assert.Zero(t, testenv.Allocations(func() { _, _ = scorer.Score(dst, rows) }), "many rows")
			assert.Zero(t, testenv.Allocations(func() { _, _ = scorer.ScoreRecord(dst, record) }), "a record")
		})
	}
	require.Equal(t, arrow.Float32Traits.CastToBytes(given), arrow.Float32Traits.CastToBytes(rows), "the rows are left as they were")
}

func TestABundleOfTextScoresRecordsOnly(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	m, err := model.NewBundle(randbundle.Parts(t, r))
	require.NoError(t, err)
	scorer, err := windrow.NewScorer(m)
	require.NoError(t, err)
	record := randbundle.Record(t, randbundle.Rows(r, 50, false))
	got, err := scorer.ScoreRecord(nil, record)
	require.NoError(t, err)
	require.Equal(t, predictWithModel(t, m, record), got)
	_, err = scorer.Score(nil, make([]float32, len(scorer.Inputs())))
	require.ErrorContains(t, err, "use ScoreRecord")
}

func TestBadInputLeavesTheDestinationAndTheScorerAsTheyWere(t *testing.T) {
	scorer, err := windrow.Open(fraudModel)
	require.NoError(t, err)
	dst := []float64{7}
	got, err := scorer.Score(dst, make([]float32, 8))
	require.EqualError(t, err, "8 values are not whole rows of the model's 7 inputs")
	require.Equal(t, dst, got)
	got, err = scorer.Score(dst, nil)
	require.NoError(t, err)
	require.Equal(t, dst, got)

	record := payments()
	want, err := scorer.ScoreRecord(nil, record)
	require.NoError(t, err)
	fields, columns := record.Schema().Fields(), slices.Clone(record.Columns())
	got, err = scorer.ScoreRecord(dst, array.NewRecord(arrow.NewSchema(fields[2:], nil), columns[2:], -1))
	require.ErrorContains(t, err, `"amount"`)
	require.Equal(t, dst, got)
	slices.Reverse(fields)
	slices.Reverse(columns)
	got, err = scorer.ScoreRecord(nil, array.NewRecord(arrow.NewSchema(fields, nil), columns, -1))
	require.NoError(t, err)
	require.Equal(t, want, got)

	_, err = windrow.Open("go.mod")
	require.ErrorContains(t, err, "go.mod")
}

func BenchmarkScore(b *testing.B) {
	scorer, err := windrow.Open(fraudModel)
	require.NoError(b, err)
	for _, count := range []int{1, 1024} {
		r, dst := rand.New(rand.NewPCG(1, 1)), make([]float64, 0, count)
		var rows []float32
		for range count {
			rows = append(rows, 100*r.Float32(), float32(r.IntN(7)), float32(r.IntN(3)), float32(r.IntN(24)), 50*r.Float32(), 900*r.Float32(), 463)
		}
		b.Run(fmt.Sprint("rows=", count), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, err := scorer.Score(dst, rows); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
