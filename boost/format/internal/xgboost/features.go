package xgboost

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/format/internal/document"
	"github.com/windrowml/windrow/boost/format/internal/loader"
)

func readFeatures(learner, model document.Value, v version, options loader.Options) ([]boost.Feature, error) {
	var f document.Fields
	names, encodings := f.Items(learner, "feature_names"), f.Items(model.Get("cats"), "enc")
	count := f.Count(learner.Get("learner_model_param"), "num_feature", max(len(names), loader.MaxUnnamedFeatures))
	if len(names) > 0 {
		f.Length("feature_names", len(names), count)
	}
	if len(encodings) > 0 {
		f.Length("cats.enc", len(encodings), count)
	}
	if f.Err != nil {
		return nil, f.Err
	}
	features := make([]boost.Feature, count)
	for i, name := range names {
		if features[i].Name = name.Text(); features[i].Name == "" && name.Kind() != document.String {
			return nil, fmt.Errorf("feature_names: element %d is not a string", i)
		}
	}
	for i, encoding := range encodings {
		name := cmp.Or(features[i].Name, "f"+strconv.Itoa(i))
		if _, given := options.Categories[name]; given {
			continue
		}
		var err error
		if features[i].Categories, err = readCategoryNames(encoding, v); err != nil {
			return nil, fmt.Errorf("the category names of feature %q: %w", name, err)
		}
	}
	return features, nil
}

func readCategoryNames(encoding document.Value, v version) ([]string, error) {
	var f document.Fields
	values, offsets := f.Ints(encoding, "values"), f.Ints(encoding, "offsets")
	switch {
	case f.Err != nil:
		return nil, f.Err
	case encoding.Get("offsets").Kind() == document.Absent:
		return integerNames(values, encoding.Get("type"))
	case len(offsets) == 0 && len(values) == 0:
		return nil, nil
	}
	return stringNames(values, offsets, v)
}

// unsignedBits gives the width of each unsigned type of name, by XGBoost's number for the type.
// UBJSON has no such types, so their values are stored as the signed ones with the same bits.
var unsignedBits = map[int64]int{10: 8, 12: 16, 14: 32, 16: 64}

func integerNames(values []int64, nameType document.Value) ([]string, error) {
	code, ok := nameType.Int()
	if !ok {
		return nil, errors.New("they have neither offsets nor a type")
	}
	var names []string
	for _, value := range values {
		if bits, unsigned := unsignedBits[code]; unsigned {
			names = append(names, strconv.FormatUint(uint64(value)<<(64-bits)>>(64-bits), 10))
		} else {
			names = append(names, strconv.FormatInt(value, 10))
		}
	}
	return names, nil
}

// Before 3.4, XGBoost measured pandas strings in characters and cut them in bytes. That shifts
// every later name and loses the end of the last, often leaving valid text.
var errDamagedNames = errors.New("XGBoost before 3.4 damages names that are not ASCII when it saves them: " +
	"list this feature's names, in the order of their codes, under the categories option")

func stringNames(values, offsets []int64, v version) ([]string, error) {
	if len(offsets) == 0 || offsets[0] != 0 || offsets[len(offsets)-1] != int64(len(values)) || !slices.IsSorted(offsets) {
		return nil, fmt.Errorf("the offsets do not divide the %d bytes", len(values))
	}
	text := make([]byte, len(values))
	for i, value := range values {
		if text[i] = byte(value); text[i] >= utf8.RuneSelf && v.before(3, 4) {
			return nil, errDamagedNames
		}
	}
	names := make([]string, len(offsets)-1)
	for i := range names {
		if names[i] = string(text[offsets[i]:offsets[i+1]]); !utf8.ValidString(names[i]) {
			return nil, errDamagedNames
		}
	}
	return names, nil
}
