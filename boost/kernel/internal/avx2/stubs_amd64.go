//go:build !noasm

package avx2

import (
	"github.com/windrowml/windrow/boost/kernel/internal/lanes"
	"github.com/windrowml/windrow/boost/kernel/internal/masks"
	"github.com/windrowml/windrow/boost/kernel/internal/plan"
	"github.com/windrowml/windrow/boost/kernel/internal/scan"
)

// masks.Routines, masks.Climb, scan.Routine and lanes.Routines say what these do.

//go:noescape
func narrow(dst []float32, src []float64)

//go:noescape
func widen(dst []float64, src []float32)

//go:noescape
func compareAll32(rungs []byte, values, thresholds []float32)

//go:noescape
func compareAll64(rungs []byte, values, thresholds []float64)

//go:noescape
func search32(ranks []plan.Ref, values, keys []float32, levels []int)

//go:noescape
func search64(ranks []plan.Ref, values, keys []float64, levels []int)

//go:noescape
func scatter(rungs []byte, ranks []plan.Ref)

//go:noescape
func accumulate(rungs []plan.Mask)

//go:noescape
func joinRanges(masks []plan.Mask, ranges []plan.Range)

//go:noescape
func joinPairs(dst, masks []plan.Mask, pairs []plan.Pair)

//go:noescape
func findLeaves(numbers []masks.LeafNumbers, masks []plan.Mask, ruleOuts []plan.Pair, windows []plan.Window, rows int)

//go:noescape
func addLeaves32(sums []float32, numbers []masks.LeafNumbers, lookups []masks.Lookup, tables []byte, rows int)

//go:noescape
func addLeaves64(sums []float64, numbers []masks.LeafNumbers, lookups []masks.Lookup, tables []byte, rows int)

//go:noescape
func matchSets(dst []plan.Mask, classes *masks.Classes, tables []byte, pages, rows int)

//go:noescape
func readLevels(numbers []masks.LeafNumbers, masks []plan.Mask, levels []plan.Levels, rows int)

//go:noescape
func scanTrees(numbers []byte, stride int, rows []scan.Ranks, steps []scan.Step, groups []scan.Group, pages int)

//go:noescape
func passNarrow(live []lanes.Lane, nodes []lanes.NarrowNode, keys, leaves []uint32) int

//go:noescape
func passWide(live []lanes.Lane, nodes []lanes.Node, keys, sets []uint64, leaves []uint32) int

//go:noescape
func passWithSets(live []lanes.Lane, nodes []lanes.Node, keys, sets []uint64, leaves []uint32) int
