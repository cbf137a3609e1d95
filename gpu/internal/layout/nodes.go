package layout

import (
	"math"

	"github.com/windrowml/windrow/boost"
)

func (m *Model) addTrees(e *boost.Ensemble, outputs [][]group, slots slotTable, words int) {
	m.Nodes, m.Values = make([]uint64, words), make([]float64, words)
	end := 0
	for o, groups := range outputs {
		firstTile, tileStart := len(m.Tiles), 0
		for i, g := range groups {
			size, depth := m.writeGroup(g, slots, end)
			if i == 0 || end+size-tileStart > tileWords {
				tileStart = end
				m.Tiles = append(m.Tiles, Tile{uint32(end), uint32(len(m.Groups))})
			}
			m.Groups = append(m.Groups, Group{uint32(end - tileStart), uint32(depth)})
			end += size
		}
		m.Outputs = append(m.Outputs, Output{e.Base(o), uint32(firstTile), uint32(len(m.Tiles))})
	}
	m.Tiles = append(m.Tiles, Tile{uint32(end), uint32(len(m.Groups))})
}

func (m *Model) writeGroup(g group, slots slotTable, start int) (size, depth int) {
	nodes, values := m.Nodes[start:], m.Values[start:]
	leaf := m.topBits(true, 1<<(31-m.KeyShift)-1)
	for i := len(g); i < GroupTrees; i++ {
		nodes[i], values[i] = leaf, math.Copysign(0, -1) // adding -0 changes no number
	}
	size = g.place(slots, m.wordBits(), func(p placed) {
		depth = max(depth, p.tree.Depth())
		n := p.tree.Node(p.node)
		if n.IsLeaf() {
			nodes[p.at], values[p.at] = leaf, p.tree.Value(p.node, p.value)
			return
		}
		slot := slots[keyOf(n)]
		nodes[p.at] = uint64(p.left-p.at)<<(m.SlotBits+1) | uint64(slot.index)
		if n.Categorical {
			nodes[p.at] |= 1 << m.SlotBits
			m.writeSet(nodes[p.left+2:], slot, p.tree.Categories(p.node), n.MissingLeft)
		} else {
			nodes[p.at] |= m.topBits(n.MissingLeft, slot.rankOf(n.Threshold))
		}
	})
	return size, depth
}

func (m *Model) topBits(missingLeft bool, rank int) uint64 {
	top := uint64(rank) << m.KeyShift
	if missingLeft {
		top |= 1 << 31
	}
	return top << (m.wordBits() - 32)
}

// writeSet sets the bit of every member that goes right.
func (m *Model) writeSet(set []uint64, slot *slotEntry, leftCodes []int32, missingLeft bool) {
	wordBits := m.wordBits()
	for i := range slot.setWords(wordBits) {
		set[i] = math.MaxUint64 >> (64 - wordBits)
	}
	sendLeft := func(member int) { set[member/wordBits] &^= 1 << (member % wordBits) }
	if missingLeft {
		sendLeft(missingMember)
	}
	for _, code := range leftCodes {
		sendLeft(firstMember + slot.rankOf(float64(code)))
	}
}
