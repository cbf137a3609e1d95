package testenv

import (
	"flag"
	"testing"
)

// RunSeeded is the TestMain of a package with property tests, which would otherwise try other cases in each run.
// To explore, pass -rapid.seed=0.
func RunSeeded(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}
