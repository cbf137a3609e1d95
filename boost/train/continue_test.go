package train_test

import (
	"cmp"
	"math"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/format"
	"github.com/windrowml/windrow/boost/loss"
	"github.com/windrowml/windrow/boost/train"
	"github.com/windrowml/windrow/internal/testenv"
)

func TestTwoShortRunsMakeOneLongOne(t *testing.T) {
	for i, l := range allLosses {
		data, settings := mixed(1, 400, l), variants[i%3]
		first := fit(t, settings+" n_estimators=3", data, train.Options{Loss: l}).Ensemble
		second := fit(t, settings+" n_estimators=4", data, train.Options{Loss: l, From: first}).Ensemble
		whole := fit(t, settings+" n_estimators=7", data, train.Options{Loss: l}).Ensemble
		assert.True(t, assert.ObjectsAreEqual(whole, second), "%v: %s", l, settings)
		assert.Equal(t, 3*l.Outputs(), first.NumTrees())
	}
}

func TestImportedModelsCanBeContinued(t *testing.T) {
	paths, err := filepath.Glob(testenv.Root(t, "testdata", "models", "*", "model.*"))
	require.NoError(t, err)
	continued := map[string]int{}
	for _, path := range paths {
		from, err := format.Load(path, format.Options{})
		if err != nil {
			continue // a case of a refusal
		}
		at := slices.IndexFunc(allLosses, func(l loss.Loss) bool { return l.Link().Kind == from.Link().Kind })
		if at < 0 || (from.NumOutputs() > 1) != (from.Link().Kind == boost.Softmax) {
			continue
		}
		if from.IsLinear() || from.HasLinearLeaves() || from.IsIsolation() || from.NumDerived() > 0 {
			continue // Fit refuses these
		}
		if slices.Min(from.Spec().Base) < -1e30 { // no step could reach a class that it rules out
			continue
		}
		l := allLosses[at]
		l.Classes = from.NumOutputs()
		data := mixed(1, 200, l)
		// Its small whole numbers suit numeric and categorical features alike.
		data.Columns, data.Features, data.Categorical = slices.Repeat(data.Columns[2:6], from.NumFeatures())[:from.NumFeatures()], nil, nil
		predictedLoss := func(e *boost.Ensemble) float64 {
			m := margins(t, e, data.Batch)
			for i := range m {
				m[i] *= cmp.Or(e.Link().Scale, 1)
			}
			return loss.Mean(l, m, data.Labels, nil)
		}
		result := fit(t, "n_estimators=3 max_delta_step=1", data, train.Options{Loss: l, From: from, Validation: &data})
		assert.InEpsilon(t, predictedLoss(result.Ensemble), result.ValidationScore, 1e-6, path)
		assert.Less(t, result.ValidationScore, predictedLoss(from), path)
		want, got := from.Spec(), result.Ensemble.Spec()
		got.Trees, got.Info = got.Trees[:from.NumTrees()], want.Info
		assert.True(t, assert.ObjectsAreEqual(want, got), path)
		continued[from.Info().Library]++
		if cmp.Or(from.Link().Scale, 1) != 1 {
			continued["scaled"]++
		}
	}
	for _, kind := range []string{"xgboost", "lightgbm", "scaled"} {
		assert.Positive(t, continued[kind], kind)
	}
}

func TestAFloat64ModelSendsValuesWhereTheyWentInTraining(t *testing.T) {
	from, err := boost.New(boost.Spec{Features: make([]boost.Feature, 1), Base: []float64{0}})
	require.NoError(t, err)
	// Ties round to the even neighbour, which is the lower one for the first pair and the upper for the second.
	for _, tie := range []float64{1 + 0x1p-24, 1 + 0x3p-24} {
		values := []float64{math.Nextafter(tie, 0), tie, math.Nextafter(tie, 2)}
		data := boost.Dataset{Batch: boost.Batch{Rows: 3, Columns: []boost.Column{{Float64: values}}}}
		for _, x := range values {
			data.Labels = append(data.Labels, float64(float32(x)-1)*(1<<23))
		}
		e := fit(t, "n_estimators=1 eta=1 lambda=0", data, train.Options{From: from}).Ensemble
		assert.Equal(t, data.Labels, margins(t, e, data.Batch))
	}
}

func TestAShiftIsLearnedWithNoSplit(t *testing.T) {
	from := fit(t, "", table([]float64{0, 2}, []float32{0, 1}), train.Options{}).Ensemble
	later := table([]float64{10, 12}, []float32{0, 1})
	assert.InDeltaSlice(t, later.Labels, margins(t, fit(t, "", later, train.Options{From: from}).Ensemble, later.Batch), 0.01)
}
