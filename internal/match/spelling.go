package match

import (
	"strings"

	"golang.org/x/text/unicode/norm"
)

// Index finds the column that a model means, even where its training library has respelt the name. LightGBM saves
// the spaces in a name as underscores, and calls an unnamed feature Column_3 where XGBoost calls it f3.
type Index struct {
	exact, respelt map[string][]int
	fold           func(string) string
}

// NewIndex indexes the columns. One that has the very name of a feature stands for no other.
func NewIndex(columns, features []string) Index { return newIndex(columns, features, plain) }

func newIndex(columns, features []string, fold func(string) string) Index {
	taken := make(map[string]bool, len(features))
	for _, name := range features {
		taken[name] = true
	}
	x := Index{exact: map[string][]int{}, respelt: map[string][]int{}, fold: fold}
	for i, name := range columns {
		x.exact[name] = append(x.exact[name], i)
		if !taken[name] {
			folded := fold(name)
			x.respelt[folded] = append(x.respelt[folded], i)
		}
	}
	return x
}

// Find returns the places of the columns with the feature's name, or failing that with another spelling of it.
func (x Index) Find(feature string) []int {
	if found := x.exact[feature]; found != nil {
		return found
	}
	return x.respelt[x.fold(feature)]
}

func plain(name string) string {
	if number, ok := strings.CutPrefix(name, "Column_"); ok && number != "" && strings.Trim(number, "0123456789") == "" {
		return "f" + number
	}
	return strings.ReplaceAll(name, " ", "_")
}

// Rename gives a column the spelling of a wanted name that is missing and differs only in letter case, spaces, hyphens,
// underscores and the form of its characters, provided that no other column is as close. People respell the header of
// a file more freely than libraries do.
func Rename(columns, wanted []string) {
	x, renamed := newIndex(columns, wanted, typed), map[int]bool{}
	for _, name := range wanted {
		if found := x.Find(name); len(found) == 1 && !renamed[found[0]] {
			columns[found[0]], renamed[found[0]] = name, true
		}
	}
}

var wordBreaks = strings.NewReplacer(" ", "", "_", "", "-", "")

func typed(name string) string { return wordBreaks.Replace(strings.ToLower(norm.NFKC.String(name))) }
