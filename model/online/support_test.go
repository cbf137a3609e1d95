package online_test

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/boost/metric"
	"github.com/windrowml/windrow/internal/private"
	"github.com/windrowml/windrow/model"
	"github.com/windrowml/windrow/model/crossval"
	"github.com/windrowml/windrow/model/online"
)

var schema = arrow.NewSchema([]arrow.Field{
	{Name: "a", Type: arrow.PrimitiveTypes.Float64}, {Name: "b", Type: arrow.PrimitiveTypes.Float64},
	{Name: "kind", Type: arrow.BinaryTypes.String}, {Name: "y", Type: arrow.PrimitiveTypes.Float64},
}, nil)

type row struct {
	a, b float64
	kind string
	y    float64
}

// concept sets the label of a row, whose a and b lie between -1 and 1.
type concept func(r *row, random *rand.Rand)

func chance(p float64, random *rand.Rand) float64 {
	if random.Float64() < p {
		return 1
	}
	return 0
}

func sigmoid(z float64) float64 { return 1 / (1 + math.Exp(-z)) }

func byA(r *row, random *rand.Rand)      { r.y = chance(sigmoid(8*r.a), random) }
func byB(r *row, random *rand.Rand)      { r.y = chance(sigmoid(8*r.b), random) }
func againstA(r *row, random *rand.Rand) { r.y = 1 - chance(sigmoid(8*r.a), random) }
func amount(r *row, random *rand.Rand)   { r.y = 10*r.a + 3*r.b + random.NormFloat64() }

func draw(seed uint64, count int, c concept) []row {
	random, rows := rand.New(rand.NewPCG(seed, 1)), make([]row, count)
	for i := range rows {
		rows[i] = row{a: 2*random.Float64() - 1, b: 2*random.Float64() - 1, kind: []string{"red", "green", "blue"}[random.IntN(3)]}
		c(&rows[i], random)
	}
	return rows
}

func record(rows []row) arrow.Record {
	b := array.NewRecordBuilder(memory.DefaultAllocator, schema)
	for _, r := range rows {
		b.Field(0).(*array.Float64Builder).Append(r.a)
		b.Field(1).(*array.Float64Builder).Append(r.b)
		b.Field(2).(*array.StringBuilder).Append(r.kind)
		b.Field(3).(*array.Float64Builder).Append(r.y)
	}
	return b.NewRecord()
}

// stream is a learner whose every proposal is served.
type stream struct {
	*online.Learner
	t       *testing.T
	serving *model.Model
}

func settingsOf(t *testing.T, pairs string) online.Settings {
	values := map[string]string{}
	for pair := range strings.FieldsSeq(pairs) {
		key, value, _ := strings.Cut(pair, "=")
		values[key] = value
	}
	settings, err := online.ParseSettings(values)
	require.NoError(t, err)
	return settings
}

func newStream(t *testing.T, task online.Task, settings string) *stream {
	l, err := online.New(schema, online.Config{Label: "y", Task: task, Settings: settingsOf(t, settings+" nthread=1")})
	require.NoError(t, err)
	return &stream{Learner: l, t: t}
}

// feed adds rows in batches of 100, and returns the decisions.
func (s *stream) feed(rows []row) (decisions []*online.Decision) {
	all := record(rows)
	for from := int64(0); from < all.NumRows(); from += 100 {
		_, err := s.Add(all.NewSlice(from, min(from+100, all.NumRows())))
		require.NoError(s.t, err)
		if d := s.step(); d != nil {
			decisions = append(decisions, d)
		}
	}
	return decisions
}

func (s *stream) step() *online.Decision {
	d, err := s.Step(s.t.Context())
	require.NoError(s.t, err)
	if d != nil && d.Model != nil {
		s.serve(d.Model)
	}
	return d
}

func (s *stream) serve(m *model.Model) {
	s.serving = m
	require.NoError(s.t, s.Serve(m))
}

func (s *stream) predict(rows []row) []float64 {
	predictions, err := private.Of(s).Predict(record(rows))
	require.NoError(s.t, err)
	return predictions
}

// score measures a model on fresh rows of a concept.
func score(t *testing.T, m *model.Model, name string, c concept) float64 {
	rows := draw(99, 1000, c)
	table := crossval.Table{Record: record(rows)}
	for _, r := range rows {
		table.Labels = append(table.Labels, r.y)
	}
	chosen, err := metric.Parse(name)
	require.NoError(t, err)
	require.NotNil(t, m)
	measures, err := crossval.Measure(m, table, []metric.Metric{chosen})
	require.NoError(t, err)
	return measures.Values[0]
}

func promoted(decisions []*online.Decision) (models []*model.Model) {
	for _, d := range decisions {
		if d.Model != nil {
			models = append(models, d.Model)
		}
	}
	return models
}

func reasons(decisions []*online.Decision) (text string) {
	for _, d := range decisions {
		text += string(d.Trigger) + ": " + d.Reason + "\n"
	}
	return text
}
