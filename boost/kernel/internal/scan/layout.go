// Package scan scores a row against 32 trees at once, with one tree in each byte of a vector.
//
// A row is first reduced to one byte for each slot: its rank among up to 255 thresholds of one view.
// A byte shuffle then fetches the rank that each tree's next split needs. Every split is visited, so
// no load depends on the row. docs/kernels.md explains how that finds the leaf.
package scan

import (
	"cmp"
	"slices"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/kernel/internal/stage"
)

// The sizes that a [Routine] relies on.
const (
	Lanes     = 32
	PageSlots = 16
	MaxSlots  = 128
	MaxLeaves = 256
	// Stride divides the number of steps in a group that is not oblivious.
	Stride = 4
	// bias makes a signed comparison of bytes an unsigned one.
	bias = 0x80
)

// Ranks holds a row's biased rank in each slot.
type Ranks [MaxSlots]byte

// Step holds one split of each tree. A row goes right if its rank in Slot is above Rank. Left counts the
// leaves on the split's left. Rank and Left are biased.
type Step struct{ Slot, Rank, Left [Lanes]byte }

// Group is the number of steps for some trees. Those of an oblivious group are its levels, root
// first. Those of any other are in order of the first leaf on their right.
type Group struct{ Steps, Oblivious uint32 }

// Routine writes each row's leaf numbers, group after group, and stride apart from the next row's. The steps
// of the groups follow each other, and use so many pages of slots. No slice is empty.
type Routine func(numbers []byte, stride int, rows []Ranks, steps []Step, groups []Group, pages int)

// term adds the value that one of a row's leaf numbers selects.
type term struct{ number, values uint32 }

type layout[T stage.Float] struct {
	run     stage.Trees
	routine Routine
	*slots
	steps  []Step
	groups []Group
	// terms are in the order of the sums, and outputs says to which each one adds.
	terms   []term
	outputs []uint16
	values  []T
}

// New compiles a run of at least one tree, none with over MaxLeaves. It returns nil if they need over MaxSlots.
// A nil routine stands for the one in Go.
func New(run stage.Trees, routine Routine) stage.Stage {
	if routine == nil {
		routine = inGo
	}
	s := newSlots(run)
	switch {
	case s == nil:
		return nil
	case run.Sums() == boost.Float32:
		return layOut[float32](run, routine, s).worker
	}
	return layOut[float64](run, routine, s).worker
}

// member is a tree, and the steps that it needs.
type member struct {
	index, steps int
	oblivious    bool
}

func layOut[T stage.Float](run stage.Trees, routine Routine, s *slots) *layout[T] {
	l := &layout[T]{run: run, routine: routine, slots: s}
	members, values := make([]member, run.End-run.First), 0
	for i, t := range run.All() {
		members[i], values = member{i, t.NumLeaves() - 1, t.IsOblivious()}, values+t.NumLeaves()*t.Width()
	}
	// Trees of a size share a group, so that few steps are padding.
	slices.SortStableFunc(members, func(a, b member) int { return cmp.Compare(b.size(), a.size()) })
	numbers, total := make([]uint32, len(members)), 0
	for group := range slices.Chunk(members, Lanes) {
		g := newGroup(run, group)
		l.groups, total = append(l.groups, g), total+int(g.Steps)
	}
	never := Step{Rank: [Lanes]byte(slices.Repeat([]byte{0xff ^ bias}, Lanes))}
	l.steps = slices.Repeat([]Step{never}, total)
	rest := l.steps
	for i, g := range l.groups {
		for lane, m := range members[i*Lanes : min((i+1)*Lanes, len(members))] {
			t := run.Tree(run.First + m.index)
			l.addSteps(rest[:g.Steps], lane, &t, g.Oblivious != 0)
			numbers[m.index] = uint32(i*Lanes + lane)
		}
		rest = rest[g.Steps:]
	}
	l.values = make([]T, 0, values)
	for i, t := range run.All() {
		l.addTerms(t, numbers[i])
	}
	return l
}

func (m member) size() int {
	if m.oblivious {
		return m.steps - MaxLeaves
	}
	return m.steps
}

func newGroup(run stage.Trees, members []member) Group {
	if first := members[0]; first.oblivious {
		return Group{Steps: uint32(max(1, run.Tree(run.First+first.index).Depth())), Oblivious: 1}
	}
	most := slices.MaxFunc(members, func(a, b member) int { return a.steps - b.steps }).steps
	return Group{Steps: uint32((most + Stride - 1) / Stride * Stride)}
}

func (l *layout[T]) addSteps(steps []Step, lane int, t *boost.Tree, oblivious bool) {
	if oblivious {
		for level := range t.Depth() {
			step := &steps[len(steps)-t.Depth()+level]
			step.Slot[lane], step.Rank[lane] = l.find(t, level)
		}
		return
	}
	leaves := 0
	for i := range t.NumNodes() {
		n := t.Node(i)
		if n.IsLeaf() {
			leaves++
			continue
		}
		left := (int(n.Right) - i) / 2
		step := &steps[leaves+left-1]
		step.Slot[lane], step.Rank[lane] = l.find(t, i)
		step.Left[lane] = byte(left) ^ bias
	}
}

func (l *layout[T]) addTerms(t *boost.Tree, number uint32) {
	for k := range t.Width() {
		l.terms, l.outputs = append(l.terms, term{number, uint32(len(l.values))}), append(l.outputs, uint16(t.Output()+k))
		for i := range t.NumNodes() {
			if t.Node(i).IsLeaf() {
				l.values = append(l.values, T(t.Value(i, k)))
			}
		}
	}
}
