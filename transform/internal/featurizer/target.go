package featurizer

import (
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/windrowml/windrow/internal/cell"
	"github.com/windrowml/windrow/transform/internal/step"
)

// maxEncoded limits categories times classes.
const maxEncoded = 1 << 25

var targetKind = &step.Kind{
	Name: "target", Reads: step.Names, NeedsLabels: true,
	Doc: "The category's mean label, drawn toward the overall mean; with over two classes, a feature for each class.",
	Settings: []step.Setting{
		{Name: "smooth", Type: step.Float, Max: 1e9,
			Doc: "How many rows the overall mean counts for. By default, it is estimated for each category from the variances."},
		{Name: "folds", Type: step.Int, Min: 2, Max: 100, Default: "5", Doc: "Training rows are encoded from the other folds' labels alone."},
		{Name: "shuffle", Type: step.Bool, Default: "true", Doc: "Deals rows to folds at random, and not in runs."},
	},
	Fit: fitTarget,
	New: func() step.Step { return &target{} },
}

type target struct {
	encoder

	// These are for CrossFit, and are not stored. smooth is NaN if it is to be estimated.
	smooth  float64
	folds   int
	shuffle bool
}

func fitTarget(in *step.Column, s step.Settings, training *step.Training) (step.Step, error) {
	t := &target{smooth: math.NaN(), folds: min(s.Int("folds"), in.Rows()), shuffle: s.Bool("shuffle")}
	if s.Has("smooth") {
		t.smooth = s.Float("smooth")
	}
	t.Names = takeCensus(in).names
	outputs := 1
	if training.Classes > 2 {
		outputs = training.Classes
	}
	switch {
	case in.Rows() < 2:
		return nil, errors.New("it takes two rows or more to encode a row from the others")
	case outputs > maxEncoded/(len(t.Names)+1):
		return nil, fmt.Errorf("%d categories times %d classes is too many; use frequency or hash", len(t.Names), outputs)
	}
	coder := step.Coder{Categories: cell.NewCategories(t.Names)}
	codes := coder.Codes(in)
	for output := range outputs {
		t.Encodings = append(t.Encodings, t.estimate(codes, training, output, func(int) bool { return true }))
	}
	return t, nil
}

func (t *target) Prepare() (step.Shape, error) {
	if len(t.Encodings) == 1 {
		return t.shape(suffixed("target"))
	}
	return t.shape(func(input string, class int) string { return input + "_target_" + strconv.Itoa(class) })
}

// CrossFit implements [step.CrossFitter].
func (t *target) CrossFit(in *step.Column, training *step.Training, out *step.Output) {
	coder := step.Coder{Categories: t.categories}
	codes, folds := coder.Codes(in), dealFolds(training, t.folds, t.shuffle)
	for fold := range uint8(t.folds) {
		for output, dst := range out.Dense {
			values := t.estimate(codes, training, output, func(row int) bool { return folds[row] != fold })
			for row, code := range codes {
				if folds[row] == fold {
					dst[row] = values[slot(code)]
				}
			}
		}
	}
}

// spread keeps a running weighted mean and sum of squared deviations.
type spread struct{ weight, mean, squares float64 }

func (s *spread) add(y, weight float64) {
	s.weight += weight
	deviation := y - s.mean
	s.mean += deviation * (weight / s.weight)
	s.squares += weight * deviation * (y - s.mean)
}

// estimate encodes each category from the chosen rows, by Micci-Barreca's shrinkage as scikit-learn applies it.
func (t *target) estimate(codes []int32, training *step.Training, output int, chosen func(row int) bool) encoding {
	values := newEncoding(len(t.Names))
	each, all := make([]spread, len(values)), spread{}
	for row, code := range codes {
		y, weight := training.Labels[row], 1.0
		if len(training.Weights) > 0 {
			weight = training.Weights[row]
		}
		if weight == 0 || !chosen(row) {
			continue
		}
		if training.Classes > 2 {
			if y = 0; training.Labels[row] == float64(output) {
				y = 1
			}
		}
		each[slot(code)].add(y, weight)
		all.add(y, weight)
	}
	for i, own := range each {
		smooth := t.smooth
		if math.IsNaN(smooth) {
			smooth = (own.squares / own.weight) / (all.squares / all.weight)
		}
		// The trust is NaN for a category with no rows, and for a constant label.
		values[i] = all.mean
		if trust := own.weight / (own.weight + smooth); trust > 0 {
			values[i] += trust * (own.mean - all.mean)
		}
	}
	return values
}
