package console

import "strings"

// Bar draws a fraction from 0 to 1.
func Bar(fraction float64, width int) string {
	filled := min(max(int(fraction*float64(width)), 0), width)
	return strings.Repeat("█", filled) + strings.Repeat("░", width-filled)
}
