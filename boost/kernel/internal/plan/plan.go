// Package plan compiles an ensemble to straight-line work on masks, which hold one bit for each
// row of a block. A plan names no instruction set; a kernel runs it in this order:
//
//  1. Each [Ladder] compares one column with its thresholds, and combines the results to one mask
//     for each distinct split: the rows that go right. [Sets] do the same for categories.
//  2. Each [Group] of trees turns those into masks of the rows that rule each leaf out, finds the
//     first leaf that a row does not rule out, and adds that leaf's values.
//
// docs/kernels.md explains why this finds the leaf that the plain walk does.
package plan

import (
	"github.com/windrowml/windrow/boost/kernel/internal/stage"
)

// BlockRows is the number of rows scored together. It makes a mask one cache line.
const BlockRows = stage.MaxRows

// Mask holds one bit for each row of a block, in an order that the kernel chooses.
type Mask [BlockRows / 8]byte

// Ref is the place of a mask in the kernel's array of them. It counts 8-byte words, the largest
// scale that an address can apply for free.
type Ref uint32

const (
	refsPerMask = BlockRows / 64
	maxMasks    = 1 << 32 / refsPerMask
)

func refTo(mask int) Ref { return Ref(mask * refsPerMask) }

// Index is the mask's index in the array.
func (r Ref) Index() int { return int(r / refsPerMask) }

// The masks at fixed places. The kernel fills All once, and nothing writes None.
const (
	None Ref = iota * refsPerMask
	All
	Carry
	fixedMasks = iota
)

// Shortcuts says which optional steps a kernel has. The general ones can do their work.
type Shortcuts struct{ Sets, Levels bool }

// Plan is a compiled run of trees.
type Plan struct {
	Ladders []Ladder
	Sets    []Sets
	Groups  []Group
	// Work is the first of the masks that each group reuses.
	Work Ref
	// Masks is the length of the array of masks, and Windows the most windows in one group.
	Masks, Windows int
}

// Compile takes memory in proportion to the ensemble, and the time to sort its thresholds.
// It returns nil if a Ref cannot reach every mask.
func Compile(run stage.Trees, has Shortcuts) *Plan {
	p := &Plan{Masks: fixedMasks}
	distinct, uses := distinctSplits(run, has)
	refs, splits := p.addFeatures(run.Ensemble, distinct, has), make([]Ref, len(uses))
	for i, split := range uses {
		splits[i] = refs[split]
	}
	p.addGroups(run, splits, has)
	if p.Masks > maxMasks {
		return nil
	}
	return p
}
