// Package trainset gives tests and benchmarks of the tree trainer their rows: public data sets,
// generated ones, and files from which XGBoost trains on the very same values.
package trainset

import (
	"compress/gzip"
	"encoding/csv"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/kernel"
	"github.com/windrowml/windrow/boost/loss"
)

// Set is dense float32 rows, and the loss that suits their labels.
type Set struct {
	boost.Dataset
	Loss loss.Loss
}

// Read loads a gzipped CSV file whose last column is the label. A column of text is categorical,
// and one named timestamp is left out.
func Read(path string) (Set, error) {
	file, err := os.Open(path)
	if err != nil {
		return Set{}, err
	}
	defer file.Close()
	var lines [][]string
	text, err := gzip.NewReader(file)
	if err == nil {
		lines, err = csv.NewReader(text).ReadAll()
	}
	if err != nil || len(lines) < 2 {
		return Set{}, fmt.Errorf("%s is not a gzipped table: %w", path, err)
	}
	s, label := Set{}, len(lines[0])-1
	s.Rows = len(lines) - 1
	for i, name := range lines[0][:label] {
		if name == "timestamp" {
			continue
		}
		values, categories := column(lines[1:], i)
		if categories != nil {
			s.Categorical = append(s.Categorical, len(s.Columns))
		}
		s.Features = append(s.Features, boost.Feature{Name: name, Categories: categories})
		s.Columns = append(s.Columns, boost.Column{Float32: values})
	}
	labels, classes := column(lines[1:], label)
	for _, y := range labels {
		s.Labels = append(s.Labels, float64(y))
	}
	if classes != nil {
		s.Loss = loss.Loss{Kind: loss.Softmax, Classes: len(classes)}
	} else if slices.Max(labels) == 1 {
		s.Loss.Kind = loss.Logistic
	}
	return s, nil
}

func column(lines [][]string, i int) (values []float32, categories []string) {
	words := map[string]bool{}
	for _, line := range lines {
		x, err := strconv.ParseFloat(line[i], 32)
		if line[i] == "" {
			x = math.NaN()
		} else if err != nil {
			words[line[i]] = true
		}
		values = append(values, float32(x))
	}
	categories = slices.Sorted(maps.Keys(words))
	for row, line := range lines {
		if code, found := slices.BinarySearch(categories, line[i]); found {
			values[row] = float32(code)
		}
	}
	return values, categories
}

// Generate returns normal features, and two classes that depend on most of them, with noise.
func Generate(rows, features int) Set {
	s, r := Set{Loss: loss.Loss{Kind: loss.Logistic}}, rand.New(rand.NewPCG(1, 2))
	s.Rows, s.Labels = rows, make([]float64, rows)
	for i := range features {
		values := make([]float32, rows)
		s.Columns = append(s.Columns, boost.Column{Float32: values})
		for row := range values {
			values[row] = float32(r.NormFloat64())
			x, other := float64(values[row]), float64(s.Columns[i/2].Float32[row])
			s.Labels[row] += [...]float64{x, math.Abs(x) - 0.8, x * other, 0}[i%4] / math.Sqrt(float64(1+i/4))
		}
	}
	for row, signal := range s.Labels {
		if s.Labels[row] = 0; signal+r.NormFloat64() > 0 {
			s.Labels[row] = 1
		}
	}
	return s
}

// Split holds out a random quarter of the rows.
func (s Set) Split() (training, held Set) {
	order := rand.New(rand.NewPCG(3, 4)).Perm(s.Rows)
	return s.take(order[s.Rows/4:]), s.take(order[:s.Rows/4])
}

func (s Set) take(rows []int) Set {
	part := s
	part.Rows, part.Labels, part.Columns = len(rows), nil, make([]boost.Column, len(s.Columns))
	for _, row := range rows {
		part.Labels = append(part.Labels, s.Labels[row])
		for i, c := range s.Columns {
			part.Columns[i].Float32 = append(part.Columns[i].Float32, c.Float32[row])
		}
	}
	return part
}

// MeanLoss measures a model on the rows.
func (s Set) MeanLoss(e *boost.Ensemble) (float64, error) {
	scorer, err := kernel.New("auto", e)
	if err != nil {
		return 0, err
	}
	defer scorer.Close()
	margins := make([]float64, s.Rows*e.NumOutputs())
	if err := scorer.Margins(margins, s.Batch); err != nil {
		return 0, err
	}
	return loss.Mean(s.Loss, margins, s.Labels, s.Weights), nil
}
