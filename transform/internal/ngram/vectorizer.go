package ngram

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/windrowml/windrow/transform/internal/vocab"
)

// State is all that a fit learns, and the stored form of a Vectorizer.
type State struct {
	Options
	// Terms names the columns, unless they are buckets.
	Terms []string `json:"terms,omitempty"`
	// For TF-IDF: the number of training texts, and how many of them used each column.
	Texts       int     `json:"texts,omitempty"`
	Frequencies []int32 `json:"frequencies,omitempty"`
}

// Width returns the number of columns.
func (s *State) Width() int { return max(s.Buckets, len(s.Terms)) }

// Vectorizer is a fitted featurizer. It is immutable.
type Vectorizer struct {
	State
	terms, stopWords *vocab.Table
	idf              []float64
}

// New checks a state and makes it ready for use.
func New(s State) (*Vectorizer, error) {
	if err := s.Check(); err != nil {
		return nil, err
	}
	v := &Vectorizer{State: s, terms: vocab.NewTable(s.Terms...)}
	if v.terms.Len() < len(s.Terms) || len(s.Terms) > 0 && s.Buckets > 0 {
		return nil, errors.New("the vocabulary repeats a term, or comes with buckets")
	}
	if len(s.StopWords) > 0 {
		v.stopWords = vocab.NewTable(s.StopWords...)
	}
	if s.Weight != TFIDF {
		return v, nil
	}
	if len(s.Frequencies) != s.Width() {
		return nil, fmt.Errorf("%d document frequencies for %d columns", len(s.Frequencies), s.Width())
	}
	smoothing := 0.0
	if s.SmoothIDF {
		smoothing = 1
	}
	v.idf = make([]float64, s.Width())
	for i, n := range s.Frequencies {
		if float64(n)+smoothing < 1 || int(n) > s.Texts {
			return nil, fmt.Errorf("column %d was used by %d of %d texts", i, n, s.Texts)
		}
		v.idf[i] = math.Log((float64(s.Texts)+smoothing)/(float64(n)+smoothing)) + 1
	}
	return v, nil
}

// Encoder makes rows. It owns buffers, so each goroutine needs its own.
type Encoder struct {
	*Vectorizer
	analyzer analyzer
	tally    *vocab.Tally
	weights  []float64
	count    func(term []byte)
	unknown  bool // the text has a term outside the vocabulary
}

// NewEncoder returns an encoder.
func (v *Vectorizer) NewEncoder() *Encoder {
	e := &Encoder{Vectorizer: v, analyzer: analyzer{Options: &v.Options, stopWords: v.stopWords}, tally: vocab.NewTally(v.Width())}
	if e.count = e.countKnown; v.Buckets > 0 {
		e.count = e.countHashed
	}
	return e
}

func (e *Encoder) countKnown(term []byte) {
	if column := e.terms.Find(term); column >= 0 {
		e.tally.Add(column, 1)
	} else {
		e.unknown = true
	}
}

func (e *Encoder) countHashed(term []byte) {
	column, sign := vocab.Bucket(term, e.Buckets)
	if !e.AlternateSign {
		sign = 1
	}
	e.tally.Add(column, sign)
}

// Append appends a text's columns, ascending, and their values, none of which is 0. It also reports whether the text
// has terms and the vocabulary knows none of them.
func (e *Encoder) Append(columns []int32, values []float32, text []byte) (_ []int32, _ []float32, unseen bool) {
	e.unknown = false
	e.analyzer.terms(text, e.count)
	used, counts := e.tally.Drain()
	e.weigh(used, counts)
	norm := e.norm()
	for i, weight := range e.weights {
		if weight != 0 { // signs can cancel
			columns, values = append(columns, used[i]), append(values, float32(weight/norm))
		}
	}
	return columns, values, e.unknown && len(used) == 0
}

func (e *Encoder) weigh(columns, counts []int32) {
	e.weights = slices.Grow(e.weights[:0], len(counts))[:len(counts)]
	binary := e.Weight == Binary
	for i, count := range counts {
		weight := float64(count)
		if binary {
			weight = 1
		} else if e.SublinearTF && count > 1 {
			weight = math.Log(weight) + 1
		}
		if e.idf != nil {
			weight *= e.idf[columns[i]]
		}
		e.weights[i] = weight
	}
}

func (e *Encoder) norm() (sum float64) {
	switch e.Norm {
	case L2:
		for _, weight := range e.weights {
			sum += float64(weight * weight) // the conversion forbids a fused multiply-add, which only some CPUs have
		}
		return math.Sqrt(sum)
	case L1:
		for _, weight := range e.weights {
			sum += math.Abs(weight)
		}
		return sum
	}
	return 1
}
