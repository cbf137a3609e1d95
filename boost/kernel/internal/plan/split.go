package plan

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/windrowml/windrow/boost"
)

// split is what decides a node's direction. Nodes that agree in it share one mask.
type split struct {
	threshold                             float64
	codes                                 string // 4 bytes each, so that a split can be a map key
	feature                               int32
	categorical, missingLeft, zeroMissing bool
}

// distinctSplits also returns the index among them of every split, tree after tree in pre-order.
func distinctSplits(e *boost.Ensemble) (distinct []split, uses []int32) {
	indexes := map[split]int32{}
	for i := range e.NumTrees() {
		t := e.Tree(i)
		for node := range t.NumNodes() {
			if t.Node(node).IsLeaf() {
				continue
			}
			s := splitAt(t, node)
			index, known := indexes[s]
			if !known {
				index, distinct = int32(len(distinct)), append(distinct, s)
				indexes[s] = index
			}
			uses = append(uses, index)
		}
	}
	return distinct, uses
}

func splitAt(t boost.Tree, node int) split {
	var codes []byte
	for _, code := range t.Categories(node) {
		codes = binary.LittleEndian.AppendUint32(codes, uint32(code))
	}
	n := t.Node(node)
	return split{n.Threshold, string(codes), n.Feature, n.Categorical, n.MissingLeft, n.ZeroMissing}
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
	for bytes := range slices.Chunk([]byte(s.codes), 4) {
		code := float64(binary.LittleEndian.Uint32(bytes))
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
