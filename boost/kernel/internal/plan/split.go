package plan

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/kernel/internal/stage"
)

// split is what decides a node's direction. Nodes that agree in it share one mask.
type split struct {
	threshold                             float64
	codes                                 []int32
	feature                               int32
	categorical, missingLeft, zeroMissing bool
}

// splitKey has no padding and no pointer, which makes it quick to hash.
type splitKey struct{ thresholdOrSet, featureAndFlags uint64 }

// distinctSplits also returns the index among them of every split, tree after tree in pre-order.
// A tree that is read by levels has only the first split of each.
func distinctSplits(run stage.Trees, has Shortcuts) (distinct []split, uses []int32) {
	count := 0
	for _, t := range run.All() {
		if has.byLevels(t) {
			count += t.Depth()
		} else {
			count += t.NumLeaves() - 1
		}
	}
	usual := min(count/3, 1<<12) // growing the map would cost more than all its look-ups
	indexes, sets, text := make(map[splitKey]int32, usual), map[string]uint64{}, []byte(nil)
	distinct, uses = make([]split, 0, usual), make([]int32, 0, count)
	for _, t := range run.All() {
		end := t.NumNodes()
		if has.byLevels(t) {
			end = t.Depth()
		}
		for node := range end {
			n := t.Node(node)
			if n.IsLeaf() {
				continue
			}
			s := split{n.Threshold, t.Categories(node), n.Feature, n.Categorical, n.MissingLeft, n.ZeroMissing}
			key := splitKey{math.Float64bits(n.Threshold), uint64(n.Feature)<<3 | flag(n.Categorical, 4) | flag(n.MissingLeft, 2) | flag(n.ZeroMissing, 1)}
			if n.Categorical {
				text = text[:0]
				for _, code := range s.codes {
					text = binary.LittleEndian.AppendUint32(text, uint32(code))
				}
				if key.thresholdOrSet = sets[string(text)]; key.thresholdOrSet == 0 {
					key.thresholdOrSet = uint64(len(sets) + 1)
					sets[string(text)] = key.thresholdOrSet
				}
			}
			index, known := indexes[key]
			if !known {
				index, distinct = int32(len(distinct)), append(distinct, s)
				indexes[key] = index
			}
			uses = append(uses, index)
		}
	}
	return distinct, uses
}

func flag(set bool, value uint64) uint64 {
	if set {
		return value
	}
	return 0
}

// sides is the one form of every kind of split. Values from -Inf up go one way, and the direction
// flips just above each cut. NaN counts as the one value above +Inf.
type sides struct {
	startRight bool
	cuts       []float64 // ascending, and exact in the input precision
}

func (s split) sides(e *boost.Ensemble) sides {
	if s.categorical {
		return s.categorySides(e)
	}
	goesRight := func(x float64) bool {
		if math.IsNaN(x) || s.zeroMissing && math.Abs(x) <= boost.ZeroBand {
			return !s.missingLeft
		}
		return x > s.threshold
	}
	// The direction is constant from just above one of these up to the next.
	tops := []float64{s.threshold, below(-boost.ZeroBand, e.Inputs()), boost.ZeroBand, math.Inf(1), math.NaN()}
	slices.Sort(tops[:3])
	out := sides{startRight: goesRight(tops[0])}
	for i, top := range tops[:len(tops)-1] {
		if goesRight(top) != goesRight(tops[i+1]) {
			out.cuts = append(out.cuts, top)
		}
	}
	return out
}

// categorySides sends left the values that truncate to a member, one range per run of codes.
func (s split) categorySides(e *boost.Ensemble) sides {
	var cuts []float64
	for _, member := range s.codes {
		code := float64(member)
		from, to := below(code, e.Inputs()), below(code+1, e.Inputs())
		if code == 0 {
			from = below(e.LowestCode(), e.Inputs())
		}
		if last := len(cuts) - 1; last >= 0 && cuts[last] == from {
			cuts[last] = to
		} else {
			cuts = append(cuts, from, to)
		}
	}
	if s.missingLeft {
		cuts = append(cuts, math.Inf(1))
	}
	return sides{startRight: true, cuts: cuts}
}

// below returns the largest number of precision p that is less than x.
func below(x float64, p boost.Precision) float64 {
	if p == boost.Float32 {
		return float64(math.Nextafter32(float32(x), float32(math.Inf(-1))))
	}
	return math.Nextafter(x, math.Inf(-1))
}
