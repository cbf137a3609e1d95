package randmodel

import (
	"math/rand/v2"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/internal/derived"
	"github.com/windrowml/windrow/internal/private"
)

// smallHashes is the number of distinct values that a generated table knows for a hashed feature.
const smallHashes = 6

// AnyImported is [Imported] for any shape.
func AnyImported(r *rand.Rand) boost.Spec { return Imported(r, AnyShape(r)) }

// Imported draws an ensemble with some of what only other libraries make: oblivious trees,
// features derived by tables, linear leaves and an isolation score.
func Imported(r *rand.Rand, s Shape) boost.Spec {
	s.Oblivious = r.IntN(2) == 0
	if s.Oblivious {
		s.Depth = min(s.Depth, 8)
	}
	spec := Spec(r, s)
	if s.Features > 1 && r.IntN(2) == 0 {
		deriveLast(r, &spec, 1+r.IntN(min(s.Features-1, 8)))
	} else if r.IntN(3) == 0 {
		addLinearLeaves(r, &spec)
	}
	if r.IntN(4) == 0 {
		spec.Isolation = &boost.Isolation{Offset: r.Float64()}
	}
	return spec
}

// deriveLast makes the last features come from tables, which read the others and a new hashed one.
func deriveLast(r *rand.Rand, spec *boost.Spec, count int) {
	hashed := len(spec.Features) - count
	spec.Features = append(spec.Features[:hashed], boost.Feature{Hashed: true})
	shift := func(nodes []boost.NodeSpec) {
		for i := range nodes {
			if nodes[i].Feature >= hashed {
				nodes[i].Feature++
			}
		}
	}
	for _, tree := range spec.Trees {
		if shift(tree.Nodes); tree.Oblivious != nil {
			shift(tree.Oblivious.Levels)
		}
	}
	for count > 0 {
		width := 1 + r.IntN(count)
		test := derived.Part{Feature: r.IntN(hashed), Kind: pick(r, derived.AbovePart, derived.AboveOrNaNPart, derived.EqualPart)}
		table := derived.Table{Parts: []derived.Part{{Feature: hashed}, test}, Absent: column(normals(r, width), boost.Float32).Float32}
		for i := range 2 * smallHashes {
			table.Keys = append(table.Keys, derived.NextKey(derived.NextKey(0, uint64(i/2-smallHashes/2)), uint64(i%2)))
		}
		table.Values = column(normals(r, width*len(table.Keys)), boost.Float32).Float32
		private.Set(spec, append(private.Of(spec), table))
		count -= width
	}
}

func addLinearLeaves(r *rand.Rand, spec *boost.Spec) {
	for _, tree := range spec.Trees {
		for i := range tree.Nodes {
			if n := &tree.Nodes[i]; len(n.Values) == 1 && r.IntN(2) == 0 {
				n.Linear = &boost.LinearLeaf{Constant: r.NormFloat64()}
				for range r.IntN(3) {
					n.Linear.Terms = append(n.Linear.Terms, boost.Term{Feature: r.IntN(len(spec.Features)), Weight: r.NormFloat64()})
				}
			}
		}
	}
}

func (g *grower) oblivious() *boost.Oblivious {
	tree := &boost.Oblivious{Values: normals(g.r, g.width<<g.shape.Depth)}
	for range g.shape.Depth {
		tree.Levels = append(tree.Levels, g.split())
	}
	return tree
}
