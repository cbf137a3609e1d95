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
	round bool
}

// kind sums up the splits that agree in what is missing.
type kind struct {
	// The highest threshold that sends a missing value right, and the complement of the lowest that sends it left.
	right, notLeft uint64
	// The views for the splits that send it right and left.
	views [2]uint32
}

// NewNumeric finds the views of a run.
func NewNumeric(run stage.Trees) *Numeric {
	n := Gather(run.Ensemble)
	for _, t := range run.All() {
		for i := range t.NumNodes() {
			if node := t.Node(i); node.Feature >= 0 && !node.Categorical {
				n.Note(&node)
			}
		}
	}
	n.Settle()
	return n
}

// Gather is for a caller that visits the splits anyway. It must Note each one, and then Settle.
func Gather(e *boost.Ensemble) *Numeric {
	return &Numeric{kinds: make([][2]kind, e.NumFeatures()), round: e.Inputs() == boost.Float32}
}

// Note takes in a numeric split.
func (n *Numeric) Note(node *boost.Node) {
	k, key, left := &n.kinds[node.Feature][bit(node.ZeroMissing)], Key(node.Threshold), -uint64(bit(node.MissingLeft))
	k.notLeft, k.right = max(k.notLeft, ^key&left), max(k.right, key&^left)
}

// Settle makes the views. Both directions share one if some key is above all thresholds of the one and
// none of the other. That is so in a model trained with no missing values.
func (n *Numeric) Settle() {
	for feature := range n.kinds {
		for zeroMissing := range 2 {
			k := &n.kinds[feature][zeroMissing]
			if k.right|k.notLeft == 0 {
				continue
			}
			v := View{feature: int32(feature), round: n.round, missing: k.right + 1}
			v.zeroBand = uint64(zeroMissing) * (math.Float64bits(boost.ZeroBand) + 1)
			k.views[0], n.Views = uint32(len(n.Views)), append(n.Views, v)
			if v.missing > ^k.notLeft {
				v.missing = 0
				n.Views = append(n.Views, v)
			}
			k.views[1] = uint32(len(n.Views) - 1)
		}
	}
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
