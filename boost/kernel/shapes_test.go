package kernel_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/kernel"
	"github.com/windrowml/windrow/internal/randmodel"
)

// searchTree splits feature 0 so that the value i reaches leaf i, and no other. onLeft says how
// many of n leaves go on a split's left.
func searchTree(leaves int, onLeft func(n int) int, value func(leaf int) float64) boost.TreeSpec {
	var nodes []boost.NodeSpec
	var grow func(first, n int) int
	grow = func(first, n int) int {
		at := len(nodes)
		if n == 1 {
			nodes = append(nodes, boost.NodeSpec{Values: []float64{value(first)}})
			return at
		}
		k := onLeft(n)
		nodes = append(nodes, boost.NodeSpec{Threshold: float64(first + k - 1)})
		left, right := grow(first, k), grow(first+k, n-k)
		nodes[at].Left, nodes[at].Right = left, right
		return at
	}
	grow(0, leaves)
	return boost.TreeSpec{Nodes: nodes}
}

func leanLeft(n int) int      { return n - 1 }
func leanRight(int) int       { return 1 }
func balanced(n int) int      { return n / 2 }
func thirds(leaf int) float64 { return float64(leaf+1) / 3 }

func oneTree(p boost.Precision, base float64, tree boost.TreeSpec) boost.Spec {
	return boost.Spec{
		Features: make([]boost.Feature, 1), Base: []float64{base}, Trees: []boost.TreeSpec{tree}, Inputs: p, Sums: p,
	}
}

// reachEveryLeaf sends a row to each leaf of a searchTree, and one that is missing.
func reachEveryLeaf(t *testing.T, spec boost.Spec, leaves int) {
	t.Helper()
	values := []float32{float32(math.NaN())}
	for leaf := range leaves {
		values = append(values, float32(leaf))
	}
	e, batch := build(t, spec), boost.Batch{Rows: len(values), Columns: []boost.Column{{Float32: values}}}
	require.NoError(t, randmodel.CompareAll(compileAll(t, e), e, batch), "%d leaves in %v", leaves, spec.Sums)
}

// The sizes cross every bound on a table's pages, a tree's windows and a search's levels.
func TestEveryLeafOfEveryTreeSize(t *testing.T) {
	sizes := []int{509, 510, 511, 512, 765, 766, 4913, 4914, 4915}
	for leaves := 1; leaves <= 310; leaves++ {
		if !testing.Short() || (leaves+1)%16 <= 2 {
			sizes = append(sizes, leaves)
		}
	}
	r := randmodel.Source(1)
	ragged := func(n int) int { return 1 + r.IntN(n-1) }
	for _, p := range []boost.Precision{boost.Float32, boost.Float64} {
		for _, leaves := range sizes {
			reachEveryLeaf(t, oneTree(p, 0.5, searchTree(leaves, ragged, thirds)), leaves)
		}
	}
}

func TestVeryDeepTrees(t *testing.T) {
	for _, lean := range []func(int) int{leanLeft, leanRight} {
		reachEveryLeaf(t, oneTree(boost.Float32, 0.5, searchTree(2000, lean, thirds)), 2000)
	}
}

func TestSumsKeepTheSignOfZero(t *testing.T) {
	zeros := []float64{0, math.Copysign(0, -1)}
	for _, p := range []boost.Precision{boost.Float32, boost.Float64} {
		for _, base := range zeros {
			for _, leaves := range []int{2, 600} {
				tree := searchTree(leaves, balanced, func(leaf int) float64 { return zeros[leaf%2] })
				reachEveryLeaf(t, oneTree(p, base, tree), leaves)
			}
		}
	}
}

