package featurizer

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/internal/cell"
	"github.com/windrowml/windrow/transform/internal/step"
)

var raritySettings = []step.Setting{
	{Name: "max_categories", Type: step.Int, Min: 2, Max: step.MaxWidth,
		Doc: "The most categories to tell apart, counting the one that the rare ones share."},
	{Name: "min_count", Type: step.Int, Min: 1, Max: math.MaxInt32, Default: "1",
		Doc: "Categories with fewer training rows are rare."},
}

// findRare says which of the counts are too small for a category of their own. Of equal ones, the first are.
func findRare(counts []int, s step.Settings) []bool {
	rare, common, least := make([]bool, len(counts)), 0, s.Int("min_count")
	for i, count := range counts {
		if rare[i] = count < least; !rare[i] {
			common++
		}
	}
	if most := s.Int("max_categories"); most > 0 && common >= most {
		order := make([]int, len(counts))
		for i := range order {
			order[i] = i
		}
		slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(counts[a], counts[b]) })
		for _, i := range order[:len(order)-most+1] {
			rare[i] = true
		}
	}
	return rare
}

// vocabulary is the stored part that the steps for categories share. Codes count through Names, and on through Rare.
type vocabulary struct {
	Names step.Strings `json:"names"`
	// Rare categories share one output, and are kept so that they do not count as unseen.
	Rare step.Strings `json:"rare,omitempty"`

	categories *cell.Categories
}

func newVocabulary(names []string, rare []bool) vocabulary {
	var v vocabulary
	for i, name := range names {
		if rare[i] {
			v.Rare = append(v.Rare, name)
		} else {
			v.Names = append(v.Names, name)
		}
	}
	return v
}

func (v *vocabulary) prepare() error {
	all := slices.Concat(v.Names, v.Rare)
	v.categories = cell.NewCategories(all)
	for code, name := range all {
		if name == "" {
			return errors.New("a category with no name")
		}
		if v.categories.OfName(name) != int32(code) {
			return fmt.Errorf("the category %.40q is listed twice", name)
		}
	}
	return nil
}

// Check implements [step.Checker].
func (v *vocabulary) Check(t arrow.DataType) (string, error) {
	return "", step.CheckCategories(v.categories, t)
}

// unused returns a name for what is no category, such as "(rare)", that no category has.
func (v *vocabulary) unused(name string) string {
	for v.categories.OfName(name) >= 0 {
		name += "_"
	}
	return name
}
