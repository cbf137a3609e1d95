package scan

import (
	"math"
	"slices"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/kernel/internal/order"
	"github.com/windrowml/windrow/boost/kernel/internal/stage"
)

// SlotThresholds is the most that a rank of one byte can count.
const SlotThresholds = 255

type slot struct {
	view int
	// thresholds ascend, and are padded with keys that nothing is above.
	thresholds *[SlotThresholds]uint64
}

type slots struct {
	views []order.View
	list  []slot

	// The rest serves only to find a split's slot. A category set is a view of its own, with one threshold.
	numeric *order.Numeric
	sets    []set
	places  []map[uint64]uint16 // by view and threshold: the slot in the high byte, and the rank in the low
}

type set struct {
	feature int32
	codes   []int32
}

// newSlots returns nil if there would be too many.
func newSlots(run stage.Trees) *slots {
	s := &slots{numeric: order.NewNumeric(run)}
	if s.views = s.numeric.Views; len(s.views) > MaxSlots {
		return nil
	}
	s.places = make([]map[uint64]uint16, MaxSlots+1)
	for _, t := range run.All() {
		for i := range splitsEnd(t) {
			if t.Node(i).IsLeaf() {
				continue
			}
			view, threshold := s.viewOf(t, i)
			if view == len(s.views) {
				added := set{t.Node(i).Feature, t.Categories(i)}
				s.sets, s.views = append(s.sets, added), append(s.views, order.Categories(run.Ensemble, added.feature, added.codes))
			}
			if len(s.views) > MaxSlots {
				return nil
			}
			if s.places[view] == nil {
				s.places[view] = map[uint64]uint16{}
			}
			s.places[view][threshold] = 0
		}
	}
	for view := range s.views {
		if s.addSlots(view); len(s.list) > MaxSlots {
			return nil
		}
	}
	return s
}

// splitsEnd is an index before which all of a tree's distinct splits lie.
func splitsEnd(t *boost.Tree) int {
	if t.IsOblivious() {
		return t.Depth()
	}
	return t.NumNodes()
}

// viewOf returns the number of views for a set that has none yet.
func (s *slots) viewOf(t *boost.Tree, i int) (view int, threshold uint64) {
	n := t.Node(i)
	if !n.Categorical {
		return int(s.numeric.Of(&n)), order.Key(n.Threshold)
	}
	codes := t.Categories(i)
	if threshold = uint64(len(codes)); n.MissingLeft {
		threshold++
	}
	at := slices.IndexFunc(s.sets, func(known set) bool { return known.feature == n.Feature && slices.Equal(known.codes, codes) })
	if at < 0 {
		return len(s.views), threshold
	}
	return len(s.numeric.Views) + at, threshold
}

func (s *slots) addSlots(view int) {
	sorted := make([]uint64, 0, len(s.places[view]))
	for threshold := range s.places[view] {
		sorted = append(sorted, threshold)
	}
	slices.Sort(sorted)
	for part := range slices.Chunk(sorted, SlotThresholds) {
		padded := slices.Repeat([]uint64{math.MaxUint64}, SlotThresholds)
		for rank, threshold := range part {
			padded[rank], s.places[view][threshold] = threshold, uint16(len(s.list)<<8|rank)
		}
		s.list = append(s.list, slot{view, (*[SlotThresholds]uint64)(padded)})
	}
}

// find returns what a [Step] holds for a split.
func (s *slots) find(t *boost.Tree, i int) (slot, rank byte) {
	view, threshold := s.viewOf(t, i)
	place := s.places[view][threshold]
	return byte(place >> 8), byte(place) ^ bias
}

// rank counts the thresholds that a row's key is above, for each slot.
func (s *slots) rank(dst *Ranks, keys []uint64) {
	for i, slot := range s.list {
		key, first := keys[slot.view], &slot.thresholds[0]
		// Three comparisons side by side take no longer than one.
		at := 64 * (order.Above(key, *stage.At(first, 63)) + order.Above(key, *stage.At(first, 127)) + order.Above(key, *stage.At(first, 191)))
		t := stage.At(first, at)
		at += 16 * (order.Above(key, *stage.At(t, 15)) + order.Above(key, *stage.At(t, 31)) + order.Above(key, *stage.At(t, 47)))
		t = stage.At(first, at)
		at += 4 * (order.Above(key, *stage.At(t, 3)) + order.Above(key, *stage.At(t, 7)) + order.Above(key, *stage.At(t, 11)))
		t = stage.At(first, at)
		at += order.Above(key, *t) + order.Above(key, *stage.At(t, 1)) + order.Above(key, *stage.At(t, 2))
		dst[i] = byte(at) ^ bias
	}
}
