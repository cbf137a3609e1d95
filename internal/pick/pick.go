// Package pick copies chosen rows out of a list.
package pick

// Rows returns the values in the chosen places, or nil if there are no values, as with optional weights.
func Rows[T any](values []T, chosen []int32) []T {
	if len(values) == 0 {
		return nil
	}
	picked := make([]T, len(chosen))
	for i, row := range chosen {
		picked[i] = values[row]
	}
	return picked
}
