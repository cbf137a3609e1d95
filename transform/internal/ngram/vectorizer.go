package ngram

import (
	"errors"
	"fmt"
	"math"

	"github.com/windrowml/windrow/internal/reuse"
	"github.com/windrowml/windrow/transform/internal/step"
	"github.com/windrowml/windrow/transform/internal/vocab"
)

// State is all that a fit learns, and the stored form of the step.
type State struct {
	Options
	// Terms names the columns, unless they are buckets.
	Terms []string `json:"terms,omitempty"`
	// For TF-IDF: the number of training texts, and how many of them used each column.
	Texts       int     `json:"texts,omitempty"`
	Frequencies []int32 `json:"frequencies,omitempty"`
}

func (s *State) width() int { return max(s.Buckets, len(s.Terms)) }

// vectorizer is a fitted featurizer. It is immutable.
type vectorizer struct {
	*State
	terms *vocab.Table
	idf   []float64
}

// newVectorizer checks a state and makes it ready for use.
func newVectorizer(s *State) (*vectorizer, error) {
	if err := s.check(); err != nil {
		return nil, err
	}
	v := &vectorizer{State: s, terms: vocab.NewTable(s.Terms...)}
	if v.terms.Len() < len(s.Terms) || len(s.Terms) > 0 && s.Buckets > 0 {
		return nil, errors.New("the vocabulary repeats a term, or comes with buckets")
	}
	if s.Weight != TFIDF {
		return v, nil
	}
	if len(s.Frequencies) != s.width() {
		return nil, fmt.Errorf("%d document frequencies for %d columns", len(s.Frequencies), s.width())
	}
	smoothing := 0.0
	if s.SmoothIDF {
		smoothing = 1
	}
	v.idf = make([]float64, s.width())
	for i, n := range s.Frequencies {
		if float64(n)+smoothing < 1 || int(n) > s.Texts {
			return nil, fmt.Errorf("column %d was used by %d of %d texts", i, n, s.Texts)
		}
		v.idf[i] = math.Log((float64(s.Texts)+smoothing)/(float64(n)+smoothing)) + 1
	}
	return v, nil
}

// encoder makes rows. It owns buffers, so each goroutine needs its own.
type encoder struct {
	*vectorizer
	analyzer *analyzer
	tally    *vocab.Tally
	weights  []float64
	count    func(term []byte)
	unknown  bool // the text has a term outside the vocabulary
}

func (v *vectorizer) newEncoder() *encoder {
	e := &encoder{vectorizer: v, analyzer: newAnalyzer(&v.Options), tally: vocab.NewTally(v.width())}
	if e.count = e.countKnown; v.Buckets > 0 {
		e.count = e.countHashed
	}
	return e
}

func (e *encoder) countKnown(term []byte) {
	if column := e.terms.Find(term); column >= 0 {
		e.tally.Add(column, 1)
	} else {
		e.unknown = true
	}
}

func (e *encoder) countHashed(term []byte) {
	column, sign := vocab.Bucket(term, e.Buckets)
	if !e.AlternateSign {
		sign = 1
	}
	e.tally.Add(column, sign)
}

// addRow adds a text's row, which stores no 0. It reports whether the text has terms and none is in the vocabulary.
func (e *encoder) addRow(out *step.Output, text []byte) (unseen bool) {
	e.unknown = false
	e.analyzer.terms(text, e.count)
	columns, counts := e.tally.Drain()
	e.weigh(columns, counts)
	norm := e.norm()
	for i, weight := range e.weights {
		if weight != 0 { // signs can cancel
			out.Add(columns[i], float32(weight/norm))
		}
	}
	out.EndRow()
	return e.unknown && len(columns) == 0
}

func (e *encoder) weigh(columns, counts []int32) {
	e.weights = reuse.Resize(e.weights, len(counts))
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

func (e *encoder) norm() (sum float64) {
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
