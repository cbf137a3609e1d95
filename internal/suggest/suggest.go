// Package suggest finds the name that a user probably meant.
package suggest

import (
	"fmt"
	"strings"
)

// maxLength bounds the quadratic comparison; longer names get no suggestion.
const maxLength = 128

// Hint returns `; did you mean "amount"?` for the end of an error message, or "" when no name is close.
func Hint(name string, known []string) string {
	if best, ok := Closest(name, known); ok {
		return fmt.Sprintf("; did you mean %q?", best)
	}
	return ""
}

// Closest returns the first of the known names that needs the fewest edits to become name, if it needs few enough to
// pass for a slip. Letter case is free, and so is the choice between space, hyphen and underscore.
func Closest(name string, known []string) (string, bool) {
	if len(name) > maxLength {
		return "", false
	}
	typed := fold(name)
	best, limit := -1, (len(typed)+1)/3
	for i, k := range known {
		if k == name || len(k) > maxLength {
			continue
		}
		candidate := fold(k)
		if len(candidate) > len(typed)+limit || len(typed) > len(candidate)+limit {
			continue
		}
		if d := distance(typed, candidate); d <= limit {
			best, limit = i, d-1
		}
	}
	if best < 0 {
		return "", false
	}
	return known[best], true
}

var separators = strings.NewReplacer("-", "_", " ", "_")

func fold(s string) []rune {
	return []rune(separators.Replace(strings.ToLower(strings.TrimSpace(s))))
}

// distance counts insertions, deletions, substitutions and swaps of neighbours.
func distance(a, b []rune) int {
	older, last, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range last {
		last[j] = j
	}
	for i := range a {
		row[0] = i + 1
		for j := range b {
			substitute := last[j]
			if a[i] != b[j] {
				substitute++
			}
			row[j+1] = min(substitute, last[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
		older, last, row = last, row, older
	}
	return last[len(b)]
}