func TestUnusualEnsembles(t *testing.T) {
	for name, c := range map[string]struct {
		shape  randmodel.Shape
		change func(*rand.Rand, *boost.Spec)
	}{
		"no features":          {shape: randmodel.Shape{Trees: 20, Outputs: 3}},
		"wide":                 {shape: randmodel.Shape{Trees: 40, Depth: 6, Features: 3000, Outputs: 1, Thresholds: 3, Quirks: true}},
		"many outputs":         {shape: randmodel.Shape{Trees: 2, Depth: 3, Features: 2, Outputs: 300, Thresholds: 9, VectorLeaves: true}},
		"deep oblivious trees": {shape: randmodel.Shape{Trees: 3, Depth: 10, Features: 4, Outputs: 2, Thresholds: 9, VectorLeaves: true, Oblivious: true}},
		// Enough nodes for the narrow form of lanes.
		"a forest":                       {shape: randmodel.Shape{Trees: 3, Depth: 11, Features: 4, Outputs: 1, Thresholds: 900, Quirks: true}},
		"the highest code of a table":    {shape: randmodel.Shape{Trees: 40, Depth: 4, Features: 1, Outputs: 1, Thresholds: 1, Categorical: 1, Codes: 257}},
		"more codes than one view takes": {shape: randmodel.Shape{Trees: 15, Depth: 6, Features: 1, Outputs: 1, Thresholds: 1, Categorical: 1, Codes: 1 << 20}},
		"the highest codes": {
			randmodel.Shape{Trees: 9, Depth: 4, Features: 2, Outputs: 1, Thresholds: 1, Categorical: 2, Codes: boost.MaxCode},
			func(r *rand.Rand, spec *boost.Spec) {
				for _, tree := range spec.Trees {
					root := &tree.Nodes[0]
					root.Categories = append(root.Categories, boost.MaxCode-r.Int32N(3))
				}
			},
		},
		"vector leaves that cover some outputs": {
			randmodel.Shape{Trees: 6, Depth: 9, Features: 4, Outputs: 2, Thresholds: 50, VectorLeaves: true},
			func(r *rand.Rand, spec *boost.Spec) {
				spec.Base = append(spec.Base, 1, 2)
				for i := range spec.Trees {
					spec.Trees[i].Output = r.IntN(3)
				}
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			check := func(t *testing.T, shape randmodel.Shape) {
				r := randmodel.Source(3)
				spec := randmodel.Spec(r, shape)
				if c.change != nil {
					c.change(r, &spec)
				}
				matchWalk(t, r, build(t, spec), shape, 520, 1, 20)
			}
			if testing.Short() {
				c.shape.Inputs = boost.Float32
				check(t, c.shape)
			} else {
				eachPrecision(t, c.shape, check)
			}
		})
	}
}

// A scan has a loop for each number of pages of slots, and gives way to lanes past the last.
func TestEveryNumberOfSlots(t *testing.T) {
	for slots := 16; slots <= 128; slots += 16 {
		for features := slots; features <= slots+1; features++ {
			r, spec := randmodel.Source(1), boost.Spec{Features: make([]boost.Feature, features), Base: []float64{0}}
			for feature := range features {
				tree := searchTree(2+feature%5, balanced, thirds)
				for i := range tree.Nodes {
					tree.Nodes[i].Feature = feature
				}
				spec.Trees = append(spec.Trees, tree)
			}
			e := build(t, spec)
			require.NoError(t, randmodel.CompareAll(compileAll(t, e), e, randmodel.EdgeRows(r, e, 13)), "%d features", features)
			want := map[bool]string{true: "portable (scan)", false: "portable (lanes)"}[features <= 128]
			require.Equal(t, want, kernel.Describe(compile(t, "portable/scan", e)))
		}
	}
}

func TestMemoryGrowsNoFasterThanTheModel(t *testing.T) {
	random := func(shape randmodel.Shape) boost.Spec { return randmodel.Spec(randmodel.Source(4), shape) }
	kernels := []string{"auto"}
	if !testing.Short() {
		kernels = append(kernels, "portable/lanes", "portable/masks")
	}
	for name, spec := range map[string]func(n int) boost.Spec{
		"depth": func(n int) boost.Spec { return oneTree(boost.Float32, 0, searchTree(100*n, leanLeft, thirds)) },
		"features": func(n int) boost.Spec {
			return random(randmodel.Shape{Trees: 3 * n, Depth: 5, Features: 100 * n, Outputs: 1, Thresholds: 2})
		},
		"codes": func(n int) boost.Spec {
			return random(randmodel.Shape{Trees: n, Depth: 4, Features: 1, Outputs: 1, Thresholds: 1, Categorical: 1, Codes: boost.MaxCode})
		},
	} {
		for _, kernelName := range kernels {
			t.Run(fmt.Sprint(name, "/", kernelName), func(t *testing.T) {
				allocated := func(n int) uint64 {
					e := build(t, spec(n))
					batch := randmodel.NormalRows(randmodel.Source(5), e.NumFeatures(), 64, boost.Float32)
					var before, after runtime.MemStats
					runtime.ReadMemStats(&before)
					require.NoError(t, compile(t, kernelName, e).Margins(make([]float64, batch.Rows), batch))
					runtime.ReadMemStats(&after)
					return after.TotalAlloc - before.TotalAlloc
				}
				require.Less(t, allocated(100), 20*allocated(10), "ten times the model")
			})
		}
	}
}
