package plan

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/windrowml/windrow/boost"
)

// Ladder makes the masks of all splits on one feature.
type Ladder struct {
	Feature int
	// Thresholds descend, and are exact in the ensemble's input precision.
	Thresholds []float64
	// Rungs is the first of one mask per threshold: the rows that are above it, or NaN. One spare
	// mask follows them.
	Rungs Ref
	// Ranges makes the masks of the splits that are not simply a rung.
	Ranges []Range
}

// Range adds the rows between two rungs to a running union, and stores that:
//
//	union = union&Keep | From&^To
//	Into = union
type Range struct {
	From, To, Into Ref
	// Keep is zero for a split's first range, and all ones for its others.
	Keep uint32
}

// addFeatures returns the mask of each split.
func (p *Plan) addFeatures(e *boost.Ensemble, splits []split, has Shortcuts) []Ref {
	byLadder, bySets := map[int32][]int{}, map[int32][]int{}
	for i, s := range splits {
		if has.Sets && s.categorical && FitsSets(s.codes) {
			bySets[s.feature] = append(bySets[s.feature], i)
		} else {
			byLadder[s.feature] = append(byLadder[s.feature], i)
		}
	}
	refs := make([]Ref, len(splits))
	for _, feature := range slices.Sorted(maps.Keys(byLadder)) {
		p.addLadder(e, splits, byLadder[feature], refs)
	}
	for _, feature := range slices.Sorted(maps.Keys(bySets)) {
		p.addSets(splits, bySets[feature], refs)
	}
	return refs
}

// addLadder sets the refs of some splits on one feature.
func (p *Plan) addLadder(e *boost.Ensemble, splits []split, members []int, refs []Ref) {
	l, all := Ladder{Feature: int(splits[members[0]].feature), Rungs: refTo(p.Masks)}, make([]sides, len(members))
	var cuts []float64
	for k, i := range members {
		all[k] = splits[i].sides(e)
		cuts = append(cuts, all[k].cuts...)
	}
	slices.Sort(cuts)
	l.Thresholds = slices.Clone(slices.Compact(cuts))
	slices.Reverse(l.Thresholds)
	p.Masks += len(l.Thresholds) + 1
	for k, i := range members {
		refs[i] = p.addSplit(&l, all[k])
	}
	if len(l.Thresholds) > 0 {
		p.Ladders = append(p.Ladders, l)
	}
}

func descending(a, b float64) int { return cmp.Compare(b, a) }

// addSplit returns the mask of the rows that go right.
func (p *Plan) addSplit(l *Ladder, s sides) Ref {
	ends := make([]Ref, 0, 8)
	if s.startRight {
		ends = append(ends, All)
	}
	for _, cut := range s.cuts {
		rung, _ := slices.BinarySearchFunc(l.Thresholds, cut, descending)
		ends = append(ends, l.Rungs+refTo(rung))
	}
	ends = append(ends, None)
	if len(ends) == 1 || ends[1] == None {
		return ends[0]
	}
	into, keep := refTo(p.Masks), uint32(0)
	p.Masks++
	for ; len(ends) >= 2; ends = ends[2:] {
		l.Ranges = append(l.Ranges, Range{From: ends[0], To: ends[1], Into: into, Keep: keep})
		keep = math.MaxUint32
	}
	return into
}
