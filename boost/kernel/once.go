package kernel

import (
	"math"
	"slices"

	"github.com/windrowml/windrow/boost"
)

// ForRows is [New] with "auto" for a scorer that will see only so many rows in all. For a thousand or two,
// compiling takes longer than it saves.
func ForRows(rows int, e *boost.Ensemble) (boost.Scorer, error) {
	const rowsPerLeaf = 80 // compiling a leaf takes about as long as sending so many rows through its tree
	leaves := 0
	for i := range e.NumTrees() {
		leaves += e.Tree(i).NumLeaves()
	}
	if rows*e.NumTrees() < rowsPerLeaf*leaves {
		return sieve{walk{e}}, nil
	}
	return New("auto", e)
}

// sieve has nothing to compile. It parts the rows at each node, with no branch that depends on a value.
type sieve struct{ walk }

func (s sieve) Margins(dst []float64, batch boost.Batch) error {
	if len(batch.Sparse) > 0 {
		return s.walk.Margins(dst, batch)
	}
	if err := s.Check(dst, batch); err != nil {
		return err
	}
	p := sifting{Ensemble: s.Ensemble, dst: dst, batch: batch, columns: make([][]float64, len(batch.Columns)), spare: make([]int32, batch.Rows)}
	rows := make([]int32, batch.Rows)
	for row := range rows {
		rows[row] = int32(row)
		for output := range s.NumOutputs() {
			dst[row*s.NumOutputs()+output] = s.Base(output)
		}
	}
	for i := range s.NumTrees() {
		p.tree = s.Tree(i)
		p.sift(0, rows)
	}
	return nil
}

type sifting struct {
	*boost.Ensemble
	dst   []float64
	batch boost.Batch
	// columns holds each feature that has been needed, rounded.
	columns [][]float64
	spare   []int32
	tree    boost.Tree
}

func rounded(x float64, p boost.Precision) float64 {
	if p == boost.Float32 {
		return float64(float32(x))
	}
	return x
}

func (p *sifting) column(feature int32) []float64 {
	if p.columns[feature] == nil {
		source, values := p.batch.Columns[feature], make([]float64, p.batch.Rows)
		for row := range values {
			if source.Float32 != nil {
				values[row] = float64(source.Float32[row])
			} else {
				values[row] = rounded(source.Float64[row], p.Inputs())
			}
		}
		p.columns[feature] = values
	}
	return p.columns[feature]
}

// sift adds the leaves below a node to the rows that reach it. It recurs only into the side with fewer rows.
func (p *sifting) sift(at int, rows []int32) {
	for len(rows) > 0 {
		n := p.tree.Node(at)
		if n.IsLeaf() {
			outputs, sums := p.NumOutputs(), p.Sums()
			for k := range p.tree.Width() {
				value, dst := p.tree.Value(at, k), p.dst[p.tree.Output()+k:]
				for _, row := range rows {
					dst[int(row)*outputs] = rounded(dst[int(row)*outputs]+value, sums)
				}
			}
			return
		}
		if left := p.part(at, &n, rows); 2*left < len(rows) {
			p.sift(at+1, rows[:left])
			at, rows = int(n.Right), rows[left:]
		} else {
			p.sift(int(n.Right), rows[left:])
			at, rows = at+1, rows[:left]
		}
	}
}

// part moves the rows that go left to the front, and counts them.
func (p *sifting) part(at int, n *boost.Node, rows []int32) (left int) {
	values, codes, spare := p.column(n.Feature), p.tree.Categories(at), p.spare[:len(rows)]
	var lowCodes uint64
	for _, code := range codes {
		lowCodes |= 1 << code // nothing from 64 up
	}
	for i, row := range rows {
		x := values[row]
		goesLeft := x <= n.Threshold
		switch {
		case math.IsNaN(x), n.ZeroMissing && math.Abs(x) <= boost.ZeroBand:
			goesLeft = n.MissingLeft
		case !n.Categorical:
		case x >= 0 && x < 64:
			goesLeft = lowCodes>>uint(x)&1 != 0
		default:
			_, goesLeft = slices.BinarySearch(codes, int32(max(min(x, boost.MaxCode), 0)))
			goesLeft = goesLeft && x >= p.LowestCode() && x < boost.MaxCode+1
		}
		step := 0
		if goesLeft {
			step = 1
		}
		rows[left], spare[i-left] = row, row
		left += step
	}
	copy(rows[left:], spare)
	return left
}
