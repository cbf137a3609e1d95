// Package grow decides the shape of a tree: which node is split next, on which features, within
// which bounds. It never touches a row; a [Builder] does that, a whole level at a time if it can.
package grow

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"

	"github.com/windrowml/windrow/boost/loss"
	"github.com/windrowml/windrow/internal/trees/split"
)

// Shape limits a tree.
type Shape struct {
	// MaxDepth and MaxLeaves are 0 for no limit.
	MaxDepth, MaxLeaves int
	// LeafWise splits the leaf that gains most, rather than the oldest.
	LeafWise bool
	// Rows is the share of the rows that a tree is fitted to.
	Rows    float64
	Columns Shares
}

// Grower grows one tree after another.
type Grower struct {
	builder Builder
	rules   *Rules
	shape   Shape
	columns columns
	scale   Scale
	nodes   []Node
	// open lists the leaves that have a split to make. If LeafWise, the next is last.
	open, parents, children []int
}

// New returns a grower whose builder has the same rules.
func New(builder Builder, rules *Rules, shape Shape) *Grower {
	return &Grower{builder: builder, rules: rules, shape: shape, columns: columns{Shares: shape.Columns}}
}

// Grow returns the nodes of a tree, in the order of their making and with their weights for values.
// They are valid until the next call, and the builder still knows each row's leaf.
func (g *Grower) Grow(ctx context.Context, pairs []loss.Pair, scale Scale, random *rand.Rand) ([]Node, error) {
	sum, err := g.builder.Begin(pairs, scale, Sample{Seed: random.Uint64(), Share: g.shape.Rows})
	if err != nil {
		return nil, err
	}
	g.columns.begin(len(g.rules.Directions), random)
	g.scale, g.open = scale, g.open[:0]
	g.nodes = append(g.nodes[:0], g.node(-1, 0, sum, split.Unbounded()))
	g.children = append(g.children[:0], 0)
	for {
		if err := cmp.Or(ctx.Err(), g.search()); err != nil {
			return nil, err
		}
		if g.choose(); len(g.parents) == 0 {
			return g.nodes, nil
		}
		g.children = g.children[:0]
		for _, parent := range g.parents {
			g.addChildren(parent)
		}
		if err := g.builder.Divide(g.nodes, g.parents); err != nil {
			return nil, err
		}
	}
}

func (g *Grower) node(parent, depth int, sum Sum, bounds split.Bounds) Node {
	sums := g.scale.Float(sum)
	return Node{Parent: parent, Depth: depth, Sum: sum, Bounds: bounds, Cover: sums.Hess, Value: g.rules.Weight(sums, bounds)}
}

// splitsLeft is the number of splits that the tree still has room for.
func (g *Grower) splitsLeft() int {
	if g.shape.MaxLeaves == 0 {
		return len(g.nodes)
	}
	return g.shape.MaxLeaves - (len(g.nodes)+1)/2
}

// search finds the splits of the newest nodes.
func (g *Grower) search() error {
	if len(g.children) == 0 || g.splitsLeft() == 0 {
		return nil
	}
	for _, child := range g.children {
		g.nodes[child].Features = g.columns.forNode(g.nodes[child].Depth)
	}
	if err := g.builder.Search(g.nodes, g.children); err != nil {
		return err
	}
	for _, child := range g.children {
		if g.nodes[child].Features = nil; g.nodes[child].Split.Gain == 0 {
			continue
		}
		at := len(g.open)
		if g.shape.LeafWise {
			// A new leaf goes before older ones of the same gain.
			at, _ = slices.BinarySearchFunc(g.open, child, func(a, b int) int {
				return cmp.Compare(g.nodes[a].Split.Gain, g.nodes[b].Split.Gain)
			})
		}
		g.open = slices.Insert(g.open, at, child)
	}
	return nil
}

// choose takes the leaves to split next from those that are open.
func (g *Grower) choose() {
	count := min(len(g.open), g.splitsLeft())
	if g.shape.LeafWise {
		rest := len(g.open) - min(count, 1)
		g.parents, g.open = append(g.parents[:0], g.open[rest:]...), g.open[:rest]
		return
	}
	g.parents, g.open = append(g.parents[:0], g.open[:count]...), g.open[:0]
}

func (g *Grower) addChildren(parent int) {
	p, first := &g.nodes[parent], len(g.nodes)
	left := g.node(parent, p.Depth+1, p.Split.Left, p.Bounds)
	right := g.node(parent, p.Depth+1, p.Sum.Minus(p.Split.Left), p.Bounds)
	left.Bounds, right.Bounds = p.Bounds.Children(left.Value, right.Value, g.rules.Directions[p.Split.Feature])
	p.Left = first
	if g.nodes = append(g.nodes, left, right); left.Depth != g.shape.MaxDepth {
		g.children = append(g.children, first, first+1)
	}
}
