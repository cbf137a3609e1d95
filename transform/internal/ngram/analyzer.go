package ngram

import (
	"iter"
	"unicode/utf8"

	"github.com/windrowml/windrow/internal/reuse"
	"github.com/windrowml/windrow/transform/internal/vocab"
)

// analyzer splits texts into terms. It rewrites a text as a line of units, words or characters, so that every n-gram
// is a slice of that line.
type analyzer struct {
	*Options
	stopWords     *vocab.Table // nil if there are none
	cleaned, line []byte
	starts        []int32 // of each unit in line, and of one more past the end
	edges         []int32
}

func newAnalyzer(o *Options) *analyzer {
	a := &analyzer{Options: o}
	if len(o.StopWords) > 0 {
		a.stopWords = vocab.NewTable()
		for _, word := range o.StopWords {
			a.stopWords.Add(o.clean(nil, []byte(word)))
		}
	}
	return a
}

// terms calls emit for each of a text's n-grams, in no particular order. A term holds only during the call.
func (a *analyzer) terms(text []byte, emit func(term []byte)) {
	a.line, a.starts = a.line[:0], append(a.starts[:0], 0)
	switch a.Analyzer {
	case Words:
		a.splitWords(text, emit)
		a.slide(a.MinN, 1, emit)
	case Characters:
		a.splitCharacters(text)
		a.slide(a.MinN, 0, emit)
	case CharactersInWords:
		a.termsInWords(text, emit)
	}
}

// slide emits every run of units that is at least n long and within the range. gap bytes follow each unit.
func (a *analyzer) slide(n int, gap int32, emit func([]byte)) {
	for ; n <= a.MaxN && n < len(a.starts); n++ {
		for i, next := range a.starts[n:] {
			emit(a.line[a.starts[i] : next-gap])
		}
	}
}

// splitWords leaves the words in the line, with a space after each. If no n-gram joins words, it emits them instead.
func (a *analyzer) splitWords(text []byte, emit func([]byte)) {
	ascii := a.findASCIIWords(text)
	if !ascii {
		a.findWords(text)
	}
	for i := 0; i+1 < len(a.edges); i += 2 {
		word := a.cleaned[a.edges[i]:a.edges[i+1]]
		if len(word) < a.MinWordLength || !ascii && length(word) < a.MinWordLength ||
			a.stopWords != nil && a.stopWords.Find(word) >= 0 {
			continue
		}
		if a.MaxN == 1 {
			emit(word)
			continue
		}
		a.line = append(append(a.line, word...), ' ')
		a.starts = append(a.starts, int32(len(a.line)))
	}
}

// findWords cleans the text and notes where each word starts and ends.
func (a *analyzer) findWords(text []byte) {
	a.cleaned, a.edges = a.clean(a.cleaned[:0], text), a.edges[:0]
	for at := 0; at < len(a.cleaned); {
		r, size := utf8.DecodeRune(a.cleaned[at:])
		if inWord := len(a.edges)%2 == 1; inWord != (r < utf8.RuneSelf && asciiWord[r] == 1 || r >= utf8.RuneSelf && isWord(r)) {
			a.edges = append(a.edges, int32(at))
		}
		at += size
	}
	a.edges = append(a.edges, int32(len(a.cleaned)))
}

// findASCIIWords is findWords in one pass with no branch on the text. It reports false if the text is not ASCII.
func (a *analyzer) findASCIIWords(text []byte) bool {
	cleaned, edges := reuse.Resize(a.cleaned, len(text)), reuse.Resize(a.edges, len(text)+1)
	var all, inWord byte
	n := 0
	for at, c := range text {
		all |= c
		cleaned[at] = asciiLower[c]
		edges[n] = int32(at)
		n += int(asciiWord[c] ^ inWord)
		inWord = asciiWord[c]
	}
	if !a.Lowercase {
		copy(cleaned, text)
	}
	edges[n] = int32(len(text))
	a.cleaned, a.edges = cleaned, edges[:n+1]
	return all < utf8.RuneSelf
}

// splitCharacters leaves the text in the line. A run of white space becomes one space, but a lone tab stays a tab.
func (a *analyzer) splitCharacters(text []byte) {
	a.cleaned = a.clean(a.cleaned[:0], text)
	afterSpace := false
	for r := range characters(a.cleaned) {
		space := isSpace(r)
		if space && afterSpace {
			a.starts = a.starts[:len(a.starts)-1]
			a.line, r = a.line[:a.starts[len(a.starts)-1]], ' '
		}
		a.push(r)
		afterSpace = space
	}
}

// termsInWords emits the character n-grams of each run between white space, with a space added on either side.
func (a *analyzer) termsInWords(text []byte, emit func([]byte)) {
	a.cleaned = append(a.clean(a.cleaned[:0], text), ' ')
	a.push(' ')
	for r := range characters(a.cleaned) {
		if !isSpace(r) {
			a.push(r)
		} else if len(a.line) > 1 {
			a.push(' ')
			a.slide(min(a.MinN, len(a.starts)-1), 0, emit) // a word too short for any n-gram is one itself
			a.line, a.starts = a.line[:1], a.starts[:2]
		}
	}
}

func (a *analyzer) push(r rune) {
	a.line = utf8.AppendRune(a.line, r)
	a.starts = append(a.starts, int32(len(a.line)))
}

func length(text []byte) (n int) {
	for range characters(text) { // utf8.RuneCount would copy a long text
		n++
	}
	return n
}

// characters ranges over a text without the copy that making it a string would need.
func characters(text []byte) iter.Seq[rune] {
	return func(yield func(rune) bool) {
		for len(text) > 0 {
			r, size := utf8.DecodeRune(text)
			if text = text[size:]; !yield(r) {
				return
			}
		}
	}
}
