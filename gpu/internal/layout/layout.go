// Package layout compiles an ensemble into the arrays that the CUDA kernels read.
//
// A slot is one way of reading one feature. The first kernel turns each row's value in each slot
// into a 32-bit key: the number of the slot's thresholds below the value, shifted left by
// KeyShift, or the top bit alone for a missing value. In a categorical slot the key names a member:
// 0 for a code that no split lists, 1 for missing, and from 2 on the listed codes in order.
// All later decisions are integer ones, exact in either input precision.
//
// A node is one word of 32 bits (narrow) or 64 (wide). From the top:
//
//	missing-left (1) | threshold rank | unused | distance to left child | categorical (1) | slot
//
// The rank lines up with a key, so a row goes right when its key is above the word's top 32 bits.
// The right child follows the left. After the children of a categorical split comes a bit set of
// the members that go right. A leaf has the highest rank and a distance of 0, so it steps to
// itself, and its value stands at the same index of Values.
//
// Each output's trees are kept in order, in groups of GroupTrees laid out breadth first, with the
// roots at the start. A tree with vector leaves appears once for each output. Whole groups make up
// a tile, which is what a block holds in shared memory at one time.
package layout

import (
	"fmt"
	"math/bits"

	"github.com/windrowml/windrow/boost"
)

// These mirror score.cu.
const (
	GroupTrees     = 4
	narrowSlotBits = 8
	missingMember  = 1
	firstMember    = 2
)

const (
	// MaxWords bounds the nodes and category sets of a compiled model, so that a 32-bit count of
	// bytes reaches all of a tile.
	MaxWords = 1 << 28
	// tileWords is the size that tiles are filled to. It leaves room for many blocks at once.
	tileWords = 2048
	// maxTileWords is the largest group worth copying: rows visit too little of a larger one.
	maxTileWords = 8192
	// A block has from minThreads to maxThreads threads, as many as shared memory has keys for.
	minThreads, maxThreads = 128, 256
)

// Group is GroupTrees trees. FirstNode counts from the start of its tile.
type Group struct{ FirstNode, Depth uint32 }

// Tile is a run of groups. It ends where the next tile starts.
type Tile struct{ FirstNode, FirstGroup uint32 }

// Output is the base margin and the tiles of one output.
type Output struct {
	Base               float64
	FirstTile, EndTile uint32
}

// Model is a compiled ensemble.
type Model struct {
	// Features lists the features that the trees use. A slot's Column is a place in it.
	Features []int
	Slots    []Slot
	// Edges holds each slot's sorted thresholds or codes.
	Edges   []float64
	Outputs []Output
	Tiles   []Tile
	Groups  []Group
	// Nodes use only their low 32 bits unless Wide is set.
	Nodes  []uint64
	Values []float64

	Wide, Categorical             bool
	KeyShift, SlotBits, ChildBits int
	// Threads is the number of rows in a block. SharedSlots is len(Slots) if their keys fit in
	// shared memory, and otherwise 0. SharedBytes covers those keys and the TileWords before them.
	Threads, SharedSlots, TileWords, SharedBytes int
}

// Compile lays an ensemble out for a device that gives a block sharedBytes of shared memory.
func Compile(e *boost.Ensemble, sharedBytes int) (*Model, error) {
	m := &Model{}
	slots := m.addSlots(e)
	groups := groupTrees(e)
	rankBits := max(1, bits.Len(uint(m.highestRank())))
	m.KeyShift = 31 - rankBits

	narrow := measure(groups, slots, 32)
	m.SlotBits, m.ChildBits = narrowSlotBits, bits.Len(uint(narrow.farthestChild))
	size := narrow
	if len(m.Slots) > 1<<narrowSlotBits || m.nodeBits(rankBits) > 32 ||
		narrow.largestGroup > maxTileWords || !m.fitBlock(sharedBytes, max(tileWords, narrow.largestGroup)) {
		size = measure(groups, slots, 64)
		m.Wide, m.SlotBits, m.ChildBits = true, bits.Len(uint(len(m.Slots))), bits.Len(uint(size.farthestChild))
		if !m.fitBlock(sharedBytes, 0) {
			m.Threads = maxThreads
		}
	}
	if size.words > MaxWords {
		return nil, fmt.Errorf("the model needs %d words for nodes and category sets; the GPU limit is %d", size.words, MaxWords)
	}
	if need := m.nodeBits(rankBits); need > 64 {
		return nil, fmt.Errorf("the model's features, thresholds and tree size need %d bits a node; the GPU limit is 64", need)
	}
	m.addTrees(e, groups, slots, size.words)
	return m, nil
}

func (m *Model) nodeBits(rankBits int) int { return 1 + rankBits + m.ChildBits + 1 + m.SlotBits }

func (m *Model) wordBits() int {
	if m.Wide {
		return 64
	}
	return 32
}

// fitBlock picks the largest block whose keys and tile fit in shared memory, if there is one.
func (m *Model) fitBlock(sharedBytes, tileWords int) bool {
	for threads := maxThreads; threads >= minThreads; threads /= 2 {
		if need := 4 * (tileWords + len(m.Slots)*threads); need <= sharedBytes {
			m.Threads, m.SharedSlots, m.TileWords, m.SharedBytes = threads, len(m.Slots), tileWords, need
			return true
		}
	}
	return false
}
