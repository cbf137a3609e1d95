package lanes

import (
	"maps"
	"slices"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/kernel/internal/order"
)

const (
	// isSet marks the slot of a categorical split. It goes right if bit threshold+key of the sets is 1.
	// Its threshold is above every key of its view, so the comparison adds nothing.
	isSet = 1 << 31
	// A split has a bit for each code of its view, so splits share one only up to this many.
	viewCodes = 1 << 13
)

type setBuilder struct {
	views []*setView
	open  map[int32]*setView // by feature
}

type setView struct {
	feature int32
	keys    map[int32]uint64 // by code
	splits  []setSplit
}

type setSplit struct {
	node        int
	codes       []int32
	missingLeft bool
}

func (b *setBuilder) add(node int, n *boost.Node, codes []int32) {
	if b.open == nil {
		b.open = map[int32]*setView{}
	}
	v := b.open[n.Feature]
	if v == nil || len(v.keys)+len(codes) > viewCodes {
		v = &setView{feature: n.Feature, keys: map[int32]uint64{}}
		b.open[n.Feature], b.views = v, append(b.views, v)
	}
	for _, code := range codes {
		v.keys[code] = 0
	}
	v.splits = append(v.splits, setSplit{node, codes, n.MissingLeft})
}

// finish completes the nodes, adds their views, and returns the bits of the sets.
func (b *setBuilder) finish(e *boost.Ensemble, nodes []Node, views []order.View) (_ []order.View, sets []uint64) {
	if len(b.views) == 0 {
		return views, nil
	}
	// The first word is all 0, as the other nodes read it.
	next, size := uint64(64), uint64(0)
	for _, v := range b.views {
		next, size = max(next, v.size()), size+v.size()*uint64(len(v.splits))
	}
	sets = slices.Repeat([]uint64{1<<64 - 1}, int(next+size)/64+1)
	goLeft := func(bit uint64) { sets[bit/64] &^= 1 << (bit % 64) }
	sets[0] = 0
	for _, v := range b.views {
		sorted := slices.Sorted(maps.Keys(v.keys))
		for i, code := range sorted {
			v.keys[code] = uint64(i + 1)
		}
		views = append(views, order.Categories(e, v.feature, sorted))
		for _, s := range v.splits {
			nodes[s.node].Threshold, nodes[s.node].Slot = next, uint32(len(views))|isSet
			for _, code := range s.codes {
				goLeft(next + v.keys[code])
			}
			if s.missingLeft {
				goLeft(next + uint64(len(sorted)+1))
			}
			next += v.size()
		}
	}
	return views, sets
}

// size is one more than the view's highest key.
func (v *setView) size() uint64 { return uint64(len(v.keys) + 3) }
