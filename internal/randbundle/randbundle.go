// Package randbundle generates seeded raw rows, and bundles that read them through every kind of featurizer.
package randbundle

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/internal/randmodel"
	"github.com/windrowml/windrow/model"
	"github.com/windrowml/windrow/transform"
)

var (
	colours = []string{"red", "green", "blue", "dark blue", "007", "7"}
	words   = []string{"late", "refund", "Café", "naïve", "now", "free", "call", "ok"}
	// chains lists, for each column, the steps that a recipe may choose from.
	chains = map[string][]string{
		"amount": {"[number]", "[impute: {indicator: true}, scale]", "[clip, log, scale: robust]", "[bins: 4, one_hot]"},
		"size":   {"[ordinal]", "[one_hot]", "[hash: 8]", "[number]"},
		"colour": {"[ordinal]", "[impute, one_hot]", "[frequency]", "[hash: 8]", "[target]"},
		"at":     {"[date]", "[date: {cyclic: [hour], time_zone: Europe/Paris}]"},
		"note":   {"[text]", "[text: {weight: count, ngram_range: [1, 2]}]", "[text: {buckets: 16}]"},
	}
	columns = []string{"amount", "size", "colour", "at", "note"}
)

func pick[T any](r *rand.Rand, options ...T) T { return options[r.IntN(len(options))] }

// Rows returns JSON lines with an id and five raw columns, which have gaps. Dirty rows also have stray text, quoted
// numbers and unseen categories.
func Rows(r *rand.Rand, count int, dirty bool) string {
	var lines strings.Builder
	for id := range count {
		row := map[string]any{
			"id": id, "amount": r.NormFloat64(), "size": 10 * r.IntN(4), "colour": pick(r, colours...),
			"at":   fmt.Sprintf("2024-%02d-%02dT%02d:30:00Z", 1+r.IntN(12), 1+r.IntN(28), r.IntN(24)),
			"note": pick(r, words...) + " " + pick(r, words...) + ", " + pick(r, words...),
		}
		if r.IntN(3) == 0 {
			row[pick(r, columns...)] = nil
		}
		if dirty && r.IntN(2) == 0 {
			row[pick(r, columns...)] = pick[any](r, "", "oops", "20", "20.0", 0, 1e300, true)
		}
		_ = json.NewEncoder(&lines).Encode(row) // plain values, to memory
	}
	return lines.String()
}

// Record reads rows that are not dirty. It is released with the test.
func Record(t testing.TB, rows string) arrow.Record {
	var fields []arrow.Field
	for i, name := range columns {
		if fields = append(fields, arrow.Field{Name: name, Type: arrow.BinaryTypes.String, Nullable: true}); i < 2 {
			fields[i].Type = arrow.PrimitiveTypes.Float64
		}
	}
	record, _, err := array.RecordFromJSON(memory.DefaultAllocator, arrow.NewSchema(fields, nil), strings.NewReader(rows), array.WithMultipleDocs())
	require.NoError(t, err)
	t.Cleanup(record.Release)
	return record
}

// Transform fits a recipe that has two chains for each column.
func Transform(t testing.TB, r *rand.Rand) *transform.Transform {
	text := "columns:\n"
	for _, name := range columns {
		order := r.Perm(len(chains[name]))
		text += fmt.Sprintf("  %s: [%s, %s]\n", name, chains[name][order[0]], chains[name][order[1]])
	}
	recipe, err := transform.ParseRecipe([]byte(text))
	require.NoError(t, err, text)
	labels := make([]float64, 60)
	for i := range labels {
		labels[i] = r.NormFloat64()
	}
	fitted, _, err := transform.Fit(t.Context(), recipe, Record(t, Rows(r, len(labels), false)), transform.FitOptions{Labels: labels})
	require.NoError(t, err, text)
	return fitted
}

// Parts draws a classifier of trees or weights, with a transform and labels.
func Parts(t testing.TB, r *rand.Rand) model.Bundle {
	fitted, classes := Transform(t, r), pick(r, []string{"no", "yes"}, []string{"a", "b", "c"})
	shape := randmodel.Shape{Trees: 30, Depth: 4, Features: fitted.Width(), Outputs: 1, Thresholds: 9, Inputs: pick(r, boost.Float32, boost.Float64)}
	link := boost.Sigmoid
	if len(classes) > 2 {
		shape.Outputs, link = len(classes), boost.Softmax
	}
	spec := randmodel.Spec(r, shape)
	spec.Info.Classifier, spec.Link.Kind = true, link
	if r.IntN(3) == 0 {
		spec.Trees, spec.Weights = nil, make([]float64, shape.Features*shape.Outputs)
		for i := range spec.Weights {
			spec.Weights[i] = r.NormFloat64() / 1000 // a year is a feature
		}
	}
	if r.IntN(2) == 0 {
		for i := range spec.Features {
			spec.Features[i] = boost.Feature{Name: fitted.Feature(i).Name, Categories: fitted.Feature(i).Categories}
		}
	}
	ensemble, err := boost.New(spec)
	require.NoError(t, err)
	return model.Bundle{Transform: fitted, Ensemble: ensemble, Zeros: pick(r, model.ZerosValue, model.ZerosMissing), Labels: model.NewLabels(classes...)}
}
