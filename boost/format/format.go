// Package format loads models that other libraries have saved: XGBoost JSON and UBJSON,
// LightGBM text, CatBoost JSON and ONNX-ML tree ensembles. It also exports XGBoost JSON.
//
// A file is recognised by its content, never by its name. Each library's parser fills a
// [boost.Spec], and [boost.New] checks it, so no parser has to find cycles or stray indexes itself.
// A model is either read as its library reads it or refused, with the cause and what to do. Time
// and memory are linear in the size of the file, whatever counts it claims.
package format

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/format/internal/catboost"
	"github.com/windrowml/windrow/boost/format/internal/document"
	"github.com/windrowml/windrow/boost/format/internal/lightgbm"
	"github.com/windrowml/windrow/boost/format/internal/loader"
	"github.com/windrowml/windrow/boost/format/internal/onnx"
	"github.com/windrowml/windrow/boost/format/internal/xgboost"
	"github.com/windrowml/windrow/internal/modelbytes"
)

// AllRounds, as [Options.Rounds], uses every round in the file, as XGBoost's Booster.predict does.
const AllRounds = loader.AllRounds

// Options holds what a file may leave open. The zero value suits most models.
type Options struct {
	// Rounds is the number of boosting rounds to use, or [AllRounds]. Zero stops at the best round
	// of a model that was stopped early, as the scikit-learn wrappers do, and otherwise uses all.
	Rounds int
	// Categories gives, by feature, the names of the codes 0, 1, ..., in place of any in the file.
	// It lets a model that stores only codes read names. Unnamed features are f0, f1, ...
	Categories map[string][]string
	// CategoryColumns names all the category columns of the pandas frame that a LightGBM model was
	// trained on. It is needed only if the file leaves them in doubt, and the error then says so.
	CategoryColumns []string
}

// Load reads the model in a file. Its errors name the path.
func Load(path string, options Options) (*boost.Ensemble, error) {
	data, err := modelbytes.Read(path)
	if err != nil {
		return nil, err
	}
	ensemble, err := Parse(data, options)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return ensemble, nil
}

// Parse reads a model from the content of a file. The ensemble shares no memory with data.
func Parse(data []byte, options Options) (*boost.Ensemble, error) {
	if len(data) >= modelbytes.Limit {
		return nil, modelbytes.ErrTooLarge
	}
	library, parse, err := recognize(data)
	if err != nil {
		return nil, err
	}
	ensemble, err := build(parse, options)
	if err != nil {
		return nil, fmt.Errorf("%s model: %w", library, err)
	}
	return ensemble, nil
}

// parser reads the rest of a file that has been recognised.
type parser func(loader.Options) (boost.Spec, error)

func build(parse parser, options Options) (*boost.Ensemble, error) {
	spec, err := parse(loader.Options(options))
	if err != nil {
		return nil, err
	}
	if len(options.CategoryColumns) > 0 && spec.Info.Library != "lightgbm" {
		return nil, errors.New("category_columns applies only to LightGBM models")
	}
	if err := nameCategories(&spec, options.Categories); err != nil {
		return nil, err
	}
	return boost.New(spec)
}

func recognize(data []byte) (library string, parse parser, err error) {
	text := bytes.TrimLeft(bytes.TrimPrefix(data, []byte("\ufeff")), " \t\r\n")
	var root document.Value
	switch {
	case len(text) == 0:
		return "", nil, errors.New("the file is empty")
	case lightgbm.Is(text):
		return "LightGBM", func(o loader.Options) (boost.Spec, error) { return lightgbm.Parse(string(text), o) }, nil
	case hasPrefix(data, "{L", "{l", "{I", "{U", "{i", "{#"):
		root, err = document.ParseUBJSON(data)
	case len(data) > 2 && data[0] == 0x08 && data[1] < 0x20 && data[2]&7 == 2: // protobuf: a version, then a string
		return "ONNX", func(o loader.Options) (boost.Spec, error) { return onnx.Parse(data, o) }, nil
	case hasPrefix(text, "{"):
		root, err = document.ParseJSON(text)
	default:
		return "", nil, refuseBytes(text)
	}
	if err != nil {
		return "", nil, err
	}
	if root.Get("features_info").Kind() == document.Object {
		return "CatBoost", func(o loader.Options) (boost.Spec, error) { return catboost.Parse(root, o) }, nil
	}
	if root.Get("learner").Kind() != document.Object {
		return "", nil, refuseDocument(root)
	}
	return "XGBoost", func(o loader.Options) (boost.Spec, error) { return xgboost.Parse(root, o) }, nil
}

func hasPrefix(data []byte, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if bytes.HasPrefix(data, []byte(prefix)) {
			return true
		}
	}
	return false
}
