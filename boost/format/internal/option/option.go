// Package option holds the user's choices in the form that every library's parser takes.
package option

import "fmt"

// AllRounds asks for every saved round.
const AllRounds = -1

// MaxUnnamedFeatures bounds the memory that a tiny file can claim with a count alone.
const MaxUnnamedFeatures = 1 << 20

// Set mirrors format.Options, which documents the fields.
type Set struct {
	Rounds          int
	Categories      map[string][]string
	CategoryColumns []string
}

// ChooseRounds returns how many of a file's saved rounds to use, where the file itself prefers best.
func (s Set) ChooseRounds(best, saved int) (int, error) {
	switch {
	case s.Rounds == 0:
		return best, nil
	case s.Rounds == AllRounds:
		return saved, nil
	case s.Rounds < 0 || s.Rounds > saved:
		return 0, fmt.Errorf("cannot use %d rounds: the model has %d", s.Rounds, saved)
	}
	return s.Rounds, nil
}
