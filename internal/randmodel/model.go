// Package randmodel generates seeded ensembles, and rows that probe their edges, to hold every
// kernel to the plain walk.
package randmodel

import (
	"math"
	"math/rand/v2"

	"github.com/windrowml/windrow/boost"
)

// Shape says what kind of ensemble to generate.
type Shape struct {
	Trees, Depth, Features, Outputs int
	// Thresholds is the most distinct thresholds that one feature has.
	Thresholds int
	// EarlyLeaf is the chance that a branch ends before Depth, and MaxLeaves, unless it is zero,
	// bounds each tree.
	EarlyLeaf float64
	MaxLeaves int
	// The first Categorical features split by sets of codes below Codes.
	Categorical, Codes int
	VectorLeaves       bool
	// Oblivious gives every tree Depth levels of one split each.
	Oblivious bool
	// Quirks adds zero-as-missing splits, extreme thresholds, and features split in both ways.
	Quirks       bool
	Inputs, Sums boost.Precision
}

// Source returns the generator for a seed.
func Source(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0x77696e64)) }

func pick[T any](r *rand.Rand, options ...T) T { return options[r.IntN(len(options))] }

// AnyShape draws a small shape. Over many draws, every kind of split and leaf that trainers make appears.
func AnyShape(r *rand.Rand) Shape {
	s := Shape{
		Trees:        pick(r, 0, 1, 2, 7, 19, 40, 75),
		Depth:        pick(r, 0, 1, 3, 6, 6, 8, 11, 40),
		Features:     pick(r, 1, 2, 5, 10, 33, 300),
		Outputs:      pick(r, 1, 1, 1, 2, 5, 26),
		Thresholds:   pick(r, 1, 9, 254, 255, 256, 2000),
		EarlyLeaf:    pick(r, 0, 0.1, 0.3),
		MaxLeaves:    pick(r, 31, 256, 257, 700),
		Codes:        pick(r, 2, 40, 300, 70000),
		VectorLeaves: r.IntN(4) == 0,
		Quirks:       r.IntN(2) == 0,
		Inputs:       pick(r, boost.Float32, boost.Float64),
		Sums:         pick(r, boost.Float32, boost.Float64),
	}
	if r.IntN(2) == 0 {
		s.Categorical = 1 + r.IntN(s.Features)
	}
	return s
}

// AnySmallShape is [AnyShape] without the sizes that matter only to a kernel's layout.
func AnySmallShape(r *rand.Rand) Shape {
	s := AnyShape(r)
	s.Trees, s.Features, s.Outputs = min(s.Trees, 7), min(s.Features, 33), min(s.Outputs, 5)
	s.Thresholds, s.MaxLeaves = min(s.Thresholds, 9), min(s.MaxLeaves, 60)
	return s
}

var extremes = []float64{
	0, math.Copysign(0, -1), math.Inf(1), math.Inf(-1), boost.ZeroBand, -boost.ZeroBand,
	math.MaxFloat32, -math.MaxFloat32, 1e300, -1e300, math.SmallestNonzeroFloat32, -math.SmallestNonzeroFloat32,
}

// Spec draws an ensemble of a shape. Its thresholds follow a standard normal distribution.
func Spec(r *rand.Rand, s Shape) boost.Spec {
	spec := boost.Spec{
		Features: make([]boost.Feature, s.Features),
		Base:     normals(r, s.Outputs),
		Inputs:   s.Inputs, Sums: s.Sums,
		StrictLess: r.IntN(2) == 0, MembersRight: r.IntN(2) == 0, TruncateNegativeCodes: r.IntN(2) == 0,
	}
	g := grower{r: r, shape: s, thresholds: make([][]float64, s.Features)}
	for f := range g.thresholds {
		g.thresholds[f] = normals(r, s.Thresholds)
	}
	for i := range s.Trees {
		g.nodes, g.leaves, g.width = nil, 1, 1
		output := i % s.Outputs
		if s.VectorLeaves {
			output, g.width = 0, s.Outputs
		}
		if s.Oblivious {
			spec.Trees = append(spec.Trees, boost.TreeSpec{Output: output, Oblivious: g.oblivious()})
			continue
		}
		g.grow(0)
		spec.Trees = append(spec.Trees, boost.TreeSpec{Output: output, Nodes: g.nodes})
	}
	return spec
}

func normals(r *rand.Rand, n int) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = r.NormFloat64()
	}
	return values
}

type grower struct {
	r             *rand.Rand
	shape         Shape
	thresholds    [][]float64
	nodes         []boost.NodeSpec
	leaves, width int
}

func (g *grower) grow(depth int) int {
	at := len(g.nodes)
	if depth == g.shape.Depth || g.leaves == g.shape.MaxLeaves || g.r.Float64() < g.shape.EarlyLeaf {
		g.nodes = append(g.nodes, boost.NodeSpec{Values: normals(g.r, g.width), LeafID: at})
		return at
	}
	g.leaves++
	g.nodes = append(g.nodes, g.split())
	left, right := g.grow(depth+1), g.grow(depth+1)
	if g.r.IntN(2) == 0 { // MaxLeaves would otherwise make every tree lean left
		left, right = right, left
	}
	g.nodes[at].Left, g.nodes[at].Right = left, right
	return at
}

func (g *grower) split() boost.NodeSpec {
	r, s := g.r, g.shape
	quirk := func() bool { return s.Quirks && r.IntN(8) == 0 }
	n := boost.NodeSpec{Feature: r.IntN(s.Features), MissingLeft: r.IntN(2) == 0}
	if n.Feature < s.Categorical && !quirk() {
		n.Categorical = true
		for range r.IntN(min(s.Codes, 40) + 1) {
			n.Categories = append(n.Categories, int32(r.IntN(pick(r, s.Codes, min(s.Codes, 40)))))
		}
		return n
	}
	n.Threshold, n.ZeroMissing = pick(r, g.thresholds[n.Feature]...), quirk()
	if quirk() {
		n.Threshold = pick(r, extremes...)
	}
	return n
}
