package shap

import (
	"fmt"

	"gonum.org/v1/gonum/integrate/quad"

	"github.com/windrowml/windrow/boost"
)

type tree struct {
	boost.Tree
	rule
	// splits has an entry for each node.
	splits []split
}

type split struct {
	slot, player int32
	// left is the share of the cover that goes left.
	left  float64
	codes []int32
}

// rule holds the points and weights of a quadrature on [0, 1].
type rule struct{ at, weights []float64 }

type compiler struct {
	*Explainer
	playerOf map[string]int32
	rules    map[int]rule
	// slotPlayers has the player of each slot, and onPath how many splits above the current node each player has.
	slotPlayers []int32
	onPath      []int
}

func (c *compiler) addTree(from boost.Tree) {
	t := tree{Tree: from, splits: make([]split, from.NumNodes())}
	points := (c.addSplits(&t, 0, 1) + 1) / 2
	if points == 0 {
		return
	}
	if _, ok := c.rules[points]; !ok {
		r := rule{make([]float64, points), make([]float64, points)}
		quad.Legendre{}.FixedLocations(r.at, r.weights, 0, 1)
		c.rules[points] = r
	}
	t.rule = c.rules[points]
	c.trees, c.depth, c.points = append(c.trees, t), max(c.depth, t.Depth()), max(c.points, points)
}

// addSplits also adds the leaves to the bias. It returns the most players that a path from the node adds to those above.
func (c *compiler) addSplits(t *tree, at int, share float64) (players int) {
	n := t.Node(at)
	if n.IsLeaf() {
		for k := range t.Width() {
			c.bias[t.Output()+k] += share * t.Value(at, k)
		}
		return 0
	}
	s := split{slot: c.slotOf(int(n.Feature)), left: 0.5, codes: t.Categories(at)}
	s.player = c.slotPlayers[s.slot]
	if left, right := t.Node(at+1).Cover, t.Node(int(n.Right)).Cover; left+right > 0 {
		s.left = left / (left + right)
	}
	t.splits[at] = s
	c.onPath[s.player]++
	players = max(c.addSplits(t, at+1, share*s.left), c.addSplits(t, int(n.Right), share*(1-s.left)))
	if c.onPath[s.player]--; c.onPath[s.player] == 0 {
		players++
	}
	return players
}

func (c *compiler) slotOf(feature int) int32 {
	if c.slots[feature] < 0 {
		sources := c.ensemble.Sources(feature)
		key := fmt.Sprint(sources)
		if _, ok := c.playerOf[key]; !ok {
			c.playerOf[key], c.players, c.onPath = int32(len(c.players)), append(c.players, sources), append(c.onPath, 0)
		}
		c.slots[feature], c.slotPlayers = int32(c.used), append(c.slotPlayers, c.playerOf[key])
		c.used++
	}
	return c.slots[feature]
}
