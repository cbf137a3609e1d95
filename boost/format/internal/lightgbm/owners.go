package lightgbm

import (
	"errors"
	"fmt"
	"math"
	"strings"
)

// LightGBM saves a list of names for each pandas category column, but not which columns those
// were. They need not be the categorical features: an ordered category is listed but split as a
// number, and a column of codes is split as categories but not listed. This file finds the column
// that owns each list.

// column is what the file says of a feature's training values.
type column struct {
	categorical, constant bool
	least, most           float64
}

// How well a column fits a list. The values add up over a whole matching.
const (
	impossible = -1
	possible   = 0
	plausible  = 1
	likely     = 2
	exact      = 3
)

// fit says how well the column's values suit the codes of a list.
func (c column) fit(names []string) int {
	last := float64(len(names) - 1)
	switch {
	case c.constant && c.categorical:
		return likely
	case c.constant:
		return possible
	case !(c.most <= last):
		return impossible
	case c.categorical && c.most == last:
		return exact
	case c.categorical: // rare categories are left out of the file
		return likely
	case c.least < 0 || c.least != math.Trunc(c.least) || c.most != math.Trunc(c.most):
		return impossible
	case c.least > 0 || c.most < last:
		return possible
	}
	// The column spans the codes exactly, as an ordered category does. Words given to the wrong
	// column fail the plan, but numbers would score wrongly, so for those this may tie and ask.
	if first := names[0]; first != "" && strings.Trim(first, "0123456789-.") == "" {
		return likely
	}
	return plausible
}

// maxMatchingSteps bounds the search. It allows 4,000 lists among 8,000 columns.
const maxMatchingSteps = 1 << 24

// inferOwners returns the matching of lists to columns, in order, that fits best. It fails unless
// there is exactly one.
func inferOwners(lists [][]string, columns []column) ([]int, error) {
	if len(lists) == 0 {
		return nil, nil
	}
	// List k belongs to column k+skipped, where skipped never falls and is below width.
	width := len(columns) - len(lists) + 1
	if width < 1 || width > maxMatchingSteps/len(lists) {
		return nil, unmatched(lists)
	}
	// best[s] describes the matchings of the lists so far that skip at most s columns.
	type matchings struct{ fit, count int }
	best := make([]matchings, width)
	for s := range best {
		best[s].count = 1
	}
	chosen := make([]bool, len(lists)*width)
	for k, names := range lists {
		var running matchings
		for s := range best {
			if fit := columns[k+s].fit(names); fit != impossible && best[s].count > 0 {
				switch fit += best[s].fit; {
				case running.count == 0 || fit > running.fit:
					running, chosen[k*width+s] = matchings{fit, best[s].count}, true
				case fit == running.fit:
					running.count = 2
				}
			}
			best[s] = running
		}
	}
	if best[width-1].count != 1 {
		return nil, unmatched(lists)
	}
	owners := make([]int, len(lists))
	for k, s := len(lists)-1, width-1; k >= 0; k-- {
		for !chosen[k*width+s] {
			s--
		}
		owners[k] = k + s
	}
	return owners, nil
}

func unmatched(lists [][]string) error {
	const shown = 8
	var samples []string
	for _, names := range lists[:min(len(lists), shown)] {
		samples = append(samples, fmt.Sprintf("%.20q", names[:min(len(names), 3)]))
	}
	return fmt.Errorf("cannot tell which features the %d lists in pandas_categorical belong to (they start %s): "+
		`name the training frame's category columns, as df.select_dtypes("category") gives them, under the category_columns option`,
		len(lists), strings.Join(samples, ", "))
}

// findOwners returns the columns that the user has named.
func findOwners(lists [][]string, columns []column, features, named []string) ([]int, error) {
	if len(named) != len(lists) {
		return nil, fmt.Errorf("category_columns names %d columns, but pandas_categorical has %d lists", len(named), len(lists))
	}
	wanted := make(map[string]bool, len(named))
	for _, name := range named {
		wanted[SavedName(name)] = true
	}
	var owners []int
	for i, name := range features {
		if wanted[name] {
			delete(wanted, name)
			owners = append(owners, i)
		}
	}
	for _, name := range named {
		if wanted[SavedName(name)] {
			return nil, fmt.Errorf("category_columns: the model has no feature %q", name)
		}
	}
	if len(owners) != len(lists) {
		return nil, errors.New("category_columns names a column twice")
	}
	for k, i := range owners {
		if columns[i].fit(lists[k]) == impossible {
			return nil, fmt.Errorf("category_columns: the training values of %q are not the codes of its %d names", features[i], len(lists[k]))
		}
	}
	return owners, nil
}
