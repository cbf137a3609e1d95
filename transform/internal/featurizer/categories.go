package featurizer

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/internal/cell"
	"github.com/windrowml/windrow/internal/scalar"
	"github.com/windrowml/windrow/transform/internal/step"
)

// census is how often each category occurs in a column.
type census struct {
	names   []string
	counts  []int
	missing int
}

// takeCensus sorts the names as scikit-learn does: by value if all are numbers, otherwise by their bytes.
func takeCensus(in *step.Column) census {
	var c census
	counts := map[string]*int{}
	for row := range in.Rows() {
		name := in.Text(row)
		if strings.TrimSpace(name) == "" {
			name = in.Trimmed(row)
		}
		if name == "" {
			c.missing++
		} else if count := counts[name]; count != nil {
			*count++
		} else {
			counts[strings.Clone(name)] = new(1)
		}
	}
	if plain, gaps := respell(counts, in.Fill()); len(plain) > 0 {
		counts, c.missing = plain, c.missing+gaps
	}
	c.names = slices.Sorted(maps.Keys(counts))
	sortByValue(c.names)
	for _, name := range c.names {
		c.counts = append(c.counts, *counts[name])
	}
	return c
}

// respell gives a column of numbers in text the categories that it would have as numbers. It returns none for any other
// column, and where the spelling matters, as between 1.1 and 1.10.
func respell(counts map[string]*int, fill string) (plain map[string]*int, gaps int) {
	plain = map[string]*int{}
	fractions := map[string]bool{}
	for text, count := range counts {
		name, ok := plainName(text)
		if !ok || fractions[name] && text != fill {
			return nil, 0
		}
		if strings.Contains(name, ".") && text != fill {
			fractions[name] = true
		}
		if name == "" {
			gaps += *count
		} else if sum := plain[name]; sum != nil {
			*sum += *count
		} else {
			plain[name] = new(*count)
		}
	}
	return plain, gaps
}

// plainName returns a number or a boolean in its plain spelling, or "" for a word such as NA. Other text is not ok, and
// nor is a code like 007 or +4930123.
func plainName(text string) (name string, ok bool) {
	text = strings.TrimSpace(text)
	if value, ok := scalar.ParseBoolWord(step.Bytes(text)); ok {
		return strconv.FormatBool(value), true
	}
	if number, ok := scalar.ParseDecimal(step.Bytes(text)); !ok || number.IsPadded() || text[0] == '+' {
		return "", scalar.IsMissing(step.Bytes(text))
	}
	var s cell.Spelling
	name = string(s.OfText(text))
	return name, name != ""
}

func sortByValue(names []string) {
	values := map[string]float64{}
	for _, name := range names {
		var s cell.Spelling
		x, err := strconv.ParseFloat(string(s.OfText(name)), 64)
		if err != nil {
			return
		}
		values[name] = x
	}
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(values[a], values[b]) })
}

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
