package xgboost

import (
	"slices"
	"strconv"
	"strings"

	"github.com/windrowml/windrow/boost"
)

func categoricalFeatures(spec *boost.Spec) []bool {
	categorical := make([]bool, len(spec.Features))
	for i, f := range spec.Features {
		categorical[i] = len(f.Categories) > 0 && len(spec.Weights) == 0
	}
	for _, tree := range spec.Trees {
		for _, n := range tree.Nodes {
			categorical[n.Feature] = categorical[n.Feature] || n.Categorical
		}
	}
	return categorical
}

func exportTypes(categorical []bool) []string {
	types := []string{}
	if slices.Contains(categorical, true) {
		for _, isCategorical := range categorical {
			if types = append(types, "float"); isCategorical {
				types[len(types)-1] = "c"
			}
		}
	}
	return types
}

// forbiddenInNames replaces what XGBoost's Python package refuses in a feature's name.
var forbiddenInNames = strings.NewReplacer("[", "(", "]", ")", "<", "_lt_")

// exportNames gives no names unless every feature has one, and makes them distinct.
func exportNames(features []boost.Feature) []string {
	names, uses := []string{}, map[string]int{}
	for _, f := range features {
		if f.Name == "" {
			return []string{}
		}
		name := forbiddenInNames.Replace(strings.ToValidUTF8(f.Name, "?"))
		for uses[name]++; uses[name] > 1; uses[name]++ {
			name += "_" + strconv.Itoa(uses[name])
		}
		names = append(names, name)
	}
	return names
}

// exportCategoryNames returns nil unless all the categorical features have names for their codes.
func exportCategoryNames(features []boost.Feature, categorical []bool) object {
	encodings, segments, sorted := []object{}, []int{0}, []int{}
	for i, f := range features {
		if categorical[i] && len(f.Categories) == 0 {
			return nil
		}
		offsets, values, order := []int{0}, []int8{}, []int{}
		for code, name := range f.Categories {
			for _, b := range []byte(name) {
				values = append(values, int8(b))
			}
			offsets, order = append(offsets, len(values)), append(order, code)
		}
		if !categorical[i] {
			offsets = []int{}
		}
		// XGBoost searches the names as signed bytes, so "é" comes before "a".
		slices.SortFunc(order, func(a, b int) int {
			return slices.Compare(values[offsets[a]:offsets[a+1]], values[offsets[b]:offsets[b+1]])
		})
		encodings, sorted = append(encodings, object{"offsets": offsets, "values": values}), append(sorted, order...)
		segments = append(segments, len(sorted))
	}
	if len(sorted) == 0 {
		return nil
	}
	return object{"enc": encodings, "feature_segments": segments, "sorted_idx": sorted}
}
