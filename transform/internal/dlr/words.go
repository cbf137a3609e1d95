package dlr

import (
	"slices"

	"github.com/windrowml/windrow/transform/internal/vocab"
)

// tokenBytes maps each byte to itself in lower case, or to 0 if it separates tokens.
var tokenBytes = func() (table [256]byte) {
	for i := range table {
		if c := lower(byte(i)); c-'a' < 26 || c-'0' < 10 {
			table[i] = c
		}
	}
	return table
}()

func isToken(word []byte) bool {
	return len(word) > 0 && !slices.ContainsFunc(word, func(c byte) bool { return c == 0 || tokenBytes[c] != c })
}

// wordCounter counts the words of a vocabulary in one text at a time.
type wordCounter struct {
	words *vocab.Table
	tally *vocab.Tally
	token []byte
}

// count returns the numbers of the words found, ascending, and how often each was, until the next call.
func (w *wordCounter) count(cell []byte) (words, counts []int32) {
	token := w.token
	for at := 0; at < len(cell); at++ {
		for token = token[:0]; at < len(cell) && tokenBytes[cell[at]] != 0; at++ {
			token = append(token, tokenBytes[cell[at]])
		}
		if len(token) == 0 {
			continue
		}
		if word := w.words.Find(token); word >= 0 {
			w.tally.Add(word, 1)
		}
	}
	w.token = token
	return w.tally.Drain()
}
