package learn_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/gpu"
	"github.com/windrowml/windrow/model/learn"
)

func TestBadDevicesAreRefused(t *testing.T) {
	for want, values := range map[string]map[string]string{
		`device is "tpu", but must be auto, cpu or cuda`:                  {"device": "tpu"},
		`device is "cpu:1", but must be auto, cpu or cuda`:                {"device": "cpu:1"},
		`device is "cuda:1", but gpu is "2"`:                              {"device": "cuda:1", "gpu": "2"},
		`the index of the GPU is "-1", but must be a whole number from 0`: {"gpu": "-1"},
		`the index of the GPU is "x", but must be a whole number from 0`:  {"device": "cuda:x"},
		"device=cuda is for trees; a linear model trains on the CPU":      {"device": "cuda", "booster": "gblinear"},
	} {
		_, err := learn.ParseSettings(values)
		require.EqualError(t, err, want)
	}
}

func TestCUDANeedsItsBuild(t *testing.T) {
	for _, values := range []map[string]string{{"device": "CUDA", "gpu": "1"}, {"device": "cuda:1"}, {"device": "gpu:1"}} {
		if settings, err := learn.ParseSettings(values); gpu.Built {
			require.Equal(t, "cuda on GPU 1", settings.DescribeDevice())
		} else {
			require.ErrorIs(t, err, gpu.ErrNotBuilt)
		}
	}
	require.Equal(t, gpu.Built, settingsOf(t).DescribeDevice() != "cpu")
	require.Equal(t, "cpu", settingsOf(t, "device", "cpu").DescribeDevice())
}

func TestTheDeviceIsNotInTheLineage(t *testing.T) {
	learner := learn.Learner{Settings: settingsOf(t, "n_estimators", "1", "device", "cpu", "gpu", "1"), Preprocessor: featurizers(t)}
	fitted, err := learner.Fit(t.Context(), newTable(t, 50, 1))
	require.NoError(t, err)
	bundle, _ := fitted.Model.Bundle()
	require.Equal(t, map[string]string{"n_estimators": "1"}, bundle.Lineage.Settings)
	require.Equal(t, "cpu", fitted.Device)
}
