package lightgbm

import (
	"errors"
	"fmt"
	"iter"
	"strconv"
	"strings"
)

const pandasKey = "pandas_categorical:"

// sections is a file cut into its parts, each still as text.
type sections struct {
	header string
	trees  []string
	// categoricalFeatures is the value of that training parameter.
	categoricalFeatures string
	// pandasCategorical is JSON, or empty if the model was not saved from Python.
	pandasCategorical string
	// bare is true if nothing follows the trees.
	bare bool
}

var errTruncatedTail = errors.New("the file is truncated: it stops after the trees, before the part that would name its categories")

func split(text string) (sections, error) {
	body, tail, found := strings.Cut(text, "\nend of trees")
	if !found {
		return sections{}, errors.New(`the file is truncated: it has no "end of trees" line`)
	}
	blocks := strings.Split(body, "\nTree=")
	s := sections{header: blocks[0], trees: blocks[1:], bare: strings.TrimSpace(tail) == ""}
	complete := s.bare
	for line := range strings.Lines(tail) {
		line = strings.TrimSpace(line)
		if value, ok := strings.CutPrefix(line, "[categorical_feature:"); ok {
			s.categoricalFeatures = strings.Trim(value, " ]")
		} else if value, ok := strings.CutPrefix(line, pandasKey); ok {
			s.pandasCategorical, complete = value, value != ""
		} else if line == "end of parameters" {
			complete = true
		} else if line != "" && strings.HasPrefix(pandasKey, line) {
			complete = false
		}
	}
	if !complete {
		return sections{}, errTruncatedTail
	}
	return s, nil
}

// block holds key=value lines. It keeps the first error, so that a run of reads needs one check.
type block struct {
	values map[string]string
	err    error
}

func readBlock(text string) *block {
	b := &block{values: map[string]string{}}
	for line := range strings.Lines(text) {
		key, value, _ := strings.Cut(strings.TrimRight(line, " \r\n"), "=")
		if b.has(key) && key != "" {
			b.fail("%.40q appears twice", key)
		}
		b.values[key] = value
	}
	return b
}

func (b *block) fail(format string, args ...any) {
	if b.err == nil {
		b.err = fmt.Errorf(format, args...)
	}
}

func (b *block) has(key string) bool {
	_, ok := b.values[key]
	return ok
}

// words splits at spaces alone, as a feature's name may hold other white space.
func (b *block) words(key string) iter.Seq[string] {
	return strings.FieldsFuncSeq(b.values[key], func(r rune) bool { return r == ' ' })
}

func (b *block) length(key string) int {
	n := 0
	for range b.words(key) {
		n++
	}
	return n
}

func (b *block) count(key string, least, most int) int {
	n, err := strconv.Atoi(strings.TrimSpace(b.values[key]))
	if err != nil || n < least || n > most {
		b.fail("%s: %.40q is not a whole number from %d to %d", key, b.values[key], least, most)
		return least
	}
	return n
}

func (b *block) ints(key string, count int) []int { return list(b, key, count, strconv.Atoi) }

func (b *block) floats(key string, count int) []float64 {
	return list(b, key, count, func(word string) (float64, error) { return strconv.ParseFloat(word, 64) })
}

func list[T any](b *block, key string, count int, parse func(string) (T, error)) []T {
	if length := b.length(key); length != count {
		b.fail("%s has %d values, not %d", key, length, count)
		return nil
	}
	values := make([]T, 0, count)
	for word := range b.words(key) {
		value, err := parse(word)
		if err != nil {
			b.fail("%s: %.40q is not a valid number", key, word)
			return nil
		}
		values = append(values, value)
	}
	return values
}
