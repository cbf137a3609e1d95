package testenv

import "testing"

// Allocations returns how often a call allocates once it is warm. The runtime counts for the whole process, so a
// cleanup, the collector or another test can add to a measurement but never take from it: this is the least of several.
func Allocations(call func()) int {
	least := testing.AllocsPerRun(1, call)
	for try := 1; try < 20 && least > 0; try++ {
		least = min(least, testing.AllocsPerRun(1, call))
	}
	return int(least)
}
