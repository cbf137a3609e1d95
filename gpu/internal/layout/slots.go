package layout

import (
	"slices"

	"github.com/windrowml/windrow/boost"
)

// SlotKind mirrors score.cu.
type SlotKind uint32

const (
	numeric SlotKind = iota
	zeroMissing
	categorical
)

// Slot says how to make keys from a column.
type Slot struct {
	Column           uint32
	Kind             SlotKind
	FirstEdge, Edges uint32
}

type slotKey struct {
	feature int32
	kind    SlotKind
}

type slotEntry struct {
	index int
	edges []float64
}

// slotTable finds the slot that a split reads.
type slotTable map[slotKey]*slotEntry

func keyOf(n boost.Node) slotKey {
	switch {
	case n.Categorical:
		return slotKey{n.Feature, categorical}
	case n.ZeroMissing:
		return slotKey{n.Feature, zeroMissing}
	}
	return slotKey{n.Feature, numeric}
}

func (s *slotEntry) rankOf(edge float64) int {
	rank, _ := slices.BinarySearch(s.edges, edge)
	return rank
}

func (m *Model) addSlots(e *boost.Ensemble) slotTable {
	table := collectEdges(e)
	for feature := range e.NumFeatures() {
		if !e.Uses(feature) {
			continue
		}
		for kind := range categorical + 1 {
			entry := table[slotKey{int32(feature), kind}]
			if entry == nil {
				continue
			}
			slices.Sort(entry.edges)
			entry.index, entry.edges = len(m.Slots), slices.Compact(entry.edges)
			m.Slots = append(m.Slots, Slot{uint32(len(m.Features)), kind, uint32(len(m.Edges)), uint32(len(entry.edges))})
			m.Edges = append(m.Edges, entry.edges...)
			m.Categorical = m.Categorical || kind == categorical
		}
		m.Features = append(m.Features, feature)
	}
	return table
}

func collectEdges(e *boost.Ensemble) slotTable {
	table := slotTable{}
	for i := range e.NumTrees() {
		tree := e.Tree(i)
		for at := range tree.NumNodes() {
			n := tree.Node(at)
			if n.IsLeaf() {
				continue
			}
			entry := table[keyOf(n)]
			if entry == nil {
				entry = &slotEntry{}
				table[keyOf(n)] = entry
			}
			if !n.Categorical {
				entry.edges = append(entry.edges, n.Threshold)
			}
			for _, code := range tree.Categories(at) {
				entry.edges = append(entry.edges, float64(code))
			}
		}
	}
	return table
}

// highestRank is the largest number that a key holds.
func (m *Model) highestRank() int {
	highest := 0
	for _, s := range m.Slots {
		rank := int(s.Edges)
		if s.Kind == categorical {
			rank += firstMember - 1
		}
		highest = max(highest, rank)
	}
	return highest
}
