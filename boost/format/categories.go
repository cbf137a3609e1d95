package format

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/format/internal/lightgbm"
)

// nameCategories applies the user's category names, and checks that no feature has a name twice.
func nameCategories(spec *boost.Spec, given map[string][]string) error {
	pending := make(map[string][]string, len(given))
	for feature, names := range given {
		if spec.Info.Library == "lightgbm" {
			feature = lightgbm.SavedName(feature)
		}
		pending[feature] = names
	}
	for i := range spec.Features {
		f := &spec.Features[i]
		if len(pending) == 0 && len(f.Categories) == 0 {
			continue
		}
		feature := cmp.Or(f.Name, "f"+strconv.Itoa(i))
		if names, ok := pending[feature]; ok {
			if f.Hashed {
				return fmt.Errorf("categories: feature %q already takes names", feature)
			}
			f.Categories = names
			delete(pending, feature)
		}
		sorted := slices.Sorted(slices.Values(f.Categories))
		for k := 1; k < len(sorted); k++ {
			if sorted[k] == sorted[k-1] {
				return fmt.Errorf("feature %q has two categories named %.40q", feature, sorted[k])
			}
		}
	}
	if len(pending) > 0 {
		return fmt.Errorf("categories: the model has no feature %q", slices.Min(slices.Collect(maps.Keys(pending))))
	}
	return nil
}
