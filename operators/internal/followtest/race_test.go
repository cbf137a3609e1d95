//go:build race

package followtest

func init() { swaps = 150 }
