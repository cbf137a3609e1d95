package lanes

import (
	"github.com/windrowml/windrow/boost/kernel/internal/order"
	"github.com/windrowml/windrow/boost/kernel/internal/stage"
)

// Together divides the number of lanes that a pass gets.
const Together = 8

// Lane is a row on its way down a tree.
type Lane struct {
	Node uint32
	// Keys is the index of the row's first key, and ID the lane's place among the leaves.
	Keys, ID uint16
}

// Pass moves every lane a few steps. It notes the leaves of those that are done, moves the others to
// the front, and counts them.
type Pass func(live []Lane, nodes []Node, keys, sets []uint64, leaves []uint32) int

// Routines holds a pass for each form of a layout.
type Routines struct {
	Wide, WithSets Pass
	// Narrow may be nil.
	Narrow func(live []Lane, nodes []NarrowNode, keys, leaves []uint32) int
}

// inGo runs anywhere.
var inGo = Routines{Wide: passWide, WithSets: passWithSets}

// passWide interleaves as many lanes as fit in the registers of every CPU.
func passWide(live []Lane, nodes []Node, keys, _ []uint64, leaves []uint32) int {
	first := &nodes[0]
	for i := 0; i+4 <= len(live); i += 4 {
		l := (*[4]Lane)(live[i:])
		k0, k1, k2, k3 := &keys[l[0].Keys], &keys[l[1].Keys], &keys[l[2].Keys], &keys[l[3].Keys]
		n0, n1, n2, n3 := l[0].Node, l[1].Node, l[2].Node, l[3].Node
		for range 4 {
			n0, n1, n2, n3 = step(first, n0, k0), step(first, n1, k1), step(first, n2, k2), step(first, n3, k3)
		}
		l[0].Node, l[1].Node, l[2].Node, l[3].Node = n0, n1, n2, n3
	}
	return retire(live, first, &leaves[0])
}

func step(nodes *Node, at uint32, keys *uint64) uint32 {
	n := stage.At(nodes, at)
	return n.Child + order.Above(*stage.At(keys, n.Slot), n.Threshold)
}

func passWithSets(live []Lane, nodes []Node, keys, sets []uint64, leaves []uint32) int {
	first, firstKey, firstSet := &nodes[0], &keys[0], &sets[0]
	for range 3 {
		for i := range live {
			n := stage.At(first, live[i].Node)
			key := *stage.At(firstKey, uint32(live[i].Keys)+n.Slot&^isSet)
			bit := (n.Threshold + key) & uint64(int32(n.Slot)>>31)
			live[i].Node = n.Child + order.Above(key, n.Threshold) + uint32(*stage.At(firstSet, uint32(bit/64))>>(bit%64)&1)
		}
	}
	return retire(live, first, &leaves[0])
}

func retire(live []Lane, nodes *Node, leaves *uint32) int {
	first, kept := &live[0], uint32(0)
	for _, l := range live {
		n := stage.At(nodes, l.Node)
		*stage.At(first, kept), *stage.At(leaves, uint32(l.ID)) = l, uint32(n.Threshold)
		kept += order.Above(uint64(n.Slot), 0)
	}
	return int(kept)
}
