package shap

import (
	"math"
	"slices"

	"github.com/windrowml/windrow/internal/reuse"
)

// rowSet has a bit for each row of a block.
type rowSet = uint32

const (
	mostRows = 32
	// workValues is the size of work area above which a block takes fewer rows.
	workValues = 1 << 20
)

// block is the work area for a few rows, which go through each split together.
type block struct {
	rows int
	// values holds the used features, one column after another.
	values []float64
	// stack holds two tables for each level, and one for the root. A table has a row's number for each point.
	stack []float64
	// above is what the splits above the current node have settled about each player.
	above []history

	// dst starts at the current output of the first row, and rows are stride apart.
	dst     []float64
	stride  int
	columns Columns
}

// history sums up a player's splits on the way to a node.
type history struct {
	// share is that of the cover that they send there, and agree the rows that they do.
	share float64
	agree rowSet
}

func (x *Explainer) blockRows() int {
	return min(mostRows, 1+workValues/(1+x.used+2*x.depth*x.points))
}

func (b *block) resize(x *Explainer, rows int) {
	b.rows, b.values, b.stack = rows, reuse.Resize(b.values, x.used*rows), reuse.Resize(b.stack, 2*(x.depth+1)*x.points*rows)
	if b.above == nil {
		b.above = slices.Repeat([]history{{1, math.MaxUint32}}, len(x.players))
	}
}

func (b *block) column(slot int32) []float64 { return b.values[int(slot)*b.rows:][:b.rows] }

func (w *Worker) explainTree(t *tree, k int) {
	size, stack := len(t.at)*w.block.rows, w.block.stack
	fill(stack[:size], 1)
	w.visit(t, k, 0, stack[:size], stack[size:2*size], stack[2*size:])
}

// visit adds what the splits of a subtree contribute with value k of its leaves. For each point and
// row, reach is the chance of coming to the subtree, and mean is set to its expected value from there.
//
// Once the player's earlier splits have sent a row here, the player is known with the chance
// t/(t + (1-t)×share). That moves the chance of going left from the cover's share towards the row's
// own side. A row that they would have sent elsewhere is here only if the player is unknown.
func (w *Worker) visit(t *tree, k, at int, reach, mean, stack []float64) {
	b, n, s := &w.block, t.Node(at), &t.splits[at]
	before, left := b.above[s.player], w.goingLeft(n, s.codes, b.column(s.slot))
	var pullSpace, gainSpace [mostRows]float64
	pulls, gains, choices := pullSpace[:b.rows], gainSpace[:b.rows], [4]float64{2: -s.left, 3: 1 - s.left}
	for i := range pulls {
		pulls[i] = choices[before.agree>>(i&31)&1<<1|left>>(i&31)&1]
	}
	point := func(q int) (known, weight float64) {
		inverse := 1 / (t.at[q] + (1-t.at[q])*before.share)
		return t.at[q] * inverse, t.weights[q] * before.share * inverse * inverse
	}

	leftAt, rightAt := at+1, int(n.Right)
	leftIsLeaf, rightIsLeaf := t.Node(leftAt).IsLeaf(), t.Node(rightAt).IsLeaf()
	if leftIsLeaf && rightIsLeaf {
		right := t.Value(rightAt, k)
		for q := range t.at {
			known, weight := point(q)
			joinLeaves(gains, pulls, reach[q*b.rows:], mean[q*b.rows:], s.left, known, weight, t.Value(leftAt, k)-right, right)
		}
	} else {
		childReach, leftMean, rest := stack[:len(reach)], stack[len(reach):][:len(reach)], stack[2*len(reach):]
		child := func(at int, isLeaf bool, sign, share float64, rows rowSet, mean []float64) {
			if isLeaf {
				fill(mean, t.Value(at, k))
				return
			}
			for q := range t.at {
				known, _ := point(q)
				descend(childReach[q*b.rows:], reach[q*b.rows:], pulls, share, sign*known)
			}
			b.above[s.player] = history{before.share * share, before.agree & rows}
			w.visit(t, k, at, childReach, mean, rest)
		}
		child(leftAt, leftIsLeaf, 1, s.left, left, leftMean)
		child(rightAt, rightIsLeaf, -1, 1-s.left, ^left, mean)
		b.above[s.player] = before
		for q := range t.at {
			known, weight := point(q)
			join(gains, pulls, reach[q*b.rows:], leftMean[q*b.rows:], mean[q*b.rows:], s.left, known, weight)
		}
	}

	features := w.players[s.player]
	for _, feature := range features {
		dst, part := b.dst[b.columns.of(feature):], 1/float64(len(features))
		for i, gain := range gains {
			dst[i*b.stride] += gain * pulls[i] * part
		}
	}
}

// The three loops stay out of line, where the compiler keeps their numbers in registers.

//go:noinline
func descend(child, reach, pulls []float64, share, known float64) {
	child, reach = child[:len(pulls)], reach[:len(pulls)]
	for i, pull := range pulls {
		child[i] = reach[i] * (share + known*pull)
	}
}

// join turns mean from the right child's into the split's own.
//
//go:noinline
func join(gains, pulls, reach, leftMean, mean []float64, share, known, weight float64) {
	gains, reach, leftMean, mean = gains[:len(pulls)], reach[:len(pulls)], leftMean[:len(pulls)], mean[:len(pulls)]
	for i, pull := range pulls {
		difference := leftMean[i] - mean[i]
		mean[i] += (share + known*pull) * difference
		gains[i] += weight * reach[i] * difference
	}
}

//go:noinline
func joinLeaves(gains, pulls, reach, mean []float64, share, known, weight, difference, right float64) {
	gains, reach, mean = gains[:len(pulls)], reach[:len(pulls)], mean[:len(pulls)]
	base, slope, weight := right+share*difference, known*difference, weight*difference
	for i, pull := range pulls {
		mean[i] = base + slope*pull
		gains[i] += weight * reach[i]
	}
}
