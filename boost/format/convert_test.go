package format_test

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"io"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/boost/format"
)

func compressed[W io.WriteCloser](t *testing.T, text string, open func(io.Writer) W) string {
	var b bytes.Buffer
	w := open(&b)
	_, err := io.WriteString(w, text)
	require.NoError(t, err)
	require.NoError(t, w.Close())
	return b.String()
}

func TestPickleGetsTheLineForItsLibrary(t *testing.T) {
	for modules, want := range map[string]string{
		"xgboost.sklearn":                  `m = joblib.load("MODEL"); m.save_model("model.json")`,
		"lightgbm.sklearn sklearn.preproc": `getattr(m, "booster_", m).save_model("model.txt")`,
		"catboost.core":                    `m.save_model("model.json", format="json")`,
		"sklearn.ensemble._forest":         "skl2onnx.to_onnx",
		"sklearn.pipeline xgboost.sklearn": `m = joblib.load("MODEL")[-1]; m.save_model("model.json")`,
		"builtins":                         "# XGBoost\n",
	} {
		pickle := "\x80\x05\x95" + modules
		for _, file := range []string{pickle, compressed(t, pickle, zlib.NewWriter), compressed(t, pickle, gzip.NewWriter)} {
			requireRefused(t, file, format.Options{}, want)
		}
	}
	requireRefused(t, compressed(t, xgboostStump, gzip.NewWriter), format.Options{}, "unpack")
}
