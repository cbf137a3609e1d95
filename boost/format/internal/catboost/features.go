package catboost

import (
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/format/internal/document"
	"github.com/windrowml/windrow/boost/format/internal/loader"
	"github.com/windrowml/windrow/internal/derived"
	"github.com/windrowml/windrow/internal/private"
)

type floatFeature struct {
	column      int
	missingHigh bool
}

type category struct {
	column int
	// codeFeature is the derived feature that holds the codes of the one-hot values.
	codeFeature int
	codes       map[int32]int32
}

func (r *reader) readFeatures(info document.Value) {
	for _, key := range []string{"text_features", "embedding_features"} {
		if len(r.Items(info, key)) > 0 {
			r.Fail(key, errors.New("they are not supported"))
		}
	}
	floats, categories := r.Items(info, "float_features"), r.Items(info, "categorical_features")
	r.floats, r.categories = map[int]floatFeature{}, map[int]category{}
	taken := map[int]bool{}
	place := func(v document.Value, hashed bool) (index, column int) {
		column = r.Count(v, "flat_feature_index", max(len(floats)+len(categories), loader.MaxUnnamedFeatures)-1)
		if taken[column] {
			r.Fail("flat_feature_index", fmt.Errorf("two features have %d", column))
		}
		taken[column] = true
		r.spec.Features = append(r.spec.Features, make([]boost.Feature, max(0, column+1-len(r.spec.Features)))...)
		r.spec.Features[column] = boost.Feature{Name: v.Get("feature_id").Text(), Hashed: hashed}
		return r.Count(v, "feature_index", boost.MaxFeatures), column
	}
	for _, v := range floats {
		index, column := place(v, false)
		r.floats[index] = floatFeature{column, r.missingIsHigh(v)}
		r.firstCounter += len(r.Floats(v, "borders"))
	}
	indexes := make([]int, len(categories))
	for i, v := range categories {
		index, column := place(v, true)
		indexes[i], r.categories[index] = index, category{column: column}
	}
	for i, v := range categories {
		r.addOneHot(indexes[i], r.Ints(v, "values"))
	}
	dropNumbersAsNames(r.spec.Features)
}

func (r *reader) missingIsHigh(feature document.Value) bool {
	switch treatment := feature.Get("nan_value_treatment").Text(); treatment {
	case "AsTrue":
		return feature.Get("has_nans").Text() != "false"
	case "", "AsIs", "AsFalse":
	default:
		r.Fail("nan_value_treatment", fmt.Errorf("%.40q is not supported", treatment))
	}
	return false
}

// dropNumbersAsNames undoes the names 0, 1, ... that CatBoost may give to columns without any.
func dropNumbersAsNames(features []boost.Feature) {
	for i, f := range features {
		if f.Name != strconv.Itoa(i) {
			return
		}
	}
	for i := range features {
		features[i].Name = ""
	}
}

func (r *reader) addOneHot(index int, hashes []int64) {
	if r.firstCounter += len(hashes); len(hashes) == 0 {
		return
	}
	c := r.categories[index]
	c.codes = make(map[int32]int32, len(hashes))
	table := derived.Table{Parts: []derived.Part{{Feature: c.column}}, Absent: []float32{-1}}
	for code, hash := range hashes {
		c.codes[int32(hash)] = int32(code)
		table.Keys, table.Values = append(table.Keys, derived.NextKey(0, uint64(int32(hash)))), append(table.Values, float32(code))
	}
	c.codeFeature = r.addTable(table)
	r.categories[index] = c
}

// addTable returns the table's first feature.
func (r *reader) addTable(table derived.Table) int {
	first := len(r.spec.Features) + r.derived
	private.Set(&r.spec, append(private.Of(&r.spec), table))
	r.derived += len(table.Absent)
	return first
}

func named[T any](r *reader, features map[int]T, v document.Value, key string) T {
	feature, found := features[r.Count(v, key, boost.MaxFeatures)]
	if !found || v.Get(key).Kind() == document.Absent {
		r.Fail(key, errors.New("the model has no such feature"))
	}
	return feature
}

func (r *reader) floatFeature(v document.Value) floatFeature {
	return named(r, r.floats, v, "float_feature_index")
}

func (r *reader) category(v document.Value) category {
	return named(r, r.categories, v, "cat_feature_index")
}

func (r *reader) float(v document.Value, key string) float32 { return float32(r.Double(v, key)) }

func (r *reader) hash(v document.Value) int32 {
	hash, ok := v.Get("value").Int()
	if !ok || hash < math.MinInt32 || hash > math.MaxUint32 {
		r.Fail("value", errors.New("it is not a 32-bit hash"))
	}
	return int32(hash)
}
