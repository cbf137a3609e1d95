package survey

import (
	"fmt"
	"math"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/windrowml/windrow/internal/phrase"
	"github.com/windrowml/windrow/internal/scalar"
	"github.com/windrowml/windrow/transform/internal/featurizer"
	"github.com/windrowml/windrow/transform/internal/step"
)

// tallyOf counts the rows of each value that is not null or empty.
func tallyOf(in *step.Column) map[string]*int {
	counts := map[string]*int{}
	for row := range in.Rows() {
		if text := in.Text(row); counts[text] != nil {
			*counts[text]++
		} else if text != "" {
			counts[strings.Clone(text)] = new(1)
		}
	}
	return counts
}

// looks counts a text column's rows by what their values look like.
type looks struct {
	all, gaps, numbers, codes, dressed, dates int
	words, letters, unspacedLetters           int
	// These count distinct values, not rows.
	spellings, numberSpellings, dateSpellings int
}

// unspacedScripts do not fall into words at spaces and punctuation.
var unspacedScripts = []*unicode.RangeTable{
	unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar,
	unicode.Devanagari, unicode.Bengali, unicode.Gurmukhi, unicode.Gujarati, unicode.Tamil, unicode.Telugu, unicode.Kannada,
	unicode.Malayalam, unicode.Sinhala, unicode.Tibetan,
}

func (l *looks) add(text string, rows int, dressed *scalar.Dressed) {
	l.all += rows
	l.spellings++
	trimmed := step.Bytes(strings.TrimSpace(text))
	if x, ok := step.ParseNumber(trimmed); scalar.IsMissing(trimmed) || ok && math.IsNaN(x) {
		l.gaps += rows
		l.spellings--
	} else if ok {
		l.numbers += rows
		l.numberSpellings++
		if d, _ := scalar.ParseDecimal(trimmed); d.IsDigits() && (d.IsPadded() || trimmed[0] == '+' && x > 1e7) {
			l.codes += rows // 007, or a phone number
		}
	} else if _, err := scalar.ParseTime(trimmed, scalar.Unstated, nil); err == nil || featurizer.LacksOrder(err) {
		l.dates += rows
		l.dateSpellings++
	} else if dressed.ParseEither(trimmed) {
		l.dressed += rows
	}
	for range strings.FieldsSeq(text) {
		l.words += rows
	}
	for _, r := range text {
		if unicode.IsLetter(r) {
			if l.letters += rows; r > unicode.MaxLatin1 && unicode.In(r, unspacedScripts...) {
				l.unspacedLetters += rows
			}
		}
	}
}

// most reports whether count rows are nine tenths of those that have a value.
func (l *looks) most(count int) bool { return count > 0 && 10*count >= 9*(l.all-l.gaps) }

// allButPlaceholders reports whether many distinct values leave only a few, such as "-" or 0000-00-00, that stand for none.
func (l *looks) allButPlaceholders(spellings int) bool {
	const mostPlaceholders = 3
	return spellings > manyNumbers && l.spellings-spellings <= mostPlaceholders
}

func examineText(name string, in *step.Column, order scalar.Order) (f finding, err error) {
	var l looks
	var dressed scalar.Dressed
	tally := tallyOf(in)
	for text, rows := range tally {
		l.add(text, *rows, &dressed)
	}
	// A few values like "3+" among 1 and 2 are categories, not faults.
	few, strays := len(tally) <= manyNumbers/2, l.all-l.gaps-l.numbers
	switch {
	case (l.most(l.numbers) || l.allButPlaceholders(l.numberSpellings)) && l.codes == 0 && (strays == 0 || !few):
		f = examineNumbers(name, in)
	case l.most(l.dates) || l.allButPlaceholders(l.dateSpellings):
		f, err = examineTimes(in, order, -1)
		strays = l.all - l.gaps - l.dates
	case l.most(l.numbers+l.dressed) && l.codes == 0 && !few && !idName.MatchString(words(name)):
		return finding{reason: "numbers with units or separators, which leave their values in doubt; save them as plain numbers"}, nil
	default:
		f = l.examineNames(words(name), len(tally))
		f.distinct, f.missing = len(tally), in.Rows()-l.all
		if f.role == category {
			f.reason += describeLookalikes(tally)
		}
		return f, nil
	}
	if f.reason += ", in text"; strays > 0 {
		f.reason += fmt.Sprintf(", of which %s cannot be read", phrase.Count(strays))
	}
	return f, err
}

// examineNames tells categories, prose and ids apart.
func (l *looks) examineNames(name string, distinct int) finding {
	unspaced, words := 2*l.unspacedLetters > l.letters, float64(l.words)/float64(l.all)
	if unspaced {
		words = max(words, float64(l.letters)/2/float64(l.all))
	}
	unique := nearlyAll(distinct, l.all)
	switch {
	case unique && idName.MatchString(name):
		return finding{reason: "an id, by its name, and hardly any value repeats"}
	case l.letters > l.all && (words >= 3 && (2*distinct > l.all || distinct > 1000) || words >= 1.5 && unique && l.all >= fewRows):
		return finding{role: prose, unspaced: unspaced, reason: fmt.Sprintf("text of about %.0f words", words)}
	case unique && l.all >= fewRows:
		return finding{reason: "an id: hardly any value repeats"}
	}
	return finding{role: category, reason: phrase.Count(distinct) + " categories"}
}

// describeLookalikes points out categories that are probably one, typed in two ways.
func describeLookalikes(tally map[string]*int) string {
	folded := make(map[string]bool, len(tally))
	for name := range tally {
		folded[strings.ToLower(strings.Trim(norm.NFKC.String(name), " \t."))] = true
	}
	if len(folded) == len(tally) {
		return ""
	}
	return fmt.Sprintf(" (only %s if letter case, spaces and the like are slips)", phrase.Count(len(folded)))
}
