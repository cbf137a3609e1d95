package featurizer

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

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
