package format

import (
	"bytes"
	"compress/bzip2"
	"compress/gzip"
	"compress/zlib"
	"fmt"
	"io"
	"strings"
)

// The lines of Python that convert a file. Each reads "MODEL", which stands for its path.
const (
	fromCBM    = `import catboost; catboost.CatBoost().load_model("MODEL").save_model("model.json", format="json")`
	fromBinary = `import xgboost; xgboost.Booster(model_file="MODEL").save_model("model.json")`
	unpickle   = `import joblib; m = joblib.load("MODEL")`
)

// savers has, for each library, its module's name and the rest of a line that saves the model m.
var savers = []struct{ library, module, save string }{
	{"XGBoost", "xgboost.", `m.save_model("model.json")`},
	{"LightGBM", "lightgbm.", `getattr(m, "booster_", m).save_model("model.txt")`},
	{"CatBoost", "catboost.", `m.save_model("model.json", format="json")`},
	{"scikit-learn", "sklearn.", `import numpy, skl2onnx; open("model.onnx", "wb").write(skl2onnx.to_onnx(m, ` +
		`numpy.zeros((1, m.n_features_in_), "float32"), target_opset={"": 17, "ai.onnx.ml": 3}).SerializeToString())`},
}

func withLine(what, line string) error {
	return fmt.Errorf("this is %s; convert it with this line of Python, with its path for MODEL:\n  %s", what, line)
}

// pickleStart returns the first bytes of a pickle, which joblib may have compressed, or nil for any other file.
func pickleStart(data []byte) []byte {
	var r io.Reader = bytes.NewReader(data)
	var err error
	switch {
	case hasPrefix(data, "\x78\x01", "\x78\x5e", "\x78\x9c", "\x78\xda"):
		r, err = zlib.NewReader(r)
	case hasPrefix(data, "\x1f\x8b"):
		r, err = gzip.NewReader(r)
	case hasPrefix(data, "BZh"):
		r = bzip2.NewReader(r)
	}
	if err != nil {
		return nil
	}
	start, _ := io.ReadAll(io.LimitReader(r, 1<<20)) // what comes before any damage will do
	if !hasPrefix(start, "\x80\x02", "\x80\x03", "\x80\x04", "\x80\x05", "ccopy_reg\n") {
		return nil
	}
	return start
}

// refusePickle tells the library from the modules that a pickle names. It is never run.
func refusePickle(start []byte) error {
	const what = "a Python pickle or joblib file"
	load, note := unpickle, ""
	if bytes.Contains(start[:min(len(start), 64)], []byte("sklearn.pipeline")) {
		load, note = load+"[-1]", " in a Pipeline, whose other steps must go into a bundle's recipe"
	}
	var lines []string
	for _, s := range savers { // scikit-learn is last, as the others' wrappers name it too
		if bytes.Contains(start, []byte(s.module)) {
			return withLine(fmt.Sprintf("%s of a model from %s%s", what, s.library, note), load+"; "+s.save)
		}
		lines = append(lines, load+"; "+s.save+"  # "+s.library)
	}
	return withLine(what+", which only Python can read", strings.Join(lines, "\n  "))
}
