// These tests train on one thread, where the race detector has nothing to find and takes minutes.

//go:build !race

package train_test

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/boost/format"
	"github.com/windrowml/windrow/boost/train"
	"github.com/windrowml/windrow/internal/testenv"
)

func TestHeldOutLossIsWithinOnePercentOfXGBoosts(t *testing.T) {
	python := exec.Command(testenv.Python(t, "xgboost", "numpy"), testenv.Root(t, "bench", "peer", "train.py"))
	var requests bytes.Buffer
	var checks []func()
	for name, rounds := range map[string]string{"magic": "60", "adult": "40", "letter": "5", "bike_hourly": "60"} {
		training, held := readPublic(t, name).Split()
		task, err := training.Write(filepath.Join(t.TempDir(), name), map[string]string{"n_estimators": rounds, "nthread": "1"})
		require.NoError(t, err)
		require.NoError(t, json.NewEncoder(&requests).Encode(task))
		ours := fit(t, "nthread=1 n_estimators="+rounds, training.Dataset, train.Options{Loss: training.Loss}).Ensemble
		checks = append(checks, func() {
			theirs, err := format.Load(task.Model, format.Options{})
			require.NoError(t, err)
			want, got := meanLoss(t, held.Loss, theirs, held.Dataset), meanLoss(t, held.Loss, ours, held.Dataset)
			t.Logf("%s: %.6g, XGBoost %.6g", name, got, want)
			assert.LessOrEqual(t, got, 1.01*want, name)
		})
	}
	python.Stdin, python.Stderr, python.Env = &requests, t.Output(), append(os.Environ(), "OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1")
	require.NoError(t, python.Run())
	for _, check := range checks {
		check()
	}
}

func TestAccelerationNeedsAtMostTwoThirdsOfTheTrees(t *testing.T) {
	names := []string{"magic", "adult", "bike_hourly"}
	if testing.Short() {
		names = names[:1]
	}
	for _, name := range names {
		set := readPublic(t, name)
		plain, err := set.Curve(t.Context(), train.Plain, 0.1, 500)
		require.NoError(t, err)
		accelerated, err := set.Curve(t.Context(), train.Nesterov, 0.1, plain.Reaches(plain.Target())*2/3)
		require.NoError(t, err)
		assert.Positive(t, accelerated.Reaches(plain.Target()), name)
	}
}
