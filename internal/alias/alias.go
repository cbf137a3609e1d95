// Package alias finds the column that a model means, when its training library has respelt the name.
//
// LightGBM saves the spaces in a name as underscores, and calls an unnamed feature Column_3 where XGBoost calls it f3.
// Readers and models must agree on such matches, so both ask here.
package alias

import "strings"

// Index finds columns by the names of features.
type Index struct {
	exact, respelt map[string][]int
}

// NewIndex indexes the columns. One that has the very name of a feature stands for no other.
func NewIndex(columns, features []string) Index {
	taken := make(map[string]bool, len(features))
	for _, name := range features {
		taken[name] = true
	}
	x := Index{exact: map[string][]int{}, respelt: map[string][]int{}}
	for i, name := range columns {
		x.exact[name] = append(x.exact[name], i)
		if !taken[name] {
			x.respelt[plain(name)] = append(x.respelt[plain(name)], i)
		}
	}
	return x
}

// Find returns the places of the columns with the feature's name, or failing that with another spelling of it.
func (x Index) Find(feature string) []int {
	if found := x.exact[feature]; found != nil {
		return found
	}
	return x.respelt[plain(feature)]
}

func plain(name string) string {
	if number, ok := strings.CutPrefix(name, "Column_"); ok && number != "" && strings.Trim(number, "0123456789") == "" {
		return "f" + number
	}
	return strings.ReplaceAll(name, " ", "_")
}
