// Package ngram turns text into sparse rows of word or character n-grams, as scikit-learn's CountVectorizer,
// TfidfVectorizer and HashingVectorizer do.
//
// A text is cleaned (characters.go), split into terms (analyzer.go), and the terms are counted and weighted
// (vectorizer.go). Letter case, word characters and white space are Python's, so that the same options give the same
// columns and numbers. Bytes that are not UTF-8 read as U+FFFD.
package ngram

import (
	"errors"
	"fmt"

	"github.com/windrowml/windrow/transform/internal/step"
)

// The values of Options' named choices, which are scikit-learn's where it has them.
const (
	Words             = "word"
	Characters        = "char"
	CharactersInWords = "char_wb"

	KeepAccents  = "none"
	StripUnicode = "unicode"
	StripASCII   = "ascii"

	Counts = "count"
	Binary = "binary"
	TFIDF  = "tfidf"

	NoNorm = "none"
	L1     = "l1"
	L2     = "l2"
)

// MaxN limits the length of an n-gram.
const MaxN = 16

// Options says how a text becomes a row.
type Options struct {
	Analyzer      string   `json:"analyzer"`
	MinN          int      `json:"min_n"`
	MaxN          int      `json:"max_n"`
	Lowercase     bool     `json:"lowercase"`
	StripAccents  string   `json:"strip_accents"`
	MinWordLength int      `json:"min_word_length"` // in characters
	StopWords     []string `json:"stop_words,omitempty"`

	// Buckets, if not 0, is the number of columns that terms are hashed into, and there is no vocabulary.
	Buckets       int  `json:"buckets,omitempty"`
	AlternateSign bool `json:"alternate_sign,omitempty"`

	Weight      string `json:"weight"`
	SmoothIDF   bool   `json:"smooth_idf"`
	SublinearTF bool   `json:"sublinear_tf"`
	Norm        string `json:"norm"`
}

// check returns the first fault in the options, in the words of a recipe.
func (o *Options) check() error {
	switch {
	case o.Analyzer != Words && o.Analyzer != Characters && o.Analyzer != CharactersInWords:
		return fmt.Errorf("analyzer must be word, char or char_wb, not %q", o.Analyzer)
	case o.StripAccents != KeepAccents && o.StripAccents != StripUnicode && o.StripAccents != StripASCII:
		return fmt.Errorf("strip_accents must be none, unicode or ascii, not %q", o.StripAccents)
	case o.Weight != Counts && o.Weight != Binary && o.Weight != TFIDF:
		return fmt.Errorf("weight must be count, binary or tfidf, not %q", o.Weight)
	case o.Norm != NoNorm && o.Norm != L1 && o.Norm != L2:
		return fmt.Errorf("norm must be none, l1 or l2, not %q", o.Norm)
	case o.MinN < 1 || o.MinN > o.MaxN || o.MaxN > MaxN:
		return fmt.Errorf("ngram_range must be the least and the greatest length, from 1 to %d, not [%d, %d]", MaxN, o.MinN, o.MaxN)
	case o.MinWordLength < 1:
		return errors.New("min_word_length must be at least 1")
	case o.Analyzer != Words && len(o.StopWords) > 0:
		return errors.New("stop_words needs analyzer: word")
	case o.Buckets < 0 || o.Buckets > step.MaxWidth:
		return fmt.Errorf("buckets must be from 1 to %d", step.MaxWidth)
	case o.AlternateSign && o.Buckets == 0:
		return errors.New("alternate_sign needs buckets")
	case o.AlternateSign && o.SublinearTF:
		return errors.New("sublinear_tf cannot take the logarithm of the negative counts that alternate_sign gives")
	case o.SublinearTF && o.Weight == Binary:
		return errors.New("sublinear_tf has no effect with weight: binary")
	case o.Buckets > 0 && o.Weight == TFIDF && !o.SmoothIDF:
		return errors.New("buckets needs smooth_idf, or a bucket that no training text fills would weigh infinitely much")
	}
	return nil
}
