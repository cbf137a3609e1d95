package trainset

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/loss"
	"github.com/windrowml/windrow/boost/train"
)

// Fit is all the arguments of a fit but its device.
type Fit struct {
	Set
	Config train.Config
	// Continued makes the fit go on from a first one, which runs on the CPU.
	Continued bool
}

// Run trains. The training rows serve as validation rows too, if the settings need any.
func (f Fit) Run(ctx context.Context, device train.Device) (*train.Result, error) {
	o := train.Options{Loss: f.Loss}
	if f.Config.NeedsValidation() {
		o.Validation = &f.Dataset
	}
	if f.Continued {
		first, err := train.Fit(ctx, f.Config, f.Dataset, o)
		if err != nil {
			return nil, err
		}
		o.From = first.Ensemble
	}
	o.Device = device
	return train.Fit(ctx, f.Config, f.Dataset, o)
}

func oneOf[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// RandomFit mixes every kind of feature and setting that a builder of trees sees, in a few rounds.
// Some features are copies, and some labels take few values, so that splits tie.
func RandomFit(seed uint64, rows int) Fit {
	r := rand.New(rand.NewPCG(seed, 7))
	f := Fit{Config: randomConfig(r), Continued: r.IntN(5) == 0}
	f.Rows, f.Labels = rows, make([]float64, rows)
	for feature := range 1 + r.IntN(7) {
		f.addColumn(r, feature)
	}
	if r.IntN(3) == 0 {
		f.addSparse(r)
	}
	f.label(r)
	if r.IntN(3) == 0 {
		for range rows {
			f.Weights = append(f.Weights, oneOf(r, 0, 1, 1, 0.01, 3*r.Float64()))
		}
		f.Weights[0], f.Weights[1] = 1, 1
	}
	if r.IntN(3) == 0 {
		f.Config.Monotone = randomMonotone(r, &f.Dataset)
	}
	return f
}

func randomConfig(r *rand.Rand) train.Config {
	c := train.DefaultConfig()
	c.Rounds, c.Seed, c.Threads = 2+r.IntN(2), r.Uint64(), 1+r.IntN(2)
	c.MaxDepth, c.MaxLeaves = 1+r.IntN(6), oneOf(r, 0, 0, 5, 20)
	if r.IntN(3) == 0 {
		c.GrowPolicy, c.MaxDepth, c.MaxLeaves = train.LeafWise, oneOf(r, 0, 5), 2+r.IntN(20)
	}
	c.MaxBins = oneOf(r, 2, 16, 16, 64, 256, 1000)
	c.Lambda, c.Alpha, c.Gamma = oneOf(r, 0, 1, 1, 7.3), oneOf(r, 0, 0, 0.3), oneOf(r, 0, 0, 0, 0.5)
	c.MinChildWeight, c.MaxDeltaStep = oneOf(r, 0, 1, 1, 3.5), oneOf(r, train.Auto, train.Auto, 0.3)
	c.MaxCatToOneHot, c.MaxCatThreshold = oneOf(r, 1, 4, 12), oneOf(r, 1, 3, 64, 64)
	for _, share := range []*float64{&c.Subsample, &c.ColSampleByTree, &c.ColSampleByLevel, &c.ColSampleByNode} {
		*share = oneOf(r, 1, 1, 1, 0.7)
	}
	c.Acceleration, c.LineSearch = oneOf(r, train.Plain, train.Plain, train.Nesterov), r.IntN(8) == 0
	return c
}

// addColumn also adds the column's effect to the labels.
func (f *Fit) addColumn(r *rand.Rand, feature int) {
	values, gaps := make([]float32, f.Rows), oneOf(r, 0, 0.2)
	levels, spacing := oneOf(r, 0, 0, 2, 3, 9, 70, 300), oneOf(r, 1, 1, 2)
	for row := range values {
		if values[row] = float32(r.NormFloat64()); levels > 0 {
			values[row] = float32(spacing * r.IntN(levels))
		}
	}
	if levels > 0 && r.IntN(3) > 0 {
		f.Categorical = append(f.Categorical, feature)
	} else if feature > 0 && r.IntN(3) == 0 {
		copy(values, f.Columns[feature-1].Float32)
		gaps = 0
	}
	ifMissing, frequency := r.NormFloat64(), 1+r.Float64()
	for row, x := range values {
		if r.Float64() < gaps || x != x {
			values[row], f.Labels[row] = float32(math.NaN()), f.Labels[row]+ifMissing
		} else {
			f.Labels[row] += math.Sin(frequency * float64(x))
		}
	}
	f.Columns = append(f.Columns, boost.Column{Float32: values})
}

func (f *Fit) addSparse(r *rand.Rand) {
	s := boost.Sparse{First: len(f.Columns), Width: 4, Missing: r.IntN(2) == 0, Starts: []int32{0}}
	for row := range f.Rows {
		for index, x := range []float64{1, float64(r.IntN(5) - 2), r.NormFloat64(), r.NormFloat64()} {
			if r.IntN(5) <= index/2 {
				s.Indexes, s.Values = append(s.Indexes, int32(index)), append(s.Values, float32(x))
				f.Labels[row] += x
			}
		}
		s.Starts = append(s.Starts, int32(len(s.Values)))
	}
	f.Sparse = []boost.Sparse{s}
}

// label turns the features' effects into labels that suit some loss.
func (f *Fit) label(r *rand.Rand) {
	f.Loss.Kind = oneOf(r, loss.Squared, loss.Squared, loss.Logistic, loss.Logistic, loss.Softmax, loss.Poisson, loss.Absolute, loss.Quantile)
	scale, top := oneOf(r, 1, 1, 0.01, 1e12), 1.0
	if f.Loss.Kind == loss.Softmax {
		f.Loss.Classes, top = 3, 2
	}
	for row, y := range f.Labels {
		if y += r.NormFloat64() / 4; f.Loss.Classifier() || f.Loss.Kind == loss.Poisson {
			f.Labels[row] = min(max(math.Ceil(y), 0), top)
		} else {
			f.Labels[row] = scale * y
		}
	}
	f.Labels[0], f.Labels[1] = 0, 1
}

func randomMonotone(r *rand.Rand, data *boost.Dataset) train.Monotone {
	directions := make([]train.Direction, data.NumFeatures())
	for feature := range directions {
		if !slices.Contains(data.Categorical, feature) {
			directions[feature] = oneOf(r, train.Decreasing, train.Free, train.Increasing)
		}
	}
	return train.Monotone{InOrder: directions}
}
