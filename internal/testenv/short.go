package testenv

import "testing"

// Thinned returns the cases, or with -short every fifth. CI runs them all once, and these again under the race detector.
func Thinned[T any](cases []T) []T {
	if !testing.Short() {
		return cases
	}
	var kept []T
	for i := 0; i < len(cases); i += 5 {
		kept = append(kept, cases[i])
	}
	return kept
}
