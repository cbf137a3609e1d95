package hist

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/loss"
	"github.com/windrowml/windrow/internal/trees/bins"
	"github.com/windrowml/windrow/internal/trees/grow"
	"github.com/windrowml/windrow/internal/trees/split"
	"github.com/windrowml/windrow/internal/trees/team"
)

// trial is random rows, gradients and rules.
type trial struct {
	data  boost.Dataset
	pairs []loss.Pair
	rules grow.Rules
	shape grow.Shape
}

// newTrial has so many features of 8-bit codes, and as many of 16-bit ones.
func newTrial(seed uint64, rows, features int) (c trial) {
	r := rand.New(rand.NewPCG(seed, 0))
	c.data.Rows = rows
	for i := range 2 * features {
		values, distinct := make([]float32, rows), []int{2 + r.IntN(40), 1 << 20}[i%2]
		for row := range values {
			if values[row] = float32(r.IntN(distinct)); row%11 == i%11 && i%4 != 0 {
				values[row] = float32(math.NaN())
			}
		}
		c.data.Columns = append(c.data.Columns, boost.Column{Float32: values})
		c.rules.Directions = append(c.rules.Directions, split.Direction(r.IntN(3)-1))
	}
	for range rows {
		c.pairs = append(c.pairs, loss.Pair{Grad: float32(r.NormFloat64()), Hess: r.Float32()})
	}
	either := func(x float64) float64 { return x * float64(r.IntN(2)) }
	c.rules.Evaluator = split.Evaluator{Lambda: either(2), Alpha: either(0.5), MaxDeltaStep: either(0.5), MinChildWeight: either(3), Gamma: either(0.3)}
	c.shape = grow.Shape{MaxDepth: 5, MaxLeaves: int(either(12)), LeafWise: r.IntN(2) == 0, Rows: 1 - either(0.3), Columns: grow.Shares{Tree: 1, Level: 1, Node: 1}}
	return c
}

var trialScale = grow.ScaleFor(split.Sums{Grad: 1e4, Hess: 1e4})

func (c *trial) grow(t *testing.T, threads int, change func(*Builder) grow.Builder) []grow.Node {
	crew := team.New(threads)
	defer crew.Close()
	m, err := bins.New(t.Context(), crew, &c.data, 256)
	require.NoError(t, err)
	require.Len(t, m.Wide.Features, len(m.Narrow.Features))
	nodes, err := grow.New(change(New(crew, m, &c.rules)), &c.rules, c.shape).Grow(t.Context(), c.pairs, trialScale, rand.New(rand.NewPCG(1, 2)))
	require.NoError(t, err)
	return nodes
}

// plain searches with no subtraction, sieve or assembly.
type plain struct {
	*Builder
	rules *grow.Rules
	rows  map[int][]int
}

func (p plain) code(feature, row int) int {
	if c := p.Builder.rows.columns[feature]; c.narrow != nil {
		return int(c.narrow[row])
	}
	return int(p.Builder.rows.columns[feature].wide[row])
}

func (p plain) Begin(pairs []loss.Pair, scale grow.Scale, sample grow.Sample) (total grow.Sum, _ error) {
	p.pairs = pairs
	for row, pair := range pairs {
		if sample.Has(row) {
			p.rows[0], total = append(p.rows[0], row), total.Plus(scale.Fix(pair))
		}
	}
	return total, nil
}

func (p plain) Search(nodes []grow.Node, which []int) error {
	for _, number := range which {
		n := &nodes[number]
		sums := trialScale.Float(n.Sum)
		parent := p.rules.Score(sums, p.rules.Weight(sums, n.Bounds))
		for feature, f := range p.matrix.Features {
			h := make([]grow.Sum, f.Bins()+1)
			for _, row := range p.rows[number] {
				h[p.code(feature, row)] = h[p.code(feature, row)].Plus(trialScale.Fix(p.pairs[row]))
			}
			try := func(left grow.Sum, last int, missingLeft bool) {
				gain := p.rules.Gain(trialScale.Float(left), trialScale.Float(n.Sum.Minus(left)), parent, n.Bounds, p.rules.Directions[feature])
				if gain > max(n.Split.Gain, p.rules.GainToBeat()) {
					n.Split = grow.Split{Gain: gain, Feature: feature, LastLeft: last, MissingLeft: missingLeft, Left: left}
				}
			}
			var left, right grow.Sum
			for bin, sum := range h[:f.Bins()] {
				left = left.Plus(sum)
				try(left, bin, false)
			}
			for bin, sum := range slices.Backward(h[:f.Bins()]) {
				right = right.Plus(sum)
				try(n.Sum.Minus(right), bin-1, true)
			}
		}
	}
	return nil
}

func (p plain) Divide(nodes []grow.Node, which []int) error {
	for _, number := range which {
		s := nodes[number].Split
		for _, row := range p.rows[number] {
			child := nodes[number].Left
			if code := p.code(s.Feature, row); code > s.LastLeft && (code < p.matrix.Features[s.Feature].Bins() || !s.MissingLeft) {
				child++
			}
			p.rows[child] = append(p.rows[child], row)
		}
	}
	return nil
}

func TestTreesAreThoseOfAPlainSearch(t *testing.T) {
	splits := 0
	for seed := range uint64(10) {
		c := newTrial(seed, 2200-171*int(seed), 1+int(seed))
		want := c.grow(t, 1, func(b *Builder) grow.Builder { return plain{b, &c.rules, map[int][]int{}} })
		require.Equal(t, want, c.grow(t, 1+int(seed)%3, func(b *Builder) grow.Builder { return b }), "seed %d", seed)
		starved := c.grow(t, 1+int(seed)%4, func(b *Builder) grow.Builder {
			b.dense.batch, b.dense.room = 2, 3
			return b
		})
		require.Equal(t, want, starved, "seed %d, with little memory", seed)
		splits += len(want) / 2
	}
	require.Greater(t, splits, 100)
}
