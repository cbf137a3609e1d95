package transform

import (
	"errors"
	"math"
	"slices"

	"github.com/windrowml/windrow/internal/reuse"
	"github.com/windrowml/windrow/transform/internal/step"
)

// filler runs steps, and collects their features in a matrix whose buffers it reuses.
type filler struct {
	matrix Matrix
	// levels has the scratch space for each depth in a chain.
	levels []*level
	// spare serves a sparse step with no features, which is run for its counts.
	spare Block
}

type level struct {
	out   step.Output
	dense []float64
	next  step.Column
}

var errTooManyEntries = errors.New("over 2,147,483,647 sparse entries in one batch")

func (f *filler) reset(rows int) { f.matrix = Matrix{Rows: rows, Blocks: f.matrix.Blocks[:0]} }

// nextBlock returns a block that still has its buffers from the last batch.
func (f *filler) nextBlock(width int) *Block {
	n := len(f.matrix.Blocks)
	f.matrix.Blocks = slices.Grow(f.matrix.Blocks, 1)[:n+1]
	f.matrix.Blocks[n].Width = width
	return &f.matrix.Blocks[n]
}

// run applies one step. It hands the first outputs, as many as chained, to follow, and the rest to the matrix.
func (f *filler) run(shape step.Shape, apply step.Apply, in *step.Column, depth, chained int, follow func(int, *step.Column) error) error {
	if depth == len(f.levels) {
		f.levels = append(f.levels, &level{})
	}
	l, rows := f.levels[depth], f.matrix.Rows
	l.out = step.Output{Dense: l.out.Dense[:0]}
	if shape.Sparse {
		return f.runSparse(shape.Width, apply, in, &l.out)
	}
	l.dense = reuse.Resize(l.dense, shape.Width*rows)
	for i := range shape.Width {
		l.out.Dense = append(l.out.Dense, l.dense[i*rows:(i+1)*rows])
	}
	apply(in, &l.out)
	for i, values := range l.out.Dense {
		if i < chained {
			l.next.Follow(in, &l.out, i)
			if err := follow(i, &l.next); err != nil {
				return err
			}
			continue
		}
		block := f.nextBlock(1)
		block.Dense = reuse.Resize(block.Dense, rows)
		narrow(block.Dense, values)
	}
	return nil
}

// narrow is unrolled, as every dense feature passes through it.
func narrow(dst []float32, src []float64) {
	for ; len(dst) >= 4 && len(src) >= 4; dst, src = dst[4:], src[4:] {
		dst[0], dst[1], dst[2], dst[3] = float32(src[0]), float32(src[1]), float32(src[2]), float32(src[3])
	}
	for i, x := range src {
		dst[i] = float32(x)
	}
}

func (f *filler) runSparse(width int, apply step.Apply, in *step.Column, out *step.Output) error {
	block := &f.spare
	if width > 0 {
		block = f.nextBlock(width)
	}
	out.Starts, out.Indexes, out.Values = append(block.Starts[:0], 0), block.Indexes[:0], block.Values[:0]
	apply(in, out)
	block.Starts, block.Indexes, block.Values = out.Starts, out.Indexes, out.Values
	if len(out.Indexes) > math.MaxInt32 {
		return errTooManyEntries
	}
	return nil
}
