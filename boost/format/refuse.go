package format

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/windrowml/windrow/boost/format/internal/document"
)

const (
	supported    = "Windrow reads XGBoost JSON and UBJSON, and LightGBM text"
	saveXGBoost  = `save the model with save_model("model.json")`
	saveLightGBM = `save the model with save_model("model.txt")`
)

var errUnknown = errors.New("this is not a model file that can be read: " + supported)

// refuseBytes says what a file is that no parser reads, and what to do about it.
func refuseBytes(data []byte) error {
	head := data[:min(len(data), 512)]
	holds := func(text string) bool { return bytes.Contains(head, []byte(text)) }
	switch {
	case hasPrefix(head, "\x80\x02", "\x80\x03", "\x80\x04", "\x80\x05", "ccopy_reg\n", "\x78\x01", "\x78\x5e", "\x78\x9c", "\x78\xda"):
		return errors.New(`this is a Python pickle or joblib file, which only Python can read: run ` +
			`joblib.load(path).save_model("model.json") for XGBoost, or joblib.load(path).booster_.save_model("model.txt") for LightGBM`)
	case hasPrefix(head, "binf", "bs64", "CONFIG-offset:") || holds("\x00gbtree") || holds("\x00gblinear") || holds("\x00dart"):
		return errors.New("this is XGBoost's old binary format: load it in XGBoost 3.0 or earlier, and " + saveXGBoost)
	case hasPrefix(head, "CBM1"):
		return errors.New("this is a native CatBoost model; CatBoost is not supported, in this form or as JSON: " + supported)
	case len(head) > 2 && head[0] == 0x08 && head[1] < 0x20 && head[2]&7 == 2: // protobuf: a version, then a string
		return errors.New("this is an ONNX model, which is not supported: " + supported)
	case hasPrefix(head, "booster[", "0:[", "0:leaf=") || head[0] == '[' && holds("nodeid"):
		return errors.New("this is an XGBoost dump, which lacks the base score and objective: " + saveXGBoost)
	case hasPrefix(head, "\x1f\x8b", "\x28\xb5\x2f\xfd", "PK\x03\x04", "BZh", "\xfd7zXZ"):
		return errors.New("this is a compressed file or an archive: unpack the model first")
	case hasPrefix(head, "\xff\xfe", "\xfe\xff"):
		return errors.New("this is UTF-16 text: save it as UTF-8")
	case hasPrefix(head, "version https://git-lfs"):
		return errors.New("this is a Git LFS pointer, not the model: run git lfs pull")
	case hasPrefix(head, "<") && holds("<PMML"):
		return errors.New("this is a PMML model, which is not supported: " + supported)
	}
	return errUnknown
}

// refuseDocument does the same for a JSON or UBJSON object.
func refuseDocument(root document.Value) error {
	has := func(key string) bool { return root.Get(key).Kind() != document.Absent }
	switch {
	case has("oblivious_trees") || has("features_info"):
		return errors.New("this is a CatBoost model, which is not supported: " + supported)
	case has("tree_info"):
		return errors.New("this is a LightGBM JSON dump, which LightGBM itself cannot load: " + saveLightGBM)
	case has("nodeid"):
		return errors.New("this is an XGBoost dump of one tree: " + saveXGBoost)
	case has("Model") && has("Config"):
		return errors.New("this is an XGBoost memory snapshot: " + saveXGBoost)
	}
	return fmt.Errorf(`the file is an object with no "learner", so %w`, errUnknown)
}
