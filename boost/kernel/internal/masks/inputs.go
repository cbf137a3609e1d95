package masks

import "github.com/windrowml/windrow/boost/kernel/internal/plan"

// Climb makes [Inputs] from routines that compare every row with a short ladder, and search a long one.
// They fill a mask in parts of PartRows, and get rungs from that part of the first.
type Climb[T Float] struct {
	PartRows int
	// MaxCompared is the longest ladder for CompareAll. It is no less than [NodeKeys], as the search
	// needs a level below its root.
	MaxCompared int
	// CompareAll fills one part of a rung for each threshold.
	CompareAll func(rungs []byte, values, thresholds []T)
	// Search finds the first rung that each row is above, or else the spare mask, as a Ref from the
	// ladder's first. Its keys and levels are a [SearchTree].
	Search func(ranks []plan.Ref, values, keys []T, levels []int)
	// Scatter sets each row's bit in one part of the mask of its rank.
	Scatter func(rungs []byte, ranks []plan.Ref)
	// Accumulate adds each rung's rows to all later rungs.
	Accumulate func(rungs []plan.Mask)
}

// Inputs chooses between the two ways for each ladder.
func (c *Climb[T]) Inputs() Inputs[T] { return Inputs[T]{LayOut: c.layOut, Fill: c.fill} }

func (c *Climb[T]) layOut(thresholds []T) ([]T, []int) {
	if len(thresholds) > c.MaxCompared {
		return SearchTree(thresholds)
	}
	return thresholds, nil
}

func (c *Climb[T]) fill(rungs []plan.Mask, values, keys []T, levels []int, ranks *Ranks) {
	if len(levels) == 0 {
		for row := 0; row < len(values); row += c.PartRows {
			c.CompareAll(rungs[0][row/8:], values[row:min(row+c.PartRows, len(values))], keys)
		}
		return
	}
	clear(rungs)
	c.Search(ranks[:], values, keys, levels)
	for row := 0; row < len(values); row += c.PartRows {
		c.Scatter(rungs[0][row/8:], ranks[row:min(row+c.PartRows, len(values))])
	}
	c.Accumulate(rungs)
}
