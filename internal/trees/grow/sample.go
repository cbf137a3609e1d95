package grow

import "math/rand/v2"

// Sample picks each row by a hash of its number, so that no thread needs another's draws.
type Sample struct {
	Seed uint64
	// Share is the chance that a row is picked.
	Share float64
}

// Has reports whether a row is picked. The hash is that of SplitMix64.
func (s Sample) Has(row int) bool {
	x := s.Seed + uint64(row)*0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return float64(int64(x>>11)) < s.Share*(1<<53)
}

// Set is a set of features, one bit each. The nil Set has them all.
type Set []uint64

// Has reports whether a feature is in the set.
func (s Set) Has(feature int) bool { return s == nil || s[feature/64]>>(feature%64)&1 != 0 }

// Shares are the parts of the features that a tree draws, then each level from its tree's, and
// each node from its level's.
type Shares struct{ Tree, Level, Node float64 }

// columns draws the features of one tree's nodes.
type columns struct {
	Shares
	random    *rand.Rand
	all, tree []int32
	levels    []level
}

type level struct {
	features []int32
	set      Set
}

func (c *columns) begin(features int, random *rand.Rand) {
	if c.Shares == (Shares{1, 1, 1}) {
		return
	}
	c.all, c.levels, c.random = c.all[:0], c.levels[:0], random
	for feature := range features {
		c.all = append(c.all, int32(feature))
	}
	c.tree = c.draw(c.all, c.Tree)
}

func (c *columns) forNode(depth int) Set {
	if len(c.all) == 0 {
		return nil
	}
	if c.Level == 1 {
		depth = 0
	}
	for len(c.levels) <= depth {
		features := append([]int32(nil), c.draw(c.tree, c.Level)...)
		c.levels = append(c.levels, level{features, c.setOf(features)})
	}
	if c.Node == 1 {
		return c.levels[depth].set
	}
	return c.setOf(c.draw(c.levels[depth].features, c.Node))
}

// draw moves a share of the features, and at least one, to the front.
func (c *columns) draw(features []int32, share float64) []int32 {
	// The nudge keeps 0.29 of 100 from being 28.
	count := min(max(1, int(share*float64(len(features))*(1+1e-12))), len(features))
	for i := 0; i < count && count < len(features); i++ {
		j := i + c.random.IntN(len(features)-i)
		features[i], features[j] = features[j], features[i]
	}
	return features[:count]
}

func (c *columns) setOf(features []int32) Set {
	set := make(Set, (len(c.all)+63)/64)
	for _, feature := range features {
		set[feature/64] |= 1 << (feature % 64)
	}
	return set
}
