package monitor_test

import (
	"fmt"
	"log/slog"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/windrowml/windrow/operators/internal/monitor"
)

// row is one scored payment. An empty version and a label of -1 are nulls.
type row struct {
	amount        float64
	shop          string
	label         int
	prediction    float64
	version       string
	shadow        float64
	shadowVersion string
}

var schema = arrow.NewSchema([]arrow.Field{
	{Name: "amount", Type: arrow.PrimitiveTypes.Float64}, {Name: "shop", Type: arrow.BinaryTypes.String},
	{Name: "fraud", Type: arrow.FixedWidthTypes.Boolean},
	{Name: "prediction", Type: arrow.PrimitiveTypes.Float64}, {Name: "model_version", Type: arrow.BinaryTypes.String},
	{Name: "shadow_prediction", Type: arrow.PrimitiveTypes.Float64}, {Name: "shadow_model_version", Type: arrow.BinaryTypes.String},
}, nil)

func settings() monitor.Settings {
	return monitor.Settings{
		Schema: schema, Label: 2, Roles: []monitor.Role{{Name: "live", Prediction: 3, Version: 4}, {Name: "shadow", Prediction: 5, Version: 6}},
		Features: []string{"amount", "shop"}, Window: 500, Every: 250, Versions: 4, Delta: 0.002, Threshold: 0.25,
		Log: slog.New(slog.DiscardHandler),
	}
}

// draw returns calibrated rows of the version "a", after change has had its way with each.
func draw(count int, change func(i int, r *row)) []row {
	random, rows := rand.New(rand.NewPCG(1, 1)), make([]row, count)
	for i := range rows {
		r := &rows[i]
		*r = row{amount: random.NormFloat64(), shop: fmt.Sprint("shop", random.IntN(4)), version: "a"}
		if r.prediction = 1 / (1 + math.Exp(2-3*r.amount)); random.Float64() < r.prediction {
			r.label = 1
		}
		change(i, r)
	}
	return rows
}

func recordOf(rows []row) arrow.Record {
	b := array.NewRecordBuilder(memory.DefaultAllocator, schema)
	defer b.Release()
	for _, r := range rows {
		b.Field(0).(*array.Float64Builder).Append(r.amount)
		b.Field(1).(*array.StringBuilder).Append(r.shop)
		b.Field(2).(*array.BooleanBuilder).AppendValues([]bool{r.label == 1}, []bool{r.label >= 0})
		b.Field(3).(*array.Float64Builder).AppendValues([]float64{r.prediction}, []bool{r.version != ""})
		b.Field(4).(*array.StringBuilder).AppendValues([]string{r.version}, []bool{r.version != ""})
		b.Field(5).(*array.Float64Builder).AppendValues([]float64{r.shadow}, []bool{r.shadowVersion != ""})
		b.Field(6).(*array.StringBuilder).AppendValues([]string{r.shadowVersion}, []bool{r.shadowVersion != ""})
	}
	return b.NewRecord()
}

func observe(t testing.TB, m *monitor.Monitor, rows []row) []monitor.Report {
	return slices.Clone(m.Observe(t.Context(), recordOf(rows)))
}

// pick returns the reports whose "trigger role version metric feature" starts with a prefix.
func pick(reports []monitor.Report, prefix string) []monitor.Report {
	return slices.DeleteFunc(slices.Clone(reports), func(r monitor.Report) bool {
		return !strings.HasPrefix(strings.Join(strings.Fields(fmt.Sprintln(r.Trigger, r.Role, r.Version, r.Metric, r.Feature)), " "), prefix)
	})
}

// spell writes reports out in full, so that a NaN equals itself.
func spell(reports []monitor.Report) (lines []string) {
	for _, r := range reports {
		baseline, drifted := r.Baseline, r.Drifted
		r.Baseline, r.Drifted = nil, nil
		line := fmt.Sprint(r, drifted != nil && *drifted)
		if baseline != nil {
			line += fmt.Sprint(" ", *baseline)
		}
		lines = append(lines, line)
	}
	return lines
}
