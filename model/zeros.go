package model

import (
	"fmt"
	"math"

	"github.com/windrowml/windrow/boost"
)

// Zeros says what a feature's value of 0 means. A SciPy sparse matrix stores no zeros, and XGBoost
// takes whatever is not stored for missing. Its model file does not say that it was trained on one.
type Zeros string

// The meanings of 0.
const (
	// ZerosAuto is [ZerosMissing] for an XGBoost model whose splits on sparse features show that it met
	// missing values there, and otherwise [ZerosValue].
	ZerosAuto Zeros = ""
	// ZerosValue makes 0 a number like any other, as in a dense matrix, and in LightGBM.
	ZerosValue Zeros = "value"
	// ZerosMissing makes 0 a missing value, in dense features too.
	ZerosMissing Zeros = "missing"
)

// settle returns what z comes to for an ensemble with the given sparse blocks. If that is a guess
// that changes scores, it also returns a warning.
func (z Zeros) settle(e *boost.Ensemble, sparse []boost.Sparse) (settled Zeros, warnings []string, err error) {
	switch {
	case z == ZerosValue || z == ZerosMissing:
		return z, nil, nil
	case z != ZerosAuto:
		return "", nil, fmt.Errorf("zeros must be %s or %s, not %.40q", ZerosValue, ZerosMissing, z)
	case e.Info().Library != "xgboost" || len(sparse) == 0:
		return ZerosValue, nil, nil
	}
	const advice = "the model seems to have been trained on a %s matrix, so zeros are taken as %s; set zeros to %s to confirm that, or to %s"
	switch matters, metMissing := judgeSplits(e, sparse); {
	case !matters:
		return ZerosValue, nil, nil
	case metMissing:
		return ZerosMissing, []string{fmt.Sprintf(advice, "sparse", "missing", ZerosMissing, ZerosValue)}, nil
	}
	return ZerosValue, []string{fmt.Sprintf(advice, "dense", "values", ZerosValue, ZerosMissing)}, nil
}

// judgeSplits reports whether a split on a sparse feature tells 0 from missing, and whether one shows
// that training met missing values. Without any, XGBoost sends them right and cuts at values that it saw.
func judgeSplits(e *boost.Ensemble, sparse []boost.Sparse) (matters, metMissing bool) {
	isSparse := make([]bool, e.NumFeatures()+e.NumDerived())
	for _, block := range sparse {
		for i := range block.Width {
			isSparse[block.First+i] = true
		}
	}
	for t := range e.NumTrees() {
		tree := e.Tree(t)
		for i := range tree.NumNodes() {
			if n := tree.Node(i); !n.IsLeaf() && !n.Categorical && isSparse[n.Feature] {
				matters = matters || n.MissingLeft != (n.Threshold >= 0)
				metMissing = metMissing || n.MissingLeft || isPastLargestCount(n.Threshold)
			}
		}
	}
	return matters, metMissing
}

// isPastLargestCount recognises the cut between all counts and missing values, which is at twice the largest plus 1e-5.
func isPastLargestCount(threshold float64) bool {
	excess := math.Mod(threshold, 2)
	return threshold > 2 && excess > 0 && excess < 2e-5
}
