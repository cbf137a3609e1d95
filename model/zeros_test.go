package model_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/boost/format"
	"github.com/windrowml/windrow/internal/randbundle"
	"github.com/windrowml/windrow/internal/randmodel"
	"github.com/windrowml/windrow/internal/testenv"
	"github.com/windrowml/windrow/model"
	"github.com/windrowml/windrow/transform"
)

func TestModelsTrainedOnDenseAndSparseMatricesMatchTheirLibraries(t *testing.T) {
	python, dir := testenv.Python(t, "xgboost", "lightgbm", "scipy"), t.TempDir()
	rows := randbundle.Record(t, randbundle.Rows(randmodel.Source(1), 400, false))
	transforms := map[string]*transform.Transform{}
	for name, steps := range map[string]string{
		"one_hot": "colour: one_hot", "counts": "note: {text: count}", "tfidf": "note: text", "hashed": "colour: {hash: 4}",
	} {
		transforms[name] = fit(t, "columns: {size: number, amount: number, "+steps+"}", rows)
		var text strings.Builder
		matrix := apply(t, transforms[name], rows)
		for row := range matrix.Rows {
			fmt.Fprintln(&text, strings.ReplaceAll(strings.Trim(fmt.Sprint(matrix.AppendRow(nil, row)), "[]"), " ", ","))
		}
		require.NoError(t, os.WriteFile(filepath.Join(dir, name+".csv"), []byte(text.String()), 0o600))
	}
	out, err := exec.Command(python, filepath.Join("testdata", "train_on_features.py"), dir).CombinedOutput()
	require.NoError(t, err, "%s", out)

	for name, fitted := range transforms {
		for form, right := range map[string]model.Zeros{"dense": model.ZerosValue, "sparse": model.ZerosMissing, "lightgbm": model.ZerosValue} {
			path := filepath.Join(dir, name+"."+form)
			ensemble, err := format.Load(path, format.Options{})
			require.NoError(t, err)
			text, err := os.ReadFile(path + ".json")
			require.NoError(t, err)
			var want []float64
			require.NoError(t, json.Unmarshal(text, &want))
			for _, zeros := range []model.Zeros{model.ZerosAuto, model.ZerosValue, model.ZerosMissing} {
				m := newBundle(t, model.Bundle{Transform: fitted, Ensemble: ensemble, Zeros: zeros})
				got := predict(t, reloaded(t, m), model.Options{Outputs: []model.Output{model.Margin}}, rows)[0].(*array.Float64).Float64Values()
				if zeros == model.ZerosAuto || zeros == right {
					require.Equal(t, want, got, "%s, %s, zeros %q", name, form, zeros)
				} else if form != "lightgbm" { // which takes NaN for 0 unless it was trained on some
					require.NotEqual(t, want, got, "%s, %s, zeros %q", name, form, zeros)
				}
				require.Equal(t, zeros == model.ZerosAuto && form != "lightgbm", len(m.Warnings()) > 0, "%s, %s", name, form)
			}
		}
	}
}
