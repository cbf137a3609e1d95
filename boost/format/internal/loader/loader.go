// Package loader holds what the parsers of all libraries share.
package loader

import (
	"fmt"

	"github.com/windrowml/windrow/boost"
)

// AllRounds asks for every saved round.
const AllRounds = -1

// MaxUnnamedFeatures bounds the memory that a tiny file can claim with a count alone.
const MaxUnnamedFeatures = 1 << 20

// Options mirrors format.Options, which documents the fields.
type Options struct {
	Rounds          int
	Categories      map[string][]string
	CategoryColumns []string
}

// ChooseRounds returns how many of a file's saved rounds to use, where the file itself prefers best.
func (o Options) ChooseRounds(best, saved int) (int, error) {
	switch {
	case o.Rounds == 0:
		return best, nil
	case o.Rounds == AllRounds:
		return saved, nil
	case o.Rounds < 0 || o.Rounds > saved:
		return 0, fmt.Errorf("cannot use %d rounds: the model has %d", o.Rounds, saved)
	}
	return o.Rounds, nil
}

// Objective is what the name of a library's objective says of a model's outputs.
type Objective struct {
	Link       boost.LinkKind
	Classifier bool
}
