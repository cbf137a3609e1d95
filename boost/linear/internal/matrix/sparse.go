package matrix

import (
	"slices"

	"github.com/windrowml/windrow/boost"
)

// sparse need not tell an absent 0 from an absent missing value, as neither adds anything.
type sparse struct{ boost.Sparse }

func newSparse(block boost.Sparse) part {
	if slices.ContainsFunc(block.Values, func(x float32) bool { return !isFinite(x) }) {
		block.Values = slices.Clone(block.Values)
		for i, x := range block.Values {
			if !isFinite(x) {
				block.Values[i] = 0
			}
		}
	}
	return &sparse{block}
}

func (s *sparse) addMargins(margins, weights []float64, rows []int, outputs int) {
	weights = weights[s.First*outputs:]
	for i, row := range rows {
		indexes, values := s.Row(row)
		if outputs == 1 {
			z := margins[i]
			for n, j := range indexes {
				z += float64(weights[j] * float64(values[n]))
			}
			margins[i] = z
			continue
		}
		for n, j := range indexes {
			addScaled(margins[i*outputs:][:outputs], float64(values[n]), weights[int(j)*outputs:])
		}
	}
}

func (s *sparse) addGradient(gradient, derivatives []float64, rows []int, outputs int) {
	gradient = gradient[s.First*outputs:]
	for i, row := range rows {
		indexes, values := s.Row(row)
		if outputs == 1 {
			derivative := derivatives[i]
			for n, j := range indexes {
				gradient[j] += float64(derivative * float64(values[n]))
			}
			continue
		}
		for n, j := range indexes {
			addScaled(gradient[int(j)*outputs:][:outputs], float64(values[n]), derivatives[i*outputs:])
		}
	}
}

func (s *sparse) drain(total, gradient []float64, rows []int, outputs int) {
	total, gradient = total[s.First*outputs:], gradient[s.First*outputs:]
	entries := 0
	for _, row := range rows {
		entries += int(s.Starts[row+1] - s.Starts[row])
	}
	// A sweep in order is cheaper for each feature than a look-up.
	if 4*entries >= s.Width {
		Move(total, gradient[:s.Width*outputs])
		return
	}
	for _, row := range rows {
		indexes, _ := s.Row(row)
		for _, j := range indexes {
			Move(total[int(j)*outputs:], gradient[int(j)*outputs:][:outputs])
		}
	}
}

func (s *sparse) visit(row int, f func(feature int, x float64)) {
	indexes, values := s.Row(row)
	for n, j := range indexes {
		if values[n] != 0 {
			f(s.First+int(j), float64(values[n]))
		}
	}
}
