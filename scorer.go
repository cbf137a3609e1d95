package windrow

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/format"
	"github.com/windrowml/windrow/boost/kernel"
	"github.com/windrowml/windrow/model"
)

// Scorer gives one model's predictions, on the fastest kernel that the CPU has. It is safe for concurrent use, and needs
// no closing. Once it has met a batch of some size, it allocates nothing for one that fits in the destination.
//
// A prediction is the margin after the link function, such as a classifier's probability. Each row has
// [Scorer.NumOutputs] of them, one after the other.
type Scorer struct {
	model  *model.Model
	kernel boost.Scorer
	inputs []string

	layout    func() (*rowLayout, error)
	rowAreas  sync.Pool // of *rowArea
	lastBound atomic.Pointer[bound]
}

// bound is the model matched to one schema.
type bound struct {
	schema     *arrow.Schema
	predictors sync.Pool // of *model.Predictor
}

// Open reads a bundle, or a model that XGBoost, LightGBM or CatBoost saved or that was converted to ONNX.
func Open(path string) (*Scorer, error) {
	m, err := model.Load(path, format.Options{})
	if err != nil {
		return nil, err
	}
	return NewScorer(m)
}

// NewScorer is [Open] for a model that was loaded with options, parsed from memory or trained.
func NewScorer(m *model.Model) (*Scorer, error) {
	compiled, err := kernel.New("auto", m.Ensemble())
	if err != nil {
		return nil, err
	}
	s := &Scorer{model: m, kernel: compiled}
	for _, field := range m.Inputs() {
		s.inputs = append(s.inputs, field.Name)
	}
	s.layout = sync.OnceValues(func() (*rowLayout, error) { return layOutRows(m) })
	return s, nil
}

// Inputs names the values of a row, in order. A model without names has f0, f1, ...
func (s *Scorer) Inputs() []string { return slices.Clone(s.inputs) }

// NumOutputs is the number of predictions for each row: 1, or one for each class or target.
func (s *Scorer) NumOutputs() int { return s.model.Ensemble().NumOutputs() }

// ScoreRecord appends the predictions of a record's rows to dst. Columns are matched to [Scorer.Inputs] by name, and
// categories are given by their names. A null is a missing value. On an error it returns dst as it was.
//
// The match is made once, and again whenever the schema changes.
func (s *Scorer) ScoreRecord(dst []float64, record arrow.Record) ([]float64, error) {
	b := s.lastBound.Load()
	if schema := record.Schema(); b == nil || b.schema != schema && !b.schema.Equal(schema) {
		binding, err := s.model.Bind(schema, model.Options{})
		if err != nil {
			return dst, err
		}
		b = &bound{schema: schema}
		b.predictors.New = func() any { return binding.NewPredictor(s.kernel, nil) }
		s.lastBound.Store(b)
	}
	predictor := b.predictors.Get().(*model.Predictor)
	defer b.predictors.Put(predictor)
	return predictor.AppendPredictions(dst, record)
}
