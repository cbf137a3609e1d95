package backtest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/model/online"
	"github.com/windrowml/windrow/pipeline"
)

var schema = arrow.NewSchema([]arrow.Field{{Name: "x", Type: arrow.PrimitiveTypes.Float64}, {Name: "y", Type: arrow.PrimitiveTypes.Float64}}, nil)

// play returns the line that each row gets.
func play(t *testing.T, x, y []float64, delay, batchRows int64) ([]string, *Report) {
	settings, err := online.ParseSettings(map[string]string{"checkpoint_rows": "256", "subsample": "0.8", "min_improvement": "0"})
	require.NoError(t, err)
	var out strings.Builder
	run := Run{Config: online.Config{Label: "y", Settings: settings}, Delay: delay, Predictions: &out}
	_, err = run.plan(t.Context(), nil, pipeline.Input{Schema: schema})
	require.NoError(t, err)
	b := array.NewRecordBuilder(memory.DefaultAllocator, schema)
	b.Field(0).(*array.Float64Builder).AppendValues(x, nil)
	b.Field(1).(*array.Float64Builder).AppendValues(y, nil)
	all := b.NewRecord()
	for from := int64(0); from < all.NumRows(); from += batchRows {
		require.NoError(t, run.replay.take(t.Context(), all.NewSlice(from, min(from+batchRows, all.NumRows()))))
	}
	require.NoError(t, sink{&run}.Finish(t.Context()))
	report, err := run.Report()
	require.NoError(t, err)
	return strings.Fields(out.String()), report
}

func line(count int) (x, y []float64) {
	random := rand.New(rand.NewPCG(1, 2))
	for range count {
		x = append(x, random.Float64())
		y = append(y, x[len(x)-1]+random.NormFloat64()/10)
	}
	return x, y
}

func TestNoLabelInfluencesAPredictionBeforeItsDelayIsOver(t *testing.T) {
	x, y := line(1200)
	for _, delay := range []int{1, 100} {
		honest, _ := play(t, x, y, int64(delay), 1000)
		// A checkpoint follows the labels of rows 255 and 511, so the rows just after them are the closest call.
		for _, first := range []int{255, 256, 511, 512} {
			changed := slices.Clone(y)
			for i := first; i < len(y); i++ {
				changed[i] = 5 - 3*y[i]
			}
			lines, _ := play(t, x, changed, int64(delay), 1000)
			assert.Equal(t, honest[:first+delay], lines[:first+delay], "delay %d, from row %d", delay, first)
			assert.NotEqual(t, honest, lines, "the change does show later")
		}
		// Nor is a label held back for longer: the first model serves as soon as 256 are known.
		assert.Equal(t, 255+delay, slices.IndexFunc(honest, func(line string) bool { return line != `{"prediction":null}` }))
	}
}

func TestBatchesChangeNothing(t *testing.T) {
	x, y := line(11_000)
	want, report := play(t, x[:1500], y[:1500], 50, 1500)
	for _, batchRows := range []int64{1, 77} {
		got, other := play(t, x[:1500], y[:1500], 50, batchRows)
		assert.Equal(t, want, got)
		assert.Equal(t, report.Checkpoints, other.Checkpoints)
	}

	lines, report := play(t, x, y, 9000, 4096)
	var squares, scored float64
	for i, text := range lines {
		var p float64
		if _, err := fmt.Sscanf(text, `{"prediction":%g}`, &p); err == nil {
			squares, scored = squares+(p-y[i])*(p-y[i]), scored+1
		}
	}
	assert.Len(t, lines, 11_000)
	assert.Len(t, report.Stretches, 11)
	assert.EqualValues(t, scored, report.Scored)
	assert.InEpsilon(t, squares/scored, report.Metrics["rmse"]*report.Metrics["rmse"], 1e-9)
}
