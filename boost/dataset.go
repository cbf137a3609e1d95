package boost

import (
	"errors"
	"fmt"

	"github.com/windrowml/windrow/internal/perrow"
)

// Dataset is a batch with what a trainer needs to know about it. Trainers leave it untouched.
type Dataset struct {
	Batch
	// Features is empty, or describes every feature for the model that is trained.
	Features []Feature
	// Categorical lists the features whose values are category codes.
	Categorical []int
	// Labels has one value for each row: a number, or a class counted from 0.
	Labels []float64
	// Weights is empty, or has one for each row.
	Weights []float64
}

// Check reports a wrong shape, a label that is not finite, and weights that are negative, not
// finite or all zero. It counts rows from 1.
func (d *Dataset) Check() error {
	if err := d.check(func(int) bool { return true }); err != nil {
		return err
	}
	features := d.NumFeatures()
	switch {
	case d.Rows == 0:
		return errors.New("there are no rows")
	case features > MaxFeatures:
		return fmt.Errorf("there are %d features; the limit is %d", features, MaxFeatures)
	case len(d.Features) > 0 && len(d.Features) != features:
		return fmt.Errorf("%d features are described, but the rows have %d", len(d.Features), features)
	case len(d.Labels) != d.Rows:
		return fmt.Errorf("there are %d labels for %d rows", len(d.Labels), d.Rows)
	case len(d.Weights) > 0 && len(d.Weights) != d.Rows:
		return fmt.Errorf("there are %d weights for %d rows", len(d.Weights), d.Rows)
	}
	for _, feature := range d.Categorical {
		if feature < 0 || feature >= features {
			return fmt.Errorf("categorical feature %d is not among the %d features", feature, features)
		}
	}
	for row, label := range d.Labels {
		if !isFinite(label) {
			return fmt.Errorf("row %d: the label is %v", row+1, label)
		}
	}
	return perrow.CheckWeights(d.Weights)
}

// Subset returns a copy of the listed rows of a dataset that has passed [Dataset.Check].
func (d *Dataset) Subset(rows []int32) Dataset {
	out := Dataset{
		Batch:    Batch{Rows: len(rows), Columns: make([]Column, len(d.Columns)), Sparse: make([]Sparse, len(d.Sparse))},
		Features: d.Features, Categorical: d.Categorical, Labels: perrow.Pick(d.Labels, rows), Weights: perrow.Pick(d.Weights, rows),
	}
	for i, c := range d.Columns {
		out.Columns[i] = Column{Float32: perrow.Pick(c.Float32, rows), Float64: perrow.Pick(c.Float64, rows)}
	}
	for i := range d.Sparse {
		from := &d.Sparse[i]
		to := Sparse{First: from.First, Width: from.Width, Missing: from.Missing, Starts: make([]int32, 1, len(rows)+1)}
		for _, row := range rows {
			indexes, values := from.Row(int(row))
			to.Indexes, to.Values = append(to.Indexes, indexes...), append(to.Values, values...)
			to.Starts = append(to.Starts, int32(len(to.Values)))
		}
		out.Sparse[i] = to
	}
	return out
}
