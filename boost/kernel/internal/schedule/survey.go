package schedule

import (
	"math"
	"math/bits"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/kernel/internal/order"
	"github.com/windrowml/windrow/boost/kernel/internal/plan"
	"github.com/windrowml/windrow/boost/kernel/internal/scan"
)

// shape is what the cost of a tree follows.
type shape struct {
	leaves, depth, width float64
	oblivious            bool
	// path is the number of splits that a row is expected to meet.
	path float64
	// fresh counts the numeric splits that no earlier tree has, and lowSets the categorical ones that fit a
	// table. highCodes counts the codes of the others.
	fresh, lowSets, highCodes float64
}

// survey is what one quick look at every node tells of an ensemble.
type survey struct {
	trees                    []shape
	features, outputs, fresh float64
	// views counts the keys that are made of a row's numbers.
	views float64
	// slots estimates how many a scan of all small trees needs, from their views and the thresholds scanned.
	slots, scanned   float64
	hasSets, doubles bool
}

func newSurvey(e *boost.Ensemble) *survey {
	s := &survey{trees: make([]shape, e.NumTrees()), outputs: float64(e.NumOutputs()), doubles: e.Sums() == boost.Float64}
	for feature := range e.NumFeatures() {
		if e.Uses(feature) {
			s.features++
		}
	}
	leaves := 0
	for i := range s.trees {
		leaves += e.Tree(i).NumLeaves()
	}
	seen := make(seen, 1<<bits.Len(uint(leaves/8)))
	views := order.Gather(e)
	for i := range s.trees {
		t := e.Tree(i)
		s.trees[i] = s.measure(&t, seen, views)
		s.fresh += s.trees[i].fresh
	}
	views.Settle()
	s.views = float64(len(views.Views))
	s.slots += max(s.views, s.scanned/scan.SlotThresholds+s.views/2)
	return s
}

func (s *survey) measure(t *boost.Tree, seen seen, views *order.Numeric) shape {
	out := shape{leaves: float64(t.NumLeaves()), depth: float64(t.Depth()), width: float64(t.Width()), oblivious: t.IsOblivious()}
	end, freshSets := t.NumNodes(), 0.0
	if out.oblivious {
		end = t.Depth()
	}
	for i := range end {
		n := t.Node(i)
		if n.Feature < 0 {
			continue
		}
		out.path += n.Cover
		if !n.Categorical {
			out.fresh += seen.add(math.Float64bits(n.Threshold) + uint64(n.Feature))
			if out.leaves <= scan.MaxLeaves {
				views.Note(&n)
			}
			continue
		}
		codes, hash := t.Categories(i), uint64(n.Feature)
		for _, code := range codes {
			hash = hash*mixer + uint64(code) + 1
		}
		fresh := seen.add(hash)
		if s.hasSets, freshSets = true, freshSets+fresh; plan.FitsSets(codes) {
			out.lowSets += fresh
		} else {
			out.highCodes += fresh * float64(len(codes))
		}
	}
	// Not every model has covers, and nothing checks those that it has.
	if out.path /= t.Node(0).Cover; out.oblivious || !(out.path >= 1 && out.path <= out.depth) {
		out.path = (2*math.Log2(out.leaves) + out.depth) / 3
	}
	if out.leaves <= scan.MaxLeaves {
		s.slots += freshSets
		s.scanned += out.fresh
	}
	return out
}

// seen is a set of hashes, one bit each. Its length is a power of two.
type seen []uint64

const mixer = 0x9e3779b97f4a7c15

// add returns 1 if the hash is new, and otherwise 0.
func (s seen) add(hash uint64) float64 {
	high, low := bits.Mul64(hash, mixer)
	hash = (high ^ low) * mixer >> 24
	word := &s[hash/64&uint64(len(s)-1)]
	isNew := ^*word >> (hash % 64) & 1
	*word |= 1 << (hash % 64)
	return float64(isNew)
}
