package format

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/windrowml/windrow/boost/format/internal/document"
)

const (
	supported    = "Windrow reads XGBoost JSON and UBJSON, LightGBM text, CatBoost JSON and ONNX tree ensembles"
	saveXGBoost  = `save the model with save_model("model.json")`
	saveLightGBM = `save the model with save_model("model.txt")`
)

var errUnknown = errors.New("this is not a model file that can be read: " + supported)

// refuseBytes says what a file is that no parser reads, and what to do about it.
func refuseBytes(data []byte) error {
	head := data[:min(len(data), 512)]
	holds := func(text string) bool { return bytes.Contains(head, []byte(text)) }
	if start := pickleStart(data); start != nil {
		return refusePickle(start)
	}
	switch {
	case hasPrefix(head, "\x78\x01", "\x78\x5e", "\x78\x9c", "\x78\xda", "\x04\x22\x4d\x18", "\x5d\x00\x00"): // zlib, LZ4, LZMA
		return refusePickle(nil)
	case hasPrefix(head, "binf", "bs64", "CONFIG-offset:") || holds("\x00gbtree") || holds("\x00gblinear") || holds("\x00dart"):
		return withLine("XGBoost's old binary format, which needs XGBoost 3.0 or earlier", fromBinary)
	case hasPrefix(head, "CBM1"):
		return withLine("a native CatBoost model, and Windrow reads CatBoost's JSON", fromCBM)
	case hasPrefix(head, "booster[", "0:[", "0:leaf=") || head[0] == '[' && holds("nodeid"):
		return errors.New("this is an XGBoost dump, which lacks the base score and objective: " + saveXGBoost)
	case hasPrefix(head, "\x1f\x8b", "\x28\xb5\x2f\xfd", "PK\x03\x04", "BZh", "\xfd7zXZ"):
		return errors.New("this is a compressed file or an archive: unpack the model first")
	case hasPrefix(head, "\xff\xfe", "\xfe\xff"):
		return errors.New("this is UTF-16 text: save it as UTF-8")
	case hasPrefix(head, "version https://git-lfs"):
		return errors.New("this is a Git LFS pointer, not the model: run git lfs pull")
	case hasPrefix(head, "<") && holds("<PMML"):
		return errors.New("this is a PMML model, which cannot be converted: save the model that it was made from; " + supported)
	}
	return errUnknown
}

// refuseDocument does the same for a JSON or UBJSON object.
func refuseDocument(root document.Value) error {
	has := func(key string) bool { return root.Get(key).Kind() != document.Absent }
	switch {
	case has("oblivious_trees"):
		return errors.New("this is a CatBoost model that lacks its features_info: save it again")
	case has("tree_info"):
		return errors.New("this is a LightGBM JSON dump, which LightGBM itself cannot load: " + saveLightGBM)
	case has("nodeid"):
		return errors.New("this is an XGBoost dump of one tree: " + saveXGBoost)
	case has("Model") && has("Config"):
		return errors.New("this is an XGBoost memory snapshot: " + saveXGBoost)
	}
	return fmt.Errorf(`the file is an object with no "learner", so %w`, errUnknown)
}
