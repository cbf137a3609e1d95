package order

import (
	"math"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/kernel/internal/stage"
)

// Numeric holds the views that a run's numeric splits need.
type Numeric struct {
	Views []View
	// By feature, and then by whether zero is missing.
	kinds [][2]kind
}

// kind sums up the splits that agree in what is missing.
type kind struct {
	// The highest threshold that sends a missing value right, and the complement of the lowest that sends it left.
	right, notLeft uint64
	// The views for the splits that send it right and left.
	views [2]uint32
}

// NewNumeric gives both directions one view if some key is above all thresholds of the one and none
// of the other. That is so in a model trained with no missing values.
func NewNumeric(run stage.Trees) *Numeric {
	n := &Numeric{kinds: make([][2]kind, run.NumFeatures())}
	for _, t := range run.All() {
		for i := range t.NumNodes() {
			node := t.Node(i)
			if node.IsLeaf() || node.Categorical {
				continue
			}
			if k := &n.kinds[node.Feature][bit(node.ZeroMissing)]; node.MissingLeft {
				k.notLeft = max(k.notLeft, ^Key(node.Threshold))
			} else {
				k.right = max(k.right, Key(node.Threshold))
			}
		}
	}
	for feature := range n.kinds {
		for zeroMissing := range 2 {
			k := &n.kinds[feature][zeroMissing]
			if k.right|k.notLeft == 0 {
				continue
			}
			v := View{feature: int32(feature), round: run.Inputs() == boost.Float32, missing: k.right + 1}
			v.zeroBand = uint64(zeroMissing) * (math.Float64bits(boost.ZeroBand) + 1)
			k.views[0], n.Views = uint32(len(n.Views)), append(n.Views, v)
			if v.missing > ^k.notLeft {
				v.missing = 0
				n.Views = append(n.Views, v)
			}
			k.views[1] = uint32(len(n.Views) - 1)
		}
	}
	return n
}

// Of returns the index of a numeric split's view. The split goes right if the key is above that of its threshold.
func (n *Numeric) Of(node *boost.Node) uint32 {
	return n.kinds[node.Feature][bit(node.ZeroMissing)].views[bit(node.MissingLeft)]
}

func bit(b bool) int {
	if b {
		return 1
	}
	return 0
}
